"""The energies of a whole mesh, from the solver's own terms, and their gradients by the positions."""

import weakref

import numpy as np
from numpy.typing import ArrayLike

from lissom.diff_vbd.records import MaterialParams, MeshData, SimulationProblem
from lissom.diff_vbd.scenes import scene_of, solid_of
from lissom.scene import Scene, load
from lissom.values import Floats, finite_array

_without_rigids = weakref.WeakKeyDictionary[SimulationProblem, Scene]()


def elastic_potential(
    material: MaterialParams, tets: ArrayLike, rest_positions: ArrayLike, positions: ArrayLike
) -> float:
    return _elastic(material, tets, rest_positions, positions)[0]


def elastic_potential_gradient(
    material: MaterialParams, tets: ArrayLike, rest_positions: ArrayLike, positions: ArrayLike
) -> Floats:
    return _elastic(material, tets, rest_positions, positions)[1]


def inertia_potential(mass: ArrayLike, dt: float, positions: ArrayLike, inertial_target: ArrayLike) -> float:
    return _inertia(mass, dt, positions, inertial_target)[0]


def inertia_potential_gradient(
    mass: ArrayLike, dt: float, positions: ArrayLike, inertial_target: ArrayLike
) -> Floats:
    return _inertia(mass, dt, positions, inertial_target)[1]


def potential_energy(
    problem: SimulationProblem, positions: ArrayLike, previous_positions: ArrayLike
) -> float:
    """Elasticity, contact and friction, whose normal forces are those at `previous_positions`. No gravity."""
    return _potential(_deformable(problem), positions, previous_positions)[0]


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
    inertia = inertia_potential(scene_of(problem).masses, problem.solver.dt, positions, inertial_target)
    return inertia + potential_energy(problem, positions, previous_positions)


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
