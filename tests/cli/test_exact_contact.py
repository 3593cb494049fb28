"""At default settings, contact acts where the surfaces are."""

import numpy as np
import pytest
from contact_scenes import FLOOR, WEIGHTLESS, block, crossed_frames, held, points_of, scene_of, static
from physics import kinds

from validation_cases import DENSITY, GRAVITY, run

PAD = block("pad", size=(0.1, 0.1, 0.002), cells=(4, 4, 1), poisson=0)
PAPER = {"young": 3e9, "poisson": 0.3, "density": 800, "thickness": 1e-4}


def box(name, low, high, **keys):
    return {"name": name, "kind": "box", "min": list(low), "max": list(high), **keys}


def sheet(name, size, cells, material, at=(0, 0, 0)):
    mesh = {"sheet": {"size": list(size), "cells": list(cells)}}
    return {"name": name, "kind": "film", "mesh": mesh, "material": material, "translate": list(at)}


def between_platens(strain, *others):
    down = {"translate": [0, 0, f"{-0.002 * strain}*t"]}
    platen = {"name": "platen", "normal": [0, 0, -1], "touching": True, "motion": down}
    return (
        static(scene_of([PAD, *others], [FLOOR | {"touching": True}, platen], friction_mu=0.3), 4)
        | WEIGHTLESS
    )


@pytest.mark.parametrize("strain", [0.01, 0.1])
def test_a_thin_pad_is_as_stiff_between_platens_as_between_fixtures(program, strain):
    scene = held(static(scene_of([PAD], []), 4) | WEIGHTLESS, "foot", {"side": "-z"})
    scene = held(scene, "top", {"side": "+z"}, components=[0, 0, f"{-0.002 * strain}*t"])
    result = run(program, between_platens(strain))
    assert result.arrays["force/platen"][-1, 2] == pytest.approx(
        run(program, scene).arrays["force/top"][-1, 2], rel=0.02
    )
    assert result.warnings == [] and crossed_frames(result) == []


def test_a_distant_body_changes_neither_a_force_nor_the_work(program):
    def dropped(*others):
        cube = block(at=(0, 0, 0.003), cells=(2, 2, 2), rotate={"axis": [1, 2, 0], "degrees": 2})
        return run(program, scene_of([cube, *others], friction_mu=0.4)).arrays

    def squeezed(*others):
        return run(program, between_platens(0.1, *others)).arrays

    crumb = block("crumb", (1, 0, 5e-4), (0.001,) * 3)
    for case, other, force in [
        (dropped, crumb | {"translate": [1, 0, 1]}, "force/floor"),
        (squeezed, crumb, "force/platen"),
    ]:
        alone, both = case(), case(other)
        assert abs(both[force] - alone[force]).max() < 1e-3 * abs(alone[force]).max()
        assert both["iterations"].sum() == pytest.approx(alone["iterations"].sum(), rel=0.1)


@pytest.mark.parametrize("kind", ["solid", "rigid"])
def test_a_peg_with_ten_microns_of_clearance_falls_freely(program, kind):
    peg = block("peg", size=(0.01, 0.01, 0.05), cells=(1, 1, 3), young=2e11, density=7800)
    if kind == "rigid":
        peg |= {"kind": kind, "material": {"density": 7800}}
    walls = [
        box("left", (-0.01, -0.01, -0.2), (-5e-6, 0.02, 0.1)),
        box("right", (0.010005, -0.01, -0.2), (0.02, 0.02, 0.1)),
    ]
    result = run(program, scene_of([peg], walls, steps=10, friction_mu=0.3))
    fall = result.arrays["rest_positions"][:, 2] - result.arrays["positions"][-1, :, 2]
    assert fall == pytest.approx(GRAVITY * 0.01**2 * 55, rel=1e-6)
    assert not result.arrays["force/left"].any() and result.warnings == []


