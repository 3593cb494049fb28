"""Tactile pads, and what they feel."""

import numbers
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom.errors import InputError, PathError
from lissom.scene import Scene
from lissom.values import Floats, Indices, choices, finite_array

MOST_TAXELS = 1 << 20
MOST_POINTS = 4096
# A surface whose faces add up to less than this share of its area looks no way in particular.
LEAST_FACING = 0.05
# The width, over the length, below which points lie on a line.
THINNEST = 1e-4
# The z of a normal beyond which a pad lies flat, and the world's z is no way up on it.
STEEPEST = 0.9

#: The name of a selector or a body, the keys of a selector, or rows of a scene's `rest_positions`.
Vertices: TypeAlias = str | Mapping[str, Any] | Sequence[int] | NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Pad:
    """A tactile sensor on the faces among some vertices of one body. Directions are as at rest."""

    on: Vertices
    shape: tuple[int, int] = (8, 8)  #: the rows and the columns of its taxels
    _: KW_ONLY
    normal: ArrayLike | None = None  #: its z, out of the pad; by default the mean of its faces'
    up: ArrayLike | None = None  #: its y, from row to row; by default the world's z, or else y
    mount: Vertices | None = None  #: what its frame follows; by default itself
    points: int = 16  #: the most contact points


Pads: TypeAlias = Mapping[str, Pad | str]


@dataclass(frozen=True, eq=False, repr=False)
class Touch:
    """What acts on a pad in one step. In a batch each array has a first axis for the worlds."""

    origin: Floats  #: the middle of its image, in the world
    axes: Floats  #: its x, y and z as columns, so `axes @ force` is in the world's axes
    size: Floats  #: of its image, along x and y
    taxels: Floats  #: (rows, columns, 3): the force on each, in the pad's axes
    force: Floats  #: their sum
    torque: Floats  #: about the origin, in the pad's axes
    vertices: Indices  #: rows of the scene's `rest_positions`
    vertex_pressure: Floats
    vertex_shear: Floats  #: (vertices, 3), in the pad's axes
    count: Any  #: of the contact points: an int, or in a batch an array, which pads the next four with zeros
    places: Floats  #: (points, 3) in the world, as the next two
    normals: Floats  #: the ways in which the pad is pressed
    forces: Floats
    others: NDArray[np.str_]  #: the body or collider that exerts each

    @property
    def pressure(self) -> Floats:
        """(rows, columns): the force along -z over a taxel's area."""
        return 0.0 - self.taxels[..., 2] / self._taxel_area[..., None, None]

    @property
    def shear(self) -> Floats:
        """(rows, columns, 2): likewise, along x and y."""
        return self.taxels[..., :2] / self._taxel_area[..., None, None, None]

    @property
    def _taxel_area(self) -> Floats:
        return np.asarray(self.size.prod(axis=-1) / (self.taxels.shape[-3] * self.taxels.shape[-2]))

    def __repr__(self) -> str:
        *worlds, rows, columns, _ = self.taxels.shape
        reading = f"in {worlds[0]} worlds" if worlds else f"with a force of {np.linalg.norm(self.force):.3g}"
        return f"<Touch of {rows} x {columns} taxels {reading}>"


class Touches(dict[str, Touch]):
    """By the name of each pad."""

    def __missing__(self, name: str) -> Touch:
        remedy = choices(name, self) if self else "give the simulation or the batch its `pads`"
        raise PathError(f"there is no pad '{name}'; {remedy}")


