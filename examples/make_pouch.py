"""Writes pouch.obj, an upright pillow pouch whose two layers are sealed round its rim, for pouch.yaml."""

import itertools
from pathlib import Path

import numpy as np

WIDTH, HEIGHT, BULGE = 0.06, 0.08, 0.01  # in metres
COLUMNS, ROWS = 16, 16


def pouch() -> str:
    numbers: dict[tuple[int, int, int], int] = {}

    def vertex(side: int, column: int, row: int) -> int:
        is_sealed = column in (0, COLUMNS) or row in (0, ROWS)
        return numbers.setdefault((0 if is_sealed else side, column, row), len(numbers) + 1)

    faces = []
    for side, column, row in itertools.product((-1, 1), range(COLUMNS), range(ROWS)):
        ring = [vertex(side, column + i, row + j) for i, j in [(0, 0), (1, 0), (1, 1), (0, 1)]]
        # Diagonals run into the corners, so that no triangle lies wholly in the rim.
        if (2 * column < COLUMNS) != (2 * row < ROWS):
            ring = ring[1:] + ring[:1]
        faces += [ring[:3][::-side], [ring[0], *ring[2:]][::-side]]
    sides, across, up = (np.array(list(numbers)) / [1, COLUMNS, ROWS]).T
    depth = BULGE * np.sin(np.pi * across) * np.sin(np.pi * up**0.7)
    points = np.column_stack([WIDTH * across, sides * depth, HEIGHT * up]).round(7) + 0.0
    lines = [f"v {x:g} {y:g} {z:g}" for x, y, z in points] + [f"f {a} {b} {c}" for a, b, c in faces]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("pouch.obj").write_text(pouch())
