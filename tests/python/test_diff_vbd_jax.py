"""`jax.grad` of diff-vbd's functions, against central differences of the plain ones."""

import dataclasses

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_scenes import beam

import lissom as dv

jax.config.update("jax_enable_x64", True)
pytestmark = pytest.mark.filterwarnings("ignore::lissom.LissomWarning")

BOX = dv.load(beam((3, 1, 1)))
REST, TETS = BOX.rest_positions, BOX.tets
NOISE = np.random.default_rng(0).normal(size=(4, *REST.shape))
FREE = REST[:, 0] > 0
FLOOR = {"colliders": [{"kind": "plane", "offset": -5e-4}], "contact_kappa": 1e3, "contact_friction_mu": 0.3}


def problem_of(**changes):
    options = {"mu": 4e4, "lam": 6e4, "density": 1000, "dt": 0.01, "tolerance": 1e-10} | changes
    return dv.assemble_problem(REST, TETS, FREE, **options)


def check(function, step=1e-4):
    """Of a number that is 1, plainly and compiled."""
    expected = (function(1 + step) - function(1 - step)) / (2 * step)
    assert expected != 0
    assert jax.grad(function)(1.0) == pytest.approx(expected, rel=1e-4)
    value, slope = jax.jit(jax.value_and_grad(function))(1.0)
    assert (value, slope) == pytest.approx((function(1.0), expected), rel=1e-4)


def test_the_energies_by_positions_and_constants():
    problem, moved, target = problem_of(**FLOOR), REST + 1e-4 * NOISE[0], REST + 1e-3 * NOISE[1]
    slopes = jax.grad(dv.potential_energy, 1)(problem, moved, REST)
    assert_allclose(slopes, dv.potential_energy_gradient(problem, moved, REST))
    check(lambda share: dv.variational_energy(problem, REST + share * 1e-4 * NOISE[0], target, REST))
    check(lambda share: dv.variational_energy(problem, moved, REST + share * NOISE[1], REST))
    check(
        lambda share: dv.variational_energy(
            problem_of(mu=4e4 * share, density=500 * share), moved, target, REST
        )
    )
    check(lambda share: dv.elastic_potential(dv.MaterialParams(4e4, 6e4 * share, 1), TETS, REST, moved))
    check(lambda share: dv.inertia_potential(share * BOX.masses, 0.01 * share, moved, target))
    with pytest.raises(dv.InputError, match="no gradient by previous_positions"):
        jax.grad(dv.potential_energy, 2)(problem, moved, REST)


@pytest.mark.parametrize(
    "changes",
    [
        lambda share: {"mu": 4e4 * share},
        lambda share: {"density": 1000 * share, **FLOOR},
        lambda share: {"external_acceleration": (0, share, -9.81)},
    ],
)
def test_a_run_by_its_constants(changes):
    def loss(share):
        problem = problem_of(**changes(share))
        last, history = dv.simulate(problem, dv.initial_state(problem), 4)
        return (history.position * NOISE).sum() + 0.01 * (last.velocity * NOISE[0]).sum()

    check(loss)


def test_a_start_stays_where_it_is_when_the_rest_shape_moves():
    problem = problem_of()
    first = dv.initial_state(problem)

    def loss(share):
        mesh = dataclasses.replace(
            problem.mesh, rest_positions=REST + 1e-3 * (share - 1) * FREE[:, None] * NOISE[1]
        )
        return (dv.simulate(dataclasses.replace(problem, mesh=mesh), first, 2)[0].position * NOISE[0]).sum()

    check(loss, 1e-3)


def test_a_colliders_own_friction_is_not_taken_for_none():
    problem = problem_of(colliders=[{"kind": "plane", "offset": -5e-4, "friction_mu": 0.5}])
    with pytest.raises(dv.InputError, match="no gradient by previous_positions"):
        jax.grad(dv.potential_energy, 2)(problem, REST + 1e-4 * NOISE[0], REST)


def test_steps_of_a_shaken_beam_by_its_state():
    problem = problem_of()
    shaken = dataclasses.replace(
        problem.boundary_conditions,
        dirichlet_specs=(dv.DirichletSpec("clamp", "velocity", ("0", "sin(40*t)", "0")),),
        dirichlet_group_indices=np.where(FREE, -1, 0),
    )
    problem = dataclasses.replace(problem, boundary_conditions=shaken)

    def loss(state, problem=problem):
        for _ in range(3):
            state = dv.step(problem, state)
        return (state.position * NOISE[0]).sum()

    first, ways = dv.initial_state(problem), FREE[:, None] * NOISE[1:3]
    check(lambda share: loss(dv.initial_state(problem, REST + 1e-3 * share * ways[0], 0.1 * share * ways[1])))
    by_state = jax.jit(jax.grad(loss))(first, problem)
    ends = [loss(dataclasses.replace(first, velocity=sign * 1e-4 * ways[1])) for sign in (-1, 1)]
    assert np.vdot(by_state.velocity, ways[1]) == pytest.approx(np.diff(ends)[0] / 2e-4, rel=1e-4)
    _, times = jax.lax.scan(lambda state, _: (dv.step(problem, state), state.time), first, length=3)
    assert_allclose(times, [0, 0.01, 0.02])
