"""Rigid bodies, attachments and rigid regions, against closed forms."""

import numpy as np
import pytest
from contact_scenes import (
    FLOOR,
    SIDE,
    WEIGHT,
    WEIGHTLESS,
    block,
    centres_of_mass,
    crossed_frames,
    held,
    points_of,
    scene_of,
    static,
    whole,
)
from physics import CONVERGING, METHODS, gap, kinds, solved_by
from rigid_scenes import brick, distortion, on_slide, period_of, pinned, weight_of
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from validation_cases import DENSITY, GRAVITY, YOUNG, run, slab


@pytest.mark.parametrize("method", METHODS)
def test_free_fall_is_exact(program, method):
    result = run(program, solved_by(scene_of([brick()], []), method))
    steps = np.arange(1, 21)
    fall = SIDE / 2 - result.arrays["position/brick"][:, 2]
    assert fall == pytest.approx(GRAVITY * 0.01**2 * steps * (steps + 1) / 2, rel=1e-9)


@pytest.mark.parametrize("method", CONVERGING)
def test_a_tumbling_brick_follows_eulers_equations(program, method):
    size, spin, dt = np.array([0.3, 0.2, 0.05]), [1.0, 4.0, 0.5], 2e-4
    scene = scene_of([brick(size=size.tolist(), angular_velocity=spin)], [], dt=dt, steps=5000) | WEIGHTLESS
    scene["simulation"]["save_every"] = 100
    result = run(program, solved_by(scene, method))
    inertia = (size**2).sum() - size**2

    def rates(_, state):
        rate, turn = state[:3], state[3:].reshape(3, 3)
        return [*np.cross(inertia * rate, rate) / inertia, *(turn @ np.cross(np.eye(3), rate)).ravel()]

    exact = solve_ivp(rates, (0, 1), [*spin, *np.eye(3).ravel()], rtol=1e-10, atol=1e-12).y[3:, -1]
    found = Rotation.from_quat(np.roll(result.arrays["orientation/brick"][-1], -1))
    # Implicit Euler slows a spin by about (rate dt)^2 in a step.
    assert (found.inv() * Rotation.from_matrix(exact.reshape(3, 3))).magnitude() < 0.02
    assert distortion(points_of(result, "brick")) < 1e-6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("pivots", [[(0, 0, 0)], [(0, -1, 0), (0, 1, 0)]], ids=["ball", "hinge"])
def test_a_pendulum_has_its_period(program, method, pivots):
    size, length = np.array([0.1, 0.04, 0.2]), 0.25
    bob = brick(at=(-size / 2 - [0, 0, length]).tolist(), size=size.tolist())
    scene = pinned(scene_of([bob], [], dt=2e-3, steps=1600), "brick", *pivots)
    tilt = np.radians(2)
    scene["body_force"] = [GRAVITY * np.sin(tilt), 0, -GRAVITY * np.cos(tilt)]
    arrays = run(program, solved_by(scene, method), converged=method != "vbd").arrays
    centre = arrays["position/brick"]
    gyration = length**2 + (size[0] ** 2 + size[2] ** 2) / 12
    period = period_of(arrays["time"], np.arctan2(centre[:, 0], -centre[:, 2]) - tilt)
    assert period == pytest.approx(2 * np.pi * np.sqrt(gyration / (GRAVITY * length)), rel=1e-3)
    assert np.linalg.norm(centre, axis=1) == pytest.approx(length, rel=1e-5)
    assert np.linalg.norm(arrays["force/pivot"], axis=1) == pytest.approx(weight_of(size), rel=5e-3)


@pytest.mark.parametrize("method", CONVERGING)
def test_a_door_in_statics_swings_down_and_loads_its_hinge(program, method):
    size = [0.2, 0.1, 0.01]
    scene = pinned(scene_of([brick(size=size)], []), "brick", (0, 0, 0.005), (0, 0.1, 0.005))
    scene["loads"] = [{"body": "brick", "force": [weight_of(size), 0, 0]}]
    arrays = run(program, solved_by(static(scene), method)).arrays
    assert arrays["position/brick"][-1] == pytest.approx([0.1 / 2**0.5, 0.05, 0.005 - 0.1 / 2**0.5], abs=1e-5)
    assert arrays["force/pivot"][-1] / weight_of(size) == pytest.approx([1, 0, -1], abs=1e-3)


