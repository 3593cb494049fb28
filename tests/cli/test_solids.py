"""Solids at default settings: crushing, an actuator, loads by area, the order, and what results keep."""

import json
import subprocess

import meshio
import numpy as np
import pytest
from scipy.optimize import brentq

import actuator
import lissom

pytestmark = pytest.mark.filterwarnings("ignore:mesh", "ignore:unstable")
SIDES = {f"{sign}{axis}": {"side": f"{sign}{axis}"} for sign in "-+" for axis in "xyz"}
NAMED = {name.replace("-", "low_").replace("+", "high_"): side for name, side in SIDES.items()}


def block(size, cells, young=1e5, poisson=0.3, **keys):
    material = {"young": young, "poisson": poisson, "density": 1000}
    return {
        "bodies": [
            {"name": "b", "mesh": {"box": {"size": size, "cells": cells}}, "material": material, **keys}
        ],
        "selectors": dict(NAMED),
        "body_force": [0, 0, 0],
        "simulation": {"static": True},
    }


def roller(name, motion=0):
    return {"selector": name, "components": [motion if name.endswith(axis) else None for axis in "xyz"]}


def lame(young, poisson):
    return young / (2 * (1 + poisson)), young * poisson / ((1 + poisson) * (1 - 2 * poisson))


def squeezed(poisson, share, held, steps, cells=2, **keys):
    scene = block([0.05] * 3, [cells] * 3, poisson=poisson, **keys)
    scene["dirichlet"] = [*map(roller, held), roller("high_z", f"-{0.05 * share}*t")]
    scene["simulation"]["steps"] = steps
    result = lissom.run(scene)
    assert result["converged"].all() and {warning["kind"] for warning in result.warnings} <= {"unstable"}
    return 1 - share * result["time"], result["force/high_z"][:, 2] / 0.05**2


@pytest.mark.parametrize("order", ["auto", 1])
@pytest.mark.parametrize("poisson", [0, 0.3, 0.49])
def test_a_confined_cube_follows_its_law_down_to_a_tenth(poisson, order):
    height, stress = squeezed(poisson, 0.9, ["low_x", "high_x", "low_y", "high_y", "low_z"], 9, order=order)
    mu, lam = lame(1e5, poisson)
    assert stress == pytest.approx(mu * (1 / height - height) + lam * (1 - height), rel=1e-3)


@pytest.mark.parametrize(("held", "cells"), [(["low_x", "low_y", "low_z"], 2), (["low_z"], 4)])
@pytest.mark.parametrize("poisson", [0.1, 0.3, 0.49])
def test_the_force_on_a_cube_with_free_sides_keeps_rising(poisson, held, cells):
    heights, stresses = squeezed(poisson, 0.6, held, 12, cells)
    mu, lam = lame(1e5, poisson)
    assert (np.diff(stresses) > 0).all()
    for height, stress in zip(heights, stresses, strict=True):
        volume = brentq(lambda j, h=height: mu * (j / h - 1) + lam * j * (j - 1), 1e-3, 2)
        assert stress == pytest.approx(mu * (volume / height**2 - height), rel=1e-3)


def test_rubber_that_is_crushed_in_one_step_does_not_fold():
    (height,), (stress,) = squeezed(0.499, 0.6, ["low_z"], 1, 3)
    assert stress == pytest.approx(1e5 / 3 * (height**-2 - height), rel=0.01)


def test_a_weight_of_three_moduli_is_borne_by_a_cube_that_keeps_a_height():
    scene = block([0.02] * 3, [1] * 3, poisson=0.4) | {"rigid": ["high_z"]}
    scene["dirichlet"] = [roller(name) for name in ("low_x", "high_x", "low_y", "high_y", "low_z")]
    scene["loads"] = [{"selector": "high_z", "force": [0, 0, f"-{3e5 * 0.02**2}*t"]}]
    scene["simulation"]["steps"] = 10
    mu, lam = lame(1e5, 0.4)
    height = brentq(lambda h: mu * (1 / h - h) + lam * (1 - h) - 3e5, 0.01, 1)
    assert lissom.run(scene)["positions"][-1, :, 2].max() == pytest.approx(0.02 * height, rel=1e-3)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("height", [0, -0.5, -1, "scrambled"])
