"""Scenes: loaded once, and changed by parameter paths."""

import copy
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lissom import _core, paths
from lissom.carrier import Carrier
from lissom.errors import Doubt, InputError, PathError, doubts_of
from lissom.quadratic import edge_keys, with_middles
from lissom.values import FileName, Floats, Indices, tree_of

Overrides: TypeAlias = Mapping[str, Any]

log = logging.getLogger("lissom")


@dataclass(frozen=True)
class Body:
    """A body's rows in a scene's `rest_positions` and `tets`, and in a result's `all_positions`."""

    name: str
    kind: str
    vertices: slice
    tets: slice
    carrier: Carrier | None = field(default=None, compare=False)
    order: int = 1  #: 2 if its tets are quadratic
    # The rows of its vertices in the model.
    _nodes: slice = field(default_factory=lambda: slice(0), compare=False, repr=False)


class _GivenMesh(NamedTuple):
    """The bodies without the edge nodes of quadratic tets."""

    nodes: Indices
    rest: Floats
    masses: Floats
    tets: Indices
    faces: Indices
    selections: dict[str, Indices]


class Scene:
    """A checked scene with its meshes, as `load` gives it. It never changes, so threads may share it."""

    def __init__(
        self, document: _core.Document, folder: Path, file: Path | None, overrides: list[tuple[str, Any]]
    ) -> None:
        self._document, self._overrides = document, overrides
        self.folder = folder  #: from which its paths start
        self.file = file
        try:
            self._loaded = self._load(is_of_first_release=False)
        except InputError as error:
            if "found a list of" in str(error):
                error.add_note("Values for each tet, vertex or step must be a NumPy array, and not a list.")
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._document.tree(), self.folder, self.file, self._overrides)

    def __repr__(self) -> str:
        return f"<Scene of {', '.join(self.bodies)}: {len(self.rest_positions)} vertices, {self.steps} steps>"

    def with_overrides(self, overrides: Overrides | None) -> "Scene":
        """The scene with new values at these parameter paths, set in order. None removes a key."""
        changes = _changes_of(overrides)
        return Scene(self._document, self.folder, self.file, self._overrides + changes) if changes else self

    def __getitem__(self, path: str) -> Any:
        """The value at a parameter path, or its default. A vector of numbers is an array."""
        value = self._value(path)
        if isinstance(value, list) and value and all(isinstance(entry, float) for entry in value):
            return np.array(value)
        return float(value) if isinstance(value, float) else copy.deepcopy(value)

    def __contains__(self, path: str) -> bool:
        try:
            self._value(path)
        except PathError:
            return False
        return True

    def array(self, path: str) -> Floats:
        """The parameter with a value for each tet, vertex or step: the form in which an array overrides it.

        An axis that a fixture leaves free is NaN.
        """
        keys = paths.keys_of(self._tree, path)
        if control := paths.control_of(self._tree, keys):
            times = self.dt * (np.arange(self.steps) + (0.0 if control.is_velocity else 1.0))
            value = self._value(path)
            if isinstance(value, list):
                return np.stack([_values_at(part, times) for part in value], axis=1)
            return _values_at(value, times)
        if len(keys) > 2 and keys[0] == "bodies":
            body = self._body_at(keys)
            match keys[2:]:
                case ("material", key) if key in paths.PER_ELEMENT and body.kind == "solid":
                    return np.full(body.tets.stop - body.tets.start, self._value(path))
                case (key,) if key in paths.PER_VERTEX and body.kind != "rigid":
                    fields = (self._loaded.rest(), *self._loaded.start())
                    return fields[paths.PER_VERTEX.index(str(key))][body._nodes].copy()
                case ("mesh", "vertices"):
                    return np.array(self._value(path))
        if keys[:2] == ("contact", "colliders") and keys[3:] == ("vertices",):
            return np.array(self._value(path))
        self._value(path)
        raise PathError(
            f"{path} takes no array; those that do are a solid's {', '.join(paths.PER_ELEMENT)}, a soft "
            f"body's {', '.join(paths.PER_VERTEX)}, a mesh's vertices, and the keys that take a formula in t"
        )

    def parameters(self) -> list[str]:
        """The paths of the real numbers, vectors, arrays and formulas that it has, defaults included."""
        return list(paths.numeric_paths(self._tree))

    def to_dict(self) -> dict[str, Any]:
        """What was written and overridden, without defaults. Its files' paths start from `folder`."""
        tree = self._loaded.tree(False)
        if not self._is_diff_vbd:
            return tree
        body, *others = tree.pop("bodies")
        if others or body.keys() - {"mesh", "material"}:
            raise InputError("diff-vbd's form has no place for a body's other keys; list it under 'bodies'")
        return {**body, **tree}

    @property
    def dt(self) -> float:
        return self._loaded.dt()

    @property
    def steps(self) -> int:
        return self._loaded.steps()

    @cached_property
    def bodies(self) -> Mapping[str, Body]:
        carriers = {
            body: Carrier(
                self._loaded.rest()[first:end], cells, indices, weights, slice(first, end), weight, resets
            )
            for body, first, end, cells, indices, weights, weight, resets in self._loaded.carriers()
        }
        orders = [2 if first < end else 1 for first, end in self._loaded.edge_nodes()]
        bodies, count = {}, 0
        for i, (name, kind, first, end, *tets) in enumerate(self._loaded.bodies()):
            rows = slice(count, count := count + end - first)
            bodies[name] = Body(name, kind, rows, slice(*tets), carriers.get(i), orders[i], slice(first, end))
        return bodies

    @property
    def rest_positions(self) -> Floats:
        """Of all bodies, placed. This and the next four are read-only."""
        return self._given.rest

    @property
    def masses(self) -> Floats:
        """Lumped at the vertices of soft bodies. An edge node's goes to the ends of its edge."""
        return self._given.masses

    @property
    def tets(self) -> Indices:
        return self._given.tets

    @property
    def faces(self) -> Indices:
        return self._given.faces

    @property
    def selectors(self) -> dict[str, Indices]:
        """The rows of `rest_positions` that each picks."""
        return dict(self._given.selections)

    @property
    def notes(self) -> list[str]:
        """Remarks on input that was accepted: a repair that was made, a key without effect."""
        return self._loaded.notes()

    @property
    def warnings(self) -> list[Doubt]:
        """Those that are known before the first step."""
        return doubts_of(self._loaded.warnings())

    @cached_property
    def _given(self) -> _GivenMesh:
        return _GivenMesh(*self._loaded.given_mesh())

    @cached_property
    def _given_rows(self) -> slice | Indices:
        """Of the model's. A slice, where it will do, keeps a state's positions a view."""
        nodes = self._given.nodes
        return slice(len(nodes)) if nodes[-1] == len(nodes) - 1 else nodes

    def _load(self, *, is_of_first_release: bool) -> _core.Loaded:
        names = os.fsencode(self.folder), os.fsencode(self.file or "scene")
        return _core.load(self._document, *names, self._overrides, is_of_first_release)

    def _as_first_release(self) -> "Scene":
        """With the tets and the law of release 0.1.0 spelt out."""
        changes: dict[str, Any] = {}
        for i, (body, keys) in enumerate(zip(self.bodies.values(), self._tree["bodies"], strict=True)):
            if body.order == 2:
                changes[f"bodies.{i}.order"] = 1
            if body.kind == "solid":
                parts = {"": keys} | {f"regions.{j}.": region for j, region in enumerate(keys["regions"])}
                for place, part in parts.items():
                    if part["material"].get("model") == "neo_hookean":
                        changes[f"bodies.{i}.{place}material.model"] = "stable_neo_hookean"
        return self.with_overrides(changes)

    @cached_property
    def _is_diff_vbd(self) -> bool:
        return not self._document.tree().keys() & {"bodies", "robots"}

    @cached_property
    def _tree(self) -> paths.Tree:
        tree = self._loaded.tree(True)
        if self._is_diff_vbd and "contact" not in self._loaded.tree(False):
            tree["contact"]["enabled"] = False
        return tree

    def _body_at(self, keys: paths.Keys) -> Body:
        return list(self.bodies.values())[int(keys[1])]

    def _value(self, path: str) -> Any:
        keys = paths.keys_of(self._tree, path)
        try:
            return paths.written_value(self._tree, keys, path)
        except PathError:
            if keys == ("contact", "d_hat"):
                return self._loaded.contact_range()
            if keys[0] == "bodies" and keys[2:] == ("carrier", "weight"):
                if carrier := self._body_at(keys).carrier:
                    return carrier._energy_weight
            elif len(keys) == 3 and keys[0] == "bodies" and keys[2] in paths.PER_VERTEX:
                if self._tree["bodies"][keys[1]]["kind"] != "rigid":
                    return self.array(path)
            elif (value := paths.implied_value(self._tree, keys)) is not None:
                return value
            raise


