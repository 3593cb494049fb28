"""Problems from arrays and from files."""

import dataclasses
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from lissom.diff_vbd.boundary import conditions_of
from lissom.diff_vbd.records import (
    AccelerationOptions,
    BoundaryConditions,
    DirichletSpec,
    LineSearchOptions,
    Mask,
    MaterialParams,
    MeshData,
    SimulationProblem,
    SolverOptions,
    TopologyData,
    is_traced,
)
from lissom.diff_vbd.scenes import scene_of, solid_of
from lissom.errors import InputError
from lissom.scene import Scene, load, log
from lissom.setup import (
    SelectorClassificationOptions,
    classify_selector_vertices,
    parse_binary_stl_mesh,
    parse_gmsh22_binary_tets,
)
from lissom.values import FileName, Indices

STILL = ("0", "0", "0")
CONFIG_KEYS = (
    *("mesh", "selectors", "selector_classification", "material", "solver", "simulation"),
    *("body_force", "dirichlet", "rigid", "contact"),
)


class Config(Mapping[str, Any]):
    """A frozen block of a scene, whose keys are attributes too. Lists are tuples, and paths are absolute."""

    __slots__ = ("_entries",)

    def __init__(self, entries: Mapping[str, Any]) -> None:
        self._entries = dict(entries)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._entries:
            raise AttributeError(name)
        return self._entries[name]

    def __getitem__(self, name: str) -> Any:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"Config({self._entries})"


def load_config(path: FileName) -> Config:
    """The checked scene, with its defaults. `contact` is None without that block."""
    scene = _load_diff_vbd(path)
    tree = scene._tree | scene._tree["bodies"][0]
    tree["material"] = tree["material"] | {key: scene[f"material.{key}"] for key in ("mu", "lam")}
    if "contact" not in scene.to_dict():
        tree["contact"] = None
    return Config({key: _frozen(tree[key], scene) for key in CONFIG_KEYS})


def load_problem_from_yaml(path: FileName, *, dtype: DTypeLike = np.float32) -> SimulationProblem:
    scene = _load_diff_vbd(path)
    _refuse_extensions(scene)
    specs = tuple(
        DirichletSpec(one["selector"], one["mode"], tuple(map(str, one["components"])))
        for one in scene["dirichlet"]
    )
    solver = scene["solver"]
    search, acceleration = solver["line_search"], solver["acceleration"]
    options = SolverOptions(
        scene.dt,
        scene["body_force"],
        solver.get("eps", 1e-6),
        np.arange(solver["num_iterations"], dtype=np.int32),
        AccelerationOptions(acceleration["enabled"], acceleration["rho"]),
        _line_search(search["enabled"], search.get("alphas"), search["num_alphas"]),
        solver["method"],
        solver.get("tolerance"),
    )
    contact = scene.to_dict().get("contact")
    if contact is not None:  # these have had their note
        contact = {key: value for key, value in contact.items() if key not in ("capacity", "max_per_vertex")}
    return SimulationProblem(
        MeshData(scene.rest_positions, scene.tets),
        _topology_of(scene),
        conditions_of(scene.rest_positions, scene.selectors, specs, tuple(scene["rigid"])),
        MaterialParams(*(scene[f"material.{key}"] for key in ("mu", "lam", "density"))),
        options,
        _frozen(contact, scene),
        dtype,
    )


def assemble_problem(
    rest_positions: ArrayLike,
    tets: ArrayLike,
    boundary_data: BoundaryConditions | ArrayLike,
    *,
    dt: float = 0.02,
    external_acceleration: ArrayLike = (0.0, 0.0, -9.81),
    mu: float = 4.638e5,
    lam: float = 4.174e6,
    density: float = 1.0,
    eps: float = 1e-6,
    num_iterations: int = 10,
    acceleration_enabled: bool = False,
    chebyshev_rho: float = 0.95,
    line_search_enabled: bool = True,
    line_search_alphas: ArrayLike | None = None,
    line_search_num_alphas: int | None = None,
    colliders: Sequence[Mapping[str, Any]] | None = None,
    contact_d_hat: float = 1e-3,
    contact_kappa: float | None = None,
    contact_friction_mu: float = 0.0,
    contact_eps_v: float = 1e-3,
    contact_use_barrier: bool = True,
    contact_enabled: bool = True,
    self_collision: bool = False,
    self_collision_ccd: bool = True,
    ccd_slack: float = 0.9,
    contact_capacity: int = 4096,
    contact_max_per_vertex: int = 192,
    method: str = "auto",
    tolerance: float | None = None,
) -> SimulationProblem:
    """`boundary_data` may be a mask in which 0 fixes a vertex. `method="vbd"` makes plain sweeps."""
    # What JAX traces cannot be checked yet, so other numbers stand in for it until the end.
    given: dict[str, Any] = {"mu": mu, "lam": lam, "density": density}
    given["external_acceleration"] = external_acceleration
    if has_traced := is_traced(given):
        mu, lam, density, external_acceleration = 1, 1, 1, np.zeros(3)
    material = MaterialParams(mu, lam, density)
    solid = load(solid_of(MeshData(np.asarray(rest_positions), np.asarray(tets)), material))
    if line_search_alphas is not None and line_search_num_alphas is not None:
        raise InputError("give line_search_alphas or line_search_num_alphas, but not both")
    search = _line_search(line_search_enabled, line_search_alphas, line_search_num_alphas or 9)
    if method != "vbd" and (
        num_iterations != 10 or acceleration_enabled or not search.enabled or len(search.alphas) != 9
    ):
        log.warning(
            "note: the sweeps' options have no effect under method %s, which iterates to the tolerance",
            method,
        )
    if (eps, self_collision_ccd, contact_capacity, contact_max_per_vertex) != (1e-6, True, 4096, 192):
        log.warning(
            "note: eps, self_collision_ccd, contact_capacity and contact_max_per_vertex have no effect"
        )
    options = SolverOptions(
        dt,
        np.array(external_acceleration, float),
        eps,
        np.arange(num_iterations, dtype=np.int32),
        AccelerationOptions(acceleration_enabled, chebyshev_rho),
        search,
        method,
        tolerance,
    )
    contact = {
        "d_hat": contact_d_hat,
        "kappa": contact_kappa,
        "friction_mu": contact_friction_mu,
        "eps_v": contact_eps_v,
        "use_barrier": contact_use_barrier,
        "self_collision": self_collision,
        "ccd_slack": ccd_slack,
        "colliders": list(colliders or ()),
    }
    problem = SimulationProblem(
        MeshData(solid.rest_positions, solid.tets),
        _topology_of(solid),
        _conditions_from(boundary_data, solid),
        material,
        options,
        _frozen(contact, solid) if contact_enabled and (colliders or self_collision) else None,
        np.float32 if np.asarray(rest_positions).dtype == np.float32 else np.float64,
    )
    scene_of(problem)  # refuses bad values now
    if not has_traced:
        return problem
    given["external_acceleration"] = sys.modules["jax"].numpy.asarray(given["external_acceleration"], float)
    topology = dataclasses.replace(problem.topology, mass=given["density"] * problem.topology.mass)
    return dataclasses.replace(problem, topology=topology).with_numbers(problem.numbers() | given)


