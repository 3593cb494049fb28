"""Moving colliders, drives and sensors, against closed forms."""

from pathlib import Path

import numpy as np
import pytest
from bar_scene import load
from contact_scenes import (
    FLOOR,
    SIDE,
    WEIGHT,
    WEIGHTLESS,
    block,
    centre_of,
    held,
    points_of,
    scene_of,
    static,
)
from physics import CONVERGING, full, solved_by
from rigid_scenes import CUBE, brick, gripper, on_slide

from validation_cases import GRAVITY, YOUNG, run, slab

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "gripper.yaml"


def slip_of(result):
    """How far the cube's two gripped faces have sunk."""
    points = points_of(result, "cube")
    return -points[:, np.abs(points[0, :, 0]) > 0.49 * CUBE, 2].mean(axis=1)


@pytest.mark.parametrize(("method", "steps"), [("auto", 1040), ("newton", 100), full("newton", 1040)])
def test_a_pinch_holds_below_coulombs_limit(program, method, steps):
    result = run(program, solved_by(gripper(0.9, steps=steps), method))
    arrays = result.arrays
    assert arrays["force/left"][-1, 0] == pytest.approx(-1, rel=1e-3)
    assert np.abs(slip_of(result)).max() < 10e-6
    assert (arrays["force/left"] + arrays["force/right"])[60:, 2] == pytest.approx(-0.9, rel=1e-3)


@pytest.mark.parametrize("method", CONVERGING)
def test_a_pinch_drops_above_it(program, method):
    result = run(program, solved_by(gripper(1.1, steps=48), method))
    mass = 1000 * CUBE**3
    assert np.diff(slip_of(result), 2)[-3:] / 0.01**2 == pytest.approx(0.1 / mass, rel=0.02)


def test_the_wrist_reads_an_off_centre_load_while_it_rises(program):
    scene = gripper(0, force=3, lift="0.05*max(0, t - 0.5)", steps=100)
    scene["selectors"]["edge"] = slab(1, CUBE / 2) | {"body": "cube"}
    scene["loads"] = [{"selector": "edge", "force": [0, 0, "-0.9*min(1, max(0, 5*(t - 0.2)))"]}]
    arrays = run(program, scene).arrays
    assert arrays["position/wrist"][-1, 2] == pytest.approx(0.125)
    assert arrays["force/wrist"][-1] == pytest.approx([0, 0, -0.9], abs=1e-3)
    assert arrays["torque/wrist"][-1, 0] == pytest.approx(-0.9 * CUBE / 2, rel=0.01)


def test_a_grasp_gives_the_same_bytes_on_any_number_of_threads(lissom, tmp_path):
    results = []
    for threads in (1, 2):
        lissom("run", EXAMPLE, "--out", "out.npz", "--threads", threads, "--steps", 85)
        arrays, _ = load(tmp_path / "out.npz")
        del arrays["step_seconds"], arrays["metadata_json"]
        results.append({name: array.tobytes() for name, array in arrays.items()})
    assert not arrays["force/table"][-1].any() and arrays["force/wrist"][-1, 2] < 0
    assert results[0] == results[1]


def test_a_squeezed_body_is_lifted_without_being_held_back(program):
    """A steady lift is predicted exactly, however hard the body is squeezed."""
    scene = gripper(0, force=4, gap=0, lift="0.05*max(0, t - 0.3)", steps=100, young=1e4)
    scene["drives"][0]["distance"] = "0.1*t"
    arrays = run(program, scene | {"body_force": [0, 0, -GRAVITY]}).arrays
    assert arrays["force/wrist"][-1, 2] == pytest.approx(-1000 * CUBE**3 * GRAVITY, rel=1e-3)
    assert arrays["iterations"][-10:].max() <= 1