@pytest.mark.parametrize("pitch", [1e-4, 5e-4])
def test_ten_sheets_are_ten_thicknesses_high(program, pitch):
    sheets = [sheet(f"s{i}", (0.21, 0.297), (2, 3), PAPER, (0, 0, (i + 0.5) * pitch)) for i in range(10)]
    result = run(program, scene_of(sheets, steps=8, friction_mu=0.3))
    heights = points_of(result, "s9")[-1, :, 2] + PAPER["thickness"] / 2
    assert (heights > 1e-3).all() and (heights < 1.1e-3).all()
    assert result.arrays["force/floor"][-1, 2] == pytest.approx(-10 * 0.21 * 0.297 * 0.08 * GRAVITY, rel=1e-3)
    assert result.warnings == [] and crossed_frames(result) == []


@pytest.mark.parametrize("gap", [0, 1e-9, 2e-6, 2e-5])
def test_a_block_at_rest_near_a_floor_stays_at_rest(program, gap):
    cube = block(at=(0, 0, gap), size=(0.05,) * 3, cells=(2, 2, 2), young=2e11, density=7800)
    result = run(program, scene_of([cube], dt=1e-5, friction_mu=0.3, initial_overlap="error") | WEIGHTLESS)
    points = points_of(result, "cube")
    assert abs(points - points[0]).max() < 1e-12 and 0 < points[0, :, 2].min() <= max(gap, 2e-4 * 0.05)
    assert abs(result.arrays["force/floor"]).max() < 1e-3 and result.warnings == []


def plug_between(walls, overlap):
    """A cube of 20 mm, which is drawn out along z."""
    colliders = {
        "planes": [
            {"name": "left", "normal": [1, 0, 0], "offset": overlap},
            {"name": "right", "normal": [-1, 0, 0], "offset": overlap - 0.02},
        ],
        "boxes": [
            box("left", (-0.1, -0.1, -0.1), (overlap, 0.1, 0.1)),
            box("right", (0.02 - overlap, -0.1, -0.1), (0.1, 0.1, 0.1)),
        ],
    }[walls]
    scene = static(
        scene_of([block("plug", size=(0.02,) * 3, cells=(2, 2, 2), poisson=0)], colliders, friction_mu=0.1),
        10,
    )
    return held(scene | WEIGHTLESS, "top", {"side": "+z"}, components=[None, 0, "0.002*t"])


@pytest.mark.parametrize("walls", ["planes", "boxes"])
def test_a_press_fit_keeps_its_rest_shape(program, walls):
    result = run(program, plug_between(walls, 2e-4))
    left, right, top = (result.arrays[f"force/{name}"][-1] for name in ("left", "right", "top"))
    assert (-left[0], right[0]) == pytest.approx((8, 8), rel=0.03)
    assert -top[2] == pytest.approx(0.1 * (right[0] - left[0]), rel=0.005)
    assert np.ptp(result.arrays["rest_positions"], axis=0) == pytest.approx(0.02, rel=1e-12)
    assert (
        all("press fit" in warning["message"] for warning in result.warnings) and crossed_frames(result) == []
    )


def test_a_deep_press_fit_has_the_force_of_a_squeeze(program):
    scene = plug_between("planes", 0.002)
    scene["bodies"][0]["mesh"]["box"]["cells"] = [5, 2, 2]
    scene["contact"]["friction_mu"], scene["simulation"]["steps"] = 0, 1
    fixtures = held(static(scene_of(scene["bodies"], []), 4) | WEIGHTLESS, "left", {"side": "-x"})
    fixtures = held(fixtures, "right", {"side": "+x"}, components=["-0.004*t", 0, 0])
    assert run(program, scene).arrays["force/right"][-1, 0] == pytest.approx(
        run(program, fixtures).arrays["force/right"][-1, 0], rel=0.01
    )


@pytest.mark.parametrize("walls", ["planes", "boxes"])
def test_an_exact_fit_bears_nothing(program, walls):
    result = run(program, plug_between(walls, 0))
    assert abs(result.arrays["force/left"]).max() < 1e-6 and result.warnings == []


