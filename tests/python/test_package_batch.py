"""`lissom.Batch`, against its worlds run apart."""

import _thread
import threading
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from small_scenes import RUBBER, beam, box

import lissom

YOUNG, MU, PUSH = "bodies.block.material.young", "contact.friction_mu", "contact.colliders.1.motion.translate"
TURN, DEGREES = {"axis": [0, 0, 1], "degrees": 0}, "contact.colliders.1.motion.rotate.degrees"
SCENE = {
    "bodies": [
        {"name": "block", "mesh": box([0.02] * 3, [1, 1, 1]), "material": RUBBER | {"damping": 100}},
        {
            "name": "puck",
            "kind": "rigid",
            "mesh": box([0.02] * 3, [1, 1, 1]),
            "mass": 0.01,
            "translate": [0.022, 0.003, 0],
        },
    ],
    "contact": {
        "friction_mu": 0.3,
        "colliders": [{"name": "floor"}, {"name": "wall", "normal": [1, 0, 0], "motion": {"rotate": TURN}}],
    },
    "solver": {"dt": 0.01},
    "simulation": {"steps": 1},
}
PARAMETERS = {YOUNG: np.array([1e5, 3e5, 1e6]), MU: [0.2, 0.4, 0.6]}
SPEEDS = np.array([0, 0.02, 0.08])  # only the last block reaches its puck


def pushes(step):
    return np.outer(0.01 * step * SPEEDS, [1, 0, 0])


def alone(world, steps, **changes):
    own = {path: values[world] for path, values in PARAMETERS.items()}
    simulation = lissom.Simulation(SCENE, own | changes, threads=1)
    return simulation, [simulation.step({PUSH: pushes(step)[world]}) for step in range(1, steps + 1)]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_a_batch_equals_its_worlds_run_apart(threads):
    batch = lissom.Batch(SCENE, 3, PARAMETERS, threads=threads)
    reports = [batch.step({PUSH: pushes(step)}) for step in range(1, 6)]
    assert reports[-1]["force/block/puck"].any(axis=1).tolist() == [False, False, True]
    assert reports[-1]["converged"].dtype == bool and reports[-1]["force/wall"].shape == (3, 3)
    for world in range(3):
        simulation, own_reports = alone(world, 5)
        assert_array_equal(batch.positions[world], simulation.positions)
        assert_array_equal(batch.velocities[world], simulation.velocities)
        for report, own in zip(reports, own_reports, strict=True):
            for name in own.keys() - {"step_seconds"}:
                assert_array_equal(report[name][world], own[name], name)


@pytest.mark.parametrize("worlds", [[1], 1, [False, True, False], np.array([1], np.uint8)])
def test_a_reset_starts_some_worlds_again_with_new_parameters(worlds):
    batch = lissom.Batch(SCENE, 3, PARAMETERS)
    batch.step({PUSH: pushes(1)})
    batch.reset(worlds, {MU: [0.9]})
    assert batch.time.tolist() == [0.01, 0, 0.01]
    batch.step({PUSH: [pushes(2)[0], pushes(1)[1], pushes(2)[2]]})
    assert_array_equal(batch.positions[1], alone(1, 1, **{MU: 0.9})[0].positions)
    assert_array_equal(batch.positions[2], alone(2, 2)[0].positions)
    batch.reset()
    batch.reset([])
    assert [world.scene[MU] for world in batch] == [0.2, 0.9, 0.6] and not batch.time.any()


def test_the_latest_of_overlapping_parameters_holds():
    batch = lissom.Batch(SCENE, 1, {"body_force.2": [-3]}, overrides={"body_force": [0, 0, -9.81]})
    batch.reset(parameters={"body_force": [[0, 0, -5]]})
    batch.reset(parameters={"body_force.2": [-7]})
    assert batch[0].scene["body_force.2"] == -7


def test_a_world_keeps_its_parameters_when_the_callers_array_changes():
    youngs = np.array([[1e5], [2e5]]).repeat(6, axis=1)
    batch = lissom.Batch(SCENE, 2, {YOUNG: youngs})
    youngs[:] = 0
    batch.reset(parameters={MU: [0.1, 0.2]})
    assert (batch[-1].scene.array(YOUNG) == 2e5).all()


def test_placed_worlds_fall_as_they_are_thrown():
    batch = lissom.Batch(
        SCENE | {"bodies": SCENE["bodies"][:1], "contact": {}, "solver": {"dt": 0.1}}, 4, record=True
    )
    speeds = np.array([1.0, 2.0])
    batch.place(velocities=speeds[:, None, None] * np.ones((2, 8, 1)) * [0, 0, 1], worlds=[3, 0])
    batch.step()
    rises = (batch.positions - batch.scene.rest_positions)[..., 2].mean(axis=1)
    assert rises == pytest.approx(0.1 * np.array([2, 0, 0, 1]) - 9.81 * 0.1**2 / 2, rel=1e-6)
    assert_array_equal(batch[3].result()["time"], [0.1])


