"""The distance from the origin changes nothing but the rounding of the positions themselves."""

import numpy as np
import pytest
from contact_scenes import block, scene_of
from physics import CONVERGING, gap, kinds, motion, solved_by, timed

from validation_cases import DENSITY, GRAVITY, run

STEEL = 0.02, {"young": 2e11, "poisson": 0.3, "density": 7800}
SILICON = 0.001, {"young": 1.7e11, "poisson": 0.28, "density": 2330}
CASES = pytest.mark.parametrize(
    ("kind", "distance"),
    [(STEEL, 100), (STEEL, 1e4), (SILICON, 0.1), (SILICON, 1e4)],
    ids=["steel-100", "steel-1e4", "silicon-0.1", "silicon-1e4"],
)


def cantilever(kind, distance):
    length, material = kind
    box = {"size": [length, length / 10, length / 10], "cells": [20, 2, 2]}
    return {
        "bodies": [{"name": "beam", "mesh": {"box": box}, "translate": [distance] * 3, "material": material}],
        "selectors": {"clamp": {"side": "-x"}, "tip": {"side": "+x"}},
        "dirichlet": [{"selector": "clamp"}],
        "contact": {"enabled": False},
        "simulation": {"static": True, "steps": 2},
    }


def weight_of(kind):
    return kind[0] ** 3 / 100 * kind[1]["density"] * GRAVITY


def assert_same_motion(far, near, distance):
    expected = motion(near)
    assert np.abs(motion(far) - expected).max() < 1e-3 * np.abs(expected).max() + 2 * np.spacing(distance)


@CASES
@pytest.mark.parametrize("method", CONVERGING)
def test_a_cantilever_bears_its_weight(program, kind, distance, method):
    far, near = (run(program, solved_by(cantilever(kind, at), method)) for at in (distance, 0))
    assert gap(far.arrays["force/clamp"][1:], np.array([0, 0, -weight_of(kind)])) < 2e-4
    assert_same_motion(far, near, distance)


@CASES
@pytest.mark.parametrize("method", CONVERGING)
def test_a_cantilever_comes_to_rest_under_its_weight(program, kind, distance, method):
    far, near = (run(program, timed(cantilever(kind, at), 0.01, 5, method=method)) for at in (distance, 0))
    assert gap(far.arrays["force/clamp"][-1], np.array([0, 0, -weight_of(kind)])) < 2e-4
    assert_same_motion(far, near, distance)


def test_a_cantilever_swings_as_at_the_origin(program):
    far, near = (run(program, timed(cantilever(STEEL, at), 2e-5, 15)) for at in (100, 0))
    assert gap(far.arrays["force/clamp"], near.arrays["force/clamp"]) < 2e-3
    assert_same_motion(far, near, 100)


def test_a_pressure_without_a_net_force_is_not_lost(program):
    pressure, (length, material) = 100, STEEL
    squeezed = {"dirichlet": [], "body_force": [0, 0, 0], "loads": [{"body": "beam", "pressure": pressure}]}
    result = run(program, cantilever(STEEL, 100) | squeezed)
    strain = pressure * (1 - 2 * material["poisson"]) / material["young"]
    assert np.ptp(motion(result)[-1, :, 0]) == pytest.approx(strain * length, rel=0.02)


@pytest.mark.parametrize("static", [True, False])
@pytest.mark.parametrize("distance", [100, 1e4])
def test_a_steel_block_rests_on_a_floor(program, distance, static):
    steel = block(at=(distance, distance, distance + 1e-5), size=(0.02,) * 3, cells=(3, 3, 3), young=2e11)
    scene = scene_of([steel], [{"name": "floor", "offset": distance}], friction_mu=0.5)
    result = run(program, scene | {"simulation": {"static": static, "steps": 10}})
    assert gap(result.arrays["force/floor"][-1], np.array([0, 0, -DENSITY * 0.02**3 * GRAVITY])) < 2e-4
    assert kinds(result) == []


def test_a_cantilever_bears_its_rigid_end(program):
    scene = cantilever(STEEL, 100) | {"rigid": ["end"]}
    scene["selectors"]["end"] = {"box": {"min": [100.015, 0, 0], "max": [200] * 3}}
    assert gap(run(program, scene).arrays["force/clamp"][-1], np.array([0, 0, -weight_of(STEEL)])) < 2e-4


def test_a_film_bears_its_weight(program):
    size, thickness, density = [0.002, 0.001], 1e-4, 7800
    scene = cantilever(STEEL, 1e3)
    scene["bodies"][0] |= {
        "kind": "film",
        "mesh": {"sheet": {"size": size, "cells": [8, 4]}},
        "material": STEEL[1] | {"thickness": thickness},
    }
    force = run(program, scene | {"body_force": [GRAVITY, 0, 0]}).arrays["force/clamp"][-1]
    assert gap(force, np.array([np.prod(size) * thickness * density * GRAVITY, 0, 0])) < 2e-4


def test_sweeps_that_leave_the_weight_out_have_not_converged(program):
    assert "unconverged" in kinds(run(program, solved_by(cantilever(SILICON, 1e4), "vbd"), converged=False))
