"""Contact forces, momentum and energy against closed forms."""

import re

import numpy as np
import pytest
from bar_scene import save
from contact_scenes import (
    FLOOR,
    SIDE,
    WEIGHT,
    WEIGHTLESS,
    block,
    centre_of,
    centres_of_mass,
    crossed_frames,
    has_pressed,
    points_of,
    scene_of,
    skin_of,
    static,
)
from physics import CONVERGING, full, gap, kinds, motion, solved_by

from validation_cases import GRAVITY, run

DOWN = np.array([0, 0, -WEIGHT])
SLAB = {"name": "floor", "kind": "box", "min": [-1, -1, -1], "max": [1, 1, 0]}


def stack(ratio, **contact):
    """A cube under a narrower block that is `ratio` times as heavy."""
    size = (0.08, 0.08, 0.05)
    upper = block("upper", (0.01, 0.01, SIDE), size, (2, 2, 1), young=1e8, density=ratio / np.prod(size))
    return scene_of([block("lower", young=1e8), upper], dt=0.02, steps=30, friction_mu=0.3, **contact)


def areas_of(arrays):
    """Each surface vertex's third of the faces around it."""
    corners = arrays["rest_positions"][arrays["faces"]]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    return np.bincount(arrays["faces"].ravel(), np.repeat(areas / 3, 3), len(arrays["rest_positions"]))


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("floor", [FLOOR, SLAB], ids=["plane", "box"])
@pytest.mark.parametrize("d_hat", [1e-3, 1e-4, 1e-5, 1e-6])
def test_a_resting_cube_reads_its_weight(program, d_hat, floor, method):
    result = run(program, solved_by(scene_of([block()], [floor], 0.02, 30, d_hat=d_hat), method))
    assert gap(result.arrays["force/floor"][-1], DOWN) < 1e-3
    assert 0 < points_of(result, "cube")[-1, :, 2].min() < d_hat


@pytest.mark.parametrize("d_hat", [1e-3, 1e-4, 1e-5, 1e-6])
@pytest.mark.parametrize("ratio", [1e-3, 1e3])
def test_a_stack_reads_its_weights(program, ratio, d_hat):
    result = run(program, stack(ratio, d_hat=d_hat))
    assert gap(result.arrays["force/floor"][-1], (1 + ratio) * DOWN) < 1e-3
    assert gap(result.arrays["force/lower/upper"][-1], ratio * DOWN) < 1e-3
    assert crossed_frames(result) == []


def test_torques_are_those_of_the_weights_and_the_earlier_body_is_acted_on(program):
    scene = stack(2)
    scene["bodies"].reverse()
    last = {
        name: array[-1]
        for name, array in run(program, scene).arrays.items()
        if "force/" in name or "torque/" in name
    }
    middle = [SIDE / 2, SIDE / 2, 0]
    for name, force in [("floor", 3 * DOWN), ("upper/lower", -2 * DOWN)]:
        assert gap(last[f"force/{name}"], force) < 1e-3
        assert gap(last[f"torque/{name}"], np.cross(middle, force)) < 1e-3
        assert gap(last[f"normal_force/{name}"] + last[f"friction_force/{name}"], force) < 1e-3


def test_contact_pressure_is_the_weight_over_the_foot_and_zero_elsewhere(program):
    arrays = skin_of(run(program, scene_of([block(cells=(2, 2, 2), poisson=0)], dt=0.02, steps=30)).arrays)
    pressure = arrays["surface/contact_pressure"][-1]
    assert pressure[arrays["rest_positions"][:, 2] == 0] == pytest.approx(WEIGHT / SIDE**2, rel=0.01)
    assert np.array_equal(
        pressure > 0, arrays["rest_positions"][:, 2] < SIDE / 2
    )  # it is linear on each face


def test_the_summary_gives_the_contact_forces(lissom, tmp_path):
    summary = lissom("run", save(tmp_path, stack(2)), "--out", "out.csv").stdout
    for name, weights in [("floor", 3), ("lower/upper", 2)]:
        force = np.array(re.search(rf"^force/{name}: (.*)$", summary, re.MULTILINE)[1].split(), dtype=float)
        assert gap(force, weights * DOWN) < 1e-3


def test_the_penalty_carries_the_weight_at_its_own_gap(program):
    kappa, d_hat = 3000, 1e-3
    heights = {}
    for use_barrier in (False, True):
        scene = scene_of(
            [block(young=1e9)], dt=0.02, steps=40, kappa=kappa, d_hat=d_hat, use_barrier=use_barrier
        )
        result = run(program, scene)
        assert gap(result.arrays["force/floor"][-1], DOWN) < 1e-3
        skin = skin_of(result.arrays)
        bottom = areas_of(skin) * (skin["rest_positions"][:, 2] == 0)
        heights[use_barrier] = np.average(points_of(result, "cube")[-1, :, 2], weights=bottom)
    # The bottom vertices stand for their own face and a quarter of each side.
    assert heights[False] == pytest.approx(d_hat * (1 - WEIGHT / (2 * SIDE**2 * kappa)), rel=1e-3)
    assert heights[True] != pytest.approx(heights[False], rel=0.01)