@pytest.mark.parametrize("method", CONVERGING)
def test_a_blow_conserves_momentum(program, method):
    ball = block(at=(-0.11, 0.03, 0.02), cells=(1, 1, 1), young=1e5, velocity=[1, 0, 0])
    scene = scene_of([ball, brick(mass=3)], [], dt=2e-3, steps=100, friction_mu=0.3) | WEIGHTLESS
    scene = solved_by(scene, method)
    result = run(program, scene)
    struck = 3 * np.diff(result.arrays["position/brick"], axis=0) / 2e-3
    momentum = np.diff(centres_of_mass(program, scene)["cube"], axis=0) / 2e-3 + struck
    assert np.abs(momentum - [1, 0, 0]).max() < 1e-4
    assert struck[-1, 0] > 0.5
    assert 2e-3 * result.arrays["force/brick"].sum(axis=0) == pytest.approx(struck[-1], abs=1e-4)
    assert crossed_frames(result) == []


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("is_static", [False, True], ids=["dynamic", "static"])
def test_a_block_rests_at_the_depth_that_its_weight_gives(program, method, is_static):
    mass, d_hat = 5, 2e-6
    base = block(cells=(2, 2, 2), poisson=0, density=1e-3)
    lid = brick(at=(-0.01, -0.01, SIDE + d_hat), size=(0.12, 0.12, 0.02), mass=mass)
    scene = held(scene_of([base, lid], [], dt=0.02, steps=30, d_hat=d_hat), "ground", slab(2, 0))
    scene["contact"]["friction_mu"] = 0.3
    result = run(program, solved_by(static(scene) if is_static else scene, method))
    depth = SIDE + d_hat + 0.01 - result.arrays["position/brick"][-1, 2]
    strain = mass * GRAVITY / (YOUNG * SIDE**2)
    assert depth == pytest.approx(strain * SIDE, rel=0.01)
    assert result.arrays["force/brick"][-1, 2] == pytest.approx(mass * GRAVITY, rel=1e-3)
    assert result.arrays["force/ground"][-1, 2] == pytest.approx(-mass * GRAVITY, rel=1e-3)


@pytest.mark.parametrize("method", CONVERGING)
def test_thrown_bricks_come_to_rest_on_the_floor(program, method):
    turned = {"rotate": {"axis": [1, 2, 0], "degrees": 25}, "angular_velocity": [3, -5, 2]}
    bricks = [brick("low", (0, 0, 0.06), **turned), brick("high", (0.03, 0.01, 0.25), (0.1, 0.05, 0.03))]
    result = run(program, solved_by(scene_of(bricks, steps=150, friction_mu=0.5), method))
    assert crossed_frames(result) == []
    assert result.arrays["force/floor"][-1, 2] == pytest.approx(-1.15 * WEIGHT, rel=1e-3)
    assert result.arrays["position/low"][-1, 2] == pytest.approx(SIDE / 2, abs=2e-4)
    assert distortion(points_of(result, "low")) < 1e-4


@pytest.mark.parametrize(("degrees", "slides"), [(25, False), (30, True)])
def test_a_brick_on_an_incline(program, degrees, slides):
    scene = scene_of([brick(at=(0, 0, 1e-4), size=(0.1, 0.1, 0.02))], steps=60, friction_mu=0.5)
    angle = np.radians(degrees)
    scene["body_force"] = [GRAVITY * np.sin(angle), 0, -GRAVITY * np.cos(angle)]
    along = run(program, scene).arrays["position/brick"][:, 0]
    expected = GRAVITY * (np.sin(angle) - 0.5 * np.cos(angle)) if slides else 0
    assert np.diff(along, 2)[-20:] / 0.01**2 == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("method", CONVERGING)
def test_a_weight_attached_to_a_bar_stretches_it(program, method):
    bar = block("bar", size=(0.02, 0.02, 0.2), cells=(1, 1, 4), poisson=0, density=1e-3)
    weight = brick(at=(-0.01, -0.01, -0.04), size=(0.04,) * 3, mass=0.05, attach=["end"])
    scene = held(scene_of([bar, weight], []), "top", slab(2, 0.2))
    scene["selectors"]["end"] = slab(2, 0) | {"body": "bar"}
    arrays = run(program, solved_by(static(scene), method)).arrays
    force = 0.05 * GRAVITY
    assert -0.02 - arrays["position/brick"][-1, 2] == pytest.approx(force * 0.2 / (YOUNG * 4e-4), rel=2e-3)
    assert arrays["force/brick"][-1] == pytest.approx([0, 0, force], abs=1e-3 * force)
    assert arrays["force/top"][-1, 2] == pytest.approx(-force, rel=1e-3)


