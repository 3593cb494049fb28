"""What the tests of the physics share. Their scenes start from those of bench/validation_cases.py."""

import numpy as np
import pytest

from validation_cases import DENSITY, FAR, GRAVITY, clamped, slab

CONVERGING = ["auto", "newton"]
METHODS = [*CONVERGING, "vbd"]
SIZE = np.array([0.4, 0.1, 0.1])
MASS = DENSITY * SIZE.prod()
DOWN = np.array([0, 0, -GRAVITY])
EVERYTHING = {"box": {"min": [-FAR] * 3, "max": [FAR] * 3}}


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def beam(cells=(4, 1, 1), young=1e6, poisson=0.3, size=SIZE, **material):
    """Weightless, in statics, held by `clamp` at x = 0, with its other end as the selector `tip`."""
    scene = clamped({"box": {"size": list(size), "cells": list(cells)}}, poisson, young)
    scene["bodies"][0]["material"] |= material
    scene["selectors"]["tip"] = slab(0, size[0])
    return scene


def heavy(scene):
    return scene | {"body_force": DOWN.tolist()}


def loose(scene):
    return scene | {"dirichlet": []}


def timed(scene, dt, steps, **solver):
    """By implicit Euler, whose recurrences are known and whose damping lets a scene settle."""
    return scene | {"solver": {"dt": dt, "integrator": "euler", **solver}, "simulation": {"steps": steps}}


def solved_by(scene, method, **solver):
    return scene | {"solver": scene.get("solver", {}) | {"method": method, **solver}}


def meshed(scene, path="mesh.vtk"):
    return scene | {"bodies": [scene["bodies"][0] | {"mesh": str(path)}]}


def of_order(scene, order):
    return scene | {
        "bodies": [body if "kind" in body else body | {"order": order} for body in scene["bodies"]]
    }


def on_rollers(scene):
    """Held on three planes of symmetry, each along its normal alone."""
    planes = {name: slab(axis, 0) for axis, name in enumerate("xyz")}
    held = [
        {"selector": name, "components": [0 if name == axis else None for axis in "xyz"]} for name in "xyz"
    ]
    return scene | {"selectors": scene["selectors"] | planes, "dirichlet": held}


def lame(young, poisson):
    return young / (2 + 2 * poisson), young * poisson / ((1 + poisson) * (1 - 2 * poisson))


def uniaxial(mu, lam, stretch):
    """The ratio of volume J and the nominal stress of a neo-Hookean bar with free sides."""
    linear = mu / stretch - lam  # the stress across, mu (J / stretch - 1) + lam J (J - 1), is zero
    volume = (np.sqrt(linear**2 + 4 * lam * mu) - linear) / (2 * lam)
    return volume, mu * (stretch - volume / stretch**2)


def motion(result):
    return result.arrays["positions"] - result.arrays["rest_positions"]


def gap(found, expected):
    """The largest difference, over the largest expected magnitude."""
    return np.abs(found - expected).max() / np.abs(expected).max()


def kinds(result):
    return [warning["kind"] for warning in result.warnings]


def but_for_mesh(warnings):
    """For a scene that is coarse on purpose."""
    return [warning for warning in warnings if warning["kind"] != "mesh"]