def test_the_penalty_is_not_crossed_by_an_impact(program):
    result = run(program, scene_of([block(at=(0, 0, 0.01), velocity=[0, 0, -20])], [SLAB], use_barrier=False))
    assert has_pressed(result) and crossed_frames(result) == [] and centre_of(result)[:, 2].min() > 0


@pytest.mark.parametrize("friction", [0, 0.5])
@pytest.mark.parametrize(("cells", "steps"), [(2, 20), (10, 6), full(50, 4)])
def test_a_free_collision_conserves_momentum(program, cells, steps, friction):
    sheet = block("sheet", (0, 0, 0.102), (SIDE, SIDE, 0.01), (cells, cells, 1), velocity=[0.3, 0, -1])
    scene = scene_of([block(cells=(2, 2, 1)), sheet], [], 0.002, steps, friction_mu=friction) | WEIGHTLESS
    result = run(program, scene)
    centres = centres_of_mass(program, scene)
    cube, thrown = (np.diff(centres[name], axis=0) / 0.002 for name in ("cube", "sheet"))
    assert gap(cube + 0.1 * thrown, 0.1 * np.array([0.3, 0, -1])) < 1e-3
    assert cube[-1, 2] < -0.05 and crossed_frames(result) == []
    # The cube weighs 1 kg, so the force on it is its acceleration.
    assert gap(result.arrays["force/cube/sheet"][2:], np.diff(cube, axis=0) / 0.002) < 1e-2


@pytest.mark.parametrize("friction", [0, 0.5])
@pytest.mark.parametrize("young", [1e3, 1e5, 1e7, 1e9])
def test_a_dropped_cube_never_gains_energy(program, young, friction):
    cube = block(at=(0, 0, 0.05), young=young, rotate={"axis": [1, 2, 0], "degrees": 15})
    scene = scene_of([cube], dt=0.005, steps=80, friction_mu=friction)
    result, height = run(program, scene), centres_of_mass(program, scene)["cube"][:, 2]
    energy = result.arrays["kinetic_energy"] + result.arrays["elastic_energy"] + WEIGHT * height
    assert has_pressed(result) and crossed_frames(result) == []
    assert energy.max() == energy[0]
    # The barrier's own energy is not read out, so each frame is held against the last one without any.
    aloft = np.where(result.arrays["force/floor"][:, 2] == 0, energy, np.inf)
    assert (energy[1:] <= np.minimum.accumulate(aloft)[:-1] + 1e-6 * energy[0]).all()


@pytest.mark.parametrize("depth", [0, 1e-4, 0.03])
def test_a_start_that_touches_or_overlaps_gains_no_speed(program, depth):
    bodies = [block("lower", (0, 0, -depth)), block("upper", (0.02, 0.01, SIDE - 2 * depth))]
    result = run(program, scene_of(bodies, steps=5) | WEIGHTLESS)
    assert (
        set(kinds(result)) == ({"initial_overlap"} if depth > 0 else set()) and crossed_frames(result) == []
    )
    assert result.arrays["surface/speed"].max() < 1e-9


def test_millimetres_give_the_motion_of_metres(program):
    def thrown(unit):
        """With `unit` lengths to the metre, and kilograms."""
        keys = {"size": [SIDE * unit] * 3, "young": 1e5 / unit, "density": 1000 / unit**3}
        upper = block("upper", np.array([0.02, 0.01, 0.11]) * unit, velocity=[0.3 * unit, 0, 0], **keys)
        scene = scene_of([block("lower", **keys), upper], friction_mu=0.3)
        return run(
            program, solved_by(scene, "auto", tolerance=1e-7) | {"body_force": [0, 0, -GRAVITY * unit]}
        )

    metres, millimetres = thrown(1), thrown(1000)
    assert gap(motion(millimetres) / 1000, motion(metres)) < 1e-4
    assert gap(millimetres.arrays["force/lower/upper"] / 1000, metres.arrays["force/lower/upper"]) < 1e-4


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("height", [0, 0.05])
@pytest.mark.parametrize("friction", [0, 0.5])
def test_in_statics_the_floor_alone_holds_a_body(program, friction, height, method):
    scene = static(scene_of([block(at=(0, 0, height))], friction_mu=friction, d_hat=1e-4))
    result = run(program, solved_by(scene, method))
    assert gap(result.arrays["force/floor"][-1], DOWN) < 1e-3
    assert 0 < points_of(result, "cube")[-1, :, 2].min() < 1e-4


def test_in_statics_a_stack_reads_its_weights(program):
    arrays = run(program, static(stack(1e3))).arrays
    assert gap(arrays["force/floor"][-1], 1001 * DOWN) < 1e-3
    assert gap(arrays["force/lower/upper"][-1], 1000 * DOWN) < 1e-3
