"""The scene that a problem stands for."""

import weakref
from typing import Any

import numpy as np

from lissom.diff_vbd.records import MaterialParams, MeshData, SimulationProblem, SolverOptions
from lissom.errors import InputError
from lissom.scene import Scene, load
from lissom.values import Floats

_scenes = weakref.WeakKeyDictionary[SimulationProblem, Scene]()


def scene_of(problem: SimulationProblem) -> Scene:
    """It is made once for each problem."""
    if problem not in _scenes:
        _scenes[problem] = load(_document_of(problem))
    return _scenes[problem]


def solid_of(mesh: MeshData, material: MaterialParams) -> dict[str, Any]:
    """A scene of the bare solid."""
    return {
        "mesh": {"vertices": mesh.rest_positions, "elements": mesh.tets},
        "material": {"mu": material.mu, "lam": material.lam, "density": material.density},
        "solver": {"dt": 1},
        "simulation": {"steps": 1},
    }


def _document_of(problem: SimulationProblem) -> dict[str, Any]:
    conditions = problem.boundary_conditions
    groups = np.asarray(conditions.dirichlet_group_indices)
    picks = {spec.selector_name: groups == i for i, spec in enumerate(conditions.dirichlet_specs)}
    fixtures: list[dict[str, Any]] = [
        {"selector": spec.selector_name, "mode": spec.mode, "components": spec.components}
        for spec in conditions.dirichlet_specs
    ]
    if not fixtures and np.any(conditions.dirichlet_mask):
        picks, fixtures = {"fixed": np.asarray(conditions.dirichlet_mask, bool)}, [{"selector": "fixed"}]
    picks |= {spec.selector_name: spec.vertex_indices for spec in conditions.rigid_region_specs}
    document = solid_of(problem.mesh, problem.material) | {
        "selectors": {name: {"indices": indices} for name, indices in picks.items()},
        "dirichlet": fixtures,
        "rigid": [spec.selector_name for spec in conditions.rigid_region_specs],
        "solver": _solver_of(problem.solver),
    }
    if problem.contact is not None:
        document["contact"] = problem.contact
    _add_acceleration(problem, np.asarray(problem.solver.external_acceleration, float), document)
    return document


def _solver_of(options: SolverOptions) -> dict[str, Any]:
    solver = {
        "dt": options.dt,
        "integrator": "euler",
        "method": options.method,
        "tolerance": options.tolerance,
    }
    if options.method != "vbd":
        return solver
    search, acceleration = options.line_search, options.acceleration
    return solver | {
        "num_iterations": len(options.iteration_schedule),
        "acceleration": {"enabled": True, "rho": acceleration.chebyshev_rho} if acceleration.enabled else {},
        "line_search": {"enabled": True, "alphas": search.alphas} if search.enabled else {},
    }


def _add_acceleration(problem: SimulationProblem, acceleration: Floats, document: dict[str, Any]) -> None:
    """Where it differs between vertices, the difference from the first is a force on each."""
    count = len(problem.mesh.rest_positions)
    if acceleration.shape not in ((3,), (count, 3)):
        raise InputError(
            f"external_acceleration has the shape {acceleration.shape}; give (3,) or ({count}, 3)"
        )
    rows = acceleration.reshape(-1, 3)
    document["body_force"] = rows[0]
    differing = np.flatnonzero((rows != rows[0]).any(axis=1))
    if len(differing) == 0:
        return
    forces = load(solid_of(problem.mesh, problem.material)).masses[:, None] * (rows - rows[0])
    document["selectors"] |= {f"vertex {i}": {"indices": [i]} for i in differing}
    document["loads"] = [{"selector": f"vertex {i}", "force": forces[i]} for i in differing]
