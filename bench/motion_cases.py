"""Motions with known answers. bench/motion.py times them, and the tests of tests/python assert them."""

import numpy as np
from scipy.optimize import curve_fit

from harness import Array, Scene

DENSITY, GRAVITY = 1000.0, 9.81
FLOOR: Scene = {"colliders": [{"name": "floor", "kind": "plane"}]}
WEIGHTLESS: Scene = {"body_force": [0, 0, 0]}
BRICK = np.array([0.1, 0.06, 0.02])
BRICKS = {"rigid": {}, "steel": {"young": 2e11, "poisson": 0.3}, "rubber": {"young": 1e6, "poisson": 0.49}}
BAR_SIDE, BAR_LENGTH, BAR_GAP = 0.01, 0.1, 0.002
BAR_MASS = DENSITY * BAR_SIDE**2 * BAR_LENGTH
BEAM_FREQUENCY = 3.5160 * np.sqrt(1e7 * 0.02**2 / 12 / DENSITY) / 0.2**2  # angular, by Euler and Bernoulli


def box(size: Array | list[float], cells: list[int]) -> Scene:
    return {"box": {"size": list(size), "cells": cells}}


def lasting(seconds: float, dt: float, **solver: object) -> Scene:
    return {"solver": {"dt": dt, **solver}, "simulation": {"steps": round(seconds / dt)}}


def beam(**damping: float) -> Scene:
    """The README's, which is let go from straight."""
    material = {"young": 1e7, "poisson": 0.3, "density": DENSITY, **damping}
    return {
        "bodies": [{"name": "beam", "mesh": box([0.2, 0.02, 0.02], [20, 2, 2]), "material": material}],
        "selectors": {"clamp": {"box": {"min": [0, 0, 0], "max": [0, 1, 1]}}},
        "dirichlet": [{"selector": "clamp"}],
    }


def swing_of(time: Array, height: Array, frequency: float) -> tuple[float, float]:
    """The angular frequency and the decay rate of the best damped cosine, from a guess of the first."""

    def cosine(at: Array, middle: float, size: float, omega: float, phase: float, decay: float) -> Array:
        return middle + size * np.exp(-decay * at) * np.cos(omega * at + phase)

    fitted = curve_fit(cosine, time, height, [height.mean(), np.ptp(height) / 2, frequency, 0, 0])[0]
    return float(fitted[2]), float(fitted[4])


def brick(kind: str, spin: list[float]) -> Scene:
    body = {"name": "brick", "mesh": box(BRICK, [5, 3, 1]), "material": BRICKS[kind] | {"density": DENSITY}}
    return WEIGHTLESS | {
        "bodies": [body | {"kind": "rigid" if kind == "rigid" else "solid", "angular_velocity": spin}]
    }


def brick_inertia() -> Array:
    inertia: Array = DENSITY * BRICK.prod() * (BRICK @ BRICK - BRICK**2) / 12
    return inertia


def bar(young: float) -> Scene:
    """It strikes the floor end on, at 1 m/s."""
    body = {
        "name": "bar",
        "mesh": box([BAR_SIDE, BAR_SIDE, BAR_LENGTH], [1, 1, 16]),
        "translate": [0, 0, BAR_GAP],
        "velocity": [0, 0, -1],
        "material": {"young": young, "poisson": 0, "density": DENSITY},
    }
    return WEIGHTLESS | {"bodies": [body], "contact": FLOOR}


def bar_rebound(force: Array, dt: float) -> float:
    """From the force on the floor in each step."""
    return float(-force[:, 2].sum() * dt / BAR_MASS - 1)
