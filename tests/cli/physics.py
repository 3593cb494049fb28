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


def beam(cells=(8, 2, 2), young=1e6, poisson=0.3, size=SIZE, **material):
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
    return scene | {"solver": {"dt": dt, **solver}, "simulation": {"steps": steps}}


def solved_by(scene, method, **solver):
    return scene | {"solver": scene.get("solver", {}) | {"method": method, **solver}}


def meshed(scene, path="mesh.vtk"):
    return scene | {"bodies": [scene["bodies"][0] | {"mesh": str(path)}]}


def on_rollers(scene):
    """Held on three planes of symmetry, each along its normal alone."""
    planes = {name: slab(axis, 0) for axis, name in enumerate("xyz")}
    held = [
        {"selector": name, "components": [0 if name == axis else None for axis in "xyz"]} for name in "xyz"
    ]
    return scene | {"selectors": scene["selectors"] | planes, "dirichlet": held}


def motion(result):
    return result.arrays["positions"] - result.arrays["rest_positions"]


def gap(found, expected):
    """The largest difference, over the largest expected magnitude."""
    return np.abs(found - expected).max() / np.abs(expected).max()


def kinds(result):
    return [warning["kind"] for warning in result.warnings]
