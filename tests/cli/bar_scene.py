"""A small scene for the tests of the command and of its outputs."""

import json

import numpy as np

YOUNG, POISSON, DENSITY = 1e5, 0.3, 1000.0
SIZE = [0.4, 0.1, 0.1]


def bar(cells=(4, 2, 2), name="bar", fixture="clamp"):
    """A bar that sags from a clamp at x = 0."""
    return {
        "bodies": [
            {
                "name": name,
                "mesh": {"box": {"size": SIZE, "cells": list(cells)}},
                "material": {"young": YOUNG, "poisson": POISSON, "density": DENSITY},
            }
        ],
        "selectors": {fixture: {"body": name, "box": {"min": [0, -1, -1], "max": [0, 1, 1]}}},
        "dirichlet": [{"selector": fixture, "mode": "position", "components": [0, 0, 0]}],
        "contact": {"enabled": False},
        "solver": {"dt": 0.01},
        "simulation": {"steps": 5},
    }


def save(folder, scene):
    (folder / "scene.json").write_text(json.dumps(scene, indent=1, ensure_ascii=False), encoding="utf-8")
    return "scene.json"


def load(path):
    """The arrays of a result, and its metadata."""
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    return arrays, json.loads(arrays["metadata_json"].item())


def snapshot(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
