"""Curved 10-node tets: from `lissom mesh`, and through `read_mesh`."""

import itertools
import json
import math
import shutil
import subprocess

import meshio
import numpy as np
import pytest
from surfaces import box, moved, revolved, save

import actuator
import lissom
from lissom.__main__ import main
from lissom.mesh.coarse import coarse_edge
from lissom.mesh.curve import curve
from lissom.mesh.formats import FORMATS, write_solid
from lissom.mesh.jacobian import coefficients, curved_volume
from lissom.mesh.patches import Patches
from lissom.mesh.shapes import Shape, read_surface

EDGES = np.array([(0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3)])
FACES = [(0, 2, 1, 6, 5, 4), (0, 1, 3, 4, 8, 7), (0, 3, 2, 7, 9, 6), (1, 2, 3, 5, 9, 8)]
CORNER = np.vstack([np.zeros(3), np.eye(3)])
STRAIGHT = np.vstack([CORNER, CORNER[EDGES].mean(axis=1)])
SIDES = 96
FACET = 1 - math.cos(math.pi / SIDES)  # how far inside its circle a facet lies


@pytest.fixture
def mesh(tmp_path, capfd):
    """Gives the summary, and the nodes and tets as meshio reads them."""

    def run(surface, *flags):
        source = surface if isinstance(surface, type(tmp_path)) else save(tmp_path / "in.obj", surface)
        assert (
            main(["mesh", str(source), "--out", str(tmp_path / "out.vtu"), "--json", *map(str, flags)]) == 0
        )
        summary, made = json.loads(capfd.readouterr().out), meshio.read(tmp_path / "out.vtu")
        return summary, made.points, made.cells[0].data

    return run


def boundary(tets):
    faces = tets[:, FACES].reshape(-1, 6)
    _, firsts, counts = np.unique(np.sort(faces[:, :3]), axis=0, return_index=True, return_counts=True)
    return faces[firsts[counts == 1]]


def jacobians(nodes, steps=6):
    """On a lattice in each tet, by central differences, which are exact for a quadratic."""

    def place(at):
        at = np.column_stack([1 - at.sum(axis=1), at])
        return np.hstack([at * (2 * at - 1), 4 * at[:, EDGES[:, 0]] * at[:, EDGES[:, 1]]]) @ nodes

    at = np.array([k for k in itertools.product(range(steps + 1), repeat=3) if sum(k) <= steps]) / steps
    return np.linalg.det(np.stack([place(at + step) - place(at - step) for step in np.eye(3) / 2], axis=-1))


def assert_is_sound(summary, points, tets):
    sampled = jacobians(points[tets])
    assert (sampled.min(axis=1) / sampled.mean(axis=1)).min() > 0.95 * summary["least_jacobian"] >= 0.19
    assert (summary["warnings"], summary["nodes"], summary["tets"]) == ([], len(points), len(tets))


def test_the_jacobian_has_its_closed_form():
    # x -> x + x^2 / 2 has the determinant 1 + x, whose mean over the tet is 5 / 4.
    nodes = (STRAIGHT + STRAIGHT**2 * (0.5, 0, 0))[None]
    assert (coefficients(nodes).min(), coefficients(nodes).max()) == pytest.approx((1, 2))
    assert curved_volume(nodes) == pytest.approx(5 / 24)
    bent = STRAIGHT + np.random.default_rng(0).normal(0, 0.1, (50, 10, 3))
    assert (coefficients(bent).min(axis=1) <= jacobians(bent).min(axis=1) + 1e-12).all()