def test_finely_meshed_pads_grip_as_plain_ones(program):
    scene = gripper(0.9, lift="0.05*max(0, t - 0.5)", steps=60)
    plain = run(program, scene).arrays
    for pad in scene["bodies"][1:]:
        pad["mesh"]["box"]["cells"] = [4, 30, 30]
    result = run(program, scene)
    for name in ("force/wrist", "force/left_rail", "torque/left_rail", "drive_force/grip"):
        assert result.arrays[name][-1] == pytest.approx(plain[name][-1], abs=1e-3)
    moves = points_of(result, "left")[-1] - points_of(result, "left")[0]
    assert len(moves) > 2000
    assert np.abs(moves - (plain["position/left"][-1] - plain["position/left"][0])).max() < 1e-6


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("is_static", [False, True], ids=["dynamic", "static"])
def test_a_drive_follows_until_it_stalls(program, method, is_static):
    bodies = [block(poisson=0, young=1e5), brick(at=(-0.012, -0.01, -0.01), size=(0.01, 0.12, 0.12))]
    scene = (
        on_slide(held(scene_of(bodies, [], dt=0.02, steps=50), "wall", slab(0, SIDE)), "brick") | WEIGHTLESS
    )
    drive = {"name": "servo", "body": "brick", "direction": [1, 0, 0], "distance": "0.01*t", "max_force": 5}
    scene["drives"] = [drive]
    arrays = run(program, solved_by(static(scene, 10) if is_static else scene, method)).arrays
    early = arrays["time"] < 0.15
    assert arrays["drive_distance/servo"][early] == pytest.approx(0.01 * arrays["time"][early], abs=2e-6)
    assert arrays["drive_force/servo"][-1] == pytest.approx(5)
    assert arrays["force/brick"][-1, 0] == pytest.approx(-5, rel=1e-3)
    assert arrays["force/wall"][-1, 0] == pytest.approx(5, rel=1e-3)
    assert arrays["drive_distance/servo"][-1] == pytest.approx(0.002 + 5 / (1e5 * SIDE), abs=2e-4)


def test_a_weak_drive_lets_its_load_down_and_a_released_one_drops_it(program):
    scene = on_slide(scene_of([brick()], []), "brick", (0, 0, None))
    scene["drives"] = [{"body": "brick", "direction": [0, 0, 1], "distance": 0, "max_force": 4, "until": 0.1}]
    falling = np.diff(run(program, scene).arrays["position/brick"][:, 2], 2) / 0.01**2
    assert falling[:8] == pytest.approx(4 - GRAVITY, rel=1e-3)
    assert falling[8:] == pytest.approx(-GRAVITY, rel=1e-3)


SUPPORTS = {
    "plane": FLOOR,
    "box": {"name": "floor", "kind": "box", "min": [-1, -1, -0.1], "max": [1, 1, 0]},
}


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("support", SUPPORTS)
def test_a_lift_weighs_its_acceleration(program, method, support):
    floor = SUPPORTS[support] | {"motion": {"translate": [0, 0, "2*t**2"]}}
    arrays = run(program, solved_by(scene_of([block()], [floor], steps=40), method)).arrays
    assert arrays["force/floor"][-1, 2] == pytest.approx(-(GRAVITY + 4), rel=1e-3)


@pytest.mark.parametrize("body", [block, brick])
@pytest.mark.parametrize("support", SUPPORTS)
@pytest.mark.parametrize(("pull", "expected"), [(2, 2), (8, 0.5 * GRAVITY)])
def test_a_belt_drags_by_the_relative_motion(program, body, support, pull, expected):
    floor = SUPPORTS[support] | {"motion": {"translate": [f"{pull}*t**2/2", 0, 0]}}
    scene = scene_of([body("cube", (0, 0, 1e-4), (0.1, 0.1, 0.02))], [floor], steps=30, friction_mu=0.5)
    along = points_of(run(program, scene), "cube")[:, :, 0].mean(axis=1)
    assert np.diff(along, 2)[-5:] / 0.01**2 == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("support", SUPPORTS)
