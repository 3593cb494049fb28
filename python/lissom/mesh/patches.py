"""A surface as smooth patches, the sharp edges between them, and their corners."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from lissom import _core
from lissom.mesh.shapes import Shape, compact, face_edges, six_nodes, unit_normals
from lissom.quadratic import edge_keys
from lissom.values import Floats, Indices

SHARP = math.cos(math.radians(35))  # so twelve facets still make a round cylinder
FLAT = math.cos(1e-4)  # within the rounding of an STL file
SAMPLES = np.vstack([np.full(3, 1 / 3), 1 / 6 + np.eye(3) / 2])  # a face's middle, and halfway to its corners


def _components(count: int, pairs: Indices) -> Indices:
    """Each item's lowest relative."""
    roots = np.arange(count, dtype=np.int32)
    while not np.array_equal(*(ends := roots[pairs]).T):
        np.minimum.at(roots, ends.max(axis=1), ends.min(axis=1))
        while not np.array_equal(roots, above := roots[roots]):
            roots = above
    return roots


class Patches:
    def __init__(self, surface: Shape) -> None:
        self._vertices, self._triangles = surface.vertices, surface.elements
        normals = unit_normals(surface.vertices, surface.elements)
        ends = face_edges(surface.elements).reshape(-1, 2)
        order = np.argsort(keys := edge_keys(ends), kind="stable")
        shared = np.flatnonzero(np.diff(keys[order]) == 0)
        ends, sides = ends[order[shared]], (order[shared[:, None] + (0, 1)] // 3).astype(np.int32)
        # A triangle without area has no normal, and must not join the patches on its sides.
        cosines = (normals[sides[:, 0]] * normals[sides[:, 1]]).sum(axis=1)
        has_area = np.asarray(normals.any(axis=1))
        self.is_curved = bool(((cosines > SHARP) & (cosines < FLAT)).any())
        self._patch = _components(len(normals), sides[cosines > SHARP])
        for sliver, other in np.vstack([sides, sides[:, ::-1]])[~has_area[sides.T.ravel()]]:
            self._patch[sliver] = self._patch[other] if has_area[other] else self._patch[sliver]
        self._normals = normals
        self._whole = _core.TriangleSearch(self._vertices, self._triangles)
        self._searches: dict[frozenset[int], list[_core.TriangleSearch]] = {}

        by_patch = np.argsort(self._patch, kind="stable")
        names, starts = np.unique(self._patch[by_patch], return_index=True)
        self._faces = dict(zip(names.tolist(), np.split(self._triangles[by_patch], starts[1:]), strict=True))
        labels = np.sort(self._patch[sides], axis=1)
        is_crease = labels[:, 0] != labels[:, 1]
        self._creases: dict[tuple[int, int], list[list[int]]] = defaultdict(list)
        for (one, other), (a, b) in zip(labels[is_crease].tolist(), ends[is_crease].tolist(), strict=True):
            self._creases[one, other].append([a, b, b])
        self._corner_points = self._vertices[
            np.union1d(self._corners(ends[is_crease]), self._tips(ends[is_crease]))
        ]

    def _corners(self, creases: Indices) -> Indices:
        """The vertices at which sharp edges branch, end or turn sharply."""
        starts, along = (
            creases.ravel(),
            self._vertices[creases[:, ::-1].ravel()] - self._vertices[creases.ravel()],
        )
        sums = np.zeros_like(self._vertices)
        np.add.at(sums, starts, along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-300))
        counts = np.bincount(starts, minlength=len(sums))
        turns = (sums**2).sum(axis=1) > 2 - 2 * SHARP
        return np.flatnonzero((counts > 2) | turns).astype(np.int32)

    def _tips(self, creases: Indices) -> Indices:
        """The vertices off the sharp edges whose faces lack a sixth of a full turn, as at a cone's tip."""
        after = np.diff(self._vertices[face_edges(self._triangles)], axis=2)[:, :, 0]
        before = -np.roll(after, 1, axis=1)
        angles = np.arctan2(np.linalg.norm(np.cross(after, before), axis=2), (after * before).sum(axis=2))
        turns = np.bincount(self._triangles.ravel(), angles.ravel())
        return np.setdiff1d(np.flatnonzero(turns < 5 / 3 * np.pi), creases).astype(np.int32)

    def draw_to_corners(self, vertices: Floats, outer: Indices, reach: float) -> Indices:
        """Moves to each corner the nearest of the outer vertices, and gives those that it moved."""
        search = _core.TriangleSearch(vertices, np.repeat(outer[:, None], 3, axis=1))
        drawn = search.nearest(self._corner_points, reach)[1]
        corners, drawn = self._corner_points[drawn >= 0], outer[drawn[drawn >= 0]]
        order = np.argsort(np.linalg.norm(vertices[drawn] - corners, axis=1), kind="stable")
        drawn, firsts = np.unique(drawn[order], return_index=True)
        vertices[drawn] = corners[order[firsts]]
        return drawn

    def place(self, vertices: Floats, faces: Indices, ends: Indices, reach: float) -> tuple[Floats, Indices]:
        """The vertices and the middles of the edges, with those of the faces moved to the surface; and
        those nodes that have no part of it in reach. `ends` ascend, and hold the faces' edges."""
        around: dict[int, set[int]] = defaultdict(set)
        rows = six_nodes(faces, ends, len(vertices)).tolist()
        for patch, row in zip(self._under(vertices, faces, reach).tolist(), rows, strict=True):
            for node in row:
                around[node].add(patch)
        alike = defaultdict(list)
        for node, patches in around.items():
            alike[node >= len(vertices), frozenset(patches)].append(node)

        def project(nodes: Floats, are_middles: bool) -> list[int]:
            return [
                stray
                for (kind, patches), own in alike.items()
                if kind == are_middles
                for stray in self._project(nodes, np.array(own), patches, reach)
            ]

        corners = vertices.copy()
        strays = project(corners, False)
        straight = np.vstack([corners, corners[ends].mean(axis=1)])
        nodes = straight.copy()
        strays += project(nodes, True)
        # On a flat face only rounding would move them.
        lengths = np.linalg.norm(corners[ends[:, 1]] - corners[ends[:, 0]], axis=1)
        still = len(corners) + np.flatnonzero(
            np.linalg.norm(nodes - straight, axis=1)[len(corners) :] < 1e-5 * lengths
        )
        nodes[still] = straight[still]
        return nodes, np.array(strays, np.int32)

    def distances(self, points: Floats, reach: float) -> Floats:
        """To the surface, and `reach` at most."""
        places, owners = self._whole.nearest(points, reach)
        return np.where(owners < 0, reach, np.linalg.norm(places - points, axis=1))

    def _under(self, vertices: Floats, faces: Indices, reach: float) -> Indices:
        """The patch that each face stands for, or -1."""
        # A narrow face along a sharp edge may be as near to the patch beyond it, which is turned another way.
        owners = self._whole.nearest((SAMPLES @ vertices[faces]).reshape(-1, 3), reach)[1].reshape(-1, 4)
        agreement = np.abs((self._normals[owners] * unit_normals(vertices, faces)[:, None]).sum(axis=2))
        best = owners[np.arange(len(owners)), (agreement * (owners >= 0) + (0.1, 0, 0, 0)).argmax(axis=1)]
        return np.where(best < 0, -1, self._patch[best]).astype(np.int32)

    def _project(self, nodes: Floats, which: Indices, patches: frozenset[int], reach: float) -> list[int]:
        """Moves nodes to where two of the patches meet, or else to one of them. Gives those that stay."""
        if patches not in self._searches:
            own = sorted(patches - {-1})
            creases = [self._creases[a, b] for a in own for b in own if (a, b) in self._creases]
            parts: list[list[Any]] = [creases, [self._faces[patch] for patch in own]]
            shapes = [compact(self._vertices, np.vstack(part)) for part in parts if part]
            self._searches[patches] = [_core.TriangleSearch(one.vertices, one.elements) for one in shapes]
        for search in self._searches[patches]:
            nodes[which], owners = search.nearest(nodes[which], reach)
            which = which[owners < 0]
        return list(which)