@pytest.mark.parametrize("method", CONVERGING)
def test_a_body_attached_to_a_turning_one_goes_round_with_it(program, method):
    pad = block("pad", (SIDE, 0.02, 0.02), (0.04, 0.06, 0.06), young=1e8)
    scene = scene_of([pad, brick(attach=["back"])], [], dt=0.05, steps=30)
    turn = {"axis": [0, 0, 1], "degrees": "90*min(t, 1)"}
    scene = held(scene, "wrist", whole("brick"), rotate=turn)
    scene["selectors"]["back"] = slab(0, SIDE) | {"body": "pad"}
    result = run(program, solved_by(scene, method))
    rest = result.arrays["rest_positions"]
    assert result.arrays["positions"][-1] == pytest.approx(
        np.c_[-rest[:, 1], rest[:, 0], rest[:, 2]], abs=1e-6
    )
    pad_weight = weight_of((0.04, 0.06, 0.06))
    assert result.arrays["force/brick"][-1] == pytest.approx([0, 0, -pad_weight], abs=1e-3 * pad_weight)
    assert result.arrays["torque/brick"][-1] / pad_weight == pytest.approx([-0.12, -0.05, 0], abs=2e-4)
    assert result.arrays["force/wrist"][-1, 2] == pytest.approx(-pad_weight - WEIGHT, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_rigid_region_feels_the_material_under_it(program, method):
    scene = held(scene_of([block(cells=(2, 2, 4), poisson=0)], [], steps=40), "ground", slab(2, 0))
    scene["selectors"]["lid"] = slab(2, SIDE)
    scene |= {"rigid": ["lid"], "loads": [{"selector": "lid", "force": [0, 0, -10]}]}
    solver = {"num_iterations": 60} if method == "vbd" else {}
    result = run(program, solved_by(scene, method, **solver), converged=method != "vbd")
    sag = 10 / (YOUNG * SIDE) + DENSITY * GRAVITY * SIDE**2 / (2 * YOUNG)
    assert result.of_end(2)[-1, 2] == pytest.approx(-sag, rel=0.01)
    assert distortion(result.arrays["positions"][:, result.arrays["rest_positions"][:, 2] == SIDE]) < 1e-6


def test_a_rigid_region_feels_contact(program):
    scene = scene_of([block(at=(0, 0, 0.01), young=1e5)], [FLOOR], steps=60)
    scene |= {"selectors": {"sole": slab(2, 0.01)}, "rigid": ["sole"]}
    result = run(program, scene)
    assert crossed_frames(result) == []
    assert result.arrays["collider_force/sole"][-1, 2] == pytest.approx(WEIGHT, rel=1e-3)


@pytest.mark.parametrize("law", ["barrier", "planes"])
def test_the_loads_on_a_rigid_region_balance_where_a_contact_straddles_its_rim(program, law):
    ball = {"name": "ball", "kind": "sphere", "center": [0.06, 0.03, 0.1205], "radius": 0.02}
    ball["motion"] = {"translate": [0, 0, "-0.004*t"]}
    scene = (
        held(scene_of([block(cells=(2, 2, 1), young=1e5)], [ball], law=law), "ground", slab(2, 0))
        | WEIGHTLESS
    )
    scene["selectors"]["cap"] = {"box": {"min": [0, 0, SIDE], "max": [SIDE / 2, SIDE, SIDE]}}
    arrays = run(program, static(scene | {"rigid": ["cap"]})).arrays
    pushed = arrays["collider_force/cap"][-1]
    assert 0.1 < -pushed[2] / arrays["force/ball"][-1, 2] < 0.95
    assert gap(-arrays["force/cap"][-1], pushed) < 1e-3


def test_a_slide_takes_the_load_across_it(program):
    scene = on_slide(scene_of([brick()], []), "brick")
    scene["loads"] = [{"body": "brick", "force": [2, 3, 0]}]
    arrays = run(program, scene).arrays
    assert np.diff(arrays["position/brick"], 2, axis=0) / 0.01**2 == pytest.approx(
        np.tile([2, 0, 0], (18, 1)), abs=1e-3
    )
    assert arrays["force/brick_rail"][-1] == pytest.approx([0, 3, -WEIGHT], abs=1e-3)


def test_fixtures_that_tear_a_rigid_body_are_warned_of(program):
    scene = held(scene_of([brick()], [], steps=3), "near", slab(0, 0))
    scene = held(scene, "far", slab(0, SIDE), components=["0.1*t", 0, 0])
    assert "strained" in kinds(run(program, scene, converged=False))


def test_a_rigid_body_driven_into_the_floor_stops_the_run(program):
    scene = held(scene_of([brick(at=(0, 0, 0.01))]), "ram", whole("brick"), components=[0, 0, "-0.3*t"])
    with pytest.raises(
        RuntimeError, match=r"t = 0.04, fixture 'ram' would drive body 'brick' through collider"
    ):
        run(program, scene)
