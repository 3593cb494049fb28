"""diff-vbd's classes. They are frozen; `dataclasses.replace` makes a changed copy."""

import functools
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lissom.values import Floats, Indices

Mask: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class SimulationState:
    """A history is a state whose members have a first axis of steps."""

    position: Floats
    velocity: Floats
    time: Any

    def __post_init__(self) -> None:
        _tell_jax()


@dataclass(frozen=True, eq=False)
class MeshData:
    rest_positions: Floats
    tets: Indices


@dataclass(frozen=True)
class MaterialParams:
    mu: float
    lam: float
    density: float

    def __post_init__(self) -> None:
        _tell_jax()


@dataclass(frozen=True, eq=False)
class TopologyData:
    """For the caller's use: the solver makes its own. Rows are padded with 0 where their mask is false."""

    incident_tets: Indices
    incident_mask: Mask
    color_groups: Indices
    color_group_mask: Mask
    mass: Floats


@dataclass(frozen=True)
class AccelerationOptions:
    enabled: bool
    chebyshev_rho: float


@dataclass(frozen=True, eq=False)
class LineSearchOptions:
    enabled: bool
    alphas: Floats


@dataclass(frozen=True, eq=False)
class SolverOptions:
    """`method` and `tolerance` are a scene's. Only `vbd` reads the schedule, acceleration and search."""

    dt: float
    external_acceleration: Floats
    eps: float
    iteration_schedule: Indices
    acceleration: AccelerationOptions
    line_search: LineSearchOptions
    method: str = "auto"
    tolerance: float | None = None


@dataclass(frozen=True)
class DirichletSpec:
    selector_name: str
    mode: str
    components: tuple[str | float, ...]


@dataclass(frozen=True, eq=False)
class RigidRegionSpec:
    selector_name: str
    vertex_indices: Indices
    reference_local_positions: Floats
    reference_com: Floats


@dataclass(frozen=True, eq=False)
class BoundaryConditions:
    """A vertex's index into `dirichlet_specs`, or into `rigid_region_specs`, is -1 for none."""

    dirichlet_mask: Mask
    dirichlet_group_indices: Indices
    reference_positions: Floats
    dirichlet_specs: tuple[DirichletSpec, ...] = ()
    rigid_region_indices: Indices | None = None
    rigid_region_specs: tuple[RigidRegionSpec, ...] = ()

    @property
    def constrained_mask(self) -> Mask:
        return self.dirichlet_mask

    @property
    def group_indices(self) -> Indices:
        return self.dirichlet_group_indices

    @property
    def rigid_mask(self) -> Mask:
        if self.rigid_region_indices is None:
            return np.zeros(len(self.dirichlet_mask), bool)
        return np.asarray(self.rigid_region_indices) >= 0

    @property
    def free_mask(self) -> Mask:
        return np.asarray(~np.logical_or(self.dirichlet_mask, self.rigid_mask))


@dataclass(frozen=True, eq=False)
class SimulationProblem:
    """`contact` is a scene's block of that name, or None. `dtype` is that of exported arrays."""

    mesh: MeshData
    topology: TopologyData
    boundary_conditions: BoundaryConditions
    material: MaterialParams
    solver: SolverOptions
    contact: Mapping[str, Any] | None = None
    dtype: DTypeLike = np.float64

    def numbers(self) -> dict[str, Any]:
        """Those that JAX may trace, by name."""
        return vars(self.material) | {
            "rest_positions": self.mesh.rest_positions,
            "external_acceleration": self.solver.external_acceleration,
        }

    def with_numbers(self, numbers: Mapping[str, Any]) -> "SimulationProblem":
        return replace(
            self,
            material=MaterialParams(numbers["mu"], numbers["lam"], numbers["density"]),
            mesh=replace(self.mesh, rest_positions=numbers["rest_positions"]),
            solver=replace(self.solver, external_acceleration=numbers["external_acceleration"]),
        )

    @functools.cached_property
    def frame(self) -> "SimulationProblem":
        """Without those numbers."""
        return self.with_numbers(dict.fromkeys(self.numbers()))


def is_traced(*values: Any) -> bool:
    """Whether JAX traces any of them, or any number of a record among them."""
    jax = sys.modules.get("jax")
    if jax is None:
        return False
    _tell_jax()
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


def _tell_jax() -> None:
    """Makes pytrees of the records, if the caller has imported JAX."""
    if "jax" in sys.modules:
        _register(sys.modules["jax"].tree_util)


@functools.cache
def _register(trees: Any) -> None:
    def rebuilt(frame: SimulationProblem, numbers: tuple[dict[str, Any]]) -> SimulationProblem:
        problem = frame.with_numbers(numbers[0])
        vars(problem)["frame"] = frame  # JAX compares structures by it
        return problem

    trees.register_dataclass(SimulationState, ["position", "velocity", "time"], [])
    trees.register_dataclass(MaterialParams, ["mu", "lam", "density"], [])
    trees.register_pytree_node(SimulationProblem, lambda one: ((one.numbers(),), one.frame), rebuilt)