def test_a_turntable_carries_a_block_round(program, support):
    floor = SUPPORTS[support] | {"motion": {"rotate": {"axis": [0, 0, 1], "degrees": "90*t**2"}}}
    scene = scene_of([block(at=(0.1, 0, 1e-4), size=(0.1, 0.1, 0.02))], [floor], steps=100, friction_mu=0.8)
    assert centre_of(run(program, scene))[-1, :2] == pytest.approx([-0.05, 0.15], abs=1e-4)


@pytest.mark.parametrize("support", SUPPORTS)
def test_a_tilting_floor_lets_go_at_the_angle_of_friction(program, support):
    floor = SUPPORTS[support] | {"motion": {"rotate": {"axis": [0, 1, 0], "degrees": "10*t"}}}
    plate = block(at=(-0.05, 0, 1e-4), size=(0.1, 0.1, 0.02))
    arrays = run(program, scene_of([plate], [floor], dt=0.02, steps=145, friction_mu=0.5)).arrays
    force, tilt = arrays["force/floor"], np.radians(10 * arrays["time"])
    ratio = np.tan(np.arctan2(force[:, 0], -force[:, 2]) + tilt)
    assert ratio[20:] == pytest.approx(np.minimum(np.tan(tilt[20:]), 0.5), abs=3e-3)


@pytest.mark.parametrize(
    "shape", [{"kind": "sphere"}, {"kind": "capsule", "from": [0, -1, 0], "to": [0, 1, 0]}]
)
def test_a_roller_that_only_spins_drags(program, shape):
    spin = {"rotate": {"axis": [0, 1, 0], "degrees": "360*t"}}
    roller = shape | {"name": "roller", "radius": 0.05, "motion": spin}
    scene = scene_of([brick(at=(-0.04, -0.03, 0.0501))], [roller], friction_mu=0.3)
    arrays = run(program, on_slide(scene, "brick", (0, 0, None))).arrays
    assert arrays["force/roller"][-1] == pytest.approx([-0.3 * WEIGHT, 0, -WEIGHT], abs=1e-3 * WEIGHT)
    assert arrays["torque/roller"][-1, 1] == pytest.approx(-0.3 * WEIGHT * 0.05, rel=5e-3)


def test_a_moving_bowl_takes_its_contents_along(program):
    bowl = {"name": "bowl", "kind": "sphere", "radius": 0.2, "outside": False}
    scene = scene_of(
        [block(at=(-0.05, -0.05, -0.18))], [bowl | {"motion": {"translate": [0, 0, "t"]}}], steps=60
    )
    result = run(program, scene)
    offsets = result.arrays["positions"] - result.arrays["position/bowl"][:, None]
    assert np.linalg.norm(offsets, axis=-1).max() < 0.2
    assert result.arrays["force/bowl"][-1, 2] == pytest.approx(-WEIGHT, rel=0.01)


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("is_static", [False, True], ids=["dynamic", "static"])
def test_a_platen_compresses_a_block(program, method, is_static):
    platen = {"name": "platen", "normal": [0, 0, -1], "offset": -SIDE - 1e-3}
    platen["motion"] = {"translate": [0, 0, "-0.002*min(2*t, 1)"]}
    scene = scene_of([block(poisson=0)], [platen], dt=0.1, steps=10, d_hat=1e-6) | WEIGHTLESS
    scene = held(scene, "ground", slab(2, 0))
    arrays = run(program, solved_by(static(scene, 2) if is_static else scene, method)).arrays
    assert arrays["force/platen"][-1, 2] == pytest.approx(YOUNG / 2 * (1 / 0.99 - 0.99) * SIDE**2, rel=5e-3)


