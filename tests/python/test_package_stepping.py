"""`lissom.Simulation`."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import beam, block_on_belt, loaded_beam, pushed_puck

import lissom

BELT = "contact.colliders.belt.motion.translate"


def test_steps_give_what_a_run_gives():
    whole = lissom.run(block_on_belt(), all_vertices=True)
    simulation = lissom.Simulation(block_on_belt(), record=True)
    for frame in range(6):
        report = simulation.step()
        assert_array_equal(simulation.positions, whole["all_positions"][frame])
        for name in report.keys() - {"step_seconds"}:
            assert_array_equal(report[name], whole[name][frame], err_msg=name)
    assert report["converged"] is True and simulation.time == pytest.approx(0.06)
    assert_array_equal(simulation.result()["positions"], whole["positions"])


@pytest.mark.parametrize(
    ("make", "path", "idle"),
    [
        (loaded_beam, "dirichlet.clamp.components", [0, 0, 0]),
        (loaded_beam, "dirichlet.clamp.rotate.degrees", 0),
        (loaded_beam, "loads.pull.force.1", 0),
        (loaded_beam, "loads.air.pressure", 0),
        (block_on_belt, BELT, [0, 0, 0]),
        (pushed_puck, "drives.ram.distance", 0),
    ],
)
def test_a_control_loop_does_what_a_formula_does(make, path, idle):
    scene = lissom.load(make())
    simulation = lissom.Simulation(scene, {path: idle})
    for value in scene.array(path):
        simulation.step({path: value})
    assert_allclose(
        simulation.positions, lissom.run(scene, all_vertices=True)["all_positions"][-1], atol=1e-8
    )


def test_a_value_is_held_and_a_velocity_goes_on():
    for mode, travel in (("position", 0.01), ("velocity", 3e-4)):
        simulation = lissom.Simulation(
            beam(), {"dirichlet.clamp.mode": mode, "dirichlet.clamp.components.1": None}
        )
        simulation.set("dirichlet.clamp.components", [0.01, None, 0])
        reports = [simulation.step() for _ in range(3)]
        assert reports[-1]["displacement/clamp"][0] == pytest.approx(travel)


def test_a_control_wakes_one_of_two_bodies_at_rest():
    brick = {"kind": "rigid", "mesh": {"box": {"size": [0.1] * 3}}, "mass": 1}
    simulation = lissom.Simulation(
        {
            "bodies": [brick | {"name": "near"}, brick | {"name": "far", "translate": [1, 0, 0]}],
            "loads": [{"body": "far", "force": [0, 0, 0]}],
            "contact": {"colliders": [{"name": "floor", "touching": True}]},
            "solver": {"dt": 0.01},
            "simulation": {"steps": 41},
        }
    )
    resting = [simulation.step() for _ in range(40)][-1]
    assert resting["iterations"] == 0 and resting["force/floor"][2] == pytest.approx(-2 * 9.81, rel=1e-5)
    rising, pressed = simulation.step({"loads.0.force.2": -5}), simulation.step()
    assert rising["force/floor"][2] == pytest.approx(-2 * 9.81 - 5 / 2, rel=0.01)
    assert pressed["force/floor"][2] == pytest.approx(-2 * 9.81 - 5, rel=0.01)


def test_a_state_brings_back_friction_and_controls():
    simulation = lissom.Simulation(block_on_belt(), {BELT: [0, 0, 0]})
    for step in range(1, 5):
        simulation.step({BELT: [1e-5 * step**2, 0, 0]})
    saved, before = simulation.state, simulation.positions.copy()
    expected = simulation.step({BELT: [2e-4, 0, 0]})["friction_force/belt"]
    simulation.step({BELT: [0.01, 0, 0]})
    assert_array_equal(saved.positions, before)
    assert abs(expected[0]) > 0.01

    other = lissom.Simulation(simulation.scene)
    for again in (simulation, other):
        again.state = pickle.loads(pickle.dumps(saved))
        assert_allclose(again.step({BELT: [2e-4, 0, 0]})["friction_force/belt"], expected, atol=1e-5)
    with pytest.raises(lissom.InputError, match="not one of this scene"):
        lissom.Simulation(beam()).state = saved


def test_an_earlier_state_brings_back_the_scenes_own_formula():
    simulation = lissom.Simulation(loaded_beam())
    start = simulation.state
    simulation.step({"dirichlet.clamp.components.1": 0.01})
    simulation.state = start
    assert simulation.step()["displacement/clamp"][1] < 1e-3


def test_positions_are_views_that_last():
    simulation = lissom.Simulation(beam())
    positions = simulation.positions
    assert np.shares_memory(positions, simulation.state.positions) and not positions.flags.writeable
    simulation.step()
    del simulation
    gc.collect()
    assert_array_equal(positions, lissom.load(beam()).rest_positions)


def test_a_rigid_body_is_placed_and_thrown():
    simulation = lissom.Simulation(pushed_puck(), {"drives": []})
    rows = simulation.scene.bodies["puck"].vertices
    positions, velocities = simulation.positions.copy(), simulation.velocities.copy()
    positions[rows] = positions[rows] @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]] + [1, 0, 0]
    velocities[rows] = [0, 0, 2]
    simulation.place(positions, velocities)
    simulation.step()
    assert_allclose(simulation.positions, positions + 0.01 * velocities, atol=1e-8)


def test_threads_take_turns_on_one_simulation():
    simulation = lissom.Simulation(beam())
    with ThreadPoolExecutor(4) as pool:
        steps = pool.map(lambda _: simulation.step()["step"], range(40))
    assert sorted(steps) == list(range(1, 41))


@pytest.mark.parametrize(
    ("changes", "path", "value", "message"),
    [
        ({}, "bodies.block.material.young", 1, "cannot change"),
        ({}, BELT, [1, 2], "three numbers"),
        ({}, BELT + ".0", np.inf, "not finite"),
        ({"contact.colliders.belt.motion": None}, BELT, [0, 0, 0], "give it 'motion: {}'"),
        (
            {"contact.colliders.belt.motion.rotate": {"axis": [0, 0, 1], "degrees": 0}},
            "contact.colliders.belt.motion.rotate.degrees",
            100,
            "more than 90",
        ),
    ],
)
def test_bad_controls_are_refused(changes, path, value, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.Simulation(block_on_belt(), changes).set(path, value)