class Layout(NamedTuple):
    """A pad in one scene. The extension reads it by these names."""

    vertices: Indices
    nodes: Indices  # the same, as the model counts them
    mount: Indices  # likewise
    frame: Floats  # the rows x, y, z and the origin, at rest
    shape: tuple[int, int]
    size: Floats
    points: int

    def touch(self, arrays: tuple[Floats, Indices, Floats, Floats], owners: NDArray[np.str_]) -> Touch:
        rows, others, taxels, at_vertices = arrays
        return Touch(
            origin=rows[3],
            axes=rows[:3].T,
            size=self.size,
            taxels=taxels.reshape(*self.shape, 3),
            force=rows[4],
            torque=rows[5],
            vertices=self.vertices,
            vertex_pressure=at_vertices[:, 0],
            vertex_shear=at_vertices[:, 1:],
            count=len(others),
            places=rows[6::3],
            normals=rows[7::3],
            forces=rows[8::3],
            others=owners[others],
        )

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the numbers that a touch has, with its contact points padded."""
        return (
            {"pressure": self.shape, "shear": (*self.shape, 2), "taxels": (*self.shape, 3)}
            | {"force": (3,), "torque": (3,), "origin": (3,), "axes": (3, 3), "count": ()}
            | {"vertex_pressure": (len(self.vertices),), "vertex_shear": (len(self.vertices), 3)}
            | dict.fromkeys(("places", "normals", "forces"), (self.points, 3))
        )


def stacked(touches: Sequence[Touch | None], layouts: Sequence[Layout]) -> Touch:
    """That of a batch. A world without one reads NaN, and has no contact points."""
    worlds, shapes = len(touches), layouts[0].shapes()
    arrays: dict[str, Any] = {
        "size": np.stack([layout.size for layout in layouts]),
        "vertices": np.stack([layout.vertices for layout in layouts]),
        "count": np.array([0 if touch is None else touch.count for touch in touches], np.int64),
    }
    names: list[list[str]] = [[] if touch is None else touch.others.tolist() for touch in touches]
    arrays["others"] = np.array([own + [""] * (layouts[0].points - len(own)) for own in names])
    for name in {field.name for field in fields(Touch)} - arrays.keys():
        arrays[name] = np.empty((worlds, *shapes[name]))
        for world, touch in enumerate(touches):
            arrays[name][world] = np.nan if touch is None else padded(getattr(touch, name), shapes[name])
    return Touch(**arrays)


def padded(values: Floats, shape: tuple[int, ...]) -> Floats:
    """With rows of zeros added."""
    if values.shape == shape:
        return values
    return np.concatenate([values, np.zeros((shape[0] - len(values), *shape[1:]))])


def picked_pads(scene: Scene, pads: Pads | None) -> dict[str, Pad]:
    """With rows in place of a selector's keys, for each of which the scene is loaded again."""
    if not isinstance(pads, Mapping | None):
        raise InputError(f"pads must be a dict, as {{'left': lissom.Pad('left_face')}}; found {pads!r}")
    found = {}
    for name, given in (pads or {}).items():
        with _blaming(name):
            pad = Pad(given) if isinstance(given, str) else given
            if not isinstance(pad, Pad):
                raise InputError(f"give a lissom.Pad or the name of a selector; found {pad!r}")
            found[name] = replace(pad, on=_rows_for(scene, pad.on), mount=_rows_for(scene, pad.mount))
    return found


def layouts_of(scene: Scene, pads: Mapping[str, Pad]) -> dict[str, Layout]:
    """Of pads that `picked_pads` gave."""
    if pads and not scene["contact.enabled"]:
        raise InputError("pads feel contact, which this scene has not enabled; set contact.enabled")
    if pads and "contact.law" in scene and scene["contact.law"] == "voxel":
        raise InputError("pads lie on meshes, which contact.law: voxel does not touch; choose another law")
    layouts = {}
    for name, pad in pads.items():
        with _blaming(name):
            layouts[name] = _layout_of(scene, pad)
    return layouts


@contextmanager
def _blaming(pad: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"pad '{pad}': {error}") from None