def test_a_world_that_is_placed_within_the_floor_fails_alone():
    batch = lissom.Batch(SCENE, 2)
    batch.step()
    batch.place(batch.positions + np.array([0.1, -0.01])[:, None, None] * [0, 0, 1])
    with pytest.warns(lissom.LissomWarning, match="^failed: world 1: "):
        assert batch.step().failed.tolist() == [False, True]


def test_a_world_that_fails_keeps_its_state_and_the_others_go_on():
    batch = lissom.Batch(
        beam(dirichlet=[{"selector": "clamp", "components": [0, 0, 0]}]),
        3,
        {"dirichlet.0.components.2": [0, "sqrt(0.015 - t)/100", 0]},
    )
    batch.step()
    before = batch.positions
    for _ in range(2):
        with pytest.warns(lissom.LissomWarning, match="^failed: world 1: "):
            report = batch.step()
    assert report.failed.tolist() == (~report["converged"]).tolist() == [False, True, False]
    assert list(report.errors) == [1] and np.isnan(report["force/clamp"][1]).all()
    assert_array_equal(batch.positions[1], before[1])
    assert batch.time == pytest.approx([0.03, 0.01, 0.03])


def test_a_warning_comes_once_and_names_its_worlds():
    with warnings.catch_warnings(record=True, action="always") as caught:
        batch = lissom.Batch(beam(), 4, {"solver.max_iterations": [100, 1, 1, 100]})
        batch.step()
        batch.reset()
        report = batch.step()
    assert report["converged"].tolist() == [True, False, False, True]
    assert [str(one.message).split(": ")[:2] for one in caught] == [["unconverged", "world 1 and 1 more"]]
    assert caught[0].filename == __file__
    assert [any(one["kind"] == "unconverged" for one in world.warnings) for world in batch[2:]] == [
        True,
        False,
    ]


def test_on_unconverged_may_stop_a_batch():
    changes = {"solver.method": "vbd", "solver.max_iterations": 1, "solver.on_unconverged": "stop"}
    with pytest.warns(lissom.LissomWarning), pytest.raises(lissom.RunError, match="world 0 did not converge"):
        lissom.Batch(beam(), 2, overrides=changes).step()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.step({PUSH: np.zeros((2, 3))}), r"shape \(2, 3\); give \(3, 3\), or \(3,\)"),
        (lambda batch: batch.step({PUSH: [[1, 0, 0], [1, 0, 0], [np.inf, 0, 0]]}), "world 2: .* finite"),
        (lambda batch: batch.step({PUSH: "far"}), "expected numbers"),
        (lambda batch: batch.step({DEGREES: [3, 3, 120]}), "world 2: .*more than 90 degrees"),
        (lambda batch: batch.step(pushes(1)), "controls must be a dict"),
        (lambda batch: batch.reset(None, [{MU: 0.5}] * 3), "parameters must be a dict"),
        (lambda batch: batch.step({YOUNG: 1}), "cannot change"),
        (lambda batch: batch.reset([3]), "numbers below 3"),
        (lambda batch: batch.reset([1, 1]), "distinct"),
        (lambda batch: batch.reset([True, False]), "mask of 3"),
        (lambda batch: batch.reset([0.5]), "mask of 3"),
        (lambda batch: batch.reset(None, {MU: 0.5}), "each of the 3 worlds"),
        (lambda batch: batch.reset([0, 2], {YOUNG: [1e5, -1]}), "world 2: .*young"),
        (
            lambda batch: batch.reset([0], {"bodies.block.mesh.box.cells": [[2, 1, 1]]}),
            "world 0: it has 20 vertices",
        ),
        (lambda batch: batch.place(batch.positions[:2]), "shape"),
    ],
)
def test_what_is_refused_changes_nothing(call, message):
    batch, twin = (lissom.Batch(SCENE, 3, PARAMETERS) for _ in range(2))
    for one in batch, twin:
        one.step({PUSH: pushes(1)})
    with pytest.raises(lissom.InputError, match=message):
        call(batch)
    for one in batch, twin:
        one.step()
    assert batch.positions == pytest.approx(twin.positions, abs=1e-7)


@pytest.mark.parametrize("worlds", [0, 2.5, 10**9])
def test_the_count_of_worlds_is_bounded(worlds):
    with pytest.raises(lissom.InputError, match="from 1 to 65536"):
        lissom.Batch(SCENE, worlds)


def test_ctrl_c_leaves_each_world_before_or_after_its_step():
    batch = lissom.Batch(beam((8, 2, 2)), 32)
    threading.Timer(0.05, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        while True:
            batch.step()
    steps = batch.step()["step"]
    assert np.ptp(steps) <= 1
    simulation = lissom.Simulation(beam((8, 2, 2)))
    for _ in range(steps[-1]):
        simulation.step()
    assert batch.positions[-1] == pytest.approx(simulation.positions, abs=1e-8)


def test_tensors_go_in_and_out():
    torch = pytest.importorskip("torch")
    batch = lissom.Batch(
        SCENE, 3, {path: torch.tensor(np.array(values)) for path, values in PARAMETERS.items()}
    )
    forces = torch.from_dlpack(batch.step({PUSH: torch.tensor(pushes(1))})["force/wall"])
    assert_array_equal(forces[2], alone(2, 1)[1][0]["force/wall"])
