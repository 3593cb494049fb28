"""Irregular tet meshes: boxes that are carved, jittered and warped."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lissom.scene import Mesh
from lissom.values import Floats, Indices

TRAINED_CUTS = ("none", "corner", "step", "notch")
UNSEEN_CUTS = ("hole", "tee")


def random_shape(random: np.random.Generator, sides: Sequence[int], cuts: Sequence[str]) -> Mesh:
    """One piece with a closed surface, whose edges are about 1 long."""
    counts = np.array(sides)
    places, tets = _tets_in(np.argwhere(~_removed(counts, str(random.choice(cuts)))))
    while True:
        vertices = _warped(random, places + random.uniform(-0.15, 0.15, places.shape), counts)
        volumes = volumes_of(Mesh(vertices, tets))
        if volumes.min() > 0.1 * volumes.mean():
            return Mesh(vertices, tets)


def volumes_of(mesh: Mesh) -> Floats:
    corners = mesh.vertices[mesh.elements]
    return np.asarray(np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6)


def _removed(counts: Indices, cut: str) -> NDArray[np.bool_]:
    """The cut shows along the shortest side. One that a side has no room for removes nothing."""
    middle, longest, shortest = np.argsort(counts, kind="stable")[[1, 2, 0]]
    cells = np.indices(tuple(counts))
    ends = np.maximum(counts // 3, 1)[:, None, None, None]
    is_inner = (cells >= ends) & (cells < counts[:, None, None, None] - ends)
    is_high = 2 * cells >= counts[:, None, None, None]
    removed: NDArray[np.bool_] = {
        "none": np.zeros_like(is_high[0]),
        "corner": is_high[longest] & is_high[middle] & is_high[shortest],
        "step": is_high[longest] & is_high[middle],
        "notch": is_inner[longest] & is_high[middle],
        "hole": is_inner[longest] & is_inner[middle],
        "tee": ~is_inner[longest] & is_high[middle],
    }[cut]
    return removed


def _tets_in(cells: NDArray[np.intp]) -> tuple[NDArray[np.intp], Indices]:
    """Six to a cell: one for each path along its edges from the lowest corner to the highest."""
    paths = []
    for order in itertools.permutations(range(3)):
        moves = np.eye(3, dtype=int)[list(order)]
        path = np.vstack([[0, 0, 0], moves.cumsum(axis=0)])
        paths.append(path if np.linalg.det(moves) > 0 else path[[1, 0, 2, 3]])
    corners = (cells[:, None, None] + np.array(paths)).reshape(-1, 3)
    keys = np.ravel_multi_index(tuple(corners.T), tuple(corners.max(axis=0) + 1))
    _, firsts, tets = np.unique(keys, return_index=True, return_inverse=True)
    return corners[firsts], tets.reshape(-1, 4).astype(np.int32)


def _warped(random: np.random.Generator, points: Floats, counts: Indices) -> Floats:
    """Rounded, and then tapered, twisted and bowed along the longest side."""
    unit = 2 * points / counts - 1
    roundness = np.abs(unit).max(axis=1) / np.maximum(np.linalg.norm(unit, axis=1), 1e-9)
    points = unit * counts / 2 * roundness[:, None] ** random.uniform(0, 0.5)
    along, first, second = np.argsort(-counts, kind="stable")
    taper, twist, bow = random.uniform(-1, 1, 3) * [0.25, 0.3, 0.1 * counts[along]]
    share = unit[:, along]
    across = (points[:, first] + 1j * points[:, second]) * (1 + taper * share) * np.exp(1j * twist * share)
    points[:, first], points[:, second] = across.real + bow * share**2, across.imag
    return np.asarray(points)
