"""The extension, from src/python. Its arrays are read-only, and count through the whole model: each body's
vertices and edge nodes, then five for each rigid, and then each carrier's corners and samples. A tree is made
of dicts, lists, None, texts and arrays of float64."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]
Warnings: TypeAlias = list[tuple[str, float, str, str]]

version: str

class Cancellation:
    def watch(self) -> None:
        """From now on, this thread's long calls end with RuntimeError once `cancel` has been called."""
    def cancel(self) -> None: ...

class Document:
    def tree(self) -> dict[str, Any]: ...

class Loaded:
    def tree(self, has_defaults: bool, /) -> dict[str, Any]: ...
    def notes(self) -> list[str]: ...
    def warnings(self) -> Warnings: ...
    def has_mean_forces(self) -> bool:
        """Whether a frame's force is that of its step's middle, rather than of its end."""

    def dt(self) -> float: ...
    def steps(self) -> int: ...
    def contact_range(self) -> float: ...
    def bodies(self) -> list[tuple[str, str, int, int, int, int]]:
        """The name and kind of each, and where its given vertices and its tets begin and end."""
    def materials(self) -> Floats:
        """The mu, lam, density, damping and law's extras of each tet."""
    def rest(self) -> Floats: ...
    def mass(self) -> Floats: ...
    def given_mesh(self) -> tuple[Indices, Floats, Floats, Indices, Indices, dict[str, Indices]]:
        """The row of each given vertex. By those: rest positions, masses, tets, faces, selections."""
    def edge_nodes(self) -> list[tuple[int, int]]:
        """Where those of each body begin and end."""
    def with_edge_nodes(self, values: Floats, /) -> Floats:
        """Gives each edge node the value that follows from its tet's corners."""
    def without_edge_nodes(self, values: Floats, /) -> Floats:
        """The transpose: adds theirs to the corners'."""
    def start(self) -> tuple[Floats, Floats]:
        """The first positions and velocities."""
    def rigids(self) -> list[tuple[int, Indices]]:
        """The first of each one's four corners, and its riders, of which the last is its centre."""
    def carriers(self) -> list[tuple[int, int, int, Indices, Indices, Floats, float, bool]]:
        """Of each: the body, where its corners begin and end, the cells, J as two arrays, weight, reset."""
    def with_fitted_corners(self, values: Floats, /) -> Floats:
        """Corrects the corners' rows until they nearly give the carried vertices', and then carries those."""
    def potential(self, positions: Floats, previous: Floats, /) -> tuple[float, Floats]: ...

class Store:
    def contents(self) -> list[tuple[str, str, list[int]]]: ...
    def read(self, names: list[str], /) -> dict[str, NDArray[np.uint8]]: ...

class Session:
    def __init__(
        self, scene: Loaded, threads: int, is_recorded: bool, has_all_vertices: bool, has_pads: bool, /
    ) -> None: ...
    def mount(self, layouts: list[Any], /) -> None:
        """Gives it its pads, each a `touch.Layout`."""
    def owners(self) -> list[str]:
        """The bodies, and then the colliders."""
    def step(self) -> tuple[Floats, Warnings]: ...
    def touch(self) -> list[tuple[Floats, Indices, Floats, Floats]]:
        """Once after a step, for each pad: its vectors, its points' owners, its taxels and its vertices."""
    def columns(self) -> list[tuple[str, int, int, str]]:
        """The name, first column, width and type of each read-out in the row of `step`."""
    def time(self) -> float: ...
    def state(self) -> dict[str, Any]: ...
    def set_state(self, state: dict[str, Any], /) -> None: ...
    def steer(self, kind: str, index: int, first_axis: int, jumps: bool, values: list[float], /) -> None: ...
    def warnings(self) -> Warnings: ...
    def store(self) -> Store | None: ...

