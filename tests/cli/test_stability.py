"""Statics end in a stable equilibrium, and leave a body where it is along what nothing determines."""

import numpy as np
import pytest
from contact_scenes import scene_of
from physics import CONVERGING, beam, full, kinds, loose, motion, solved_by
from rigid_scenes import brick, pinned
from scipy.optimize import brentq
from scipy.special import ellipk

from validation_cases import FAR, run, slab

COLUMN = [1, 0.1, 0.025]
STATIC = {"simulation": {"static": True}}


def elastica(ratio):
    """How far aside the tip of a clamped column is, in lengths, at this multiple of Euler's load."""
    root = np.pi / 2 * np.sqrt(ratio)
    return 2 * np.sqrt(brentq(lambda m: ellipk(m) - root, 0, 1 - 1e-15)) / root


def pushed(scene, force):
    return scene | {"loads": [{"selector": "tip", "force": force}]}


def paper_strip(ratio):
    length, width, young, thickness = 0.05, 0.02, 3e9, 1e-4
    euler = np.pi**2 * young * width * thickness**3 / 12 / (2 * length) ** 2
    body = {
        "name": "strip",
        "kind": "film",
        "mesh": {"sheet": {"size": [length * 41 / 40, width], "cells": [41, 4]}},
        "translate": [-length / 40, 0, 0],
        "material": {"young": young, "poisson": 0, "density": 800, "thickness": thickness},
    }
    scene = STATIC | {
        "bodies": [body],
        "body_force": [0, 0, 0],
        "selectors": {"foot": {"box": {"min": [-1] * 3, "max": [0, 1, 1]}}, "tip": {"side": "+x"}},
        "dirichlet": [{"selector": "foot"}],
    }
    return pushed(scene, [-ratio * euler, 0, 0]), length


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("ratio", [0.9, 1.518, 10])
def test_a_straight_strip_follows_the_elastica(program, ratio, method):
    scene, length = paper_strip(ratio)
    result = run(program, solved_by(scene, method))
    expected = elastica(ratio) if ratio > 1 else 0
    assert abs(result.of_end()[-1, 2]) / length == pytest.approx(expected, rel=0.01, abs=1e-9)
    assert "unstable" not in kinds(result)


def column_and_load(program, cells=(40, 1, 1)):
    """Euler's load follows from the mesh's own stiffness in bending, so any order of elements will do."""
    scene = beam(cells, young=1e9, poisson=0, size=COLUMN)
    sag = run(program, pushed(scene, [0, 0, 0.01])).of_end()[-1, 2]
    return scene, np.pi**2 / 4 * 0.01 / (3 * sag)


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("ratio", [0.9, 1.518])
def test_a_solid_column_follows_the_elastica(program, ratio, method):
    scene, euler = column_and_load(program)
    result = run(program, solved_by(pushed(scene, [-ratio * euler, 0, 0]), method))
    expected = elastica(ratio) if ratio > 1 else 0
    assert abs(result.of_end()[-1, 2]) == pytest.approx(expected, abs=0.02)


def test_a_column_with_a_rigid_end_follows_the_elastica(program):
    scene, euler = column_and_load(program)
    scene["selectors"]["end"] = {"box": {"min": [0.97, -1, -1], "max": [2, 1, 1]}}
    result = run(program, pushed(scene | {"rigid": ["end"]}, [-1.518 * euler, 0, 0]))
    assert abs(result.of_end()[-1, 2]) == pytest.approx(elastica(1.518), abs=0.02)


@pytest.mark.parametrize(
    ("ratio", "is_guided", "buckles"), [(4, False, False), (7.5, True, False), (9, True, True)]
)
def test_a_column_under_a_pressure_on_its_end(program, ratio, is_guided, buckles):
    """Guided, it buckles at 8.18 times Euler's load. Free, as Beck's column, it is stable up to 8.13."""
    scene, euler = column_and_load(program)
    scene["loads"] = [{"selector": "tip", "pressure": ratio * euler / (COLUMN[1] * COLUMN[2])}]
    if is_guided:
        scene["dirichlet"].append({"selector": "tip", "components": [None, 0, 0]})
    result = run(program, scene)
    assert (np.abs(motion(result)[-1, :, 2]).max() > 1e-3) == buckles
    assert "unstable" not in kinds(result)


