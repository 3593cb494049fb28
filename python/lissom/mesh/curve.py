"""From fTetWild's tets, whose boundary is only near the surface, to 10-node tets whose nodes lie on it."""

from dataclasses import dataclass

import numpy as np

from lissom import _core
from lissom.mesh.jacobian import measures
from lissom.mesh.mend import mend
from lissom.mesh.patches import Patches
from lissom.mesh.shapes import Shape, six_nodes
from lissom.quadratic import with_middles
from lissom.values import Floats, Indices

LEAST_JACOBIAN = 0.2  # anywhere in a tet, over its mean
LEAST_QUALITY = 0.02


@dataclass(frozen=True, eq=False)
class Curved:
    nodes: Floats  #: the corners, and then the middles of the edges
    tets: Indices  #: ten nodes each
    faces: Indices  #: of the boundary: three corners, and then the middle of the edge after each
    least_jacobian: float  #: a lower bound, over the tet's mean
    held_back: int  #: the nodes that stop short of the surface, for the sake of a tet


def curve(solid: Shape, patches: Patches, reach: float) -> Curved:
    """No node moves to a part of the surface that is further off than `reach`."""
    sound, vertices = mend(solid, patches, reach)
    straight, tets, ends = with_middles(sound.vertices, sound.elements)
    faces = _core.boundary_faces(sound.vertices, sound.elements)
    wanted, strays = patches.place(vertices, faces, ends, reach)
    faces = six_nodes(faces, ends, len(vertices))

    nodes, shares = wanted.copy(), np.ones(len(wanted))
    floor = np.minimum(LEAST_QUALITY, measures(straight[tets])[1] / 2)
    while True:  # it ends, since a tet whose shares are all 0 is straight and sound
        evenness, quality = measures(nodes[tets])
        back = np.unique(tets[(evenness < LEAST_JACOBIAN) | (quality < floor)])
        if not shares[back].any():
            break
        shares[back] = np.maximum(shares[back] - 0.125, 0)
        nodes[back] = wanted[back] + (1 - shares[back, None]) * (straight[back] - wanted[back])
    short = np.flatnonzero(np.linalg.norm(nodes - wanted, axis=1) > 1e-3 * reach)
    held_back = np.union1d(np.intersect1d(short, faces), strays)
    return Curved(nodes, tets, faces, float(evenness.min()), len(held_back))


def gap_to_boundary(solid: Curved, points: Floats) -> float:
    """The largest distance from one of the points to the curved faces, each taken as 36 flat triangles."""
    steps = 6
    grid = [(i, j) for i in range(steps + 1) for j in range(steps + 1 - i)]
    cuts = [[(i, j), (i + 1, j), (i, j + 1)] for i, j in grid if i + j < steps]
    cuts += [[(i + 1, j), (i + 1, j + 1), (i, j + 1)] for i, j in grid if i + j < steps - 1]
    at = np.array([(steps - i - j, i, j) for i, j in grid]) / steps
    weights = np.hstack([at * (2 * at - 1), 4 * at * np.roll(at, -1, axis=1)])
    pattern = np.array([[grid.index(corner) for corner in cut] for cut in cuts])
    reach = float(np.linalg.norm(np.ptp(np.vstack([points, solid.nodes]), axis=0)))
    gaps = np.full(len(points), reach)
    for faces in np.array_split(solid.faces, 1 + len(solid.faces) // 50_000):
        triangles = (len(grid) * np.arange(len(faces))[:, None, None] + pattern).reshape(-1, 3)
        search = _core.TriangleSearch(
            (weights @ solid.nodes[faces]).reshape(-1, 3), triangles.astype(np.int32)
        )
        gaps = np.minimum(gaps, np.linalg.norm(search.nearest(points, reach)[0] - points, axis=1))
    return float(gaps.max())
