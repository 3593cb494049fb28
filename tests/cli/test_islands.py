"""Bodies that do not touch are solved apart, and those at rest not at all."""

import numpy as np
import pytest
from bond_scenes import sheet
from contact_scenes import FLOOR, SIDE, WEIGHT, WEIGHTLESS, block, crossed_frames, held, points_of, scene_of
from rigid_scenes import brick, on_slide

from validation_cases import GRAVITY, run

TILT = {"axis": [1, 2, 0], "degrees": 20}


def test_two_stacks_move_as_each_does_alone_and_the_floor_bears_both(program):
    stacks = [
        [block("a", (0, 0, 0.002)), block("b", (0.01, 0, 0.15), rotate=TILT, order=1)],
        [brick("c", (0.5, 0, 0.001)), sheet("d", (0.08, 0.08), (3, 3), (0.51, 0.01, 0.11))],
    ]
    alone = [run(program, scene_of(stack, friction_mu=0.4)) for stack in stacks]
    both = run(program, scene_of([stacks[0][0], *stacks[1], stacks[0][1]], friction_mu=0.4))
    for result, stack in zip(alone, stacks, strict=True):
        for body in stack:
            assert points_of(both, body["name"]) == pytest.approx(points_of(result, body["name"]), abs=1e-12)
    assert both.arrays["force/floor"] == pytest.approx(sum(one.arrays["force/floor"] for one in alone))
    assert both.arrays["force/a/b"] == pytest.approx(alone[0].arrays["force/a/b"])
    assert (both.arrays["iterations"] == np.maximum(*(one.arrays["iterations"] for one in alone))).all()
    assert abs(both.arrays["force/c/d"]).max() > 0


def test_every_read_out_is_that_of_one_solve_of_the_whole(program):
    bag = {"name": "bag", "kind": "film", "mesh": {"box": {"size": [0.05] * 3, "cells": [2] * 3}}}
    rubber = {"young": 2e6, "poisson": 0.4, "density": 950, "thickness": 1e-3}
    bodies = [
        brick("weight", (0, 0, 1e-4)),
        block("hung", (0.3, 0, 0.3), young=1e5),
        bag | {"material": rubber, "translate": [0.6, 0, 6e-4]},
        brick("slider", (0.9, 0, 0.2)),
        block("glued", (1.5, 0, 1e-4)),
        block("carried", (2, 0, 0.3), cells=(2, 2, 2), carrier=1),
    ]
    scene = on_slide(scene_of(bodies, steps=6, friction_mu=0.3), "slider")
    scene = held(scene, "hook", {"body": "hung", "side": "+z"}, components=[0, 0, "0.1*t"])
    scene = held(scene, "peg", {"body": "carried", "side": "+z"})
    scene["selectors"]["sole"] = {"body": "glued", "side": "-z"}
    scene |= {
        "cavities": [{"name": "air", "body": "bag", "fluid": "gas", "pressure": 500}],
        "drives": [
            {"name": "push", "body": "slider", "direction": [1, 0, 0], "distance": "t", "max_force": 5}
        ],
        "bonds": [{"name": "glue", "selector": "sole", "to": "floor", "toughness": 100, "strength": 1e5}],
        "loads": [{"body": "glued", "force": [3, 0, 20]}],
        "sensors": [{"name": "scale", "sum": ["floor", "hook", "glue"], "at": [0, 0, 0.1]}],
    }
    apart, together = (
        run(
            program,
            scene | {"solver": {"dt": 0.01, "integrator": "euler", "tolerance": 1e-7, "method": method}},
        ).arrays
        for method in ("auto", "newton")
    )
    assert apart.keys() == together.keys()
    read_outs = [name for name in apart if "/" in name and apart[name].dtype.kind == "f"]
    assert {"force/scale", "force/peg", "force/glue", "surface/contact_pressure"} <= set(read_outs)
    for name in ["positions", "kinetic_energy", "elastic_energy", *read_outs]:
        scale = max(abs(together[name]).max(), 1e-3)
        assert abs(apart[name] - together[name]).max() < 2e-3 * scale, name


def test_bodies_that_meet_unexpectedly_within_a_step_touch_in_that_step(program):
    row = [block("rod", (0, 0, 0)), brick("first", (0.11, 0, 0)), brick("second", (0.22, 0, 0))]
    scene = scene_of(row, [], steps=3) | WEIGHTLESS
    scene = held(scene, "ram", {"body": "rod", "side": "-x"}, components=["4*max(t - 0.02, 0)", 0, 0])
    scene["bodies"][0]["material"]["young"] = 1e9
    result = run(program, scene)
    shifts = {name: points_of(result, name)[:, :, 0].min(axis=1) for name in ("first", "second")}
    assert shifts["second"][1] == pytest.approx(0.22) and crossed_frames(result) == []
    assert shifts["first"][2] == pytest.approx(0.14, abs=2e-3)
    assert shifts["second"][2] == pytest.approx(0.24, abs=2e-3)
    assert result.arrays["force/first/second"][2, 0] < 0


DISTURBANCES = {
    "body": lambda scene: scene | {"bodies": [*scene["bodies"], brick("dropped", (0, 0, 2.3), (0.02,) * 3)]},
    "load": lambda scene: scene | {"loads": [{"body": "cube", "force": [0, 0, "-max(t - 0.65, 0)"]}]},
    "collider": lambda scene: (
        scene | scene_of(scene["bodies"], [FLOOR, PRESS], steps=scene["simulation"]["steps"], friction_mu=0.3)
    ),
}
PRESS = {
    "kind": "sphere",
    "center": [0.05, 0.05, 0.78],
    "radius": 0.03,
    "motion": {"translate": [0, 0, "-t"]},
}


@pytest.mark.parametrize("cause", DISTURBANCES)
def test_a_body_at_rest_takes_no_iterations_and_wakes_when_disturbed(program, cause):
    scene = DISTURBANCES[cause](scene_of([block(at=(0, 0, 1e-4))], steps=67, friction_mu=0.3))
    result = run(program, scene)
    borne, resting = -result.arrays["force/floor"][:, 2], slice(45, 55)
    assert (result.arrays["iterations"][resting] == 0).all()
    assert borne[resting] == pytest.approx(WEIGHT, rel=1e-5)
    assert borne[-1] > 1.001 * WEIGHT and crossed_frames(result) == []


def test_the_faintest_drift_and_the_slightest_slope_are_not_taken_for_rest(program):
    speed, slope, steps = 1e-8, 1e-5, 100
    drifting = scene_of([block(velocity=[speed, 0, 0])], [], steps=steps) | WEIGHTLESS
    sliding = scene_of([brick("cube")], [FLOOR | {"touching": True}], dt=1e-4, steps=steps)
    sliding["body_force"] = [slope * GRAVITY, 0, -GRAVITY]
    for scene, way in [(drifting, speed), (sliding, slope * GRAVITY * 1e-8 * steps * (steps + 1) / 2)]:
        centre = points_of(run(program, scene), "cube")[-1, :, 0].mean()
        assert centre - SIDE / 2 == pytest.approx(way, rel=0.05)
