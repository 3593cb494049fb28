"""Scenes from dicts and arrays, and their parameters."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import RUBBER, beam, block_on_belt, box, falling_tet, loaded_beam, pushed_puck

import lissom


def assert_same_run(first, second):
    assert_allclose(lissom.run(first)["positions"], lissom.run(second)["positions"], rtol=0, atol=1e-9)


def test_arrays_make_the_same_scene_as_a_box():
    boxed = lissom.load(beam())
    mesh = {"vertices": boxed.rest_positions, "elements": boxed.tets}
    at_wall = boxed.rest_positions[:, 0] == 0
    for indices in (at_wall, np.flatnonzero(at_wall), np.flatnonzero(at_wall).tolist()):
        scene = boxed.with_overrides({"bodies.beam.mesh": mesh, "selectors.clamp.indices": indices})
        assert_array_equal(lissom.run(scene)["positions"], lissom.run(boxed)["positions"])


def test_a_material_that_varies_is_described_by_its_mean():
    plain = lissom.load(beam())
    densities = np.linspace(500, 1500, len(plain.tets))
    varied = plain.with_overrides({"bodies.beam.material.density": densities})
    [body] = json.loads(lissom._core.describe_scene(varied._loaded))["bodies"]
    [region] = body["regions"]
    assert region["tets"] == len(densities)
    assert (region["density"], region["mass"]) == pytest.approx((1000, body["mass"]))


def test_indices_count_in_their_body_or_through_all():
    second = {"name": "second", "mesh": box([1, 1, 1], [1, 1, 1]), "translate": [5, 0, 0], "material": RUBBER}
    scene = lissom.load(
        beam(),
        {
            "bodies.1": second,
            "selectors.own": {"body": "second", "indices": [1, 0]},
            "selectors.any.indices": [1, 13],
        },
    )
    assert scene.selectors["own"].tolist() == [12, 13] and scene.selectors["any"].tolist() == [1, 13]


def test_indices_pick_both_sides_of_a_seam():
    film = {
        "name": "film",
        "kind": "film",
        "mesh": {"sheet": {"size": [1, 1], "cells": [2, 2]}},
        "material": RUBBER | {"thickness": 1e-3},
    }
    line = {"box": {"min": [0.5, -1, -1], "max": [0.5, 2, 1]}}
    scene = lissom.load(beam(bodies=[film]), {"selectors.line": line})
    cut = scene.with_overrides(
        {
            "selectors.listed.indices": scene.selectors["line"],
            "bonds": [{"selector": "line", "seam": True, "toughness": 1, "strength": 1e3}],
        }
    )
    assert len(cut.selectors["listed"]) == 6
    assert_array_equal(cut.selectors["listed"], cut.selectors["line"])


def test_a_collider_from_arrays_bears_the_weight():
    table = {
        "name": "table",
        "kind": "mesh",
        "vertices": np.array([[-1, -1, 0], [2, -1, 0], [0, 2, 0]]),
        "elements": [[0, 1, 2]],
    }
    result = lissom.run(
        block_on_belt(), {"contact.colliders": [table], "simulation.steps": 30, "solver.tolerance": 1e-5}
    )
    assert result["force/table"][-1, 2] == pytest.approx(-0.5 * 9.81, rel=1e-3)


def test_values_are_found_by_path():
    scene = lissom.load(block_on_belt())
    assert scene["bodies.block.material.mu"] == pytest.approx(1e6 / 2.6)
    assert scene["bodies.0.material.damping"] == 0
    assert scene["body_force"].tolist() == [0, 0, -9.81]
    assert scene["contact.colliders.belt.friction_mu"] == 0.4
    assert scene["contact.colliders.belt.motion.translate"] == ["0.5*t", 0, 0]
    assert {"bodies.block.translate", "contact.colliders.belt.motion.translate"} <= set(scene.parameters())
    assert "contact.d_hat" in scene and "bodies.block.mass" not in scene
    with pytest.raises(KeyError, match="did you mean 'young'"):
        scene["bodies.block.material.yung"]
    assert_same_run(scene.to_dict(), scene)


@pytest.mark.parametrize(
    ("make", "path"),
    [
        *(
            (loaded_beam, f"bodies.beam.material.{key}")
            for key in ("young", "poisson", "mu", "lam", "density", "damping")
        ),
        *((loaded_beam, f"bodies.beam.{key}") for key in ("rest_positions", "positions", "velocity")),
        (loaded_beam, "dirichlet.clamp.components"),
        (loaded_beam, "dirichlet.clamp.components.1"),
        (loaded_beam, "dirichlet.clamp.rotate.degrees"),
        (loaded_beam, "loads.pull.force"),
        (loaded_beam, "loads.air.pressure"),
        (block_on_belt, "contact.colliders.belt.motion.translate"),
        (pushed_puck, "drives.ram.distance"),
    ],
)
def test_a_parameter_as_an_array_changes_nothing(make, path):
    scene = lissom.load(
        make(), {"solver.integrator": "euler"}
    )  # which reads formulas only where arrays have them
    assert_same_run(scene.with_overrides({path: scene.array(path)}), scene)


@pytest.mark.parametrize("mode", ["position", "velocity"])
def test_a_table_gives_each_step_its_row(mode):
    rows = np.array([1, -2, 4, 0, 3, 1]) * 1e-3
    table = np.stack([rows, np.full(6, np.nan), np.zeros(6)], axis=1)
    result = lissom.run(beam(), {"dirichlet.clamp.mode": mode, "dirichlet.clamp.components": table})
    assert_allclose(
        result["displacement/clamp"][:, 0], rows if mode == "position" else 0.01 * np.cumsum(rows), atol=1e-15
    )
    assert result.scene["dirichlet.clamp.components.1"] is None


def test_two_moduli_act_in_series():
    scene = lissom.load(
        loaded_beam(),
        {
            "dirichlet.clamp": {"selector": "clamp"},
            "loads": [{"selector": "tip", "pressure": -10}],
            "bodies.beam.material.poisson": 0,
            "body_force": [0, 0, 0],
            "simulation": {"static": True},
        },
    )
    is_far = scene.rest_positions[scene.tets].mean(axis=1)[:, 0] > 0.1
    result = lissom.run(scene, {"bodies.beam.material.young": np.where(is_far, 4e6, 1e6)})
    assert result["positions"][0, :, 0].max() - 0.2 == pytest.approx(10 * (0.1 / 1e6 + 0.1 / 4e6), rel=1e-4)


def test_a_region_acts_on_each_tets_own_material():
    scene = lissom.load(beam())
    near = np.flatnonzero(scene.rest_positions[:, 0] < 0.11)
    region = {
        "selectors.near.indices": near,
        "bodies.beam.regions": [{"selector": "near", "material": {"density": 3000}}],
    }
    changed = scene.with_overrides(region | {"bodies.beam.material.density": np.full(12, 500)})
    assert changed.masses.sum() == pytest.approx(0.1 * 0.04**2 * 3500)


def test_selectors_keep_their_vertices_on_a_new_rest_shape():
    scene = lissom.load(beam())
    moved = scene.with_overrides({"bodies.beam.rest_positions": 2 * scene.rest_positions + 1})
    assert_array_equal(moved.selectors["clamp"], scene.selectors["clamp"])
    assert moved.masses.sum() == pytest.approx(8 * scene.masses.sum())


def test_a_run_of_linear_tets_goes_on_from_given_positions_and_velocities():
    scene = lissom.load(beam((4, 2, 2)), {"bodies.beam.order": 1, "solver.integrator": "euler"})
    whole = lissom.run(scene, all_vertices=True)
    start = {
        "bodies.beam.positions": whole["all_positions"][2],
        "bodies.beam.velocity": whole["all_velocities"][2],
    }
    assert_allclose(
        lissom.run(scene, start | {"simulation.steps": 3})["positions"], whole["positions"][3:], atol=1e-9
    )


CORNERS = falling_tet()["bodies"][0]["mesh"]["vertices"]


@pytest.mark.parametrize(
    ("make", "path", "value", "message"),
    [
        (beam, "bodies.beam.material.young", np.ones(5), "expected 12 values, one for each tet"),
        (beam, "bodies.beam.material.young", np.r_[np.ones(11), -2], "-2 in entry 11 is out of range"),
        (beam, "bodies.beam.material.young", np.ones((12, 2)), "one row of numbers"),
        (beam, "bodies.beam.material.young", np.ones(12, complex), "real numbers"),
        (beam, "bodies.beam.material.young", object(), "cannot stand in a scene"),
        (beam, "bodies.beam.material.young", np.nan, "finite"),
        (beam, "bodies.beam.material.young", [1e6] * 12, "must be a NumPy array"),
        (beam, "bodies.beam.name", "\udcff", "UTF-8"),
        (beam, "bodies.bean.scale", 1, "no entry 'bean'"),
        (beam, "bodies.beam.scale", np.ones(3), "found an array of 3"),
        (beam, "bodies.beam.velocity", np.ones((11, 3)), "expected 12 rows"),
        (beam, "dirichlet.clamp.components", np.ones((5, 3)), "expected 6 values, one for each step"),
        (beam, "dirichlet.clamp.components.0", np.r_[np.ones(5), np.inf], "must be finite"),
        (beam, "selectors.clamp.indices", [0, 12], "12 is no vertex"),
        (beam, "selectors.clamp.indices", [0.5], "0.5 is no vertex"),
        (beam, "selectors.clamp.indices", np.zeros(12, bool), "found an array of 0"),
        (falling_tet, "bodies.tet.mesh.elements", [[0, 1, 2, 4]], "4 is no vertex"),
        (falling_tet, "bodies.tet.mesh.elements", [[0, 1, 2]], "a solid needs tets"),
        (falling_tet, "bodies.tet.mesh.elements", [[0, 1, 2, 3], [0, 1]], "row 1 differs in length"),
        (falling_tet, "bodies.tet.mesh.vertices", np.r_[CORNERS, [[5, 5, 5]]], "only 4 of its 5 vertices"),
        (falling_tet, "bodies.tet.mesh.vertices", CORNERS * [1, 1, 0], "bodies.tet.mesh"),
        (falling_tet, "bodies.tet.rest_positions", -CORNERS, "the right way out"),
        (pushed_puck, "bodies.puck.positions", np.ones((8, 3)), "moves as one"),
    ],
)
def test_bad_values_are_refused(make, path, value, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(make(), {path: value})


def test_a_given_start_under_the_floor_is_refused():
    scene = lissom.load(block_on_belt())
    with pytest.raises(lissom.InputError, match="must be clear"):
        scene.with_overrides({"bodies.block.positions": scene.rest_positions - [0, 0, 0.01]})


def test_notes_are_logged(caplog):
    lissom.load(beam(), {"solver.num_iterations": 3})
    assert "solver.num_iterations has no effect" in caplog.text
