"""Writes ring.msh and ball.msh, grids of cubes bent into shape, for tumble.yaml. Needs NumPy and meshio."""

from pathlib import Path
from typing import Any

import meshio
import numpy as np
from numpy.typing import NDArray

from make_finger import tets_of


def rounded(points: NDArray[Any]) -> NDArray[Any]:
    """Maps the square or cube from -1 to 1 onto the unit disc or ball, and inner shells partly."""
    shell, length = np.abs(points).max(axis=1, keepdims=True), np.linalg.norm(points, axis=1, keepdims=True)
    result: NDArray[Any] = points * (1 - shell + shell**2 / np.maximum(length, 1e-9))
    return result


def ring(radius: float = 0.034, thickness: float = 0.011, around: int = 32, across: int = 4) -> Any:
    corners = tets_of(np.ones((around, across, across), bool)).reshape(-1, 3) % (
        around,
        across + 1,
        across + 1,
    )
    grid, tets = np.unique(corners, axis=0, return_inverse=True)
    angle, (up, out) = 2 * np.pi * grid[:, 0] / around, thickness * rounded(2 * grid[:, 1:] / across - 1).T
    points = np.column_stack([(radius + out) * np.cos(angle), (radius + out) * np.sin(angle), up])
    return meshio.Mesh(points, [("tetra", tets.reshape(-1, 4))])


def ball(radius: float = 0.023, across: int = 6) -> Any:
    grid, tets = np.unique(tets_of(np.ones((across,) * 3, bool)).reshape(-1, 3), axis=0, return_inverse=True)
    return meshio.Mesh(radius * rounded(2 * grid / across - 1), [("tetra", tets.reshape(-1, 4))])


def save(path: Path, mesh: Any) -> None:
    tags = [np.ones(len(mesh.cells[0]), int)]
    mesh.cell_data = {"gmsh:physical": tags, "gmsh:geometrical": tags}
    meshio.gmsh.write(path, mesh, fmt_version="2.2", binary=False, float_fmt=".6g")


if __name__ == "__main__":
    for shape in (ring, ball):
        save(Path(__file__).with_name(f"{shape.__name__}.msh"), shape())