def test_a_start_that_is_inside_out_recovers(height, order):
    scene = block([0.1] * 3, [3] * 3, order=order)
    rest = lissom.load(scene).rest_positions
    shuffled = np.random.default_rng(0).permutation(rest)
    scene["bodies"][0]["positions"] = shuffled if height == "scrambled" else rest * [1, 1, height]
    scene |= {"solver": {"dt": 0.05}, "simulation": {"steps": 20}}
    result = lissom.run(scene, all_vertices=True)
    edges = [np.diff(x[result["tets"]], axis=1) for x in (result["all_positions"][-1], rest)]
    assert np.linalg.det(edges[0]) == pytest.approx(np.linalg.det(edges[1]), rel=0.02)


def graded(size, cells):
    """A box whose cells grow along y and z, so that equal shares would load it unevenly."""
    loaded = lissom.load(block(size, cells))
    vertices = loaded.rest_positions.copy()
    vertices[:, 1:] = vertices[:, 1:] ** 2 / size[1:]
    return {"vertices": vertices, "elements": loaded.tets}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("load", [{"force": [0.4, 0, 0]}, {"pressure": -1e3}])
def test_an_even_traction_gives_an_even_stress_on_any_mesh(order, load):
    scene = block([0.1, 0.02, 0.02], [2, 3, 3], young=1e9, poisson=0.45, order=order)
    scene["bodies"][0]["mesh"] = graded([0.1, 0.02, 0.02], [2, 3, 3])
    scene["dirichlet"] = [roller(name) for name in ("low_x", "low_y", "low_z")]
    scene["loads"] = [{"selector": "high_x", **load}]
    scene["solver"] = {"tolerance": 1e-7}
    result = lissom.run(scene)
    assert np.abs(result["vertex_stress"][-1] - [1e3, 0, 0, 0, 0, 0]).max() < 0.1
    assert result.metadata["mesh_error"]["b"] < 1e-6


def test_a_hanging_column_has_its_linear_stress_and_falls_without_any():
    scene = block([0.02, 0.02, 0.2], [1, 1, 2], young=1e9, poisson=0) | {"body_force": [0, 0, -10]}
    result = lissom.run(scene | {"dirichlet": [{"selector": "high_z"}], "solver": {"tolerance": 1e-7}})
    assert result["vertex_stress"][-1, :, 2] == pytest.approx(1e4 * result["tet_positions"][:, 2], abs=0.1)
    scene["bodies"][0]["material"]["young"] = 1e3
    falling = lissom.run(scene | {"solver": {"dt": 0.01}, "simulation": {"steps": 5}})
    assert np.ptp(falling["fine/positions"][-1] - falling["fine/rest_positions"], axis=0).max() < 1e-12


def test_a_cube_of_one_cell_has_its_true_moment_of_inertia():
    scene = block([0.1] * 3, [1] * 3, young=1e8, angular_velocity=[0, 0, 0.01])
    result = lissom.run(scene | {"solver": {"dt": 1e-3}, "simulation": {"steps": 1}})
    assert result["kinetic_energy"][0] == pytest.approx(0.1**2 / 6 * 0.01**2 / 2, rel=1e-4)


@pytest.mark.parametrize(
    ("cells", "poisson", "keys", "is_quadratic"),
    [
        ([16, 16, 16], 0.3, {}, False),
        ([16, 16, 16], 0.45, {}, True),
        ([30, 30, 4], 0.3, {}, True),
        ([2, 2, 2], 0.3, {"solver": {"method": "vbd"}}, False),
    ],
)
def test_tets_are_quadratic_unless_linear_ones_will_do(program, tmp_path, cells, poisson, keys, is_quadratic):
    (tmp_path / "s.json").write_text(
        json.dumps(block([0.01 * n for n in cells], cells, poisson=poisson) | keys)
    )
    done = subprocess.run([program, "check", tmp_path / "s.json", "--json"], capture_output=True, check=True)
    assert json.loads(done.stdout)["bodies"][0]["order"] == 1 + is_quadratic


def two_beams(first_order):
    scene = block([0.1, 0.02, 0.02], [4, 1, 1], young=1e6, order=first_order) | {"body_force": [0, 0, -10]}
    scene["bodies"].append(scene["bodies"][0] | {"name": "c", "order": 1, "translate": [0, 0.1, 0]})
    return scene | {
        "dirichlet": [{"selector": "low_x"}],
        "simulation": {"static": True, "element_frames": "all"},
    }