def build_cantilever_problem(
    mesh_path: FileName = "beam.msh",
    selector_path: FileName = "bc_selector.stl",
    *,
    dtype: DTypeLike = np.float32,
    selector_classification: SelectorClassificationOptions | None = None,
    **options: Any,
) -> SimulationProblem:
    """A mesh that is clamped where the selector picks. The options are those of `assemble_problem`."""
    positions, tets = parse_gmsh22_binary_tets(mesh_path)
    picked = classify_selector_vertices(
        positions, parse_binary_stl_mesh(selector_path), options=selector_classification
    )
    clamp = DirichletSpec("clamp", "position", STILL)
    conditions = conditions_of(positions, {"clamp": picked.vertex_indices}, (clamp,), ())
    return dataclasses.replace(assemble_problem(positions, tets, conditions, **options), dtype=dtype)


def _load_diff_vbd(path: FileName) -> Scene:
    scene = load(path)
    if not scene._is_diff_vbd:
        raise InputError(f"{path}: this scene lists its bodies, which diff-vbd's cannot; use lissom.load")
    return scene


def _refuse_extensions(scene: Scene) -> None:
    written = scene.to_dict()
    extensions = [
        *(written.keys() - {*CONFIG_KEYS, "output", "version", "$schema"}),
        *(written["material"].keys() & {"damping", "model"}),
        *(written.get("solver", {}).keys() & {"max_iterations", "on_unconverged", "platform"}),
        *(["static"] if scene["simulation.static"] else []),
        *(key for fixture in scene["dirichlet"] for key in fixture.keys() & {"rotate", "until"}),
        *("null" for fixture in scene["dirichlet"] if None in fixture["components"]),
    ]
    if extensions:
        raise InputError(
            f"{scene.file}: diff-vbd's problem has no place for {', '.join(sorted(set(extensions)))}; "
            "use lissom.load and lissom.run"
        )


def _frozen(node: Any, scene: Scene) -> Any:
    if isinstance(node, Mapping):
        return Config(
            {
                key: scene.folder / entry
                if key == "path" and not isinstance(entry, Mapping)
                else _frozen(entry, scene)
                for key, entry in node.items()
            }
        )
    return tuple(_frozen(entry, scene) for entry in node) if isinstance(node, list) else node


def _line_search(enabled: bool, alphas: ArrayLike | None, count: int) -> LineSearchOptions:
    return LineSearchOptions(enabled, np.linspace(1, 0, count) if alphas is None else np.array(alphas, float))


def _conditions_from(data: BoundaryConditions | ArrayLike, solid: Scene) -> BoundaryConditions:
    count = len(solid.rest_positions)
    mask = np.asarray(data.dirichlet_mask if isinstance(data, BoundaryConditions) else data)
    if mask.shape != (count,):
        raise InputError(f"boundary_data is for the shape {mask.shape}, but the mesh has {count} vertices")
    if isinstance(data, BoundaryConditions):
        return data
    fixed = np.flatnonzero(mask == 0).astype(np.int32)
    specs = (DirichletSpec("fixed", "position", STILL),) if len(fixed) else ()
    return conditions_of(solid.rest_positions, {"fixed": fixed}, specs, ())


def _topology_of(scene: Scene) -> TopologyData:
    """Each vertex in turn takes the lowest colour that none of its neighbours has."""
    tets = scene.tets
    corners, mask = _grouped(tets.ravel())
    incident = corners // 4
    colors = np.full(len(incident), -1, np.int32)
    for vertex, (row, count) in enumerate(zip(incident, mask.sum(axis=1), strict=True)):
        taken = set(colors[tets[row[:count]]].ravel().tolist())
        colors[vertex] = next(color for color in range(len(taken) + 1) if color not in taken)
    return TopologyData(incident, mask, *_grouped(colors), scene.masses)


def _grouped(labels: Indices) -> tuple[Indices, Mask]:
    """For each label, the places that have it."""
    counts = np.bincount(labels)
    mask = np.arange(counts.max()) < counts[:, None]
    rows = np.zeros(mask.shape, np.int32)
    rows[mask] = np.argsort(labels, kind="stable")
    return rows, mask