@pytest.mark.parametrize("method", ["auto", "newton", "vbd"])
@pytest.mark.parametrize("tip", [(0.003, 0.003), (0.4, 0.002)], ids=["needle", "blade"])
def test_a_sharp_tool_cannot_slip_between_the_vertices(program, method, tip):
    low = [0.07 - tip[0] / 2, 0.03, SIDE + 0.001]
    tool = {"name": "tool", "kind": "box", "min": low, "max": [low[0] + tip[0], 0.03 + tip[1], 0.3]}
    tool["motion"] = {"translate": [0, 0, "-0.1*t"]}
    scene = held(scene_of([block(cells=(1, 1, 1))], [tool], steps=10) | WEIGHTLESS, "ground", slab(2, 0))
    result = run(program, solved_by(scene, method), converged=method != "vbd")
    corners = result.arrays["positions"][-1][result.arrays["rest_positions"][:, 2] == SIDE]
    assert corners[:, 2].min() < SIDE - 0.009
    assert result.arrays["force/tool"][-1, 2] > 100


def test_a_collider_that_would_crush_a_rigid_body_stops_the_run(program):
    ram = {"name": "ram", "kind": "box", "min": [-1, -1, 0.105], "max": [1, 1, 0.2]}
    scene = scene_of([brick()], [ram | {"motion": {"translate": [0, 0, "-0.2*t"]}}])
    with pytest.raises(RuntimeError, match=r"t = 0.03, collider 'ram' would pass through body 'brick' at"):
        run(program, held(scene, "ground", slab(2, 0)))


def test_a_turn_too_fast_for_the_step_is_refused(program):
    floor = FLOOR | {"motion": {"rotate": {"axis": [0, 0, 1], "degrees": "36000*t"}}}
    with pytest.raises(RuntimeError, match=r"collider 'floor' turns by 360 degrees .* lower solver.dt"):
        run(program, scene_of([block()], [floor]))


def on_wrist(scene, axis, degrees, centres=(0, 0), **keys):
    for fixture, centre in zip(scene["dirichlet"], centres, strict=True):
        fixture |= {"rotate": {"axis": axis, "center": [centre, 0, 0], "degrees": degrees}} | keys
    return scene


def test_slides_and_their_drive_turn_with_a_wrist(program):
    scene = on_wrist(gripper(0.5, steps=80), [0, 0, 1], "45*(1 - cos(pi*min(1, max(0, 2*t - 0.5))))")
    arrays = run(program, scene).arrays
    spin = np.pi**2 / 2 * np.sin(np.pi * np.clip(2 * (arrays["time"] - 0.005) - 0.5, 0, 1))
    grip = 1 - 0.036 * 0.025 * spin**2  # less the pad's own centripetal force
    assert np.linalg.norm(arrays["force/left"][20:, :2], axis=1) == pytest.approx(grip[20:], rel=0.01)
    assert arrays["force/left"][-1, 1:] == pytest.approx([-1, -0.25], abs=0.01)
    assert (arrays["force/left_rail"] + arrays["force/right_rail"])[-1, 2] == pytest.approx(-0.5, abs=0.01)
    assert arrays["position/right"][-1, :2] == pytest.approx([0, 0.025], abs=1e-4)


@pytest.mark.parametrize(
    ("axis", "centres"), [([1, 0, 0], (0, 0)), ([0, 0, 1], (-0.0252, 0.0252))], ids=["roll", "rollers"]
)
def test_fingers_that_turn_about_themselves_close_along_the_worlds_axis(program, axis, centres):
    scene = on_wrist(gripper(0, gap=0.02, steps=10), axis, "300*t", np.multiply(centres, 45 / 25.2).tolist())
    assert run(program, scene).arrays["position/left"][-1] == pytest.approx([-0.044, 0, 0], abs=1e-5)


def test_a_wrist_that_is_told_to_leave_the_line_of_closing_behind_is_refused(program):
    scene = on_wrist(gripper(0, steps=1), [0, 0, 1], "10*t", axes="world")
    with pytest.raises(RuntimeError, match=r"drives.grip.direction: fixtures turn both fingers.*axes: own"):
        run(program, scene)
