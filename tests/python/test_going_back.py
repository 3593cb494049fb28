"""A record after an earlier state was assigned is that of a simulation that never took the later steps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import beam
from touch_scenes import after, gel, on_plate, squeezed

import lissom

LIFT = "dirichlet.0.components.2"


def recorded(scene, overrides=None):
    return lissom.Simulation(scene, overrides, threads=1, record=True)


def assert_same(result, expected):
    assert list(result) == list(expected) and result.warnings == expected.warnings
    for name in result.keys() - {"metadata_json", "step_seconds"}:
        assert_array_equal(result[name], expected[name], err_msg=name)


@pytest.mark.parametrize("element_frames", ["last", "all", "none"])
@pytest.mark.parametrize("save_every", [1, 2])
def test_the_later_frames_leave_the_record(save_every, element_frames):
    """The ball's map of pressure and the stresses are kept for the last frame alone."""
    scene = squeezed((2, 1, 1))
    ball = {"kind": "sphere", "center": [0.02, 0.01, 0.03001], "radius": 0.02}
    scene["contact"]["colliders"] = [ball | {"motion": {"translate": [0, 0, "-0.01*t"]}}]
    scene["simulation"] |= {"save_every": save_every, "element_frames": element_frames}
    simulation = recorded(scene, {"solver.tolerance": 1e-4})
    after(simulation, 3)
    state, expected = simulation.state, simulation.result()
    after(simulation, 3)
    longer = simulation.result()
    simulation.state = state
    assert_same(simulation.result(), expected)
    assert longer["step"][-1] == 6 and len(longer["positions"]) == 6 // save_every


def test_the_record_goes_on_from_the_state():
    """Step 3 is in no frame of its own, but has the peak of the next."""
    lifts = [0, 0, 0.01, 0.01, 0.01, 0.01]
    straight, erring = (
        recorded(beam(), {"simulation.save_every": 2, "simulation.static": True}) for _ in range(2)
    )
    for step, lift in enumerate(lifts):
        if step == 3:
            state = erring.state
            after(erring, 4, {LIFT: -0.1})
            erring.state = state
        straight.step({LIFT: lift})
        erring.step({LIFT: lift})
    result, expected = erring.result(), straight.result()
    assert result["step"].tolist() == [2, 4, 6]
    assert_array_equal(result["substeps"], expected["substeps"])
    assert_allclose(result["positions"], expected["positions"], atol=1e-8)
    assert_allclose(result["peak_force/clamp"], expected["peak_force/clamp"], rtol=1e-6)


def test_bodies_that_met_only_later_have_no_read_outs():
    simulation = recorded(on_plate(gel((1, 1, 1), translate=[0, 0, 1e-3])), {"solver.tolerance": 1e-4})
    simulation.step()
    state, expected = simulation.state, simulation.result()
    after(simulation, 2)
    met = simulation.result()["force/plate/gel"]
    simulation.state = state
    assert "force/plate/gel" not in simulation.result()
    assert_same(simulation.result(), expected)
    after(simulation, 2)
    assert_allclose(simulation.result()["force/plate/gel"], met, atol=0.01 * np.abs(met).max())


def test_the_warnings_of_later_steps_leave_the_record():
    simulation = recorded(beam(), {"solver.max_iterations": 1, "body_force": [0, 0, 0]})
    start = simulation.state
    with pytest.warns(lissom.LissomWarning, match="unconverged"):
        simulation.step({LIFT: 0.02})
    assert "unconverged" in [doubt["kind"] for doubt in simulation.result().warnings]
    simulation.state = start
    assert len(simulation.result()["positions"]) == 0
    simulation.step()
    assert simulation.result().warnings == [] and simulation.result()["converged"].tolist() == [True]
    assert "unconverged" in [doubt["kind"] for doubt in simulation.warnings]


def test_placing_and_a_state_that_is_refused_drop_nothing():
    simulation = recorded(beam())
    after(simulation, 2)
    simulation.place(velocities=0 * simulation.velocities)
    with pytest.raises(lissom.InputError, match="not one of this scene"):
        simulation.state = recorded(beam((3, 1, 1))).state
    assert simulation.result()["step"].tolist() == [1, 2]
