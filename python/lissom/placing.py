"""Edge nodes, carriers and rigids follow the vertices that a caller has placed."""

from typing import Any, TypeAlias

import numpy as np

from lissom.scene import Scene
from lissom.values import Floats

Guesses: TypeAlias = list[tuple[Floats, Floats]]


def nearest_guess(values: Floats, known: slice, wanted: slice, guesses: Guesses) -> tuple[Floats, Floats]:
    """Each guess is a field and a shape of the model. Takes the field that comes nearest to the known rows of
    the values when an affine function of its shape is added, and gives its known rows and the wanted ones."""
    found = []
    for field, shape in guesses:
        bases = [
            np.column_stack([shape[rows] - shape[known].mean(axis=0), np.ones(len(shape[rows]))])
            for rows in (known, wanted)
        ]
        affine = np.linalg.lstsq(bases[0], values[known] - field[known], rcond=None)[0]
        found.append((field[known] + bases[0] @ affine, field[wanted] + bases[1] @ affine))
    return min(found, key=lambda rows: float(np.linalg.norm(rows[0] - values[known])))


def fit_edge_nodes(scene: Scene, values: Floats, guesses: Guesses) -> None:
    """Gives them values that suit the vertices'. A bent body that is moved as a whole keeps its curves."""
    guess = values.copy()
    edge_nodes = scene._loaded.edge_nodes()
    for body, (first, end) in zip(scene.bodies.values(), edge_nodes, strict=True):
        if first < end:
            guess[body._nodes], guess[first:end] = nearest_guess(
                values, body._nodes, slice(first, end), guesses
            )
    left = scene._loaded.with_edge_nodes(values - guess)
    for first, end in edge_nodes:
        values[first:end] = guess[first:end] + left[first:end]


def fit_carriers(scene: Scene, values: Floats, guesses: Guesses) -> Floats:
    """Gives the corners values that carry the vertices'.

    Corners that move no vertex keep what they begin with. So the fit begins from the nearest guess: a body
    that is put back or turned takes its carrier along.
    """
    for body in scene.bodies.values():
        if body.carrier is not None:
            values[body.carrier._rows] = nearest_guess(values, body._nodes, body.carrier._rows, guesses)[1]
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
