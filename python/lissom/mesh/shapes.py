"""Surfaces and solids, and their measures."""

import itertools
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lissom import _core
from lissom.quadratic import edge_keys
from lissom.values import Floats, Indices, tree_of


@dataclass(frozen=True, eq=False)
class Shape:
    vertices: Floats
    elements: Indices  #: triangles or tets. Tets of ten nodes are only written, and have no measures

    @cached_property
    def facts(self) -> dict[str, Any]:
        """What `lissom check --json` says of it."""
        return dict(json.loads(_core.describe_mesh(self.vertices, self.elements)))

    @cached_property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.vertices, axis=0)))


def compact(vertices: Floats, elements: Indices) -> Shape:
    """Without the vertices that no element uses."""
    used, corners = np.unique(elements, return_inverse=True)
    return Shape(vertices[used], corners.reshape(elements.shape).astype(np.int32))


def read_surface(path: Path) -> tuple[Shape, list[str]]:
    """A file's surface, or its solid's boundary, with the notes on reading it."""
    vertices, tets, triangles, curved, _, notes = _core.read_mesh(os.fsencode(path))
    if len(tets):
        lost = "groups and the curves of its edges" if len(curved) else "groups"
        notes.append(f"{path}: this is a solid already; its boundary is filled anew, without its {lost}")
        triangles = _core.boundary_faces(vertices, tets)
    return compact(vertices, triangles), notes


def face_edges(triangles: Indices) -> Indices:
    """The ends of each one's three edges."""
    return triangles[:, [(0, 1), (1, 2), (2, 0)]]


def six_nodes(faces: Indices, ends: Indices, vertices: int) -> Indices:
    """Each face's corners, and the middle of the edge after each, as `with_middles` numbers them."""
    middles = vertices + np.searchsorted(edge_keys(ends), edge_keys(face_edges(faces)))
    return np.hstack([faces, middles]).astype(np.int32)


def unit_normals(vertices: Floats, triangles: Indices) -> Floats:
    """Zero where a triangle is so narrow that rounding would choose its normal."""
    sides = np.diff(vertices[face_edges(triangles)], axis=2)[:, :, 0]
    normals = np.cross(sides[:, 0], sides[:, 1])
    sizes = np.linalg.norm(normals, axis=1, keepdims=True)
    has_area = sizes > 1e-7 * (sides**2).sum(axis=(1, 2))[:, None]
    return np.asarray(np.divide(normals, sizes, out=np.zeros_like(normals), where=has_area))


def rough_volume(surface: Shape) -> float:
    """The volume inside a surface, whose holes are closed by cones to its middle."""
    corners = (surface.vertices - surface.vertices.mean(axis=0))[surface.elements]
    return float(surface.facts["volume"] or np.linalg.det(corners).sum() / 6)


def least_dihedral_angle(solid: Shape) -> float:
    """In degrees."""
    corners = solid.vertices[solid.elements]
    least = np.pi
    for a, b, c, d in ((0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2), (1, 2, 0, 3), (1, 3, 0, 2), (2, 3, 0, 1)):
        edge, *sides = ((corners[:, k] - corners[:, a]) / solid.diagonal for k in (b, c, d))
        one, other = (np.cross(edge, side) for side in sides)
        angles = np.arctan2(np.linalg.norm(np.cross(one, other), axis=1), (one * other).sum(axis=1))
        least = min(least, angles.min())
    return float(np.degrees(least))


def mean_edge(solid: Shape) -> float:
    pairs = np.sort(solid.elements[:, list(itertools.combinations(range(4), 2))].reshape(-1, 2), axis=1)
    ends = solid.vertices[np.unique(pairs, axis=0)]
    return float(np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1).mean())


def count_components(solid: Shape) -> int:
    """Tets that meet only at a vertex or an edge swing freely, so only a face joins two."""
    faces = np.sort(solid.elements, axis=1)[:, list(itertools.combinations(range(4), 3))].reshape(-1, 3)
    numbers = np.unique(faces, axis=0, return_inverse=True)[1].reshape(-1, 4)
    # With its faces' numbers for corners, a tet shares a corner just where it shared a face.
    return int(Shape(np.zeros((numbers.max() + 1, 3)), numbers.astype(np.int32)).facts["parts"])


def describe_carrier(solid: Shape, cells: int) -> dict[str, Any]:
    """What `lissom check --json` says of the solid's carrier in a scene."""
    body = {
        "mesh": {"vertices": solid.vertices, "elements": solid.elements},
        "material": {"young": 1e6, "poisson": 0.3, "density": 1000},  # any will do
        "carrier": {"cells": cells},
    }
    scene = {
        "bodies": [body],
        "contact": {"enabled": False},
        "solver": {"dt": 0.01},
        "simulation": {"steps": 1},
    }
    loaded = _core.load(_core.make_document(tree_of(scene), b"carrier"), b".", b"carrier", [], False)
    return dict(json.loads(_core.describe_scene(loaded))["bodies"][0]["carrier"])
