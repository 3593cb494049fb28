"""Quadratic bodies from Python, which sees only the vertices that it gave."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from small_scenes import RUBBER, beam, box, loaded_beam
from test_package_gradients import check, tight

import lissom
from lissom.quadratic import with_middles

FIRST = {"name": "first", "mesh": box([0.1, 0.1, 0.1], [1, 1, 1]), "translate": [0, 1, 0], "material": RUBBER}


def second_beam(is_curved=False, **changes):
    """After another body, whose edge nodes shift its rows in the model. Forces act on two of its sides."""
    scene = loaded_beam() | changes
    if is_curved:
        straight = lissom.load(scene)
        points, nodes, _ = with_middles(straight.rest_positions, straight.tets)
        x, y, _ = points.T
        points[:, 2] *= 1 + 4 * x * (0.3 - x) + 300 * y * (0.04 - y)
        points[:, 1] += 0.5 * x**2
        scene["bodies"][0]["mesh"] = {"vertices": points, "elements": nodes}
    scene["bodies"].insert(0, FIRST)
    scene["selectors"]["roof"] = {"box": {"min": [0, -1, 0.04], "max": [1, 1, 1]}}
    for selector in scene["selectors"].values():
        selector["body"] = "beam"
    if scene["loads"]:
        scene["loads"].append({"selector": "roof", "force": [0.5, 0, -2]})
    return tight(scene)


def test_a_scene_has_the_given_vertices_at_either_order():
    scene = second_beam()
    linear = scene.with_overrides({"bodies.first.order": 1, "bodies.beam.order": 1})
    assert [body.order for one in (scene, linear) for body in one.bodies.values()] == [2, 2, 1, 1]
    assert scene["bodies.beam.order"] == "auto" and "bodies.beam.order" not in linear.parameters()
    assert lissom.load(linear.to_dict()).bodies["beam"].order == 1
    assert scene.bodies["beam"].vertices == linear.bodies["beam"].vertices == slice(8, 20)
    for name in ("rest_positions", "tets", "faces"):
        assert_array_equal(getattr(scene, name), getattr(linear, name))
    assert_array_equal(scene.selectors["tip"], linear.selectors["tip"])
    assert_array_equal(scene.array("bodies.beam.positions"), scene.rest_positions[8:])
    assert_allclose(scene.masses, linear.masses)
    with pytest.raises(lissom.InputError, match="order"):
        scene.with_overrides({"bodies.beam.order": 3})


PARAMETERS = pytest.mark.parametrize(
    ("key", "step"),
    [
        ("rest_positions", 1e-6),
        ("positions", 1e-6),
        ("velocity", 1e-3),
        ("material.young", 300),
        ("material.density", 0.3),
    ],
)


@PARAMETERS
@pytest.mark.parametrize("is_curved", [False, True])
def test_a_gradient_by_an_array(key, step, is_curved):
    scene = second_beam(is_curved)
    assert (scene.masses[8:].sum() > 0.34) == is_curved
    check(scene, f"bodies.beam.{key}", step, as_array=True)


@PARAMETERS
def test_a_gradient_of_a_curved_body_whose_arrays_are_all_given(key, step):
    scene, random = second_beam(is_curved=True), np.random.default_rng(1)
    sizes = {"rest_positions": 1e-3, "positions": 1e-3, "velocity": 0.1}
    for name, size in (sizes | {"material.young": 2e5, "material.density": 200}).items():
        values = scene.array(f"bodies.beam.{name}")
        scene = scene.with_overrides({f"bodies.beam.{name}": values + size * random.random(values.shape)})
    check(scene, f"bodies.beam.{key}", step, reads="fine/positions")


def bent(is_curved, **options):
    scene = second_beam(is_curved, dirichlet=[], loads=[], body_force=[0, 0, 0])
    x = scene.array("bodies.beam.rest_positions")[:, 0]
    scene = scene.with_overrides({"bodies.beam.velocity": np.outer(abs(x - 0.1) - 0.05, [0, 0, 30])})
    simulation = lissom.Simulation(
        scene, {"solver.dt": 0.004, "solver.integrator": "euler", "solver.tolerance": 1e-9}, **options
    )
    return simulation, simulation.step()["elastic_energy"]


@pytest.mark.parametrize("is_curved", [False, True])
@pytest.mark.parametrize("turn", [[0, 0, 0], [1, 2, 0.5]])
def test_a_bent_body_is_put_back_at_rest_without_stress(is_curved, turn):
    simulation, energy = bent(is_curved)
    rest = Rotation.from_rotvec(turn).apply(simulation.scene.rest_positions.copy())
    simulation.place(rest, 0 * rest)
    report = simulation.step()
    assert energy > 0.01 and report["kinetic_energy"] < 1e-12 * energy
    assert abs(report["elastic_energy"]) < 1e-10 * energy  # its terms of mu V cancel, to their rounding
    assert_allclose(simulation.positions, rest, atol=1e-12)


def test_a_bent_body_that_is_moved_as_a_whole_goes_on_as_it_would():
    (moved, _), (kept, _) = bent(is_curved=True), bent(is_curved=True)
    moved.place(moved.positions + 1, moved.velocities + 2)
    assert moved.step()["elastic_energy"] == pytest.approx(kept.step()["elastic_energy"], rel=1e-6)
    assert_allclose(moved.positions, kept.positions + 1 + 2 * 0.004, atol=1e-9)


def test_a_pickled_state_has_the_edge_nodes():
    simulation, _ = bent(is_curved=True, record=True, all_vertices=True)
    state = pickle.loads(pickle.dumps(simulation.state))
    assert_array_equal(state.positions, simulation.result()["all_positions"][0])
    assert_array_equal(state.velocities, simulation.result()["all_velocities"][0])
    assert not state.positions.flags.writeable
    other = lissom.Simulation(pickle.loads(pickle.dumps(simulation.scene)))
    other.state = state
    assert other.step()["elastic_energy"] == pytest.approx(simulation.step()["elastic_energy"], rel=1e-6)
    with pytest.raises(lissom.InputError, match="not one of this scene"):
        lissom.Simulation(simulation.scene, {"bodies.beam.order": 1}).state = state


def test_a_result_tells_the_error_of_each_mesh(tmp_path):
    scene = lissom.load(beam((6, 1, 1), simulation={"static": True}), {"bodies.beam.material.poisson": 0})
    quadratic = lissom.run(scene)
    with pytest.warns(lissom.LissomWarning, match="^mesh.*'beam'"):
        linear = lissom.run(scene, {"bodies.beam.order": 1})
    assert 0 < quadratic.mesh_errors["beam"] < 0.05 < linear.mesh_errors["beam"]
    assert quadratic.warnings == []
    assert lissom.read_result(linear.save(tmp_path / "beam.npz")).mesh_errors == linear.mesh_errors
