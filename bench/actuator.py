"""A pneumatic bending actuator, and CalculiX's answer for it on hexes.

Usage: python bench/actuator.py [--stl PATH] [REFINEMENT ...]

A row of thin-walled chambers stands on a sole, and a channel joins them. Lengths are in mm, and stresses
in Pa. CalculiX's model has no contact, so the walls of neighbouring chambers may pass through each other.
"""

import argparse
import itertools
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Cell = tuple[int, ...]
Box = tuple[tuple[float, float], ...]  # its extents along x, y and z

LENGTH, WIDTH, HEIGHT, SOLE, ROOT = 57.0, 15.0, 15.0, 5.0, 5.0
CHAMBERS, CHAMBER, GAP = 6, 7.0, 1.0
THIN_WALL, WALL, CHANNEL = 1.0, 2.0, 2.0
C10, POISSON, PRESSURE = 1.1e5, 0.49, 1.0e4

STARTS = [ROOT + GAP + k * (CHAMBER + GAP) for k in range(CHAMBERS)]
RUBBER: list[Box] = [
    ((0, LENGTH), (0, WIDTH), (0, SOLE)),
    ((0, ROOT), (0, WIDTH), (0, HEIGHT)),
    *(((x, x + CHAMBER), (0, WIDTH), (0, HEIGHT)) for x in STARTS),
]
CAVITY: list[Box] = [
    *(
        ((x + THIN_WALL, x + CHAMBER - THIN_WALL), (WALL, WIDTH - WALL), (WALL, HEIGHT - WALL))
        for x in STARTS
    ),
    (
        (STARTS[0] + THIN_WALL, STARTS[-1] + THIN_WALL),
        ((WIDTH - CHANNEL) / 2, (WIDTH + CHANNEL) / 2),
        (WALL, WALL + CHANNEL),
    ),
]
CAVITY_POINT = (STARTS[0] + CHAMBER / 2, WIDTH / 2, HEIGHT / 2)

# A C3D20's nodes, in half cells, and its faces by their axis and direction.
_RING = [(0, 0), (2, 0), (2, 2), (0, 2)]
_BETWEEN = [(1, 0), (2, 1), (1, 2), (0, 1)]
HEX_NODES = [
    (x, y, z)
    for ring, z in ((_RING, 0), (_RING, 2), (_BETWEEN, 0), (_BETWEEN, 2), (_RING, 1))
    for x, y in ring
]
HEX_FACES = {(2, -1): 1, (2, 1): 2, (1, -1): 3, (0, 1): 4, (1, 1): 5, (0, -1): 6}


@dataclass(frozen=True)
class Bend:
    tip: Floats  #: the displacement of the face at +x, averaged by area
    angle: float  #: in degrees, by which the line from the middle of its lower edge to its upper one turns
    nodes: int  #: of the half model
    seconds: float


