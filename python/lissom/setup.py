"""What diff-vbd has in `diff_vbd.setup`: meshes, selectors, and the vertices that those pick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lissom import _core
from lissom.errors import InputError
from lissom.scene import read_mesh
from lissom.values import FileName, Floats, Indices, finite_array


@dataclass(frozen=True, eq=False)
class SelectorMesh:
    name: str
    vertices: Floats
    triangles: Indices


@dataclass(frozen=True, eq=False)
class SelectorVertexMembership:
    selector_name: str
    vertex_indices: Indices
    vertex_mask: NDArray[np.bool_]
    stats: Any = None


@dataclass(frozen=True)
class SelectorClassificationOptions:
    """The inside test is exact, so `grid_resolution` has no effect. Within `atol` counts as inside."""

    mode: str = "exact"
    grid_resolution: int = 16
    atol: float = 1e-6


def parse_gmsh22_binary_tets(path: FileName, dtype: DTypeLike = np.float64) -> tuple[NDArray[Any], Indices]:
    """The positions and the tets of a mesh in any format."""
    vertices, elements = read_mesh(path)
    if elements.shape[1] != 4:
        raise InputError(f"{path}: this is a surface, with no tets; mesh its volume")
    return vertices.astype(dtype), elements


def parse_binary_stl_mesh(path: FileName) -> SelectorMesh:
    """A surface in any format, named after its file."""
    vertices, elements = read_mesh(path)
    if elements.shape[1] != 3:
        raise InputError(f"{path}: this is a solid; a selector needs a surface")
    return SelectorMesh(Path(path).stem, vertices, elements)


def classify_selector_vertices(
    mesh_positions: ArrayLike, selector: SelectorMesh, *, options: SelectorClassificationOptions | None = None
) -> SelectorVertexMembership:
    options = options or SelectorClassificationOptions()
    points = finite_array("mesh_positions", mesh_positions, (*np.shape(mesh_positions)[:1], 3))
    if options.mode == "exact":
        picked = _core.inside(selector.vertices, selector.triangles, points, options.atol)
    elif options.mode == "aabb":
        low, high = selector.vertices.min(axis=0) - options.atol, selector.vertices.max(axis=0) + options.atol
        picked = np.flatnonzero(((low <= points) & (points <= high)).all(axis=1)).astype(np.int32)
    else:
        raise InputError(f"the selector's mode is {options.mode!r}; give 'exact' or 'aabb'")
    return SelectorVertexMembership(selector.name, picked, np.isin(np.arange(len(points)), picked))