def _rows_for(scene: Scene, given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    if "points" in given:
        raise InputError("a selector's `points` are on no face; pick vertices of the mesh")
    name = "pad"
    while name in scene.selectors or name in scene.bodies:
        name += "_"
    return scene.with_overrides({f"selectors.{name}": given}).selectors[name]


def _layout_of(scene: Scene, pad: Pad) -> Layout:
    shape = tuple(pad.shape) if isinstance(pad.shape, tuple | list) else ()
    if not (len(shape) == 2 and all(map(_is_count, shape)) and int(shape[0]) * int(shape[1]) <= MOST_TAXELS):
        raise InputError(
            f"shape is {pad.shape!r}; give its rows and columns, with at most {MOST_TAXELS} taxels in all"
        )
    if not (_is_count(pad.points) and pad.points <= MOST_POINTS):
        raise InputError(f"points is {pad.points!r}; give a whole number from 1 to {MOST_POINTS}")
    faces, outward = _faces_of(scene, pad.on)
    vertices = np.unique(faces)
    axes = _axes_of(pad, outward * _area_vectors(scene.rest_positions[faces]))
    local = scene.rest_positions[vertices] @ axes.T
    low, high = local.min(axis=0), local.max(axis=0)
    size = (high - low)[:2]
    if not size.min() > THINNEST * size.max():
        raise InputError("it has no area when seen along its normal; give a normal that points out of it")
    mount = vertices if pad.mount is None else _vertices_of(scene, pad.mount)
    points = scene.rest_positions[mount]
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if len(spreads) < 3 or not spreads[1] > THINNEST * spreads[0]:
        raise InputError("the vertices of its mount lie on a line; give it a wider one")
    origin = np.append((low + high)[:2] / 2, high[2]) @ axes
    vertices.flags.writeable = size.flags.writeable = False  # every touch shares them
    nodes, frame = scene._given.nodes, np.ascontiguousarray(np.vstack([axes, origin]))
    rows, columns = map(int, shape)
    return Layout(vertices, nodes[vertices], nodes[mount], frame, (rows, columns), size, int(pad.points))


def _is_count(value: object) -> bool:
    return isinstance(value, numbers.Integral) and int(value) >= 1


def _vertices_of(scene: Scene, given: Vertices) -> Indices:
    if not isinstance(given, str):
        rows, count = np.asarray(given), len(scene.rest_positions)
        if not (
            rows.ndim == 1 and rows.size and rows.dtype.kind in "iu" and 0 <= rows.min() <= rows.max() < count
        ):
            raise InputError(
                f"{given!r} picks no vertices; give a name, a selector's keys, or numbers below {count}"
            )
        return np.unique(rows).astype(np.int32)
    if given in scene.selectors:
        return scene.selectors[given]
    if given not in scene.bodies:
        known = [*scene.selectors, *scene.bodies]
        raise PathError(f"the scene has no selector or body '{given}'; {choices(given, known)}")
    own = scene.bodies[given].vertices
    return np.arange(own.start, own.stop, dtype=np.int32)


def _faces_of(scene: Scene, on: Vertices) -> tuple[Indices, float]:
    """With them, -1 if they are wound inward, as a rigid body's may be."""
    faces = scene.faces[np.isin(scene.faces, _vertices_of(scene, on)).all(axis=1)]
    if not len(faces):
        raise InputError("it holds no whole face of a surface; widen it, or refine the mesh there")

    def among(some: Indices, rows: slice) -> Indices:
        return some.compress((rows.start <= some[:, 0]) & (some[:, 0] < rows.stop), axis=0)

    body, *others = [body for body in scene.bodies.values() if len(among(faces, body.vertices))]
    if others:
        raise InputError(
            f"it has faces of '{body.name}' and of '{others[0].name}'; give its selector a `body`"
        )
    if body.kind != "rigid":
        return faces, 1
    corners = scene.rest_positions[among(scene.faces, body.vertices)]
    corners -= corners.mean(axis=(0, 1))
    volume, size = np.linalg.det(corners).sum(), np.abs(corners).max()
    return faces, -1 if volume < -1e-9 * size**3 else 1


def _area_vectors(corners: Floats) -> Floats:
    return np.asarray(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2, float)


def _axes_of(pad: Pad, areas: Floats) -> Floats:
    """As rows."""
    if pad.normal is None:
        z = areas.sum(axis=0)
        if not np.linalg.norm(z) > LEAST_FACING * np.linalg.norm(areas, axis=1).sum():
            raise InputError("it faces every way; give the pad a normal, such as normal=[0, 0, 1]")
    else:
        z = finite_array("normal", pad.normal, (3,))
        if not np.linalg.norm(z) > 0:
            raise InputError("normal is zero; give the direction in which the pad looks")
    z = z / np.linalg.norm(z)
    usual = np.eye(3)[2 if abs(z[2]) < STEEPEST else 1]
    up = usual if pad.up is None else finite_array("up", pad.up, (3,))
    x = np.cross(up, z)
    if not np.linalg.norm(x) > THINNEST * np.linalg.norm(up):
        raise InputError(f"up is {up.tolist()}; give a direction across the normal, {z.tolist()}")
    x = x / np.linalg.norm(x)
    return np.array([x, np.cross(z, x), z])