def test_a_squeezed_start_that_is_given_is_not_trimmed(program):
    scene = plug_between("planes", 2e-4)
    scene["bodies"][0]["mesh"]["box"]["cells"] = [1, 1, 1]
    rest = run(program, scene).arrays["tet_positions"]
    scene["bodies"][0]["positions"] = (rest * [0.98, 1, 1] + [2e-4, 0, 0]).tolist()
    result = run(program, scene)
    assert result.arrays["force/right"][-1, 0] == pytest.approx(8, rel=0.03) and result.warnings == []


CLOTH = {"young": 1e6, "poisson": 0.3, "density": 500, "thickness": 4e-4}
TARGETS = {
    "cube": (block("target", (-0.01, -0.01, 0), (0.02,) * 3, (2, 2, 2), young=1e5), DENSITY * 0.02**3, 0.005),
    "cloth": (sheet("target", (0.3, 0.3), (8, 8), CLOTH, (-0.15, -0.15, 0)), 500 * 4e-4 * 0.09, 0.05),
}


@pytest.mark.parametrize(
    "speed", [0.5, 2, pytest.param(10, marks=pytest.mark.full), pytest.param(20, marks=pytest.mark.full), 50]
)
@pytest.mark.parametrize("friction", [0, 0.3])
@pytest.mark.parametrize("tool", ["rod", "ball"])
@pytest.mark.parametrize("target", TARGETS)
def test_what_is_hit_squarely_is_carried_along_or_thrown_back(program, target, tool, friction, speed):
    body, mass, radius = TARGETS[target]
    dt, low = 1 / 60, -1.4 * radius
    shape = (
        {"kind": "capsule", "from": [-0.5, 0, low], "to": [0.5, 0, low]}
        if tool == "rod"
        else {"kind": "sphere", "center": [0, 0, low]}
    )
    collider = {"name": "tool", "radius": radius, "motion": {"translate": [0, 0, f"{speed}*t"]}, **shape}
    result = run(program, scene_of([body], [collider], dt, 4, friction_mu=friction) | WEIGHTLESS)
    points, rest = points_of(result, "target"), result.arrays["rest_positions"]
    middle = result.arrays["positions"][:, np.linalg.norm(rest, axis=1).argmin(), 2]
    if (target, tool, friction) == ("cloth", "ball", 0):
        # It may slip to one side, so what counts is the part that covers the ball.
        is_over = np.linalg.norm(points[..., :2], axis=2) < radius
        middle = np.where(is_over, points[..., 2], -np.inf).max(axis=1) - radius / 2
    assert (middle > speed * result.arrays["time"] + low).all()
    # A slack cloth is not all up to speed so soon.
    impulse = -dt * result.arrays["force/tool"][:, 2].sum()
    assert impulse > (0.95 if target == "cube" else 0.1) * mass * speed
    assert impulse == pytest.approx(mass * np.diff(points[-2:, :, 2].mean(axis=1))[0] / dt, rel=0.5)
    assert result.arrays["converged"].all() and crossed_frames(result) == []


@pytest.mark.parametrize("thrown", [False, True])
def test_a_blow_near_the_speed_of_sound_keeps_the_momentum_and_is_told(program, thrown):
    cube, mass, radius = TARGETS["cube"]
    tool = block("tool", (-radius, -radius, -0.012), (2 * radius,) * 3) | {
        "kind": "rigid",
        "material": {"density": 8000},
    }
    scene = scene_of([cube, tool | ({"velocity": [0, 0, 40]} if thrown else {})], [], 1 / 60, 3) | WEIGHTLESS
    result = run(
        program, scene if thrown else held(scene, "ram", {"body": "tool"}, components=[0, 0, "40*t"])
    )
    speed = 20 if thrown else 40  # the two have one mass
    assert np.diff(points_of(result, "target")[-2:, :, 2].mean(axis=1)) * 60 == pytest.approx(speed, rel=0.02)
    assert result.arrays["force/target/tool"][:, 2].sum() / 60 == pytest.approx(mass * speed, rel=0.02)
    assert thrown or result.arrays["force/ram"][:, 2].sum() / 60 == pytest.approx(-2 * mass * speed, rel=0.02)
    assert "shock" in kinds(result) and crossed_frames(result) == []


