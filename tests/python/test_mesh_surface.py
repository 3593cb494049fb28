"""`lissom mesh SURFACE`."""

import json
import os
import subprocess
import sys

import meshio
import numpy as np
import pytest
from surfaces import EXAMPLES, IRREGULAR, blocks, both, box, moved, save

import lissom
from lissom.__main__ import main
from lissom.mesh.formats import FORMATS, write_solid
from lissom.mesh.shapes import Shape, count_components, least_dihedral_angle

CORNER = np.vstack([np.zeros(3), np.eye(3)])


@pytest.fixture
def mesh(tmp_path, monkeypatch, capfd):
    """Meshes a surface in the test's folder, and gives the summary, if any, and the messages."""
    monkeypatch.chdir(tmp_path)

    def run(surface, *flags, out="out.msh", status=0):
        save(tmp_path / "in.obj", surface)
        done = main(["mesh", "in.obj", "--out", out, "--json", "--quiet", *map(str, flags)])
        printed = capfd.readouterr()
        assert done == status, printed.err
        return json.loads(printed.out or "null"), printed.err

    return run


def volumes(points, tets):
    return np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]]) / 6


def test_a_box_is_filled_quietly_and_simulates(program, tmp_path):
    save(tmp_path / "box.obj", box())
    (tmp_path / "scratch").mkdir()
    done = subprocess.run(
        [program, "mesh", "box.obj", "--out", "box.vtu", "--edge", "0.3"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "note: box.obj: split 6 quads into triangles\n")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["box.obj", "box.vtu", "scratch"]
    summary, made = (
        dict(line.split(": ") for line in done.stdout.splitlines()),
        meshio.read(tmp_path / "box.vtu"),
    )
    sizes = volumes(made.points, made.cells_dict["tetra10"][:, :4])
    assert sizes.min() > 0 and sizes.sum() == pytest.approx(0.48, rel=0.02)
    assert (int(summary["tets"]), float(summary["source_volume"])) == (len(sizes), 0.48)
    assert float(summary["volume"].split()[0]) == pytest.approx(sizes.sum(), rel=1e-5)
    assert float(summary["mean_edge"]) == pytest.approx(0.3, rel=0.25)
    outside = np.maximum(-made.points, made.points - (1, 0.8, 0.6)).max()
    assert outside <= float(summary["envelope"]) <= 0.3 / 20

    body = {"mesh": {"path": "box.vtu"}, "material": {"young": 1e6, "poisson": 0.3, "density": 1000}}
    scene = {"bodies": [body], "solver": {"dt": 0.01}, "simulation": {"steps": 1}}
    result = lissom.run(lissom.load(scene, folder=tmp_path))
    assert np.allclose(result["positions"][0] - result["rest_positions"], (0, 0, -9.81e-4 / 2), atol=1e-7)


@pytest.mark.parametrize(("size", "edge"), [((1, 0.8, 0.6), 0.6), ((1, 0.12, 0.1), 0.04)])
def test_the_edge_is_met_on_either_side_of_ftetwilds_own_lattice(mesh, size, edge):
    assert mesh(box(*size), "--edge", edge, "--order", 1)[0]["mean_edge"] == pytest.approx(edge, rel=0.12)


def test_a_seed_gives_the_same_bytes_and_another_does_not(mesh, tmp_path):
    made = []
    for seed in (0, 0, 7):
        assert mesh(IRREGULAR["pebble"](around=10), "--edge", 0.03, "--seed", seed)[0]["repeatable"]
        made.append((tmp_path / "out.msh").read_bytes())
    assert made[0] == made[1] != made[2]


def test_a_tiny_surface_far_from_the_origin_is_decimated_and_meets_a_count(mesh):
    pebble = moved(IRREGULAR["pebble"](), shift=1e-2, scale=1e-3)
    summary, messages = mesh(pebble, "--decimate", 300, "--tets", 500, "--envelope", 2e-6)
    assert summary["decimated_triangles"] <= 300 < summary["source_triangles"]
    assert summary["tets"] == pytest.approx(500, rel=0.1)
    assert summary["volume"] / summary["source_volume"] == pytest.approx(1, abs=0.1)
    assert "count" not in messages


def test_each_try_at_a_count_is_printed(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "box.obj", box())
    assert main(["mesh", "box.obj", "--out", "box.msh", "--json", "--tets", "150"]) == 0
    printed = capfd.readouterr()
    summary = json.loads(printed.out)
    assert f"--edge {summary['edge']:.4g} gives {summary['tets']} tets" in printed.err


def test_a_cavity_stays_empty(mesh):
    filled = np.ones((3, 3, 3))
    filled[1, 1, 1] = 0
    summary, messages = mesh(blocks(filled, *[(0, 1, 3, 4)] * 3), "--edge", 2, "--envelope", 0.01)
    assert (summary["volume"], summary["components"], messages) == (pytest.approx(56, rel=0.01), 1, "")


def test_a_solid_is_filled_anew(mesh, tmp_path, capfd):
    write_solid(tmp_path / "one.msh", CORNER, np.array([[0, 1, 2, 3]]))
    assert main(["mesh", "one.msh", "--out", "many.msh", "--edge", "0.4"]) == 0
    sizes = volumes(*lissom.read_mesh("many.msh"))
    assert len(sizes) > 10 and sizes.sum() == pytest.approx(1 / 6, rel=0.03)
    assert "solid already" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("surface", "flags", "warnings"),
    [
        ((box()[0], box()[1][1:]), [], ["open"]),
        (both(box(), moved(box(), 0.2)), ["--least-angle", 70], ["volume", "dihedral_angle"]),
        (both(box(), moved(box(), 1.5)), [], ["components"]),
    ],
)
def test_a_doubtful_mesh_gets_a_warning(mesh, surface, flags, warnings):
    summary, messages = mesh(surface, "--edge", 0.6, *flags)
    assert summary["warnings"] == warnings
    assert [line.split(":")[0] for line in messages.splitlines()] == [
        f"warning ({kind})" for kind in warnings
    ]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--edge", 20], 2, "in.obj: an edge of 20 is longer than the shape"),
        (["--edge", 1e-3], 2, "over 20,000,000 tets"),
        (["--edge", "nan"], 2, "--edge: 'nan' is no number"),
        (["--edge", 1, "--tets", 9], 2, "not allowed with"),
        (["--envelope", 1], 2, "the envelope, 1, must be"),
        (["--order", 3], 2, "--order: '3' is no whole number from 1 to 2"),
        (["--decimate", 2], 2, "leaves no volume"),
        (["--cells", 9], 2, "--cells does not apply to a surface"),
        (["--out", "out.stl"], 2, "must be .msh or .vtu or .mesh"),
        (["--out", "absent/out.msh"], 2, "absent"),
        (["--time-limit", 0.01], 3, "did not finish in 0.01 s"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(mesh, tmp_path, flags, status, message):
    (tmp_path / "out.msh").write_text("kept")
    assert message in mesh(box(), *flags, status=status)[1]
    assert (tmp_path / "out.msh").read_text() == "kept" and len(list(tmp_path.iterdir())) == 2


def test_a_sheet_has_nothing_to_fill(mesh):
    assert "kind: film" in mesh((box()[0], box()[1][:1]), status=2)[1]


def test_a_bad_file_gets_the_error_of_check(program, tmp_path):
    (tmp_path / "bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    checked, meshed = (
        subprocess.run([program, *words], cwd=tmp_path, capture_output=True, text=True)
        for words in (["check", "bad.obj"], ["mesh", "bad.obj", "--out", "out.msh"])
    )
    assert (meshed.returncode, meshed.stderr) == (2, checked.stderr) and "bad.obj" in checked.stderr


def test_a_missing_extra_is_named(mesh, monkeypatch):
    monkeypatch.setitem(sys.modules, "pytetwild", None)
    assert "needs pytetwild; install the package with its extra, lissom[mesh]" in mesh(box(), status=1)[1]


@pytest.mark.parametrize("extension", FORMATS)
def test_a_written_solid_reads_back_exactly(tmp_path, extension, caplog):
    points, tets = lissom.read_mesh(EXAMPLES / "pebble.msh")
    points *= np.pi
    path = tmp_path / f"solid{extension}"
    write_solid(path, points, tets)
    other = meshio.read(path, "gmsh" if extension == ".msh" else None)
    for read in (lissom.read_mesh(path), (other.points, other.cells_dict["tetra"])):
        assert np.array_equal(read[0], points) and np.array_equal(read[1], tets)
    assert caplog.text == ""


def test_the_least_dihedral_angle_has_its_closed_form():
    # At the slanted face of a corner with legs 1, 1 and h, the tangent is h over the distance 1 / sqrt(2).
    for order in ([0, 1, 2, 3], [3, 0, 2, 1], [1, 3, 2, 0], [2, 0, 1, 3], [0, 3, 1, 2], [3, 1, 0, 2]):
        flat = Shape(CORNER * (1, 1, 0.1), np.array([order], np.int32))
        assert least_dihedral_angle(flat) == pytest.approx(np.degrees(np.arctan(0.1 * np.sqrt(2))))


@pytest.mark.parametrize(("other", "count"), [([0, 2, 1, 4], 1), ([0, 1, 5, 4], 2), ([0, 6, 5, 4], 2)])
def test_only_a_face_joins_two_tets(other, count):
    points = np.vstack([CORNER, -CORNER[:0:-1]])
    assert count_components(Shape(points, np.array([[0, 1, 2, 3], other], np.int32))) == count


@pytest.mark.parametrize("name", ["plate", "pebble"])
def test_an_example_fills_its_scripts_surface(name):
    points, triangles = IRREGULAR[name]()
    sizes = volumes(*lissom.read_mesh(EXAMPLES / f"{name}.msh"))
    assert len(sizes) == pytest.approx(1000, rel=0.1)
    assert sizes.sum() == pytest.approx(np.linalg.det(points[triangles]).sum() / 6, rel=0.03)


@pytest.mark.full
@pytest.mark.parametrize("threads", [1, 2])
def test_the_defaults_follow_a_fine_surface(mesh, threads):
    summary, messages = mesh(IRREGULAR["pebble"](around=100), "--threads", threads, "--order", 1)
    assert summary["volume"] == pytest.approx(summary["source_volume"], rel=0.015)
    assert summary["least_dihedral_angle"] > 5 and messages == ""
    assert summary["repeatable"] == (threads == 1)


@pytest.mark.full
def test_a_count_that_the_envelope_forbids_gets_a_warning(mesh):
    summary, messages = mesh(IRREGULAR["pebble"](), "--tets", 20, "--order", 1)
    assert summary["tets"] > 22 and "a wider --envelope allows fewer" in messages
