"""The energies of a whole mesh, from the solver's own terms, and their gradients by the positions."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lissom.diff_vbd.records import MaterialParams, MeshData, SimulationProblem, is_traced
from lissom.diff_vbd.scenes import scene_of, solid_of
from lissom.scene import Scene, load
from lissom.values import Floats, finite_array

_Evaluated = tuple[float, dict[str, Floats]]  # an energy, and its gradients by the arguments' names

_without_rigids = weakref.WeakKeyDictionary[SimulationProblem, Scene]()


def elastic_potential(
    material: MaterialParams, tets: ArrayLike, rest_positions: ArrayLike, positions: ArrayLike
) -> float:
    def evaluate(rest_positions: Floats, positions: Floats, **constants: float) -> _Evaluated:
        energy, gradient = _elastic(MaterialParams(**constants), tets, rest_positions, positions)
        return energy, {"positions": gradient}

    return _energy(evaluate, rest_positions=rest_positions, positions=positions, **vars(material))


def elastic_potential_gradient(
    material: MaterialParams, tets: ArrayLike, rest_positions: ArrayLike, positions: ArrayLike
) -> Floats:
    return _elastic(material, tets, rest_positions, positions)[1]


def inertia_potential(mass: ArrayLike, dt: float, positions: ArrayLike, inertial_target: ArrayLike) -> float:
    def evaluate(mass: Floats, dt: float, positions: Floats, inertial_target: Floats) -> _Evaluated:
        energy, gradient = _inertia(mass, dt, positions, inertial_target)
        by_mass = np.square(np.subtract(positions, inertial_target)).sum(axis=1) / (2 * dt**2)
        return energy, {"positions": gradient, "inertial_target": -gradient, "mass": by_mass}

    return _energy(evaluate, mass=mass, dt=dt, positions=positions, inertial_target=inertial_target)


def inertia_potential_gradient(
    mass: ArrayLike, dt: float, positions: ArrayLike, inertial_target: ArrayLike
) -> Floats:
    return _inertia(mass, dt, positions, inertial_target)[1]


def potential_energy(
    problem: SimulationProblem, positions: ArrayLike, previous_positions: ArrayLike
) -> float:
    """Elasticity, contact and friction, whose normal forces are those at `previous_positions`. No gravity."""
    return _problem_energy(problem, positions=positions, previous_positions=previous_positions)


def potential_energy_gradient(
    problem: SimulationProblem, positions: ArrayLike, previous_positions: ArrayLike
) -> Floats:
    """NaN where the energy is infinite, as when a gap is not positive."""
    return _potential(_deformable(problem), positions, previous_positions)[1]


def variational_energy(
    problem: SimulationProblem,
    positions: ArrayLike,
    inertial_target: ArrayLike,
    previous_positions: ArrayLike,
) -> float:
    """What a step minimises: `potential_energy` and `inertia_potential`."""
    return _problem_energy(
        problem, positions=positions, previous_positions=previous_positions, inertial_target=inertial_target
    )


def variational_energy_gradient(
    problem: SimulationProblem,
    positions: ArrayLike,
    inertial_target: ArrayLike,
    previous_positions: ArrayLike,
) -> Floats:
    inertia = inertia_potential_gradient(
        scene_of(problem).masses, problem.solver.dt, positions, inertial_target
    )
    return inertia + potential_energy_gradient(problem, positions, previous_positions)


def _energy(evaluate: Callable[..., _Evaluated], **arguments: Any) -> float:
    if not is_traced(arguments):
        return evaluate(**arguments)[0]
    from lissom.diff_vbd.traced import Energy

    energy: float = Energy(evaluate, **arguments).call()[0]
    return energy


def _problem_energy(problem: SimulationProblem, **places: ArrayLike) -> float:
    """With inertia, if there is an `inertial_target`."""
    numbers, kept = (problem.numbers(), problem.frame) if is_traced(problem) else ({}, problem)

    def evaluate(
        positions: Floats, previous_positions: Floats, inertial_target: Floats | None = None, **numbers: Any
    ) -> _Evaluated:
        own = kept.with_numbers(numbers) if numbers else kept
        energy, gradient = _potential(_deformable(own), positions, previous_positions)
        gradients = {"positions": gradient, "external_acceleration": 0 * own.solver.external_acceleration}
        # Friction alone reads the previous positions, and is level where nothing has moved.
        contact = own.contact or {}
        has_friction = any(one.get("friction_mu") for one in (contact, *contact.get("colliders", ())))
        if not has_friction or np.array_equal(positions, previous_positions):
            gradients["previous_positions"] = np.zeros_like(gradient)
        if inertial_target is None:
            return energy, gradients
        inertia, pull = _inertia(scene_of(own).masses, own.solver.dt, positions, inertial_target)
        return energy + inertia, gradients | {"positions": gradient + pull, "inertial_target": -pull}

    return _energy(evaluate, **places, **numbers)


def _deformable(problem: SimulationProblem) -> Scene:
    """The energies take every vertex where it is given, also those of rigid regions."""
    if not problem.boundary_conditions.rigid_region_specs:
        return scene_of(problem)
    if problem not in _without_rigids:
        _without_rigids[problem] = scene_of(problem).with_overrides({"rigid": []})
    return _without_rigids[problem]


def _potential(scene: Scene, positions: ArrayLike, previous: ArrayLike) -> tuple[float, Floats]:
    shape = scene.rest_positions.shape
    energy, gradient = scene._loaded.potential(
        finite_array("positions", positions, shape), finite_array("previous_positions", previous, shape)
    )
    return energy, gradient.copy() if np.isfinite(energy) else np.full(shape, np.nan)


def _elastic(
    material: MaterialParams, tets: ArrayLike, rest: ArrayLike, positions: ArrayLike
) -> tuple[float, Floats]:
    return _potential(load(solid_of(MeshData(np.asarray(rest), np.asarray(tets)), material)), positions, rest)


def _inertia(mass: ArrayLike, dt: float, positions: ArrayLike, target: ArrayLike) -> tuple[float, Floats]:
    shape = (np.size(mass), 3)
    offsets = finite_array("positions", positions, shape) - finite_array("inertial_target", target, shape)
    gradient = np.reshape(mass, (-1, 1)) / dt**2 * offsets
    return float(np.vdot(gradient, offsets) / 2), gradient