class Sensitivity:
    def change(self, minus: Loaded, plus: Loaded, /) -> float: ...
    def elements(self) -> list[Floats]:
        """By each column of `Loaded.materials`."""
    def rest(self, body: int, reload: Callable[[Floats], Loaded] | None, /) -> Floats: ...
    def through_bonds(self, body: int, reload: Callable[[Floats], Loaded], /) -> Floats: ...
    def mass_moments(self, body: int, /) -> tuple[float, Floats, Floats]:
        """By a rigid body's mass, its centre, as one row, and its spread."""

    def collider_vertices(self, collider: int, /) -> Floats: ...
    def reference(self) -> Floats: ...
    def start(self) -> tuple[Floats, Floats]: ...
    def steps(self) -> dict[str, Floats]: ...
    def iterations(self) -> int: ...
    def warnings(self) -> Warnings: ...

class Tape:
    def __init__(self, scene: Loaded, has_checkpoints: bool, /) -> None: ...
    def seeds(self) -> list[str]: ...
    def backward(
        self, steps: Indices, seeds: dict[str, Floats], accepts_unconverged: bool, /
    ) -> Sensitivity: ...

class Column:
    index: int
    label: str
    heading: str
    name: str
    unit: str
    kind: str
    axis: int
    is_secondary: bool

class Table:
    file: str
    columns: list[Column]
    def __init__(self, file: bytes, /) -> None: ...
    def find(self, name: str, /) -> Column: ...
    def notes(self) -> list[str]: ...
    def note_reading(self, readings: dict[int, str], /) -> None: ...
    def values(self, column: Column, is_tared: bool, /) -> Floats:
        """Clock times count in seconds from the first row's."""

def unit_size(unit: str, kind: str, /) -> float:
    """In SI, or 0 if it is no known unit of that kind."""

def read_document(file: bytes, /) -> Document: ...
def make_document(tree: dict[str, Any], source: bytes, /) -> Document: ...
def load(
    document: Document,
    folder: bytes,
    file: bytes,
    overrides: list[tuple[str, Any]],
    is_of_first_release: bool,
    /,
) -> Loaded: ...
def is_of_first_release(out: bytes, /) -> bool:
    """Whether release 0.1.0 began the run that would be resumed."""

def law_keys() -> dict[str, str]:
    """The constants of the laws that have their own, each with its sign: positive, not_negative or any."""

def nominal_stresses(law: str, constants: Floats, first: Floats, second: Floats, /) -> Floats:
    """Along the first stretch of a rubber that keeps its volume and is free along its third axis."""

def instability(law: str, constants: Floats, /) -> tuple[str, float] | None:
    """The test and the stretch, up to 10, at which a rubber's force first stops rising."""

def term_formulas() -> list[str]:
    """Those of all kinds of term, each as LIST.KEY."""

def term_outputs() -> dict[str, str]:
    """The prefix of each one's arrays, and its quantity."""

def read_mesh(file: bytes, /) -> tuple[Floats, Indices, Indices, Indices, Floats, list[str]]:
    """Vertices, tets, triangles, the ends of the curved edges, their middles, and notes."""

class TriangleSearch:
    def __init__(self, vertices: Floats, triangles: Indices, /) -> None: ...
    def nearest(self, points: Floats, reach: float, /) -> tuple[Floats, Indices]:
        """The nearest points, and their triangles. A point with none in reach stays, and gets -1."""

def is_mesh_file(file: bytes, /) -> bool: ...
def boundary_faces(vertices: Floats, tets: Indices, /) -> Indices: ...
def describe_mesh(vertices: Floats, elements: Indices, /) -> str:
    """The JSON of `lissom check`, as is the next."""

def describe_scene(scene: Loaded, /) -> str: ...
def check_writable(file: bytes, inputs: list[bytes], /) -> None: ...
def write_file(file: bytes, content: bytes, /) -> None:
    """The file appears whole or not at all."""

def inside(vertices: Floats, triangles: Indices, points: Floats, margin: float, /) -> Indices: ...
def evaluate(formula: str, times: Floats, /) -> Floats: ...
def run(
    scene: Loaded,
    threads: int,
    has_all_vertices: bool,
    out: bytes,
    resumes: bool,
    on_step: Callable[[int], object] | None,
    tape: Tape | None,
    /,
) -> Store: ...
def make_page(result: bytes, frame_megabytes: float, /) -> str: ...

