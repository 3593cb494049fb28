"""Scenes that take milliseconds."""

import numpy as np

RUBBER = {"young": 1e6, "poisson": 0.3, "density": 1000}


def box(size, cells):
    return {"box": {"size": size, "cells": cells}}


def beam(cells=(2, 1, 1), **changes):
    """Clamped at x = 0."""
    return {
        "bodies": [{"name": "beam", "mesh": box([0.2, 0.04, 0.04], list(cells)), "material": dict(RUBBER)}],
        "selectors": {"clamp": {"box": {"min": [0, -1, -1], "max": [0, 1, 1]}}},
        "dirichlet": [{"name": "clamp", "selector": "clamp"}],
        "contact": {"enabled": False},
        "solver": {"dt": 0.01, "tolerance": 1e-9},
        "simulation": {"steps": 6},
    } | changes


def loaded_beam(cells=(2, 1, 1)):
    """Every kind of formula that needs no contact."""
    scene = beam(
        cells,
        dirichlet=[
            {
                "name": "clamp",
                "selector": "clamp",
                "components": [0, "0.05*t", 0],
                "rotate": {"axis": [1, 0, 0], "degrees": "50*t"},
            }
        ],
        loads=[
            {"name": "air", "selector": "tip", "pressure": "1e4*t"},
            {"name": "pull", "selector": "tip", "force": [0, "10*t", 0.3]},
        ],
    )
    scene["selectors"]["tip"] = {"box": {"min": [0.2, -1, -1], "max": [0.2, 1, 1]}}
    return scene


def block_on_belt(cells=(1, 1, 1)):
    """A floor that may move under a block. Contact's scales are given, so that they follow nothing."""
    return {
        "bodies": [
            {
                "name": "block",
                "mesh": box([0.1, 0.1, 0.05], list(cells)),
                "translate": [0, 0, 9e-4],
                "material": dict(RUBBER),
            }
        ],
        "contact": {
            "d_hat": 1e-3,
            "kappa": 1e4,
            "friction_mu": 0.4,
            "colliders": [{"name": "belt", "kind": "plane", "motion": {"translate": ["0.5*t", 0, 0]}}],
        },
        "solver": {"dt": 0.01, "tolerance": 1e-8},
        "simulation": {"steps": 6},
    }


def pushed_puck(cells=(2, 1, 1)):
    """A rigid body on a drive, which a sensor reads, pushes on the beam's end."""
    scene = beam(
        cells,
        contact={"d_hat": 1e-3, "kappa": 1e4, "self_collision": False},
        drives=[
            {"name": "ram", "body": "puck", "direction": [-1, 0, 0], "distance": "0.03*t", "max_force": 500}
        ],
        sensors=[{"name": "wrist", "sum": ["puck"]}],
        body_force=[0, 0, 0],
    )
    scene["bodies"].append(
        {
            "name": "puck",
            "kind": "rigid",
            "mesh": box([0.02, 0.1, 0.13], [1, 1, 1]),
            "translate": [0.2009, -0.033, -0.041],
            "mass": 0.1,
        }
    )
    scene["solver"]["tolerance"] = 1e-8
    return scene


def falling_tet():
    vertices = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], float)
    return {
        "bodies": [
            {
                "name": "tet",
                "mesh": {"vertices": vertices, "elements": [[0, 1, 2, 3]]},
                "material": dict(RUBBER),
            }
        ],
        "solver": {"dt": 0.1, "tolerance": 1e-9},
        "simulation": {"steps": 4},
    }