def test_a_steel_column_buckles_beside_a_soft_block(program):
    scene, euler = column_and_load(program)
    scene["bodies"][0]["material"]["young"] *= 200
    block = beam((6, 6, 6), young=1e3, size=[0.1] * 3)["bodies"][0]
    scene["bodies"].append(block | {"name": "block", "translate": [0, 1, 0]})
    result = run(program, pushed(scene, [-1.1 * 200 * euler, 0, 0]))
    assert abs(result.of_end()[-1, 2]) == pytest.approx(elastica(1.1), abs=0.03)


@pytest.mark.parametrize("side", [1, -1])
def test_a_strip_buckles_away_from_a_wall_or_leans_on_it(program, side):
    scene, length = paper_strip(1.518)
    wall = {"name": "wall", "kind": "plane", "normal": [0, 0, side], "offset": -3e-4}
    result = run(program, scene | {"contact": {"colliders": [wall]}})
    aside = side * result.of_end()[-1, 2]
    if aside > 0:
        assert aside == pytest.approx(elastica(1.518) * length, rel=0.01)
    else:
        assert aside > -3e-4 and side * result.arrays["force/wall"][-1, 2] < 0
    assert "unstable" not in kinds(result)


def test_a_balance_that_cannot_be_left_is_warned_of(program):
    scene, _ = paper_strip(10)
    result = run(program, solved_by(scene, "newton", max_iterations=3))
    assert "unstable" in kinds(result)
    assert result.of_end()[-1, 2] == 0


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("pivots", [[(0, 0, 0)], [(0, -1, 0), (0, 1, 0)]], ids=["ball", "hinge"])
def test_an_upright_pendulum_falls(program, pivots, method):
    bob = brick(at=(-0.05, -0.02, 0.15), size=(0.1, 0.04, 0.2))
    scene = pinned(scene_of([bob], []), "brick", *pivots) | STATIC
    arrays = run(program, solved_by(scene, method)).arrays
    assert arrays["position/brick"][-1] == pytest.approx([0, 0, -0.25], abs=1e-4)


def test_a_free_bar_that_is_pulled_stays_where_it_is(program):
    scene = loose(beam())
    scene["loads"] = [{"selector": "clamp", "force": [-100, 0, 0]}, {"selector": "tip", "force": [100, 0, 0]}]
    move = motion(run(program, scene))[-1]
    assert np.ptp(move[:, 0]) > 100 * 0.4 / (1e6 * 0.01)
    assert np.abs(move).max() < 0.7 * np.ptp(move[:, 0])


def stretched(scene, length, stretch, steps):
    ends = [
        {"selector": "clamp", "components": [0, None, None]},
        {"selector": "tip", "components": [f"{(stretch - 1) * length / steps}*t", None, None]},
    ]
    return scene | {"dirichlet": ends, "solver": {"dt": 1}, "simulation": {"static": True, "steps": steps}}


def assert_in_place_across(result):
    rest = result.arrays["rest_positions"][:, 1:]
    arms = rest - (rest.min(axis=0) + rest.max(axis=0)) / 2
    for move in motion(result)[1:, :, 1:]:
        turn = np.vdot(move, arms[:, ::-1] * [-1, 1]) / np.vdot(arms, arms)
        assert max(*np.abs(move.mean(axis=0)), abs(turn) * arms.max()) < 5e-3 * np.abs(move).max()


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize(("poisson", "steps"), [(0.3, 4), (0.499, 4), full(0.499, 35)])
def test_a_bar_that_is_held_along_its_length_alone_neither_slides_nor_turns(program, poisson, steps, method):
    scene = stretched(beam((3, 3, 3), poisson=poisson, size=[0.1] * 3), 0.1, 3, steps)
    assert_in_place_across(run(program, solved_by(scene, method)))


def test_a_cube_that_is_pressed_on_a_smooth_floor_neither_slides_nor_turns(program):
    scene = beam((3, 3, 3), size=[0.1] * 3)
    scene["selectors"] |= {"tip": slab(0, 0.1), "clamp": {"box": {"min": [-FAR] * 3, "max": [0, FAR, FAR]}}}
    scene = stretched(scene, 0.1, 0.8, 4)
    floor = {"kind": "plane", "normal": [1, 0, 0], "touching": True}
    scene |= {"dirichlet": scene["dirichlet"][1:], "contact": {"colliders": [floor], "friction_mu": 0}}
    assert_in_place_across(run(program, scene))