class Weights:
    """A network for inference."""

    def __init__(self, file: bytes | None) -> None:
        """From a safetensors file, or the default one."""
    def metadata(self) -> dict[str, str]: ...
    def infer(self, rollout: Rollout) -> NDArray[np.float32]:
        """The outputs (cells, 21) for the rollout's present features."""

class Rollout:
    """Steps a dynamic scene that has carriers, on one thread, and leaves each query to the caller.

    A step is begin_step, any number of queries, and end_step. A query is `take`, or else `features`,
    `attempt` and `accept`. Bodies are the carried ones, in the scene's order. Fields have a row for each
    vertex of the model, corners included. Steps raise RunError as a Session's do.
    """

    def __init__(self, loaded: Loaded, head: str, world_edges: int) -> None: ...
    def carriers(self) -> list[tuple[int, NDArray[np.int32], float]]:
        """For each: the row of its first corner, its corners' places in the grid (corners, 3), and its
        spacing."""
    def state(self) -> tuple[Floats, Floats]:
        """Positions and velocities after the last step."""
    def set_state(self, position: Floats, velocity: Floats) -> None:
        """Only the corners' rows count. Held axes keep theirs, and the move from the present state is
        guarded."""
    def begin_step(self, noise: Floats | None = None) -> None:
        """Makes the first guess. `noise` is added to its corners' free axes, through the step filter."""
    def features(self) -> dict[str, NDArray[Any]]:
        """Of float32: nodes (cells, 143), bases (cells, 63), conditions (bodies, 17), edges (E, 69),
        contact_tokens (T, 19) and surface_tokens (S, 13). Of int32: body (cells,), edge_source and
        edge_target (E,), contact_cell (T,) and surface_cell (S,), all ascending but the sources."""
    def attempt(self, output: NDArray[np.float32], anchor_penalty: float = 0.0) -> dict[str, Any]:
        """Fuses the network's output (cells, 21) and weighs the trial, before any step filter. Its entries:

        `slopes` (cells, 21) float64: the derivative of the potential at the trial by the output; `rise`
        (bodies,): each body's share of the potential's change, by the trapezoid rule; `promise`
        (bodies,): the fall -p . gradient of the analytic step p, which is not negative; `before`, `after`
        and `floor`: the scene's potential, with its zero at free flight without strain, and the least
        scale for it: the weight times a cell, or rounding. With `anchor_penalty`, the potential gains
        that many times shear modulus x spacing x |trial - guarded trial|^2 / 2 at each corner.
        """
    def accept(self, falls_back: bool, is_guarded: bool = True) -> bool:
        """Moves to the last trial. With `falls_back`, one that raises the potential gives way to the
        analytic step, and the answer is False. Without `is_guarded`, surfaces may cross."""
    def defer(self) -> None:
        """Moves to the last trial unguarded, and keeps the planes. An `accept` without a fallback must
        follow in this step; it truncates the whole move."""
    def take(self, proposer: Weights | str) -> bool:
        """One whole query as `lissom run` makes it, by a network, by "analytic" (the step p, halved until
        it leads downhill) or by "lbfgs" (memory 8, preconditioned as p is). False if a proposal was
        rejected."""
    def position(self) -> Floats:
        """Of the iterate."""
    def imbalance(self, position: Floats | None = None) -> float:
        """The norm of the potential's gradient over the free corners, at the iterate or elsewhere."""
    def converge(self) -> bool:
        """Hands the step over to `auto`, at the scene's tolerance. Whether that was reached."""
    def end_step(self) -> dict[str, float]:
        """Commits the iterate, with the carriers' resets. Its entries: converged, residual, penetration,
        truncation, rejected, inverted_cells, inverted_tets, carrier_edge_ratio and tet_edge_ratio."""
    def momentum(self) -> Floats:
        """Of the whole scene, after the last step."""
