"""Writes bag.obj for bag.yaml: an open bag, with a strap from two sides of its rim that ends in a tab.

It needs NumPy.
"""

from pathlib import Path
from typing import Any

import numpy as np

CELL = 0.008
DEPTH, WIDTH, HEIGHT = 8, 10, 8  # in cells, along x, y and z
STRAP_WIDTH, STRAP_RISE, TAB = 2, 6, 4


def patch(corner: Any, along: Any, across: Any, cells: tuple[int, int]) -> Any:
    """The corners of a parallelogram's triangles. `along` and `across` are the sides of a cell."""
    low = np.indices(cells).reshape(2, -1).T
    one_way, other_way = (
        [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]],
        [[1, 0], [1, 1], [0, 1], [1, 0], [0, 1], [0, 0]],
    )
    grid = low[:, None] + np.where(low.sum(axis=1)[:, None, None] % 2, other_way, one_way)
    return (corner + grid @ np.array([along, across])).reshape(-1, 3)


def bag() -> tuple[Any, Any]:
    """Its vertices and its triangles. It stands on z = 0."""
    x, y, z = np.eye(3)
    low = -(DEPTH * x + WIDTH * y) / 2
    patches = [patch(low, y, x, (WIDTH, DEPTH))]
    for side in (-1, 1):
        corner, rim = side * low, side * DEPTH / 2 * x - STRAP_WIDTH / 2 * y + HEIGHT * z
        patches += [patch(corner, side * x, z, (DEPTH, HEIGHT)), patch(corner, z, side * y, (HEIGHT, WIDTH))]
        patches.append(patch(rim, y, z - side * DEPTH / 2 / STRAP_RISE * x, (STRAP_WIDTH, STRAP_RISE)))
    patches.append(patch((HEIGHT + STRAP_RISE) * z - STRAP_WIDTH / 2 * y, y, z, (STRAP_WIDTH, TAB)))
    points, triangles = np.unique(np.concatenate(patches).round(9) + 0, axis=0, return_inverse=True)
    return CELL * points, triangles.reshape(-1, 3)


if __name__ == "__main__":
    points, triangles = bag()
    with Path(__file__).with_name("bag.obj").open("w") as file:
        np.savetxt(file, points, "v %.6g %.6g %.6g")
        np.savetxt(file, triangles + 1, "f %d %d %d")
