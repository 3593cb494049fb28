"""Carriers and rigids follow the vertices that a caller has placed."""

import math
from typing import Any

import numpy as np

from lissom.scene import Scene
from lissom.values import Floats


def fit_carriers(scene: Scene, values: Floats, guesses: list[tuple[Floats, Floats]]) -> Floats:
    """Gives the corners values that carry the vertices'. Each guess is a field and a shape of the model.

    Corners that move no vertex keep what they begin with. So the fit begins from the field that comes nearest
    when an affine function of its shape is added: a body that is put back or turned takes its carrier along.
    """
    for body in scene.bodies.values():
        if body.carrier is None:
            continue
        rows, corners, least = body.vertices, body.carrier._rows, math.inf
        for field, shape in guesses:
            basis = np.column_stack([shape - shape[rows].mean(axis=0), np.ones(len(shape))])
            guess = field + basis @ np.linalg.lstsq(basis[rows], values[rows] - field[rows], rcond=None)[0]
            if (miss := float(np.linalg.norm(guess[rows] - values[rows]))) < least:
                least, values[corners] = miss, guess[corners]
    return scene._loaded.with_fitted_corners(values)


def move_rigidly(rest: Floats, position: Floats, velocity: Floats, riders: Any, others: Any) -> None:
    """Gives the riders and the others the rigid place and motion that are nearest to the riders'."""
    rows = np.concatenate([riders, others])
    offsets = rest[rows] - rest[riders].mean(axis=0)
    center, drift = position[riders].mean(axis=0), velocity[riders].mean(axis=0)
    left, _, right = np.linalg.svd(offsets[: len(riders)].T @ (position[riders] - center))
    left[:, -1] *= np.linalg.det(left @ right)
    arms = offsets @ left @ right
    own = arms[: len(riders)]
    inertia = np.vdot(own, own) * np.eye(3) - own.T @ own
    spin = np.linalg.lstsq(inertia, np.cross(own, velocity[riders]).sum(axis=0), rcond=None)[0]
    position[rows], velocity[rows] = center + arms, drift + np.cross(spin, arms)
