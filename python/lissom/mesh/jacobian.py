"""The Jacobian of a 10-node tet. Its determinant is a cubic, and lies between its Bernstein coefficients."""

import itertools

import numpy as np

from lissom.quadratic import EDGES
from lissom.values import Floats


def _slopes() -> Floats:
    """Of each shape function along the three axes, at each corner. The Jacobian is linear between them."""
    slopes = np.zeros((4, 4, 10))
    for corner, at in enumerate(np.eye(4)):
        slopes[corner, :, :4] = np.diag(4 * at - 1)
        for node, (a, b) in enumerate(EDGES, 4):
            slopes[corner, a, node], slopes[corner, b, node] = 4 * at[b], 4 * at[a]
    return slopes[:, 1:] - slopes[:, :1]


def _averages() -> Floats:
    """A coefficient is the mean determinant of three columns from three corners, in each of their orders."""
    terms: list[tuple[int, ...]] = list(itertools.combinations_with_replacement(range(4), 3))
    shares = np.eye(20)[[terms.index(tuple(sorted(one))) for one in itertools.product(range(4), repeat=3)]]
    return np.asarray(shares / shares.sum(axis=0))


SLOPES, AVERAGES = _slopes(), _averages()
CHUNK = 50_000  # tets, to bound the memory


def coefficients(nodes: Floats) -> Floats:
    """Twenty for each tet of ten points. Their mean is six times its volume."""
    found = np.empty((len(nodes), 20))
    for first in range(0, len(nodes), CHUNK):
        some = nodes[first : first + CHUNK]
        columns = (SLOPES.reshape(12, 10) @ (some - some[:, :1])).reshape(-1, 4, 3, 3)
        crossed = np.cross(columns[:, :, None, 0], columns[:, None, :, 1]).reshape(-1, 16, 3)
        found[first : first + CHUNK] = (crossed @ columns[:, :, 2].swapaxes(1, 2)).reshape(-1, 64) @ AVERAGES
    return found


def curved_volume(nodes: Floats) -> float:
    return float(coefficients(nodes).mean(axis=1).sum() / 6)


def measures(nodes: Floats) -> tuple[Floats, Floats]:
    """Each tet's least Jacobian over its mean one, and over that of a regular tet with such edges."""
    found = coefficients(nodes)
    squares = ((nodes[:, EDGES[:, 0]] - nodes[:, EDGES[:, 1]]) ** 2).sum(axis=2).mean(axis=1)
    least, regular = found.min(axis=1), np.maximum(squares**1.5 / np.sqrt(2), 1e-300)
    return least / np.maximum(np.abs(found.mean(axis=1)), 1e-9 * regular), least / regular
