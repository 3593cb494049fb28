"""The maps of pressure and shear, on both sides of a contact."""

import numpy as np
import pytest
from contact_scenes import FLOOR, WEIGHTLESS, block, held, scene_of, skin_of, static

from validation_cases import GRAVITY, grid, run

SIDE, FORCE = 0.02, 4


def plate(cells, **keys):
    mesh = {"box": {"size": [0.03, 0.03, 0.005], "cells": [cells, cells, 1]}}
    return {
        "name": "plate",
        "kind": "rigid",
        "mass": 0.01,
        "mesh": mesh,
        "translate": [-0.005, -0.005, SIDE],
        **keys,
    }


def pressed_by(upper, force=(0, 0, -FORCE), friction=0, order=2, axes=(0, 0, None)):
    cube = block(size=(SIDE,) * 3, cells=(4, 4, 4) if order == 1 else (3, 3, 2), poisson=0, order=order)
    scene = held(
        static(scene_of([cube, upper], [], friction_mu=friction)), "foot", {"body": "cube", "side": "-z"}
    )
    scene = held(scene, "back", {"body": "plate", "side": "+z"}, components=list(axes))
    return scene | WEIGHTLESS | {"loads": [{"selector": "back", "force": list(force)}]}


def at_the_interface(result, name="surface/contact_pressure", margin=1e-9):
    """The values over the cube's top, of each body; and those of the plate clearly beside it."""
    arrays = skin_of(result.arrays)
    rest, values, body = arrays["rest_positions"], arrays[name][-1], arrays["vertex_body"]
    level, outward = abs(rest[:, 2] - SIDE) < 1e-9, abs(rest[:, :2] - SIDE / 2).max(axis=1) - SIDE / 2
    over = level & (outward < margin)
    return (
        values[over & (body == 0)],
        values[over & (body == 1)],
        values[(body == 1) & (~level | (outward > 5e-4))],
    )


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("cells", [6, 30])
def test_an_even_squeeze_reads_the_same_on_a_cube_and_on_a_rigid_plate(program, cells, order):
    cube, own, beside = at_the_interface(run(program, pressed_by(plate(cells), order=order)))
    assert len(own) == (2 * cells // 3 + 1) ** 2 and not beside.any()
    assert np.r_[cube, own] == pytest.approx(FORCE / SIDE**2, rel=0.03)


@pytest.mark.parametrize("order", [1, 2])
def test_an_even_squeeze_reads_the_same_on_two_meshes_that_do_not_match(program, order):
    upper = block(
        "plate", (0, 0, SIDE), (SIDE,) * 3, (5, 5, 3) if order == 1 else (4, 4, 2), poisson=0, order=order
    )
    lower, upper, _ = at_the_interface(run(program, pressed_by(upper, order=order)), margin=-1e-9)
    assert min(len(lower), len(upper)) >= 9
    assert np.r_[lower, upper] == pytest.approx(FORCE / SIDE**2, rel=0.03)


def test_the_shear_of_a_sliding_plate_is_mu_times_its_pressure(program):
    scene = pressed_by(plate(6), friction=0.2, axes=("0.002*t", 0, None))
    scene["simulation"]["steps"] = 4
    arrays = run(program, scene).arrays
    pressure, shear = arrays["surface/contact_pressure"][-1], arrays["contact_shear"][-1]
    for body, way in enumerate([1, -1]):
        loaded = (arrays["vertex_body"] == body) & (pressure > 0.2 * FORCE / SIDE**2)
        assert loaded.sum() >= 9
        assert shear[loaded, 0] / pressure[loaded] == pytest.approx(0.2 * way, rel=0.03)


@pytest.mark.parametrize("kind", ["solid", "rigid"])
def test_a_collider_reads_what_rests_on_it(program, kind):
    points, tets = grid([6, 6, 1])
    slab = {
        "name": "slab",
        "kind": "mesh",
        "vertices": (points * [0.06, 0.06, 0.01] - [0.015, 0.015, 0.01]).tolist(),
        "elements": tets.tolist(),
    }
    cube = block(size=(0.03,) * 3, cells=(2, 2, 2), poisson=0)
    if kind == "rigid":
        cube |= {"kind": kind, "material": {"density": 1000}}
    scene = scene_of([cube], [slab], steps=6)
    scene["simulation"]["element_frames"] = "all"
    arrays = run(program, scene).arrays
    places, pressure = arrays["collider/slab/vertices"], arrays["collider/slab/contact_pressure"]
    under = (abs(places[:, :2] - 0.015).max(axis=1) < 0.015) & (places[:, 2] > -1e-9)
    assert pressure.shape == (6, len(places)) and under.sum() == 9 and not pressure[:, ~under].any()
    assert pressure[-1, under] == pytest.approx(1000 * GRAVITY * 0.03, rel=0.03)
    foot = arrays["rest_positions"][:, 2] == 0
    assert arrays["surface/contact_pressure"][-1, foot] == pytest.approx(1000 * GRAVITY * 0.03, rel=0.03)


def test_a_rigid_block_that_is_pushed_bears_more_at_its_toe(program):
    cube = block(size=(0.1,) * 3, cells=(4, 4, 1)) | {"kind": "rigid", "material": {"density": 1000}}
    arrays = run(program, scene_of([cube], [FLOOR], friction_mu=1) | {"body_force": [2, 0, -10]}).arrays
    rest = arrays["rest_positions"]
    # The weight's moment, m 2 h / 2, over the foot's second moment of area.
    expected = 10 / 0.01 + 2 * 0.05 * (rest[:, 0] - 0.05) / (0.1**4 / 12)
    assert arrays["surface/contact_pressure"][-1] == pytest.approx(expected * (rest[:, 2] == 0), rel=0.01)
