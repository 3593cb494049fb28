"""Writes fruit.msh, and left_finger.stl and right_finger.stl in millimetres, for gripper.yaml.

fine_fruit.msh, for carrier.yaml, has the same nodes in linear tets. It needs NumPy and meshio.
"""

import argparse
from pathlib import Path
from typing import Any

import meshio
import numpy as np

from make_finger import boundary, tets_of
from make_shapes import ball, save

WIDTH, LENGTH, THICKNESS = 28, 76, 7  # of a finger, whose inner face is near x = 0 and whose tip is at z = 0
PAD_CENTER, PAD_DEPTH, PAD_RADIUS = 18, 3, 60  # a shallow dish, which is curved both ways


def fruit(order: int, nodes: int = 12, radius: float = 0.03) -> Any:
    """A squat ball with five lobes and a dimple at each pole, standing on z = 0."""
    mesh = ball(1, nodes // order, order)
    x, y, z = mesh.points.T
    squared = x**2 + y**2
    swell = 1 + 0.03 * squared * np.cos(5 * np.arctan2(y, x))
    points = np.column_stack([swell * x, swell * y, z * (0.95 - 0.2 * np.exp(-6 * squared))])
    mesh.points = radius * (points - [0, 0, points[:, 2].min()])
    return mesh


def finger(side: int, across: int = 6) -> Any:
    """On the side of x that has this sign, with `across` cells over its width."""
    cells = (1, across, round(8 * across / 3))
    grid, tets = np.unique(tets_of(np.ones(cells, bool)).reshape(-1, 3), axis=0, return_inverse=True)
    faces = boundary(tets.reshape(-1, 4))
    corners = grid[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_inward = side * (normals * (corners.mean(axis=1) - np.divide(cells, 2))).sum(axis=1) < 0
    faces[is_inward] = faces[is_inward, ::-1]
    is_back, y, z = (grid / cells).T
    y, z = WIDTH * (y - 0.5) * (1 - 0.35 * np.exp(-14 * z)), LENGTH * z
    dish = PAD_DEPTH * np.exp(-(y**2 + (z - PAD_CENTER) ** 2) / (2 * PAD_RADIUS * PAD_DEPTH))
    x = np.where(is_back, THICKNESS * (1 + z / LENGTH), dish)
    return meshio.Mesh(np.column_stack([side * x, y, z]).astype(np.float32), [("triangle", faces)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    parser.add_argument("--across", type=int, default=6, help="cells over a finger's width; default 6")
    parser.add_argument("--order", type=int, choices=(1, 2), default=2, help="of fruit.msh's tets; default 2")
    parser.add_argument("--nodes", type=int, default=12, help="spacings across fruit.msh; default 12")
    options = parser.parse_args()
    save(options.folder / "fruit.msh", fruit(options.order, options.nodes))
    save(options.folder / "fine_fruit.msh", fruit(1))
    for name, side in (("left", -1), ("right", 1)):
        meshio.stl.write(options.folder / f"{name}_finger.stl", finger(side, options.across), binary=True)
