"""Static steps that buckle, are free to turn or lie far away: their gradients, and resuming them."""

import pytest
from test_package_gradients import check, tight
from test_package_resume import check_step_by_step

import lissom


def bar(size, cells, **keys):
    material = {"young": 1e6, "poisson": 0.3, "density": 1000}
    return {
        "bodies": [{"name": "bar", "mesh": {"box": {"size": size, "cells": cells}}, "material": material}],
        "selectors": {"foot": {"side": "-x"}, "tip": {"side": "+x"}},
        "body_force": [0, 0, 0],
        "contact": {"enabled": False},
        "solver": {"dt": 0.5},
        "simulation": {"static": True, "steps": 2},
    } | keys


def buckled_sheet():
    """Twice Euler's load."""
    scene = bar(None, None, loads=[{"name": "push", "selector": "tip", "force": ["-0.01*t", 0, 0]}])
    scene["bodies"][0] |= {
        "kind": "film",
        "mesh": {"sheet": {"size": [0.055, 0.02], "cells": [11, 2]}},
        "material": {"young": 3e9, "poisson": 0, "density": 800, "thickness": 1e-4},
    }
    scene["selectors"]["foot"] = {"box": {"min": [-1, -1, -1], "max": [0.005, 1, 1]}}
    return scene | {"dirichlet": [{"selector": "foot"}]}


def held_along_its_length():
    ends = [
        {"selector": "foot", "components": [0, None, None]},
        {"selector": "tip", "components": ["0.05*t", None, None]},
    ]
    scene = bar([0.1, 0.06, 0.04], [2, 2, 2], dirichlet=ends)
    # A stiff corner makes the strain uneven, so that the place depends on how it is chosen.
    scene["selectors"]["corner"] = {"box": {"min": [-1, -1, -1], "max": [0.07, 0.03, 0.02]}}
    scene["bodies"][0]["regions"] = [{"selector": "corner", "material": {"young": 4e6, "density": 3000}}]
    return scene


def far_away():
    scene = bar([0.02, 0.002, 0.002], [5, 1, 1], dirichlet=[{"selector": "foot"}], body_force=[0, 0, -9.81])
    scene["bodies"][0] |= {
        "translate": [100] * 3,
        "material": {"young": 2e11, "poisson": 0.3, "density": 7800},
    }
    return scene


def test_the_gradient_of_a_buckled_shape():
    scene = tight(buckled_sheet(), **{"solver.tolerance": 1e-9})
    assert abs(lissom.run(scene)["positions"][-1, :, 2]).max() > 0.03
    check(scene, "bodies.bar.material.young", 3e5, rtol=1e-4)


@pytest.mark.parametrize("reads", ["positions", "torque/tip"])
@pytest.mark.parametrize(("key", "step"), [("young", 300), ("poisson", 1e-4), ("density", 1)])
def test_the_gradient_of_a_body_that_is_free_to_slide_and_turn(key, step, reads):
    check(tight(held_along_its_length()), f"bodies.bar.material.{key}", step, reads=reads, rtol=1e-4)


def test_the_gradient_of_a_reaction_far_away():
    check(lissom.load(far_away()), "bodies.bar.material.density", 1000, reads="force/foot", rtol=1e-3)


@pytest.mark.parametrize("make", [buckled_sheet, held_along_its_length, far_away])
def test_the_bytes_depend_neither_on_resuming_nor_on_threads(tmp_path, make):
    check_step_by_step(make(), tmp_path, {"simulation.steps": 4})
