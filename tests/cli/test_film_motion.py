"""Films without contact: bending, pressure, free flight, and what must not change an answer."""

import numpy as np
import pytest
from contact_scenes import WEIGHTLESS, held, scene_of, static
from physics import METHODS, full, gap, kinds, motion, solved_by
from scipy.spatial import ConvexHull

from film_cases import (
    PAPER,
    POLYETHYLENE,
    film,
    master_curve,
    paper_cantilever,
    sheet,
    vertex_masses,
    write_surface,
)
from validation_cases import GRAVITY, run, slab

TENSILE = POLYETHYLENE["young"] * POLYETHYLENE["thickness"]


def test_the_master_curve_begins_as_a_beam_sags():
    assert master_curve(0.01) == pytest.approx(0.01 / 8, rel=1e-4)


@pytest.mark.parametrize("gamma", [1, full(3), 10, full(30), 100])
def test_a_paper_strip_follows_the_master_curve(program, gamma):
    assert paper_cantilever(program, gamma) == pytest.approx(master_curve(gamma), rel=0.03)


def test_a_balloon_has_laplaces_tension(program, tmp_path):
    radius, pressure, count = 0.05, 2000, 600
    height, turn = np.linspace(-1, 1, 2 * count + 1)[1::2], np.pi * (1 + np.sqrt(5)) * np.arange(count)
    points = np.column_stack(
        [np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height]
    )
    path = write_surface(tmp_path / "ball.obj", radius * points, ConvexHull(points).simplices)
    scene = scene_of([film("ball", path, POLYETHYLENE)], [], steps=4) | WEIGHTLESS
    arrays = run(program, scene | {"loads": [{"body": "ball", "pressure": -pressure}]}).arrays
    tension = pressure * radius / 2
    assert (arrays["face/tension"] + arrays["face/minor_tension"]).mean() / 2 == pytest.approx(
        tension, rel=0.01
    )
    swelling = np.linalg.norm(arrays["positions"][-1], axis=1).mean() / radius - 1
    assert swelling == pytest.approx(tension * (1 - POLYETHYLENE["poisson"]) / TENSILE, rel=0.03)


@pytest.mark.parametrize("is_static", [False, True])
def test_a_flat_strip_under_pressure_bulges_into_an_arc(program, is_static):
    """With nu = 0, a shallow arc's height is (3 p L^4 / (64 E h))^(1/3), and its pull p L^2 / (8 height)."""
    span, width, pressure = 0.1, 0.01, 100
    scene = scene_of([film("lid", ((span, width), (20, 2)), POLYETHYLENE | {"poisson": 0})], [], steps=10)
    scene = held(held(scene, "near", slab(0, 0)), "far", slab(0, span)) | WEIGHTLESS
    scene["loads"] = [{"body": "lid", "pressure": pressure}]
    result = run(program, static(scene) if is_static else scene)
    height = (3 * pressure * span**4 / (64 * TENSILE)) ** (1 / 3)
    assert -result.displacement(lambda rest: np.isclose(rest[:, 0], span / 2))[-1, 2] == pytest.approx(
        height, rel=0.01
    )
    expected = pressure * span * width * np.array([span / (8 * height), 0, -0.5])
    assert result.arrays["force/near"][-1] == pytest.approx(expected, rel=0.01, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("young", "damping"), [(1e4, 0), (1e4, 1e3), (3e9, 0), (3e9, 1e7)])
def test_a_sheet_falls_freely_whatever_its_damping(program, method, young, damping):
    tilted = {"rotate": {"axis": [1, 2, 0], "degrees": 40}}
    falling = film("sheet", ((0.1, 0.1), (6, 6)), PAPER | {"young": young, "damping": damping}, **tilted)
    result = run(program, solved_by(scene_of([falling], [], 0.005, 20), method))
    assert np.abs(motion(result)[-1] - [0, 0, -GRAVITY * 0.005**2 * 210]).max() < 1e-9


@pytest.mark.parametrize("young", [1e4, 1e6, 1e9])
def test_a_dropped_sheet_never_gains_energy(program, young):
    material = PAPER | {"young": young, "poisson": 0.3}
    tilted = {"rotate": {"axis": [1, -2, 0], "degrees": 20}, "translate": [0, 0, 0.005]}
    result = run(program, scene_of([film("sheet", ((0.05, 0.05), (5, 5)), material, **tilted)], steps=25))
    arrays, masses = result.arrays, vertex_masses(result, material)
    energy = (
        GRAVITY * arrays["positions"][..., 2] @ masses + arrays["kinetic_energy"] + arrays["elastic_energy"]
    )
    assert energy.max() <= GRAVITY * arrays["rest_positions"][:, 2] @ masses
    assert -arrays["force/floor"][-1, 2] == pytest.approx(GRAVITY * masses.sum(), rel=0.01)


def flag(folder, points, triangles, unit=1):
    """Paper that is clamped level at one end, and swings down. `unit` is a metre."""
    material = {"young": 3e9 / unit, "poisson": 0.3, "density": 800 / unit**3, "thickness": 1e-4 * unit}
    body = film("flag", write_surface(folder / "flag.obj", unit * points, triangles), material)
    clamp = {"box": {"min": [0, 0, 0], "max": [0.011 * unit, unit, 0]}}
    return held(scene_of([body], [], steps=10), "clamp", clamp) | {"body_force": [0, 0, -GRAVITY * unit]}


def test_units_numbering_winding_and_a_stray_vertex_change_nothing(program, tmp_path):
    points, triangles = sheet((0.1, 0.04), (10, 4))
    expected = motion(run(program, flag(tmp_path, points, triangles)))
    assert expected[-1, :, 2].min() < -0.01
    assert gap(motion(run(program, flag(tmp_path, points, triangles, 1000))), 1000 * expected) < 1e-4
    assert (
        gap(motion(run(program, flag(tmp_path, np.vstack([points, [1, 1, 1]]), triangles))), expected) < 1e-9
    )
    random = np.random.default_rng(1)
    order = random.permutation(len(points))
    shuffled = random.permuted(random.permutation(np.argsort(order)[triangles]), axis=1)
    assert gap(motion(run(program, flag(tmp_path, points[order], shuffled))), expected[:, order]) < 1e-3


def test_a_curved_film_of_quadrilaterals_stays_at_rest(program, corpus):
    torus = film("torus", str(corpus / "meshes" / "torus_quads.obj"), PAPER)
    result = run(program, scene_of([torus], [], steps=5) | WEIGHTLESS)
    assert len(result.arrays["faces"]) == 1152
    assert np.abs(motion(result)).max() < 1e-10 * np.ptp(result.arrays["rest_positions"])


@pytest.mark.parametrize(("extension", "warned"), [(0.4, []), (0.6, ["overstretched"])])
def test_a_film_without_a_yield_stress_warns_far_beyond_its_law(program, extension, warned):
    scene = scene_of([film("sheet", ((0.1, 0.02), (5, 1)), PAPER)], [], 0.5, 2) | WEIGHTLESS
    scene = held(
        held(scene, "near", slab(0, 0)), "far", slab(0, 0.1), components=[f"{0.1 * extension}*t", 0, 0]
    )
    result = run(program, scene)
    assert kinds(result) == warned
    assert all("by 60 %" in warning["message"] for warning in result.warnings)
