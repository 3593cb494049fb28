"""Smooth random fields on the corners of a carrier."""

from functools import cache

import numpy as np

from lissom.values import Floats, Indices


def random_field(random: np.random.Generator, places: Indices, rms: float) -> Floats:
    """A sum of interpolated Gaussian lattices of spacing 2, 4, 8... cells, each weighted by its spacing."""
    sides = places.max(axis=0).tolist()
    box = np.zeros((3, *(side + 1 for side in sides)))
    for level in range(1, max(2, max(sides).bit_length())):
        x, y, z = (_interpolation(side, 2**level) for side in sides)
        lattice = random.standard_normal((3, x.shape[1], y.shape[1], z.shape[1]))
        box += 2**level * (x @ (y @ lattice @ z.T).reshape(3, x.shape[1], -1)).reshape(box.shape)
    values = box[:, places[:, 0], places[:, 1], places[:, 2]].T
    return np.asarray(values * (rms / np.sqrt(np.mean(values**2))))


@cache
def _interpolation(side: int, spacing: int) -> Floats:
    nodes = np.arange(-(-side // spacing) + 1)
    return np.asarray(np.maximum(0.0, 1 - np.abs(np.arange(side + 1)[:, None] / spacing - nodes)))
