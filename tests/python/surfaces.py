"""Closed surfaces for the tests of `lissom mesh`, as points and polygons."""

import runpy
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
IRREGULAR = runpy.run_path(str(EXAMPLES / "make_irregular.py"))


def blocks(filled, *planes):
    """The boundary of the filled cells of a grid, whose planes along x, y and z are given."""
    padded, quads = np.pad(np.array(filled, bool), 1), []
    for cell in np.argwhere(filled):
        for axis in range(3):
            out, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)
            if not padded[tuple(cell + 1 + out)]:
                quads.append(cell + out + [0 * u, u, u + v, v])
            if not padded[tuple(cell + 1 - out)]:
                quads.append(cell + np.array([0 * u, v, u + v, u]))
    grid, corners = np.unique(np.reshape(quads, (-1, 3)), axis=0, return_inverse=True)
    points = np.column_stack([np.array(planes[k], float)[grid[:, k]] for k in range(3)])
    return points, corners.reshape(-1, 4)


def box(x=1.0, y=0.8, z=0.6):
    return blocks([[[1]]], (0, x), (0, y), (0, z))


def revolved(outline, sides):
    """A closed outline of radii and heights, turned about z."""
    radii, heights = np.array(outline, float).T[:, :, None]
    around = 2 * np.pi * np.arange(sides) / sides
    points = np.stack([radii * np.cos(around), radii * np.sin(around), heights + 0 * around], axis=-1)
    points, here = np.unique(points.reshape(-1, 3).round(14) + 0.0, axis=0, return_inverse=True)
    here = here.reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    quads = np.stack([here, beside, np.roll(beside, -1, axis=0), np.roll(here, -1, axis=0)], axis=-1)
    triangles = quads[..., [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3)
    return points, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def both(one, other):
    return np.vstack([one[0], other[0]]), np.vstack([one[1], other[1] + len(one[0])])


def moved(surface, shift=0, scale=1):
    return surface[0] * scale + shift, surface[1]


def save(path, surface):
    points, polygons = surface
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [("v", *row) for row in points.tolist()] + [("f", *row) for row in (polygons + 1).tolist()]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return path
