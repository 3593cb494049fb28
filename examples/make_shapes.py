"""Writes ring.msh and ball.msh, grids of cubes bent into shape, for tumble.yaml. Needs NumPy and meshio."""

from pathlib import Path
from typing import Any

import meshio
import numpy as np
from numpy.typing import NDArray

from make_finger import tets_of

EDGES = [(0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3)]  # the ends of a ten-node tet's last six nodes


def rounded(points: NDArray[Any]) -> NDArray[Any]:
    """Maps the square or cube from -1 to 1 onto the unit disc or ball, and inner shells partly."""
    shell, length = np.abs(points).max(axis=1, keepdims=True), np.linalg.norm(points, axis=1, keepdims=True)
    result: NDArray[Any] = points * (1 - shell + shell**2 / np.maximum(length, 1e-9))
    return result


def nodes_of(cells: tuple[int, int, int], order: int) -> NDArray[Any]:
    """Where in a block of cubes each tet's nodes lie. Bent with the corners, the middles curve its edges."""
    corners = tets_of(np.ones(cells, bool))
    return corners if order == 1 else np.hstack([corners, corners[:, EDGES].mean(axis=2)])


def numbered(nodes: NDArray[Any]) -> tuple[NDArray[Any], Any]:
    """The distinct nodes, and meshio's cells."""
    grid, tets = np.unique(nodes.reshape(-1, 3), axis=0, return_inverse=True)
    return grid, [("tetra" if nodes.shape[1] == 4 else "tetra10", tets.reshape(nodes.shape[:2]))]


def ring(radius: float = 0.034, thickness: float = 0.011, around: int = 16, across: int = 2) -> Any:
    grid, cells = numbered(nodes_of((around, across, across), 2) % (around, across + 1, across + 1))
    angle, (up, out) = 2 * np.pi * grid[:, 0] / around, thickness * rounded(2 * grid[:, 1:] / across - 1).T
    points = np.column_stack([(radius + out) * np.cos(angle), (radius + out) * np.sin(angle), up])
    return meshio.Mesh(points, cells)


def ball(radius: float, across: int, order: int = 1) -> Any:
    """With an even number of cubes `across`, no tet has all its corners on the surface."""
    grid, cells = numbered(nodes_of((across, across, across), order))
    return meshio.Mesh(radius * rounded(2 * grid / across - 1), cells)


def shapes() -> dict[str, Any]:
    return {"ring": ring(), "ball": ball(0.023, 4, order=2)}


def save(path: Path, mesh: Any) -> None:
    tags = [np.ones(len(mesh.cells[0]), int)]
    mesh.cell_data = {"gmsh:physical": tags, "gmsh:geometrical": tags}
    meshio.gmsh.write(path, mesh, fmt_version="2.2", binary=False, float_fmt=".6g")


if __name__ == "__main__":
    for name, shape in shapes().items():
        save(Path(__file__).with_name(f"{name}.msh"), shape)
