"""Fixtures that press, push and collide."""

import re

import numpy as np
import pytest
from bar_scene import load, save
from contact_scenes import (
    FLOOR,
    SIDE,
    WEIGHTLESS,
    block,
    centre_of,
    crossed_frames,
    held,
    points_of,
    scene_of,
    static,
    whole,
)
from physics import CONVERGING, METHODS, gap, kinds, solved_by

import validation_cases as cases
from validation_cases import Result, run

PLATE = {"size": (0.2, 0.2, 0.01), "cells": (1, 1, 1)}


@pytest.mark.parametrize("method", CONVERGING)
def test_a_block_pressed_between_smooth_plates_follows_hookes_law(program, method):
    plate = block("plate", (-0.04, -0.05, SIDE + 2e-7), **PLATE)
    scene = static(scene_of([block(at=(0, 0, 1e-7), cells=(2, 2, 2)), plate], d_hat=1e-7), steps=2)
    result = run(
        program,
        solved_by(held(scene, "ram", whole("plate"), components=[0, 0, "-2e-4*t"]), method) | WEIGHTLESS,
    )
    expected = np.outer([1e-3, 2e-3], [0, 0, -1e6 * SIDE**2])
    assert gap(result.arrays["force/floor"], expected) < 0.01
    assert gap(result.arrays["force/cube/plate"], result.arrays["force/floor"]) < 1e-3
    assert gap(-result.arrays["force/ram"], result.arrays["force/floor"]) < 1e-3


def test_layers_pressed_hard_together_keep_a_gap(program):
    layers = [block(f"layer{i}", (0, 0, 0.011 * i), (SIDE, SIDE, 0.01), (2 + i, 2, 1)) for i in range(2)]
    scene = scene_of([*layers, block("plate", (-0.04, -0.05, 0.022), **PLATE)], steps=10, friction_mu=0.3)
    result = run(program, held(scene, "ram", whole("plate"), components=[0, 0, "-0.1*t"]))
    assert result.arrays["force/layer0/layer1"][-1, 2] < -0.3 * 1e6 * SIDE**2
    assert crossed_frames(result) == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("speed", [1, 20])
def test_a_fixture_pushes_a_body_by_many_gaps_in_a_step(program, speed, method):
    scene = scene_of([block(young=1e7), block("plate", (-0.04, -0.05, -0.012), **PLATE)], [], steps=5)
    scene = held(scene, "ram", whole("plate"), components=[0, 0, f"{speed}*t"]) | WEIGHTLESS
    result = run(program, solved_by(scene, method), converged=method != "vbd")
    top = points_of(result, "plate")[:, :, 2].max(axis=1)
    assert top == pytest.approx(speed * result.arrays["time"] - 0.002, rel=1e-9)
    assert "detour" not in kinds(result)
    assert (centre_of(result)[:, 2] > top).all() and crossed_frames(result) == []


OBSTACLES = {
    "plane": FLOOR,
    "box": {"name": "floor", "kind": "box", "min": [-1, -1, -1], "max": [1, 1, 0]},
    "sphere": {"name": "floor", "kind": "sphere", "center": [0.12, 0.07, -0.05], "radius": 0.05},
    "body": None,
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_fixture_driven_through_an_obstacle_stops_the_run(lissom, tmp_path, obstacle, method):
    scene = scene_of([block("plate", (0, 0, 0.035), **PLATE)], [], steps=10)
    if obstacle == "body":
        scene["bodies"].append(block("floor", (-1, -1, -1), (2, 2, 1), (1, 1, 1)))
        scene = held(scene, "ground", whole("floor"))
    else:
        scene["contact"]["colliders"] = [OBSTACLES[obstacle]]
    scene = solved_by(held(scene, "ram", whole("plate"), components=[0, 0, "-t"]), method)
    said = lissom("run", save(tmp_path, scene), "--out", "out.npz", status=3).stderr
    floor = "body 'floor'" if obstacle == "body" else "collider 'floor'"
    assert all(part in said for part in ("t = 0.04,", "fixture 'ram'", "body 'plate'", floor))
    x, y, z = map(float, re.search(r" at \((\S+), (\S+), (\S+)\)", said).groups())
    assert 0 <= x <= 0.2 and 0 <= y <= 0.2 and abs(z) < 1e-3
    arrays, metadata = load(tmp_path / "out.npz")
    assert arrays["time"] == pytest.approx([0.01, 0.02, 0.03]) and "fixture 'ram'" in metadata["stopped"]
    assert crossed_frames(Result(arrays, [])) == []


def test_a_ball_indents_a_block_with_hertzs_force(program):
    assert cases.indentation(program, 12) == pytest.approx(1, abs=0.05)
