"""Writes finger.msh, a pneumatic finger built of bricks, for finger.yaml. It needs NumPy and meshio."""

import itertools
from collections import Counter
from pathlib import Path
from typing import Any

import meshio
import numpy as np
from numpy.typing import NDArray

CHAMBERS = 5
# The bricks' sides, in millimetres. Quadratic tets need only one through a wall.
ALONG = [2, 5, 5, 2, 2]  # a wall, the halves of a chamber, a wall and a slot
ACROSS = [2, 4, 4, 2]
UP = [2, 2, 2, 3, 3, 2]  # the sole, the channel, its roof, the rest of a chamber, and the top
SIDES = ((CHAMBERS * ALONG)[:-1], ACROSS, UP)
GROUPS = {"rubber": (1, 3), "sole": (2, 3), "base": (3, 2), "cavity": (4, 2)}  # number and dimension


def bricks() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which bricks are solid, and which are enclosed air."""
    x, y, z = np.indices([len(sides) for sides in SIDES])
    pitch = len(ALONG)
    slot = (x % pitch == pitch - 1) & (z > 2)
    is_inner = np.all([(index > 0) & (index < index.max()) for index in (x, y, z)], axis=0)
    air = is_inner & (np.isin(x % pitch, range(1, pitch - 2)) | (z == 1))
    return ~(air | slot), air


def tets_of(cubes: NDArray[np.bool_]) -> NDArray[Any]:
    """The grid points of six positive tets for each cube.

    Neighbours mirror each other, so that the mesh leans to no side and the finger curls in its plane.
    """
    lows = np.argwhere(cubes)[:, None, None]
    walks = np.array(
        [np.cumsum([(0, 0, 0), *axes], 0) for axes in itertools.permutations(np.eye(3, dtype=int))]
    )
    tets: NDArray[Any] = (lows + (walks ^ lows % 2)).reshape(-1, 4, 3)
    negative = np.linalg.det(tets[:, 1:] - tets[:, :1]) < 0
    tets[negative] = tets[negative][:, [1, 0, 2, 3]]
    return tets


def boundary(tets: NDArray[Any]) -> NDArray[Any]:
    faces = Counter(face for tet in np.sort(tets).tolist() for face in itertools.combinations(tet, 3))
    return np.array([face for face, count in faces.items() if count == 1])


def finger() -> Any:
    solid, air = (tets_of(mask) for mask in bricks())
    points, corners = np.unique(np.concatenate([solid, air]).reshape(-1, 3), axis=0, return_inverse=True)
    tets, air_tets = np.split(corners.reshape(-1, 4), [len(solid)])
    skin, is_sole = boundary(tets), solid[:, :, 2].max(axis=1) == 1
    members = {
        "rubber": tets[~is_sole],
        "sole": tets[is_sole],
        "base": skin[points[skin, 0].max(axis=1) == 0],
        "cavity": boundary(air_tets),
    }
    used = np.unique(tets)
    cells = [
        ("tetra" if GROUPS[name][1] == 3 else "triangle", np.searchsorted(used, members[name]))
        for name in GROUPS
    ]
    tags = [np.full(len(members[name]), number) for name, (number, _) in GROUPS.items()]
    cell_data = {"gmsh:physical": tags, "gmsh:geometrical": tags}
    places = [
        1e-3 * np.cumsum([0, *sides])[index] for sides, index in zip(SIDES, points[used].T, strict=True)
    ]
    return meshio.Mesh(np.column_stack(places), cells, cell_data=cell_data, field_data=GROUPS)


if __name__ == "__main__":
    path = Path(__file__).with_name("finger.msh")
    meshio.gmsh.write(path, finger(), fmt_version="2.2", binary=False, float_fmt=".6g")