SceneSource: TypeAlias = Scene | Mapping[str, Any] | FileName


def load(source: SceneSource, overrides: Overrides | None = None, *, folder: FileName | None = None) -> Scene:
    """Reads a scene from a YAML or JSON file, or from a dict of the same keys, which may hold NumPy arrays.

    Paths in it start from `folder`: by default the file's, or the working one.
    Notes go to the logger `lissom`.
    """
    if isinstance(source, Scene):
        if folder is not None:
            raise InputError("a scene that is loaded already keeps its folder; leave `folder` out")
        return source.with_overrides(overrides)
    if isinstance(source, Mapping):
        file, document = None, _core.make_document(tree_of(source), b"scene")
    elif isinstance(source, str | os.PathLike):
        file, document = Path(source).absolute(), _core.read_document(os.fsencode(source))
    else:
        raise InputError(f"a scene is a path or a dict, not a {type(source).__name__}")
    home = Path(folder).absolute() if folder is not None else file.parent if file else Path.cwd()
    scene = Scene(document, home, file, _changes_of(overrides))
    for note in scene.notes:
        log.warning("note: %s", note)
    return scene


def load_on(platform: str | None, source: SceneSource, overrides: Overrides | None = None) -> Scene:
    """`load`, with `solver.platform` set unless `platform` is None."""
    if platform is None:
        return load(source, overrides)
    if platform not in ("cpu", "gpu"):
        raise InputError(f"platform is {platform!r}; give 'cpu' or 'gpu'")
    scene = load(source, {**_checked(overrides), "solver.platform": platform})
    if isinstance(source, Scene):
        for note in scene.notes:
            if note not in source.notes:
                log.warning("note: %s", note)
    return scene


