"""diff-vbd's Python interface, as its users write it."""

import dataclasses
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import beam

import lissom as dv
from lissom.setup import (
    SelectorClassificationOptions,
    SelectorVertexMembership,
    classify_selector_vertices,
    parse_binary_stl_mesh,
    parse_gmsh22_binary_tets,
)

BOX = dv.load(beam((4, 2, 2)))
REST, TETS = BOX.rest_positions, BOX.tets
RUBBER = {"mu": 4e5, "lam": 6e5, "density": 1000, "dt": 0.01, "tolerance": 1e-9}
FLOOR = {"colliders": [{"kind": "plane", "offset": -5e-4}], "contact_friction_mu": 0.3}
NOISE = np.random.default_rng(0).normal(size=(3, *REST.shape))
SCENE = """
mesh: {box: {size: [0.2, 0.04, 0.04], cells: [4, 2, 2]}}
material: {mu: 4.0e5, lam: 6.0e5, density: 1000}
selectors:
  clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
  cap: {box: {min: [0.2, 0, 0], max: [1, 1, 1]}}
dirichlet: [{selector: clamp, mode: velocity, components: ["0", "sin(40*t)", "0"]}]
rigid: [cap]
contact: {friction_mu: 0.2, colliders: [{kind: plane, offset: -0.002}]}
solver: {dt: 0.01, tolerance: 1.0e-8}
simulation: {steps: 6}
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "beam.yaml").write_text(SCENE)
    return tmp_path / "beam.yaml"


def member(name, mask):
    return SelectorVertexMembership(name, np.flatnonzero(mask), mask)


@pytest.mark.filterwarnings("ignore::lissom.LissomWarning")
def test_a_users_script_runs_on_diff_vbds_own_cantilever(corpus, tmp_path):
    problem = dv.load_problem_from_yaml(str(corpus / "diff-vbd" / "cantilever_beam" / "cantilever_beam.yaml"))
    last, history = dv.simulate(problem, dv.initial_state(problem), num_steps=100)
    assert dv.export_simulation_npz(str(tmp_path / "out.npz"), problem, history).exists()
    before = history.position[-2]
    fall = np.outer(problem.boundary_conditions.free_mask, [0, 0, -9.81 * 0.02**2])
    target = before + 0.02 * history.velocity[-2] + fall
    assert dv.potential_energy(problem, last.position, before) > 0
    reached, *others = (
        dv.variational_energy(problem, at, target, before) for at in (last.position, before, target)
    )
    assert reached < min(others)


def test_a_problem_moves_and_exports_as_its_scene_does(config):
    problem = dv.load_problem_from_yaml(config, dtype=np.float64)
    last, history = dv.simulate(problem, dv.initial_state(problem), 6)
    exported, result = (
        dv.read_result(dv.export_simulation_npz(config.parent / "out", problem, history)),
        dv.run(config),
    )
    for name in exported.keys() - {"metadata_json"}:
        assert_allclose(exported[name], result[name], atol=1e-9, strict=True, err_msg=name)
    assert exported.metadata.items() <= result.metadata.items()
    assert_array_equal(last.position, history.position[-1])


def test_the_form_has_linear_tets_and_smiths_law_unless_asked(config):
    for scene in (dv.load(config), dv.scene_of(dv.load_problem_from_yaml(config))):
        assert (scene.bodies["body"].order, scene["material.model"]) == (1, "smith")
    assert dv.load(config, {"bodies.body.order": 2}).bodies["body"].order == 2


def test_a_state_may_be_used_again_or_made_from_arrays(config):
    problem = dataclasses.replace(dv.load_problem_from_yaml(config), contact=None)
    third, _ = dv.simulate(problem, dv.initial_state(problem), 3)
    expected = dv.step(problem, third).position
    rebuilt = dv.initial_state(problem, third.position, third.velocity, third.time)
    assert_allclose(dv.step(problem, third).position, expected, atol=1e-8)
    # Arrays alone do not tell how far the rigid cap has given, which is about 1e-4 of its size.
    for state in (rebuilt, pickle.loads(pickle.dumps(third))):
        assert_allclose(dv.step(pickle.loads(pickle.dumps(problem)), state).position, expected, atol=4e-6)
        assert_allclose(dv.step(problem, state).position, expected, atol=4e-6)


def test_a_config_has_its_defaults_and_is_frozen(config):
    loaded = dv.load_config(config)
    assert (loaded.material.mu, loaded.simulation.steps, loaded.body_force) == (4e5, 6, (0, 0, -9.81))
    assert (loaded.dirichlet[0].mode, loaded.rigid, loaded.contact.friction_mu) == ("velocity", ("cap",), 0.2)
    with pytest.raises(AttributeError):
        loaded.material.mu = 1
    config.write_text(SCENE + "loads: [{selector: cap, mass: 1}]")
    with pytest.raises(ValueError, match="no place for loads"):
        dv.load_problem_from_yaml(config)


def test_the_topology_is_a_colouring_with_lumped_masses():
    topology = dv.assemble_problem(REST, TETS, REST[:, 0] > 0, **RUBBER).topology
    colors = np.empty(len(REST), int)
    colors[topology.color_groups[topology.color_group_mask]] = np.nonzero(topology.color_group_mask)[0]
    assert all(len(set(tet)) == 4 for tet in colors[TETS])
    for vertex, (tets, mask) in enumerate(zip(topology.incident_tets, topology.incident_mask, strict=True)):
        assert_array_equal(tets[mask], np.flatnonzero((vertex == TETS).any(axis=1)))
    assert topology.mass.sum() == pytest.approx(0.32)


def test_targets_follow_both_modes_and_steps_meet_them():
    near, far = REST[:, 0] == 0, REST[:, 0] == 0.2
    specs = [
        dv.DirichletSpec("near", "position", ("0", "t**2", "0")),
        dv.DirichletSpec("far", "velocity", ("0", "0", "t")),
    ]
    conditions = dv.assemble_dirichlet_boundary_conditions(
        REST, [member("near", near), member("far", far)], specs
    )
    positions, velocities = dv.evaluate_dirichlet_targets(conditions, 0.02, 0.01)
    assert_allclose(positions - REST, np.outer(near, [0, 9e-4, 0]) + np.outer(far, [0, 0, 3e-4]), atol=1e-15)
    assert_allclose(velocities, np.outer(near, [0, 0.05, 0]) + np.outer(far, [0, 0, 0.02]), atol=1e-15)
    problem = dv.assemble_problem(REST, TETS, conditions, **RUBBER)
    state, _ = dv.simulate(problem, dv.initial_state(problem), 3)
    assert_allclose(state.position[~conditions.free_mask], positions[near | far], atol=1e-15)
    with pytest.raises(ValueError, match="share a vertex"):
        dv.assemble_boundary_conditions(REST, {"near": member("near", near)}, specs[:1], ["near"])


def test_each_vertex_may_have_its_own_acceleration():
    problem = dv.assemble_problem(REST, TETS, np.ones(len(REST)), external_acceleration=NOISE[0], **RUBBER)
    mass = problem.topology.mass
    assert_allclose(
        mass @ dv.step(problem, dv.initial_state(problem)).velocity, 0.01 * mass @ NOISE[0], rtol=1e-7
    )


def test_the_elastic_energy_of_an_even_strain_is_smiths():
    stretch = np.array([[1.2, 0.1, 0], [0, 0.9, 0.05], [0, 0, 1.1]])
    mu, lam, first, volume = 4e5 * 4 / 3, 6e5 + 4e5 * 5 / 6, (stretch**2).sum(), np.linalg.det(stretch)
    rest = 1 + 4e5 / lam
    density = mu / 2 * (first - 3 - np.log((first + 1) / 4)) + lam / 2 * (
        (volume - rest) ** 2 - (1 - rest) ** 2
    )
    energy = dv.elastic_potential(dv.MaterialParams(4e5, 6e5, 1), TETS, REST, REST @ stretch.T)
    assert energy == pytest.approx(density * 0.2 * 0.04**2, rel=1e-10)


@pytest.mark.parametrize(
    "name", ["elastic_potential", "inertia_potential", "potential_energy", "variational_energy"]
)
def test_each_energy_has_its_gradient(name):
    problem = dv.assemble_problem(REST, TETS, np.ones(len(REST)), **RUBBER, **FLOOR)
    target = REST + 1e-3 * NOISE[1]
    arguments = {
        "elastic_potential": lambda at: (problem.material, TETS, REST, at),
        "inertia_potential": lambda at: (problem.topology.mass, 0.01, at, target),
        "potential_energy": lambda at: (problem, at, REST),
        "variational_energy": lambda at: (problem, at, target, REST),
    }[name]
    at, nudge = REST + 1e-4 * NOISE[0], 1e-8 * NOISE[2]
    expected = (getattr(dv, name)(*arguments(at + nudge)) - getattr(dv, name)(*arguments(at - nudge))) / 2
    assert np.vdot(getattr(dv, f"{name}_gradient")(*arguments(at)), nudge) == pytest.approx(
        expected, rel=1e-5
    )


def test_friction_costs_its_coefficient_times_the_normal_force_and_the_slip():
    problem = dv.assemble_problem(REST, TETS, np.ones(len(REST)), **RUBBER, **FLOOR)
    normal = -dv.potential_energy_gradient(problem, REST, REST)[:, 2].sum()
    near, far = (dv.potential_energy(problem, REST + np.array([slip, 0, 0]), REST) for slip in (0.01, 0.02))
    assert normal > 0 and far - near == pytest.approx(0.3 * normal * 0.01, rel=1e-6)
    assert dv.potential_energy(problem, REST - np.array([0, 0, 0.01]), REST) == np.inf


def test_a_step_minimises_the_variational_energy():
    problem = dv.assemble_problem(REST, TETS, REST[:, 0] > 0, **RUBBER, colliders=FLOOR["colliders"])
    reached = dv.step(problem, dv.initial_state(problem)).position
    forces = dv.variational_energy_gradient(problem, reached, REST + np.array([0, 0, -9.81e-4]), REST)
    assert np.abs(forces[REST[:, 0] > 0]).max() < 1e-6 * np.abs(forces).max()


@pytest.mark.parametrize("name", ["cantilever_beam", "two_blocks", "block_on_plane"])
@pytest.mark.filterwarnings("ignore::lissom.LissomWarning")
def test_exports_have_the_layout_of_diff_vbds(corpus, tmp_path, name):
    folder = corpus / "diff-vbd" / name
    theirs = dv.read_result(folder / "diffvbd_3steps.npz")
    problem = dv.load_problem_from_yaml(folder / f"{name}.yaml", dtype=theirs["positions"].dtype)
    _, history = dv.simulate(problem, dv.initial_state(problem), num_steps=3)
    ours = dv.read_result(dv.export_simulation_npz(tmp_path / "out.npz", problem, history))
    assert list(ours) == list(theirs) and ours["positions"].shape == theirs["positions"].shape
    for array in ours.keys() - {"positions", "metadata_json"}:
        assert_allclose(ours[array], theirs[array], rtol=1e-6, strict=True, err_msg=array)
    assert list(ours.metadata) == list(theirs.metadata) and ours.metadata == pytest.approx(theirs.metadata)


@pytest.mark.filterwarnings("ignore::lissom.LissomWarning")
def test_the_cantilever_follows_the_converged_reference(corpus):
    folder = corpus / "diff-vbd" / "cantilever_beam"
    reference, known = json.loads((folder / "converged.json").read_text()), np.load(folder / "converged.npz")
    positions, _ = parse_gmsh22_binary_tets(folder / "beam.msh", np.float64)
    for mode in ("exact", "aabb"):
        options = SelectorClassificationOptions(mode)
        picked = classify_selector_vertices(
            positions, parse_binary_stl_mesh(folder / "bc_selector.stl"), options=options
        )
        assert_array_equal(picked.vertex_indices, known["clamped_vertices"])
    for problem in (
        dv.load_problem_from_yaml(folder / "cantilever_beam.yaml"),
        dv.build_cantilever_problem(folder / "beam.msh", folder / "bc_selector.stl", density=1.04),
    ):
        _, history = dv.simulate(problem, dv.initial_state(problem), num_steps=100)
        tip = (history.position - positions)[:, known["tip_vertices"], 2].mean(axis=1)
        assert_allclose(tip, reference["tip_uz"][1:101], atol=1e-3 * np.abs(tip).max())


@pytest.mark.filterwarnings("ignore::lissom.LissomWarning")
def test_the_cantilevers_static_tip_has_the_reference_gradient(corpus):
    folder = corpus / "diff-vbd" / "cantilever_beam"
    static = {"simulation": {"static": True}, "solver.tolerance": 1e-8}
    result = dv.run(folder / "cantilever_beam.yaml", static, differentiable=True)
    seed = np.zeros_like(result["positions"])
    tip = np.isin(result["surface_vertex_indices"], np.load(folder / "converged.npz")["tip_vertices"])
    seed[-1, tip, 2] = 1 / tip.sum()
    expected = json.loads((folder / "converged.json").read_text())["static_dtip_uz_dmu"]
    assert result.backward({"positions": seed})["material.mu"] == pytest.approx(expected, rel=1e-5)
