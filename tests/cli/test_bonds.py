"""Bonds and tear seams, against closed forms."""

import numpy as np
import pytest
from bond_scenes import (
    ACROSS,
    LIFT,
    SIDE,
    THICKNESS,
    TOUGHNESS,
    WIDTH,
    YOUNG,
    box,
    glued,
    kendall,
    label,
    peel,
    seamed,
    sheet,
    strip,
    t_peel,
    trousers,
)
from contact_scenes import block, crossed_frames, held, points_of, scene_of, static
from physics import CONVERGING, METHODS, full, kinds, solved_by
from rigid_scenes import brick
from scipy.spatial.transform import Rotation

from validation_cases import GRAVITY, run


def steady(values):
    """The mean over a peel's last half."""
    return values[len(values) // 2 :].mean(axis=0)


FINE = {"edge": 5e-4, "strength": 4e5}
PEELS = [(30, "auto", FINE), (90, "auto", {}), (90, "newton", {}), (180, "auto", FINE | {"peeled": 0.01})]
PEELS += [full(degrees, "auto", FINE | {"edge": 2.5e-4, "across": 4}) for degrees in (30, 90, 180)]
PEELS += [full(90, "auto", {"across": 25})]


def test_the_reference_has_its_elastic_term():
    assert [kendall(degrees) for degrees in (30, 90, 180)] == pytest.approx([66.752, 9.489, 4.749], abs=1e-3)


@pytest.mark.parametrize(("degrees", "method", "sizes"), PEELS)
def test_peel_follows_kendall(program, degrees, method, sizes):
    result = run(program, solved_by(peel(degrees, **sizes), method))
    arrays = result.arrays
    force = -steady(arrays["force/grip"])
    angle = np.degrees(np.arctan2(force[2], force[0]))
    assert angle == pytest.approx(degrees, rel=0.025)
    assert np.linalg.norm(force) == pytest.approx(kendall(degrees), rel=0.05)
    assert np.linalg.norm(force) == pytest.approx(kendall(angle), rel=0.03)
    for kind, scale in [("force", 1), ("torque", 0.05)]:
        total = sum(arrays[f"{kind}/{name}"] for name in ("grip", "glue", "floor"))
        assert np.abs(total).max() < 2e-3 * scale * kendall(degrees)
    assert np.diff(arrays["dissipated/glue"]).min() >= 0
    assert np.diff(arrays["bonded_area/glue"]).max() <= 0
    assert result.warnings == []


def test_peel_under_the_stress_limiter(program):
    """The slack up to the cap lengthens the tape as it comes off, so the force does more work."""
    scene, cap = peel(90), 0.01
    scene["bodies"][0]["limiter"] = {"kind": "stress", "cap": cap}
    scene["dirichlet"][0]["components"][2] += f" + {cap * 0.04}*min(t, 1)"
    arrays = run(program, scene).arrays
    assert steady(arrays["force/glue"])[2] == pytest.approx(kendall(90) / (1 + cap), rel=0.05)


def test_a_projection_takes_a_bond_for_a_pin(program):
    scene = peel(0, edge=5e-3) | {"dirichlet": [], "loads": [{"selector": "grip", "mass": 0.05}]}
    scene |= {"body_force": [GRAVITY, 0, 0], "solver": {"dt": 0.01}, "simulation": {"steps": 10}}
    scene["bodies"][0]["limiter"] = {"kind": "projection", "cap": 0.01}
    result = run(program, scene)
    assert "does not reach bond 'glue'" in result.arrays["metadata_json"].item()
    assert result.arrays["dissipated/glue"][-1] == 0
    assert result.of_end()[-1, 0] == pytest.approx(0.01 * 0.04, rel=0.05)


def test_two_films_are_peeled_from_each_other(program):
    """The T-peel: each arm turns by 90 degrees, so the force is half of a single tape's."""
    scene = t_peel()
    result = run(program, scene)
    for grip, side in [("grip", -1), ("other_grip", 1)]:
        assert side * steady(result.arrays[f"force/{grip}"])[2] == pytest.approx(kendall(90) / 2, rel=0.05)
    assert crossed_frames(result) == []


def test_two_glued_films_bend_as_a_laminate(program):
    """Their middles are LIFT apart, so each has its own rigidity and that of its stretching."""
    layers = [
        sheet(name, (2 * SIDE, SIDE / 4), (32, 4), (0, 0, z), poisson=0, wrinkling="never")
        for name, z in [("over", LIFT), ("under", 0)]
    ]
    scene = glued(static(scene_of(layers, [])), {"body": "over"}, "under", strength=1e7)
    scene = held(scene, "clamp", {"box": {"min": [-9, -9, -9], "max": [SIDE / 16, 9, 9]}})
    rigidity, length = YOUNG * THICKNESS * (THICKNESS**2 / 6 + LIFT**2 / 2), 2 * SIDE - SIDE / 16
    sag = 2 * 1400 * THICKNESS * GRAVITY * length**4 / (8 * rigidity)
    assert -run(program, scene).of_end()[0, 2] == pytest.approx(sag, rel=0.05)


def test_a_body_is_glued_to_itself(program):
    """The top and the bottom of a flat pouch are both picked, and their glue counts once."""
    pouch = sheet("pouch", (1, 1), (1, 1)) | {
        "mesh": {"box": {"size": [SIDE, SIDE, 2e-4], "cells": [4, 4, 1]}}
    }
    scene = glued(scene_of([pouch], [], steps=1), {"body": "pouch"}, "pouch", strength=1e4)
    scene = held(
        held(scene, "below", box("pouch", high=(9, 9, 0))), "above", box("pouch", low=(-9, -9, 2e-4))
    )
    assert run(program, scene).arrays["bonded_area/glue"] == pytest.approx(SIDE**2)


def test_a_coarse_peel_converges_though_rows_snap_and_is_warned_of(program):
    result = run(program, peel(90, edge=2.5e-3, strength=2e6))
    assert kinds(result) == ["coarse_bond"]
    assert result.arrays["bonded_area/glue"][-1] < 0.7 * 0.025 * WIDTH


@pytest.mark.parametrize("kind", ["rigid", "solid", "film"])
def test_peel_from_a_body(program, kind):
    scene = peel(90, to="base")
    size, at = (0.035, 0.035, 0.01), (-0.03, -0.005, -0.01)
    base = {
        "rigid": brick("base", at, size),
        "solid": block("base", at, size, (2, 1, 1), young=1e9),
        "film": sheet("base", size[:2], (4, 2), (*at[:2], -THICKNESS / 2)),
    }[kind]
    scene["bodies"].append(base)
    arrays = run(
        program, held(scene, "vice", box("base", high=(9, 9, 0 if kind == "film" else -0.01)))
    ).arrays
    assert steady(arrays["force/vice"])[2] == pytest.approx(kendall(90), rel=0.03)
    assert np.abs(arrays["force/vice"] + arrays["force/grip"]).max() < 2e-3 * kendall(90)
    assert np.abs(arrays["torque/vice"] + arrays["torque/grip"]).max() < 1e-4 * kendall(90)


@pytest.mark.parametrize("kind", ["rigid", "solid"])
def test_a_free_substrate_takes_the_bonds_impulse(program, kind):
    size, at, dt = (2 * SIDE, 2 * SIDE, SIDE), (-SIDE, -SIDE, -SIDE), 1e-3
    base = brick("base", at, size) if kind == "rigid" else block("base", at, size, (1, 1, 1), young=1e8)
    scene = label(lift=1e-3, dt=dt, steps=30)
    scene = glued(
        scene | {"contact": {}, "bodies": [*scene["bodies"], base]}, {"body": "label"}, "base", 10, 1e4
    )
    result = run(program, held(scene, "grip", {"body": "label"}, components=[0, 0, "t**2 + 1e3*t**3*10"]))
    arrays = result.arrays
    speed = np.diff(points_of(result, "base")[-2:].mean(axis=1), axis=0)[0] / dt
    assert arrays["bonded_area/glue"][-1] == 0
    assert 1000 * np.prod(size) * speed[2] == pytest.approx(dt * arrays["force/glue"][:, 2].sum(), rel=2e-3)
    assert speed[2] > 0.1


@pytest.mark.parametrize("lift", [0, 5e-5, 6e-5, 1e-3])
def test_a_bond_rests_at_its_initial_offset(program, lift):
    """From an overlap, from within the barrier's range, and from beyond it."""
    arrays = run(program, label(lift, steps=3)).arrays
    assert np.abs(arrays["force/glue"]).max() + np.abs(arrays["force/floor"]).max() < 1e-6
    assert np.ptp(arrays["positions"], axis=0).max() < 1e-12
    assert arrays["bonded_area/glue"] == pytest.approx(SIDE**2)


@pytest.mark.parametrize("lift", [6e-5, 1e-3])
def test_pressing_damages_nothing(program, lift):
    scene = static(label(lift)) | {"loads": [{"body": "label", "force": [0, 0, -5e5 * SIDE**2]}]}
    scene["sensors"] = [{"name": "table", "sum": ["floor", "glue"]}]
    arrays = run(program, scene).arrays
    assert arrays["dissipated/glue"] == 0
    assert arrays["force/table"][0, 2] == pytest.approx(-5e5 * SIDE**2, rel=1e-3)


COLLIDERS = {
    "plane": {},
    "sphere": {"center": [0, 0, -0.1], "radius": 0.1},
    "capsule": {"from": [-1, 0, -0.1], "to": [1, 0, -0.1], "radius": 0.1},
    "box": {"min": [-0.1, -0.1, -0.1], "max": [0.1, 0.1, 0]},
}


@pytest.mark.parametrize("kind", COLLIDERS)
def test_a_label_goes_with_a_collider_that_moves_by_more_than_breaks_it(program, kind):
    motion = {"translate": ["t", 0, "-t"], "rotate": {"axis": [1, 1, 0], "degrees": "1200*t"}}
    scene = label(collider={"name": "base", "kind": kind, "motion": motion, **COLLIDERS[kind]}, steps=10)
    arrays = run(program, scene).arrays
    turn = Rotation.from_rotvec(np.radians(120) * np.array([1, 1, 0]) / np.sqrt(2))
    assert (
        np.abs(arrays["positions"][-1] - turn.apply(arrays["rest_positions"]) - [0.1, 0, -0.1]).max() < 1e-6
    )
    assert arrays["dissipated/glue"][-1] == 0


@pytest.mark.parametrize("kind", ["rigid", "solid", "film"])
def test_the_offset_turns_with_a_body(program, kind):
    size, at = (2 * SIDE, 2 * SIDE, SIDE), (-SIDE, -SIDE, -SIDE)
    base = {
        "rigid": brick("base", at, size),
        "solid": block("base", at, size),
        "film": sheet("base", size[:2], (2, 2), (*at[:2], 0)),
    }
    scene = label(lift=1e-3, steps=10, dt=0.1)
    scene = glued(
        scene | {"contact": {}, "bodies": [*scene["bodies"], base[kind]]}, {"body": "label"}, "base"
    )
    result = run(
        program, held(scene, "hand", {"body": "base"}, rotate={"axis": [1, 0, 0], "degrees": "150*t"})
    )
    rest = result.arrays["rest_positions"][result.arrays["vertex_body"] == 0]
    assert (
        np.abs(points_of(result, "label")[-1] - Rotation.from_euler("x", 150, True).apply(rest)).max() < 1e-7
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_glued_solid_hangs_from_a_ceiling(program, method):
    """The selector takes in the whole cube, of which only the top faces the ceiling."""
    ceiling = {"name": "ceiling", "normal": [0, 0, -1], "offset": -SIDE - LIFT}
    scene = glued(
        scene_of([block(size=[SIDE] * 3)], [ceiling], dt=1e-3, steps=40), {"body": "cube"}, "ceiling", 10, 1e4
    )
    scene = (
        solved_by(scene, method, num_iterations=300) if method == "vbd" else solved_by(static(scene), method)
    )
    arrays = run(program, scene, converged=method != "vbd").arrays
    assert arrays["force/glue"][-1, 2] == pytest.approx(-1000 * SIDE**3 * GRAVITY, rel=2e-3)
    assert arrays["bonded_area/glue"][-1] == pytest.approx(SIDE**2)


@pytest.mark.parametrize("method", CONVERGING)
def test_a_bond_holds_up_to_its_strength(program, method):
    def pulled(share):
        scene = label(steps=1, dt=1) | {"loads": [{"body": "label", "force": [0, 0, share * 1e5 * SIDE**2]}]}
        return run(program, solved_by(scene, method)).arrays

    assert pulled(0.98)["dissipated/glue"] == 0
    assert pulled(1.02)["dissipated/glue"] == pytest.approx(TOUGHNESS * SIDE**2)


@pytest.mark.parametrize("is_static", [False, True])
def test_damage_outlasts_unloading(program, is_static):
    scene = label(dt=0.5, steps=4)
    scene["simulation"]["static"] = is_static
    scene = held(scene, "grip", {"body": "label"}, components=["0.0019*(2 - abs(t - 1)*2)", 0, 0])
    arrays = run(program, scene).arrays
    assert arrays["force/glue"][2, 0] == pytest.approx(arrays["force/glue"][1, 0] / 2)
    assert arrays["dissipated/glue"][1:] == pytest.approx(TOUGHNESS * SIDE**2 * 0.49 / 0.99)


def work_of(arrays, name):
    force, moved = (np.vstack([np.zeros(3), arrays[f"{kind}/{name}"]]) for kind in ("force", "displacement"))
    return -((force[1:] + force[:-1]) * np.diff(moved, axis=0)).sum() / 2


def test_the_work_to_pull_a_seam_apart(program):
    arrays = run(program, seamed(strip(components=("0.0025*t", 0, 0), steps=50), ACROSS)).arrays
    assert work_of(arrays, "grip") == pytest.approx(2e4 * SIDE * THICKNESS, rel=0.01)
    assert arrays["dissipated/seam"][-1] == pytest.approx(2e4 * SIDE * THICKNESS)
    assert arrays["force/seam"][:, 0] == pytest.approx(arrays["force/grip"][:, 0], abs=0.05)
    assert arrays["bonded_area/seam"][[0, -1]] == pytest.approx([SIDE * THICKNESS, 0])


@pytest.mark.parametrize("sizes", [{"width": 0.002, "leg": 0.008, "seam": 0.016, "torn": 0.013}, full({})])
def test_the_work_to_tear_a_seam_along_its_length(program, sizes):
    """The trouser test: each leg moves as far as the tear runs, so its force is half of G h."""
    result = run(program, trousers(**sizes))
    arrays, steady_from = result.arrays, len(result.arrays["time"]) // 2
    assert -steady(arrays["force/up"])[2] == pytest.approx(2e4 * 50e-6 / 2, rel=0.05)
    assert work_of(arrays, "up") + work_of(arrays, "down") == pytest.approx(
        arrays["dissipated/seam"][-1] + arrays["elastic_energy"][-1], rel=0.05
    )
    run_on = np.ptp(arrays["displacement/up"][steady_from:, 0])
    assert np.ptp(arrays["dissipated/seam"][steady_from:]) == pytest.approx(2e4 * run_on * 50e-6, rel=0.05)
    assert result.warnings == []


def test_a_seam_tears_under_the_stress_limiter(program):
    scene = seamed(strip(components=("0.005*t", 0, 0), steps=100), ACROSS)
    scene["bodies"][0]["limiter"] = {"kind": "stress", "cap": 0.03, "compress_cap": 0.03}
    assert work_of(run(program, scene).arrays, "grip") == pytest.approx(2e4 * SIDE * THICKNESS, rel=0.05)


@pytest.mark.parametrize("shift", [1e-4, -1e-7])
def test_an_intact_seam_carries_force_as_the_film_does(program, shift):
    whole = static(strip(components=(shift, 0, 0)))
    forces = [run(program, scene).arrays["force/grip"][0, 0] for scene in (whole, seamed(whole, ACROSS))]
    # Its spring reaches the strength at a hundredth of the breaking opening, and is in series with the film.
    like_film = YOUNG * 0.01 * (2 * 2e4 / 2e7) / 2e7
    assert forces[1] == pytest.approx(forces[0] * 2 * SIDE / (2 * SIDE + like_film), rel=1e-3)


def test_an_intact_seam_carries_bending(program):
    whole = static(strip((32, 16))) | {"dirichlet": [{"selector": "clamp"}], "body_force": [0, 0, -1]}
    whole["selectors"]["clamp"] = box("film", high=(SIDE / 8, 9, 9))
    line = box("film", (SIDE / 2, -9, -9), (SIDE / 2, 9, 9))
    sags = [run(program, scene).of_end()[0, 2] for scene in (whole, seamed(whole, line))]
    assert sags[1] == pytest.approx(sags[0], rel=0.02)


def test_a_seam_that_turns_and_ends_within_the_film_is_at_rest(program):
    scene = strip(steps=2)
    scene["selectors"]["along"] = box("film", (SIDE / 2, SIDE / 2, -9), (1.5 * SIDE, SIDE / 2, 9))
    scene = seamed(scene, ACROSS, strength=5e6)
    scene["bonds"].append(scene["bonds"][0] | {"name": "other", "selector": "along"})
    result = run(program, scene)
    assert len(result.arrays["rest_positions"]) == 81 + 9 + 4
    assert np.abs(result.arrays["positions"] - result.arrays["rest_positions"]).max() < 1e-12
    assert result.warnings == []


@pytest.mark.parametrize("base", ["floor", "rigid"])
def test_a_tape_that_starts_on_its_substrate_holds_a_weight(program, base):
    """The start is repaired before the glue is set. The solve leaves out most of the slab's vertices."""
    tape = sheet("tape", (2 * SIDE, SIDE), (8, 4))
    slab = brick("rigid", (-SIDE, -SIDE, -SIDE), (4 * SIDE, 3 * SIDE, SIDE))
    slab["mesh"]["box"]["cells"] = [12, 12, 4]
    scene = (
        scene_of([tape], steps=30)
        if base == "floor"
        else held(scene_of([slab, tape], [], steps=30), "vice", {"body": "rigid"})
    )
    scene = glued(scene, {"body": "tape"}, base)
    scene |= {"loads": [{"body": "tape", "mass": 0.5}], "body_force": [GRAVITY, 0, 0]}
    arrays = run(program, scene).arrays
    assert arrays["force/glue"][-1, 0] == pytest.approx(0.5 * GRAVITY, rel=2e-3)
    assert not arrays["surface/bond_damage"].any()