class Grid:
    """Cells between planes along each axis, which are rubber, cavity or neither."""

    def __init__(self, planes: list[Floats]) -> None:
        self.planes = planes
        self.cavity = self._cells_in(CAVITY)
        self.rubber = self._cells_in(RUBBER) - self.cavity

    def _cells_in(self, boxes: list[Box]) -> set[Cell]:
        middles = [(along[1:] + along[:-1]) / 2 for along in self.planes]
        cells: set[Cell] = set()
        for box in boxes:
            spans = (
                np.flatnonzero((a < at) & (at < b)).tolist() for at, (a, b) in zip(middles, box, strict=True)
            )
            cells.update(itertools.product(*spans))
        return cells

    def faces(self) -> Iterator[tuple[Cell, int, int, bool]]:
        """Each free face of the rubber: its cell, axis and direction, and whether it is the cavity's."""
        for cell, (axis, sign) in itertools.product(sorted(self.rubber), HEX_FACES):
            beyond = tuple(at + sign * (k == axis) for k, at in enumerate(cell))
            if beyond not in self.rubber:
                yield cell, axis, sign, beyond in self.cavity

    def point(self, halves: Cell) -> Floats:
        """The place of a node, which is counted in half cells."""
        return np.array(
            [(at[k // 2] + at[(k + 1) // 2]) / 2 for at, k in zip(self.planes, halves, strict=True)]
        )


def _planes() -> list[Floats]:
    return [np.unique([box[axis] for box in RUBBER + CAVITY]).astype(float) for axis in range(3)]


def write_surface(path: Path) -> None:
    """The closed surface, inner and outer, as STL."""
    grid, lines = Grid(_planes()), ["solid actuator"]
    for cell, axis, sign, _ in grid.faces():
        out, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        quad = [
            grid.point(tuple(2 * (cell + out * (sign > 0) + step))) for step in (0 * u, u, u + v, v)[::sign]
        ]
        for triangle in (quad[:3], [quad[0], *quad[2:]]):
            lines += ["facet normal {} {} {}".format(*sign * out), "outer loop"]
            lines += ["vertex {:g} {:g} {:g}".format(*corner) for corner in triangle]
            lines += ["endloop", "endfacet"]
    path.write_text("\n".join([*lines, "endsolid actuator\n"]))


def _half_grid(refinement: float) -> Grid:
    """A span gets refinement x the root of its length in cells, which are shorter towards the corners."""
    x, y, z = _planes()
    planes = []
    for coarse in (x, np.append(y[y < WIDTH / 2], WIDTH / 2), z):
        fine = [coarse[0]]
        for start, end in itertools.pairwise(coarse):
            even = np.linspace(0, 1, max(1, round(refinement * math.sqrt(end - start))) + 1)[1:]
            fine.extend(start + (end - start) * (1 - np.cos(np.pi * even)) / 2)
        planes.append(np.array(fine))
    return Grid(planes)


def _nodes_of(cell: Cell) -> list[Cell]:
    return [(2 * cell[0] + x, 2 * cell[1] + y, 2 * cell[2] + z) for x, y, z in HEX_NODES]


def _deck(grid: Grid, numbers: dict[Cell, int]) -> str:
    """In mm and MPa."""
    elements = {cell: number for number, cell in enumerate(sorted(grid.rubber), 1)}
    bulk = 4 * C10 * (1 + POISSON) / (3 * (1 - 2 * POISSON))
    lines = ["*NODE"]
    lines += [
        "{}, {:.9f}, {:.9f}, {:.9f}".format(number, *grid.point(node)) for node, number in numbers.items()
    ]
    lines.append("*ELEMENT, TYPE=C3D20R, ELSET=RUBBER")
    for cell, number in elements.items():
        row = [str(number), *(str(numbers[node]) for node in _nodes_of(cell))]
        lines += [", ".join(row[:16]) + ",", ", ".join(row[16:])]
    for name, axis, plane in (("BASE", 0, 0), ("TIP", 0, LENGTH), ("MIRROR", 1, WIDTH / 2)):
        lines.append(f"*NSET, NSET={name}")
        lines += [
            f"{number}," for node, number in numbers.items() if math.isclose(grid.point(node)[axis], plane)
        ]
    lines += ["*MATERIAL, NAME=SILICONE", "*HYPERELASTIC, NEO HOOKE", f"{C10 / 1e6:.9f}, {2e6 / bulk:.9f}"]
    lines += ["*SOLID SECTION, ELSET=RUBBER, MATERIAL=SILICONE", "*BOUNDARY", "BASE, 1, 3", "MIRROR, 2, 2"]
    lines += ["*STEP, NLGEOM", "*STATIC", "0.25, 1.0", "*DLOAD"]
    lines += [
        f"{elements[cell]}, P{HEX_FACES[axis, sign]}, {PRESSURE / 1e6:.9f}"
        for cell, axis, sign, is_wet in grid.faces()
        if is_wet
    ]
    return "\n".join([*lines, "*NODE PRINT, NSET=TIP", "U", "*END STEP\n"])


def _measure(grid: Grid, moves: dict[Cell, Floats]) -> tuple[Floats, float]:
    """The mean and the angle of `Bend`, from the moves of the tip's nodes."""
    total = np.zeros(3)
    for cell in grid.rubber:
        if cell[0] == len(grid.planes[0]) - 2:
            area = math.prod(grid.planes[k][cell[k] + 1] - grid.planes[k][cell[k]] for k in (1, 2))
            for node in moves.keys() & _nodes_of(cell):
                total += area * (1 / 3 if (node[1] + node[2]) % 2 else -1 / 12) * moves[node]
    middle = sorted(node for node in moves if node[1] == 2 * (len(grid.planes[1]) - 1))
    line = moves[middle[-1]] - moves[middle[0]] + (0, 0, SOLE)
    # The other half undoes the move along y.
    return total * (1, 0, 1) / (SOLE * WIDTH / 2), math.degrees(math.atan2(line[0], line[2]))


def calculix(refinement: float) -> Bend:
    """Half of the actuator on C3D20R hexes, with its face at -x clamped, on one core."""
    grid = _half_grid(refinement)
    nodes = sorted({node for cell in grid.rubber for node in _nodes_of(cell)})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "half.inp").write_text(_deck(grid, {node: k for k, node in enumerate(nodes, 1)}))
        start = time.perf_counter()
        done = subprocess.run(
            ["ccx", "half"],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        header, *rows = Path(folder, "half.dat").read_text().rpartition("and time")[2].splitlines() or ["0"]
    if done.returncode != 0 or float(header) != 1:
        raise RuntimeError(f"CalculiX did not reach the full pressure:\n{done.stdout[-2000:]}")
    moves = {nodes[int(row[0]) - 1]: row[1:] for row in np.loadtxt(rows)}
    return Bend(*_measure(grid, moves), len(nodes), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "refinements", type=float, nargs="*", default=[1, 1.5], help="about the cells in 1 mm"
    )
    parser.add_argument("--stl", type=Path, help="write the surface there, and run nothing")
    flags = parser.parse_args()
    if flags.stl:
        write_surface(flags.stl)
        return
    for refinement in flags.refinements:
        bend = calculix(refinement)
        print(
            f"refinement {refinement:g}: {bend.nodes} nodes, tip {bend.tip.round(3)} mm, "
            f"{bend.angle:.2f} degrees, {bend.seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
