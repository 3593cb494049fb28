"""Bodies on carriers, from Python."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from small_scenes import beam, block_on_belt, loaded_beam, pushed_puck
from test_package_gradients import check, tight

import lissom

CELLS = [4, 2, 2]
COARSE = {"grid": [3, 1, 1], "reset": False}
LOOSE = {"grid": [5, 3, 3]}  # more corners than vertices, so that some move no vertex
CARRIER = "bodies.beam.carrier"


def carried(source, carrier, **overrides):
    return tight(
        source,
        **{"bodies.beam.mesh.box.cells": CELLS, CARRIER: carrier, "solver.integrator": None} | overrides,
    )


def free_beam(carrier):
    return carried(beam(dirichlet=[], selectors={}), carrier, **{"bodies.beam.angular_velocity": [9, 3, 20]})


def test_the_corners_are_none_of_the_scenes_vertices():
    plain, scene = (
        lissom.load(pushed_puck(CELLS), keys) for keys in ({"bodies.beam.order": 1}, {CARRIER: COARSE})
    )
    assert plain.bodies["beam"].carrier is None and scene.bodies["puck"].carrier is None
    assert_allclose(scene.rest_positions, plain.rest_positions, atol=1e-15)
    assert_allclose(scene.masses, plain.masses)
    assert scene.array("bodies.beam.velocity").shape == (45, 3)

    carrier = scene.bodies["beam"].carrier
    assert repr(carrier) == "<Carrier: 3 cells, 16 corners>"
    assert_allclose(carrier.weights.sum(axis=1), 1)
    assert_allclose(carrier.carry(carrier.rest_positions), plain.rest_positions[:45], atol=1e-15)
    with pytest.raises(lissom.InputError, match=r"must end in \(16, 3\)"):
        carrier.carry(scene.rest_positions)

    result = lissom.run(pickle.loads(pickle.dumps(scene)), all_vertices=True)
    assert_array_equal(result["carrier/beam/cells"], carrier.cells)
    assert_array_equal(result["carrier/beam/rest_positions"], carrier.rest_positions)
    assert result["all_positions"].shape == (6, *scene.rest_positions.shape)
    assert_allclose(
        carrier.carry(result["carrier/beam/positions"]), result["all_positions"][:, :45], atol=1e-14
    )
    assert result["force/puck"][-1, 0] > 0


@pytest.mark.parametrize("law", ["barrier", "voxel"])
def test_steps_give_what_a_run_gives_and_a_state_brings_them_back(law):
    scene = lissom.load(
        block_on_belt((2, 2, 1)), {"bodies.block.carrier": {"grid": [3, 1, 1]}, "contact.law": law}
    )
    whole, simulation = lissom.run(scene, all_vertices=True), lissom.Simulation(scene, record=True)
    for frame in range(6):
        kept = pickle.dumps(simulation.state)
        report = simulation.step()
        assert_array_equal(simulation.positions, whole["all_positions"][frame])
    assert report["carrier_edge_ratio/block"] == whole["carrier_edge_ratio/block"][-1]
    assert_array_equal(simulation.result()["carrier/block/positions"], whole["carrier/block/positions"])
    other = lissom.Simulation(scene)
    other.state = pickle.loads(kept)
    other.step()
    assert_allclose(other.positions, simulation.positions, atol=1e-8)
    with pytest.raises(lissom.InputError, match="not one of this scene"):
        lissom.Simulation(block_on_belt((2, 2, 1))).state = simulation.state


@pytest.mark.parametrize("carrier", [COARSE, LOOSE])
def test_a_body_that_is_turned_or_put_back_takes_its_carrier_along(carrier):
    scene = free_beam(carrier).with_overrides({"body_force": [0, 0, 0]})
    corners = lissom.run(scene)["carrier/beam/positions"]
    simulation = lissom.Simulation(scene, record=True)
    start = simulation.state
    for _ in range(3):
        simulation.step()
    simulation.place(start.positions, start.velocities)
    for _ in range(3):
        simulation.step()
    turn = Rotation.from_rotvec([1, 2, 0.5])
    simulation.place(positions=turn.apply(simulation.positions.copy()) + 1)
    simulation.place(velocities=turn.apply(simulation.velocities.copy()))
    simulation.step()
    again = simulation.result()["carrier/beam/positions"]
    assert_allclose(again[3:6], corners[:3], atol=1e-9)
    assert_allclose(again[6], turn.apply(corners[3]) + 1, atol=1e-9 if carrier is COARSE else 1e-4)


def test_a_shape_that_the_carrier_lacks_becomes_the_nearest():
    simulation = lissom.Simulation(free_beam(COARSE))
    carrier, rest = simulation.scene.bodies["beam"].carrier, simulation.scene.rest_positions
    embedding = np.zeros((45, 16))
    np.put_along_axis(embedding, carrier.indices, carrier.weights, axis=1)
    bent = rest + np.outer(rest[:, 0] ** 2 + rest[:, 1] ** 2, [0, 0, 1])
    nearest = embedding @ np.linalg.lstsq(embedding, bent, rcond=None)[0]
    assert np.abs(nearest - bent).max() > 1e-4
    simulation.place(bent, bent)
    assert_allclose(simulation.positions, nearest, atol=1e-9)
    assert_allclose(simulation.velocities, nearest, atol=1e-9)


@pytest.mark.parametrize(
    ("key", "step"),
    [
        ("material.young", 300),
        ("material.poisson", 1e-4),
        ("material.density", 0.3),
        ("carrier.weight", 1e-5),
        ("translate.1", 1e-4),
        ("velocity", 1e-3),
        ("angular_velocity", 1e-2),
    ],
)
@pytest.mark.parametrize("has_corner_velocities", [False, True])
def test_a_gradient_by_a_number(key, step, has_corner_velocities):
    scene = carried(loaded_beam(), COARSE)
    if has_corner_velocities:
        velocities = np.random.default_rng(1).normal(size=(16, 3)) * 0.01
        scene = scene.with_overrides({f"{CARRIER}.velocity": velocities})
    check(scene, f"bodies.beam.{key}", step)


@pytest.mark.parametrize(
    ("path", "step"),
    [("bodies.beam.material.young", 300), ("bodies.beam.material.density", 0.3), ("loads.pull.force", 1e-2)],
)
def test_a_gradient_by_an_array(path, step):
    check(carried(loaded_beam(), COARSE), path, step, as_array=True)


@pytest.mark.parametrize("reset", [False, True])
def test_a_loss_on_the_corners(reset):
    scene = carried(loaded_beam(), LOOSE | {"reset": reset})
    check(scene, "bodies.beam.material.young", 300, reads="carrier/beam/positions", rtol=1e-4)


def test_densities_have_a_gradient_where_the_voxel_law_turns_the_reset_off():
    voxel = {"law": "voxel", "d_hat": 1e-3, "kappa": 1e4}
    check(
        carried(loaded_beam(), {"grid": [3, 1, 1]}, contact=voxel),
        "bodies.beam.material.density",
        0.3,
        as_array=True,
    )


def test_a_weight_of_nothing_has_its_gradient():
    scene = carried(loaded_beam(), COARSE | {"reset": True})
    assert scene[f"{CARRIER}.weight"] == 0
    result = lissom.run(scene, differentiable=True)
    slope = result.backward({"positions": np.ones_like(result["positions"])})[f"{CARRIER}.weight"]
    rise = (lissom.run(scene, {f"{CARRIER}.weight": 1e-5})["positions"] - result["positions"]).sum()
    assert rise != 0 and slope == pytest.approx(rise / 1e-5, rel=1e-3)


@pytest.mark.parametrize(
    ("key", "as_array", "message"),
    [
        ("positions", False, "ride on a carrier"),
        ("velocity", True, "ride on a carrier"),
        ("rest_positions", False, "rides on a carrier"),
        ("mesh.box.size", False, "carried body 'beam'"),
        ("carrier.velocity", False, "of its whole"),
        ("carrier.cells", False, "whole number of cells"),
        ("carrier.grid", False, "whole number of cells"),
        ("carrier.grid.0", False, "whole number of cells"),
        ("material.density", True, "reset follows each tet's mass"),
    ],
)
def test_what_has_no_gradient_is_refused(key, as_array, message):
    scene = carried(beam(), COARSE | {"reset": True, "velocity": np.full((16, 3), 0.01)})
    result = lissom.run(scene, differentiable=True)
    gradient = result.backward({"positions": result["positions"]})
    with pytest.raises(lissom.PathError, match=message):
        (gradient.array if as_array else gradient.__getitem__)(f"bodies.beam.{key}")
