"""Gradients of bodies that meet and part, each island in substeps of its own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import RUBBER, box

import lissom

pytestmark = pytest.mark.filterwarnings("ignore::lissom.LissomWarning")
READS = "all_positions", "force/floor", "force/clamp", "force/wrist", "torque/wrist", "force/puck"
SOFT = RUBBER | {"young": 1e5, "damping": 20}
FILM = {"young": 1e8, "poisson": 0.3, "density": 900, "thickness": 1e-3, "wrinkling": "never"}

# A block slides into a puck and sends it off. Far away a flag is shaken.
SCENE = {
    "bodies": [
        {
            "name": "flag",
            "kind": "film",
            "mesh": {"sheet": {"size": [0.06, 0.03], "cells": [3, 1]}},
            "material": FILM,
            "translate": [0, 1, 0.1],
        },
        {"name": "block", "mesh": box([0.02] * 3, (1, 1, 1)), "material": SOFT, "velocity": [0.6, 0, 0]},
        {
            "name": "puck",
            "kind": "rigid",
            "mesh": box([0.03, 0.04, 0.025], (1, 1, 1)),
            "mass": 0.004,
            "rotate": {"axis": [0, 0, 1], "degrees": 3},
            "translate": [0.028, -0.011, 0],
        },
    ],
    "selectors": {"clamp": {"body": "flag", "box": {"min": [0, 0, 0], "max": [0.02, 2, 1]}}},
    "dirichlet": [{"selector": "clamp", "mode": "velocity", "components": [0, 0, 0.05]}],
    "loads": [{"body": "puck", "force": [0, 0.002, 0]}],
    "sensors": [{"name": "wrist", "sum": ["clamp", "floor", "puck"], "on": "clamp", "at": [0, 1, 0.1]}],
    "contact": {"friction_mu": 0.2, "colliders": [{"name": "floor", "touching": True}]},
    "solver": {"dt": 0.005, "tolerance": 1e-9},
    "simulation": {"steps": 10},
}


@pytest.fixture(scope="module")
def recorded():
    result = lissom.run(SCENE, differentiable=True, all_vertices=True)
    random = np.random.default_rng(0)
    weights = {
        name: random.normal(size=result[name].shape) / np.ptp(result[name], axis=0).max() for name in READS
    }
    return result, weights, result.backward(weights)


def test_the_run_is_that_without_a_gradient(recorded):
    plain = lissom.run(SCENE, all_vertices=True)
    assert plain["substeps"].max() > 1 and plain["position/puck"][-1, 0] > 0.05
    assert_array_equal(recorded[0]["substeps"], plain["substeps"])
    assert_allclose(recorded[0]["all_positions"], plain["all_positions"], atol=1e-9)


@pytest.mark.parametrize(
    ("path", "step"),
    [
        ("bodies.block.velocity.0", 1e-6),
        ("bodies.block.material.young", 1),
        ("bodies.puck.mass", 1e-8),
        ("bodies.puck.mesh.box.size.1", 1e-6),
        ("contact.friction_mu", 1e-5),
        ("bodies.flag.material.thickness", 1e-8),
        ("dirichlet.0.components.2", 1e-5),
        ("loads.0.force.1", 1e-6),
        ("bodies.flag.rest_positions", 1e-8),
    ],
)
def test_its_gradient(recorded, path, step):
    result, weights, gradient = recorded
    is_array = path.endswith("positions")
    value, slopes = (
        (result.scene.array(path), gradient.array(path)) if is_array else (result.scene[path], gradient[path])
    )
    direction = np.random.default_rng(1).uniform(0.5, 1, np.shape(value))
    losses = []
    for sign in (-1, 1):
        moved = lissom.run(SCENE, {path: value + sign * step * direction}, all_vertices=True)
        assert_array_equal(moved["substeps"], result["substeps"])
        losses.append(sum(np.vdot(weights[name], moved[name]) for name in READS))
    assert np.vdot(slopes, direction) == pytest.approx((losses[1] - losses[0]) / (2 * step), rel=2e-3)
