"""Coulomb's law: sticking, sliding, and whose coefficient counts."""

import numpy as np
import pytest
from contact_scenes import (
    FLOOR,
    SIDE,
    WEIGHT,
    WEIGHTLESS,
    block,
    centre_of,
    centres_of_mass,
    held,
    scene_of,
    static,
    whole,
)
from physics import CONVERGING, gap, solved_by

import validation_cases as cases
from validation_cases import GRAVITY, run

FRICTION_ANGLE = np.degrees(np.arctan(0.5))
LOW = {"size": (SIDE, SIDE, 0.02), "cells": (2, 2, 1)}


@pytest.mark.parametrize("floor", ["plane", "box"])
@pytest.mark.parametrize("degrees", [20, FRICTION_ANGLE - 0.5])
def test_a_block_under_the_friction_angle_does_not_creep(program, degrees, floor):
    travel = cases.incline(program, degrees, seconds=10, floor=floor)
    assert np.ptp(travel[len(travel) // 10 :]) < 1e-6  # in all of nine seconds


@pytest.mark.parametrize("floor", ["plane", "box"])
@pytest.mark.parametrize("degrees", [FRICTION_ANGLE + 0.5, 30])
def test_a_block_over_the_friction_angle_slides_as_coulomb_says(program, degrees, floor):
    found = cases.acceleration_of(cases.incline(program, degrees, seconds=1, floor=floor))
    assert found == pytest.approx(cases.sliding_acceleration(degrees), rel=0.01)


@pytest.mark.parametrize("method", CONVERGING)
def test_friction_acts_in_the_step_in_which_contact_begins(program, method):
    scene = scene_of([block(at=(0, 0, 0.025), velocity=[3, 0, -1], **LOW)], steps=4, friction_mu=0.3)
    scene = solved_by(scene, method) | WEIGHTLESS
    force = run(program, scene).arrays["force/floor"]
    assert not force[:2].any() and force[2, 2] < 0
    assert force[2, 0] == pytest.approx(-0.3 * force[2, 2], rel=0.01)
    change = np.diff(centres_of_mass(program, scene)["cube"][:3], 2, axis=0)[0]
    assert change[0] == pytest.approx(-0.3 * change[2], rel=0.01)


def sliding_coefficient(result, name):
    normal, friction = (result.arrays[f"{part}_force/{name}"][-1] for part in ("normal", "friction"))
    return -friction[0] / normal[2]


def own(friction):
    return {} if friction is None else {"friction_mu": friction}


@pytest.mark.parametrize(
    ("body", "floor", "expected"), [(None, None, 0.2), (0.4, None, 0.4), (0.4, 0.1, 0.1), (0.4, 0, 0)]
)
def test_a_colliders_coefficient_wins_over_a_bodys_and_that_over_the_scenes(program, body, floor, expected):
    scene = scene_of([block(velocity=[2, 0, 0], **LOW, **own(body))], [FLOOR | own(floor)], friction_mu=0.2)
    result = run(program, scene)
    assert sliding_coefficient(result, "floor") == pytest.approx(expected, rel=0.01)
    assert np.diff(centre_of(result)[:, 0], 2)[-1] / 0.01**2 == pytest.approx(-expected * GRAVITY, abs=0.02)


@pytest.mark.parametrize(
    ("lower", "upper", "expected"), [(None, None, 0.2), (0.1, 0.9, 0.3), (0.8, None, 0.4), (0, 0.9, 0)]
)
def test_two_bodies_take_the_geometric_mean(program, lower, upper, expected):
    table = block("table", (-0.1, -0.1, -0.1), (1, 0.4, 0.1), (1, 1, 1), **own(lower))
    scene = scene_of([table, block(velocity=[1, 0, 0], **LOW, **own(upper))], [], steps=12, friction_mu=0.2)
    result = run(program, held(scene, "legs", whole("table")))
    assert sliding_coefficient(result, "table/cube") == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("weight", "holds"), [(0.9, True), (1.1, False)])
def test_a_pinch_holds_up_to_its_limit(program, weight, holds):
    """Two jaws press with 1 N each at mu = 0.5, and the load comes on once they have closed."""
    keys = {"size": (0.01, 0.1, 0.4), "young": 1e9, "order": 1}  # plain faces, with no row of nodes to cross
    jaws = [block("left", (-0.01, -0.04, -0.3), **keys), block("right", (0.02, -0.04, -0.3), **keys)]
    scene = (
        scene_of([block(size=(0.02,) * 3, density=1e4), *jaws], [], steps=100, friction_mu=0.5) | WEIGHTLESS
    )
    for jaw in ("left", "right"):
        scene = held(scene, f"{jaw}_guide", whole(jaw), components=[None, 0, 0])
    scene["loads"] = [
        {"body": "left", "force": [1, 0, 0]},
        {"body": "right", "force": [-1, 0, 0]},
        {"body": "cube", "force": [0, 0, f"-{weight}*min(1, max(0, 10*t - 5))"]},
    ]
    height = centre_of(run(program, scene))[:, 2]
    if holds:
        assert np.ptp(height[-20:]) < 0.2e-6
    else:
        assert np.diff(height, 2)[-1] / 0.01**2 == pytest.approx(-0.1 / 0.08, rel=0.01)


def on_slope(degrees):
    angle = np.radians(degrees)
    down = np.array([np.sin(angle), 0, -np.cos(angle)])
    return static(scene_of([block("sled", **LOW)], friction_mu=0.5)) | {
        "body_force": list(GRAVITY * down)
    }, down


def test_in_statics_friction_holds_a_block_on_a_slope(program):
    scene, down = on_slope(20)
    arrays = run(program, scene).arrays
    assert gap(arrays["normal_force/floor"][-1], 0.2 * WEIGHT * down * [0, 0, 1]) < 1e-3
    assert gap(arrays["friction_force/floor"][-1], 0.2 * WEIGHT * down * [1, 0, 0]) < 1e-3


def test_in_statics_a_block_that_slides_away_is_named(program):
    with pytest.raises(RuntimeError, match=r"nothing holds body 'sled'.*slides or falls away"):
        run(program, on_slope(30)[0])