def test_a_ball_that_picks_up_a_cloth_goes_on_with_it(program):
    ball = {
        "name": "ball",
        "kind": "sphere",
        "center": [0.15, 0.15, -0.2],
        "radius": 0.05,
        "motion": {"translate": [0, 0, "20*t"]},
    }
    result = run(
        program, scene_of([sheet("cloth", (0.3, 0.3), (12, 12), CLOTH)], [ball], 1 / 60, 6, friction_mu=0.3)
    )
    assert points_of(result, "cloth")[-1, :, 2].mean() > 1.7 and crossed_frames(result) == []


@pytest.mark.parametrize("kind", ["solid", "rigid"])
def test_equal_boxes_stand_corner_on_corner(program, kind):
    keys = {"kind": kind, "material": {"density": DENSITY}} if kind == "rigid" else {}
    boxes = [block(f"box{i}", (0, 0, 0.0201 * i), (0.06, 0.04, 0.02), (2, 2, 1)) | keys for i in range(3)]
    result = run(program, scene_of(boxes, dt=0.02, steps=8, friction_mu=0.5))
    assert result.arrays["force/floor"][-1, 2] == pytest.approx(-3 * DENSITY * 4.8e-5 * GRAVITY, rel=1e-3)
    assert "cut" not in kinds(result) and crossed_frames(result) == []


def flat_pouch(apart=0.0, cells=6):
    """Two layers that share their rim, wound outward."""
    grid = np.stack(np.meshgrid(*[np.arange(cells + 1)] * 2, indexing="ij"), axis=-1).reshape(-1, 2)
    inner = ((grid > 0) & (grid < cells)).all(axis=1)
    top = np.c_[0.1 * grid / cells, apart / 2 * inner]
    twins = np.where(inner, len(top) + np.cumsum(inner) - 1, np.arange(len(top)))
    faces = []
    for i, j in np.ndindex(cells, cells):
        a, b = (cells + 1) * i + j, (cells + 1) * (i + 1) + j
        rising = (2 * i < cells) == (2 * j < cells)
        faces += [[a, b, b + 1], [a, b + 1, a + 1]] if rising else [[a, b, a + 1], [b, b + 1, a + 1]]
    mesh = {
        "vertices": np.r_[top, top[inner] * [1, 1, -1]].tolist(),
        "elements": np.r_[faces, twins[faces][:, ::-1]].tolist(),
    }
    material = {"young": 8e8, "poisson": 0.4, "density": 920, "thickness": 5e-5}
    return {"name": "pouch", "kind": "film", "mesh": mesh, "material": material}


@pytest.mark.parametrize("apart", [0, 1e-9, -1e-9])
def test_a_flat_pouch_inflates_and_goes_flat_again(program, apart):
    loads = [{"body": "pouch", "pressure": "table(0, 0.1, 0, -200, 200)"}]
    result = run(program, scene_of([flat_pouch(apart)], [], friction_mu=0.3) | WEIGHTLESS | {"loads": loads})
    volumes = np.linalg.det(result.arrays["positions"][:, result.arrays["faces"]]).sum(axis=1) / 6
    assert volumes.max() > 1e-4 and volumes.min() > 0 and volumes[-1] < 0.02 * volumes.max()
    assert result.arrays["converged"].all() and crossed_frames(result) == []


def test_a_flat_pouch_falls_on_a_ball(program):
    ball = {"name": "ball", "kind": "sphere", "center": [0.045, 0.052, -0.03], "radius": 0.025}
    result = run(program, scene_of([flat_pouch()], [ball], friction_mu=0.5, steps=15))
    assert result.arrays["force/ball"][:, 2].min() < 0
    assert result.arrays["converged"].all() and crossed_frames(result) == []
