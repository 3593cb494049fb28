"""Soft solids, films and rigid bodies in frictional contact, with gradients of the converged physics."""

from typing import TYPE_CHECKING

from lissom import assets
from lissom._core import version as __version__
from lissom.batch import Batch, BatchReport
from lissom.carrier import Carrier
from lissom.diff_vbd.boundary import (
    assemble_boundary_conditions,
    assemble_dirichlet_boundary_conditions,
    evaluate_dirichlet_targets,
)
from lissom.diff_vbd.energies import (
    elastic_potential,
    elastic_potential_gradient,
    inertia_potential,
    inertia_potential_gradient,
    potential_energy,
    potential_energy_gradient,
    variational_energy,
    variational_energy_gradient,
)
from lissom.diff_vbd.export import (
    build_export_metadata,
    export_simulation_npz,
    extract_surface_mesh,
    surface_trajectory_from_history,
)
from lissom.diff_vbd.problems import (
    assemble_problem,
    build_cantilever_problem,
    load_config,
    load_problem_from_yaml,
)
from lissom.diff_vbd.records import (
    AccelerationOptions,
    BoundaryConditions,
    DirichletSpec,
    LineSearchOptions,
    MaterialParams,
    MeshData,
    RigidRegionSpec,
    SimulationProblem,
    SimulationState,
    SolverOptions,
    TopologyData,
)
from lissom.diff_vbd.scenes import scene_of
from lissom.diff_vbd.stepping import initial_state, simulate, step
from lissom.errors import InputError, LissomWarning, PathError, RunError
from lissom.gradient import Gradient
from lissom.result import Result, read_result
from lissom.runs import run, run_many
from lissom.scene import Body, Mesh, Scene, load, read_mesh
from lissom.simulation import Report, Simulation, State
from lissom.touch import Pad, Touch

if TYPE_CHECKING:
    from lissom.fit.material.fitting import fit_material as fit_material
else:

    def __getattr__(name: str) -> object:
        """`fit_material` is imported on first use, since it needs the extra `fit`."""
        if name != "fit_material":
            raise AttributeError(f"module 'lissom' has no attribute '{name}'")
        from lissom.fit.material.fitting import fit_material

        return fit_material


__all__ = [
    "AccelerationOptions",
    "Batch",
    "BatchReport",
    "Body",
    "BoundaryConditions",
    "Carrier",
    "DirichletSpec",
    "Gradient",
    "InputError",
    "LineSearchOptions",
    "LissomWarning",
    "MaterialParams",
    "Mesh",
    "MeshData",
    "Pad",
    "PathError",
    "Report",
    "Result",
    "RigidRegionSpec",
    "RunError",
    "Scene",
    "Simulation",
    "SimulationProblem",
    "SimulationState",
    "SolverOptions",
    "State",
    "TopologyData",
    "Touch",
    "__version__",
    "assemble_boundary_conditions",
    "assemble_dirichlet_boundary_conditions",
    "assemble_problem",
    "assets",
    "build_cantilever_problem",
    "build_export_metadata",
    "elastic_potential",
    "elastic_potential_gradient",
    "evaluate_dirichlet_targets",
    "export_simulation_npz",
    "extract_surface_mesh",
    "inertia_potential",
    "inertia_potential_gradient",
    "initial_state",
    "load",
    "load_config",
    "load_problem_from_yaml",
    "potential_energy",
    "potential_energy_gradient",
    "read_mesh",
    "read_result",
    "run",
    "run_many",
    "scene_of",
    "simulate",
    "step",
    "surface_trajectory_from_history",
    "variational_energy",
    "variational_energy_gradient",
]
