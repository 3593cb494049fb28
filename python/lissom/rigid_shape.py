"""How the mass, the centre and the spread of a rigid body follow its vertices."""

import numpy as np

from lissom import paths
from lissom.values import Floats, Indices


def is_closed(faces: Indices) -> bool:
    sides = np.stack([faces, np.roll(faces, 1, axis=1)], axis=2).reshape(-1, 2)
    return np.array_equal(np.unique(sides, axis=0), np.unique(sides[:, ::-1], axis=0))


def through_moments(
    entry: paths.Tree, points: Floats, faces: Indices, by_mass: float, by_center: Floats, by_spread: Floats
) -> Floats:
    """The derivatives by the points, from those by whichever moments the body's entry does not give.

    A move of the surface adds or removes material at r from the centre, which changes the loss by a quadratic
    in r. That is integrated over each face, with each corner's share, by a rule that is exact for cubics.
    """
    corners = points[faces] - points.mean(axis=0)
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    volume = volumes.sum()
    center = volumes @ sums / (4 * volume)
    squares = np.einsum("fci,fcj->fij", corners, corners) + sums[:, :, None] * sums[:, None]
    spread = np.tensordot(volumes, squares, 1) / 20 - volume * np.outer(center, center)
    density = entry["mass"] / volume if "mass" in entry else entry["material"]["density"]
    quadratic = density * by_spread * ("inertia" not in entry)
    linear = by_center / volume * ("center_of_mass" not in entry)
    constant = -np.vdot(quadratic, spread) / volume if "mass" in entry else density * by_mass

    shares = np.vstack([np.full(3, 1 / 3), 0.2 + 0.4 * np.eye(3)])
    weights = np.array([-27, 25, 25, 25]) / 48
    arms = shares @ corners - center
    changes = constant + arms @ linear + np.einsum("fqi,ij,fqj->fq", arms, quadratic, arms)
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    slopes = np.zeros_like(points)
    np.add.at(slopes, faces, ((weights * changes) @ shares)[:, :, None] * areas[:, None])
    return slopes