class Mesh(NamedTuple):
    """`mesh._asdict()` may stand for a body's `mesh` in a scene."""

    vertices: Floats
    elements: Indices  #: a row has three nodes for a surface, and four or ten for a solid


def read_mesh(path: FileName, order: int = 1) -> Mesh:
    """Reads and repairs a mesh of any format that a scene may name.

    With `order=2` a solid keeps its curved edges: a node for each edge follows the corners, and each tet has
    ten nodes in VTK's order.
    """
    if order not in (1, 2):
        raise InputError(f"the order of a mesh is 1 or 2, not {order!r}")
    vertices, tets, triangles, curved, middles, notes = _core.read_mesh(os.fsencode(path))
    if order == 1 and len(curved):
        notes.append(f"{path}: straightened its curved edges; read_mesh(path, order=2) keeps them")
    for note in notes:
        log.warning("note: %s", note)
    if order == 2:
        if not len(tets):
            raise InputError(f"{path}: this is a surface, and only tets have order 2; read it with order=1")
        points, nodes, ends = with_middles(vertices, tets)
        points[len(vertices) + np.searchsorted(edge_keys(ends), edge_keys(curved))] = middles
        return Mesh(points, nodes)
    return Mesh(vertices.copy(), (tets if len(tets) else triangles).copy())


def _checked(overrides: Overrides | None) -> Overrides:
    if not isinstance(overrides, Mapping | None):
        raise InputError(
            f"overrides are a dict from parameter paths to values, not a {type(overrides).__name__}"
        )
    return overrides or {}


def _changes_of(overrides: Overrides | None) -> list[tuple[str, Any]]:
    return list(tree_of(_checked(overrides)).items())


def _values_at(formula: str | float | Floats | None, times: Floats) -> Floats:
    if isinstance(formula, str):
        return _core.evaluate(formula, times).copy()
    return np.full(len(times), np.nan if formula is None else formula)


def _unpickle(tree: paths.Tree, folder: Path, file: Path | None, overrides: list[tuple[str, Any]]) -> Scene:
    return Scene(_core.make_document(tree, os.fsencode(file or "scene")), folder, file, overrides)