def test_results_keep_the_given_mesh_and_add_the_fine_surface():
    linear, mixed = (lissom.run(two_beams(order), all_vertices=True) for order in (1, 2))
    assert {name: mixed[name].shape for name in linear} == {name: linear[name].shape for name in linear}
    for name in (
        "faces",
        "tets",
        "rest_positions",
        "tet_positions",
        "surface_vertex_indices",
        "fixture/low_x",
    ):
        assert np.array_equal(mixed[name], linear[name])
    second = linear["vertex_body"] == 1
    assert mixed["positions"][:, second] == pytest.approx(linear["positions"][:, second], abs=1e-6)
    assert np.array_equal(mixed["fine/positions"][:, mixed["fine/rows"]], mixed["positions"])
    assert len(mixed["fine/faces"]) == len(mixed["faces"]) // 2 * 5
    held = mixed["all_positions"][-1, mixed["fixture/low_x"]]
    assert np.array_equal(held, mixed["tet_positions"][mixed["fixture/low_x"]])
    assert [warning["body"] for warning in mixed.warnings] == ["c"]
    assert "order: 2" in mixed.warnings[0]["message"]


def test_paraview_gets_quadratic_cells(tmp_path):
    result = lissom.run(two_beams(2), out=tmp_path / "s.pvd", all_vertices=True)
    frame = meshio.read(next((tmp_path / "s_frames").glob("*.vtu")))
    quadratic, linear = frame.cells
    assert (quadratic.type, linear.type) == ("tetra10", "tetra")
    assert np.array_equal(np.vstack([quadratic.data[:, :4], linear.data]), result["tets"])
    assert np.array_equal(frame.points[: len(result["tet_positions"])], result["all_positions"][-1])
    nodes = (frame.points - frame.point_data["displacement"])[quadratic.data]
    ends = nodes[:, [[0, 1], [1, 2], [0, 2], [0, 3], [1, 3], [2, 3]]]
    assert nodes[:, 4:] == pytest.approx(ends.mean(axis=2), abs=1e-12)


def test_an_even_squeeze_reads_an_even_contact_pressure():
    scene = block([0.04] * 3, [4, 4, 1], young=1e6) | {"contact": {"colliders": [{"touching": True}]}}
    scene["dirichlet"] = [roller("low_x"), roller("low_y")]
    scene["loads"] = [{"selector": "high_z", "pressure": 2e4}]
    result = lissom.run(scene)
    inner = np.abs(result["fine/rest_positions"] - [0.02, 0.02, 0]).max(axis=1) < 0.011
    pressure = result["fine/surface/contact_pressure"][
        -1, inner & (result["fine/rest_positions"][:, 2] < 1e-3)
    ]
    assert len(pressure) == 25 and pressure == pytest.approx(2e4, rel=0.03)


@pytest.mark.full
def test_an_actuator_on_its_default_mesh_bends_as_in_calculix_and_knows_its_error(program, tmp_path):
    actuator.write_surface(tmp_path / "actuator.stl")
    subprocess.run([program, "mesh", "actuator.stl", "--out", "actuator.msh"], cwd=tmp_path, check=True)
    material = {"model": "yeoh", "c10": actuator.C10, "poisson": actuator.POISSON, "density": 1080}
    scene = {
        "bodies": [
            {"name": "b", "mesh": str(tmp_path / "actuator.msh"), "scale": 1e-3, "material": material}
        ],
        "selectors": {"base": {"side": "-x"}, "air": {"cavity": 1e-3 * np.array(actuator.CAVITY_POINT)}},
        "dirichlet": [{"selector": "base"}],
        "loads": [{"selector": "air", "pressure": actuator.PRESSURE}],
        "contact": {"enabled": False},
        "body_force": [0, 0, 0],
        "simulation": {"static": True},
    }
    result = lissom.run(scene)
    rest = result["rest_positions"]
    tip = 1e3 * (result["positions"][-1] - rest)[rest[:, 0] > rest[:, 0].max() - 1e-6].mean(axis=0)
    error = 1 - np.linalg.norm(tip) / np.hypot(3.983, 19.591)  # `python bench/actuator.py 1.5` runs CalculiX
    assert abs(error) < 0.1 and 0.5 < result.metadata["mesh_error"]["b"] / abs(error) < 2
    assert np.abs(result["force/base"]).max() < 1e-3