def test_a_ball_is_round_on_few_tets(mesh):
    up = np.linspace(0, np.pi, SIDES // 2 + 1)
    summary, points, tets = mesh(revolved(np.column_stack([np.sin(up), -np.cos(up)]), SIDES))
    assert_is_sound(summary, points, tets)
    assert np.linalg.norm(points[boundary(tets)], axis=2) == pytest.approx(1 - FACET, abs=1.01 * FACET)
    assert curved_volume(points[tets]) == pytest.approx(summary["volume"])
    assert summary["volume"] == pytest.approx(4 / 3 * np.pi, rel=0.005) and len(tets) < 350


@pytest.mark.parametrize("seed", [0, 1])
def test_a_cylinder_keeps_its_rims_and_flat_ends(mesh, seed):
    summary, points, tets = mesh(revolved([(0, 0), (1, 0), (1, 3), (0, 3)], SIDES), "--seed", seed)
    assert_is_sound(summary, points, tets)
    faces = points[boundary(tets)]
    is_end = (faces[..., 2] == 0).all(axis=1) | (faces[..., 2] == 3).all(axis=1)
    assert np.linalg.norm(faces[~is_end, :, :2], axis=2) == pytest.approx(1, abs=1.01 * FACET)
    assert summary["volume"] == pytest.approx(3 * np.pi, rel=0.005) and len(tets) < 400


def test_a_cone_keeps_its_tip(mesh):
    summary, points, tets = mesh(revolved([(0, 0), (1, 0), (0, 2)], SIDES))
    assert_is_sound(summary, points, tets)
    assert points[points[:, 2].argmax()] == pytest.approx((0, 0, 2), abs=1e-12)


def test_a_thin_wall_is_one_cell_thick_and_exact(mesh):
    summary, points, tets = mesh(moved(box(1, 0.7, 0.06), shift=100))
    assert_is_sound(summary, points, tets)
    assert np.unique(tets[:, :4]).size == np.unique(boundary(tets)[:, :3]).size < 150
    assert np.array_equal(points[tets[:, 4:]], points[tets[:, EDGES]].mean(axis=2))
    assert summary["volume"] == pytest.approx(0.042, rel=1e-9)


def test_the_default_edge_follows_the_shape_however_it_is_turned(tmp_path):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    for size, edge in (((100, 100, 1), 3), ((100, 1, 1), 0.5)):
        points, quads = box(*size)
        surface = read_surface(save(tmp_path / "a.obj", (points @ turn, quads)))[0]
        assert coarse_edge(surface) == pytest.approx(edge, rel=0.03)


def test_a_tet_that_would_fold_stays_sound(tmp_path):
    """It is a sliver under a ball's top, and its lower faces cannot reach the surface."""
    up = np.linspace(0, np.pi, 25)
    ball = read_surface(save(tmp_path / "a.obj", revolved(np.column_stack([np.sin(up), -np.cos(up)]), 48)))[0]
    points = np.array([(0.3, 0, 0.9), (-0.3, 0, 0.9), (0, 0.3, 0.95), (0, -0.3, 0.95)])
    made = curve(Shape(points, np.array([[0, 1, 3, 2]], np.int32)), Patches(ball), 0.5)
    assert made.held_back > 0 and jacobians(made.nodes[made.tets]).min() > 0


def test_order_1_gives_linear_tets(mesh):
    summary, _, tets = mesh(box(), "--order", 1, "--edge", 0.6)
    assert tets.shape == (summary["tets"], 4) and "nodes" not in summary


BENT = STRAIGHT + np.outer([0, 0, 0, 0, 1, 2, 0, 4, 5, 6], (0.01, 0, 0))


@pytest.mark.parametrize("extension", FORMATS)
def test_a_written_tet_reads_back_exactly(tmp_path, extension, caplog):
    path = tmp_path / f"a{extension}"
    write_solid(path, BENT, np.arange(10)[None])
    points, tets = lissom.read_mesh(path, order=2)
    assert np.array_equal(points[tets[0]], BENT) and caplog.text == ""
    if extension != ".mesh":  # meshio lacks MEDIT's quadratic cells
        other = meshio.read(path, "gmsh" if extension == ".msh" else None)
        assert np.array_equal(other.points[other.cells_dict["tetra10"][0]], BENT)


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.msh", "gmsh"), ("a.msh", "gmsh22"), ("a.vtk", "vtk"), ("a.vtu", "vtu"), ("a.inp", "abaqus")],
)
def test_the_curves_that_meshio_writes_are_read(tmp_path, name, form, caplog):
    rows = np.random.default_rng(0).permutation(10)
    meshio.Mesh(BENT[np.argsort(rows)], [("tetra10", rows[None])]).write(tmp_path / name, form)
    points, tets = lissom.read_mesh(tmp_path / name, order=2)
    assert np.array_equal(points[tets[0]], BENT) and "order" not in caplog.text.replace(str(tmp_path), "")
    corners, linear = lissom.read_mesh(tmp_path / name)
    assert np.array_equal(corners, points[:4]) and np.array_equal(linear, tets[:, :4])
    assert "order=2" in caplog.text


def test_a_surface_has_no_second_order(tmp_path):
    with pytest.raises(lissom.InputError, match="this is a surface"):
        lissom.read_mesh(save(tmp_path / "a.obj", box()), order=2)


@pytest.mark.skipif(not shutil.which("tetgen"), reason="needs TetGen")
def test_the_middles_that_tetgen_writes_lie_on_their_edges(tmp_path, caplog):
    meshio.Mesh(CORNER, [("tetra", [[0, 1, 2, 3]])]).write(tmp_path / "a.node")
    subprocess.run(["tetgen", "-Qo2", "a.node"], cwd=tmp_path, check=True, capture_output=True)
    lissom.read_mesh(tmp_path / "a.1.ele")
    assert "order" not in caplog.text.replace(str(tmp_path), "") and "straightened" not in caplog.text


def test_the_actuator_is_closed_around_its_cavity(tmp_path):
    actuator.write_surface(tmp_path / "a.stl")
    surface = read_surface(tmp_path / "a.stl")[0]
    rubber = 57 * 15 * 5 + (5 + 6 * 7) * 15 * 10 - 6 * 5 * 11 * 11 - 5 * 3 * 2 * 2
    assert (surface.facts["open_edges"], surface.facts["parts"]) == (0, 2)
    assert surface.facts["volume"] == pytest.approx(rubber)
    assert any(
        all(a < at < b for at, (a, b) in zip(actuator.CAVITY_POINT, one, strict=True))
        for one in actuator.CAVITY
    )


@pytest.mark.full
def test_the_actuators_default_mesh_is_exact_and_coarse(mesh, tmp_path):
    actuator.write_surface(tmp_path / "a.stl")
    summary, points, tets = mesh(tmp_path / "a.stl")
    assert_is_sound(summary, points, tets)
    assert summary["volume"] == pytest.approx(summary["source_volume"], rel=1e-9) and len(points) < 7000
