"""Joints between rigid bodies, against MuJoCo and against closed forms."""

import numpy as np
import pytest
from linkages import G, bar, joint, mjcf_of, mujoco_run, opening, scene_of

import lissom

pytestmark = pytest.mark.filterwarnings("error::lissom.LissomWarning")

BARS = [bar("upper", [0, 0, 0]), bar("lower", [0.3, 0, 0])]
SHOULDER, ELBOW = joint("shoulder", "upper", [0, 0, 0]), joint("elbow", "lower", [0.3, 0, 0], parent="upper")
MOMENT = 0.5 * G * 0.15  # of a level bar's weight about its end
INERTIA = 0.5 * (0.3**2 / 3 + 0.02**2 / 12)
WEIGHTLESS = {"body_force": [0, 0, 0]}


def one_bar(steps=100, scene=None, **keys):
    return lissom.run(scene_of(BARS[:1], [SHOULDER | keys], steps, **(scene or {})))


def expect_as_mujoco(bodies, joints, more="", controls=None, **keys):
    result = lissom.run(scene_of(bodies, joints, **keys))
    theirs = mujoco_run(mjcf_of(bodies, joints, more), result["time"], controls)
    for entry in joints:
        if entry["kind"] in ("hinge", "slide") and entry["name"] in theirs:
            wanted = theirs[entry["name"]]
            assert abs(result[f"joint_position/{entry['name']}"] - wanted).max() < 0.01 * np.ptp(wanted)
        if entry["kind"] in ("hinge", "ball"):
            assert opening(result, entry) < 1e-5 * 0.3
    for body in bodies:
        assert abs(result[f"position/{body['name']}"] - theirs[body["name"]]).max() < 0.01 * 0.3
    return result


@pytest.mark.parametrize("method", ["auto", "newton"])
def test_a_double_pendulum_follows_mujoco(method):
    result = expect_as_mujoco(BARS, [SHOULDER, ELBOW], solver={"method": method})
    assert np.ptp(result["joint_position/elbow"]) > 2
    assert result["time_step_loss"][-1] < 0.01 * result["kinetic_energy"].max()


@pytest.mark.parametrize("closure", ["hinge", "ball"])
def test_a_four_bar_follows_mujoco(closure):
    bodies = [
        bar("crank", [0, 0, 0], 0.1, 0.3),
        bar("coupler", [0.1, 0, 0], 0.3, 0.4),
        bar("rocker", [0.3, 0, 0.1], 0.2, 0.2),
    ]
    joints = [
        joint("a", "crank", [0, 0, 0]),
        joint("b", "coupler", [0.1, 0, 0], parent="crank"),
        joint("c", "rocker", [0.3, 0, 0.2], parent="coupler"),
        joint("d", "rocker", [0.3, 0, -0.1], kind=closure),
    ]
    result = expect_as_mujoco(bodies, joints, contact={"enabled": False})
    assert np.ptp(result["joint_position/a"]) > 1


@pytest.mark.parametrize(
    "second",
    [
        {"axis": [0, 1, 1], "stiffness": 0.5, "rest": 0.3, "damping": 0.01, "armature": 0.005},
        {"kind": "slide", "axis": [1, 0, 0.2], "stiffness": 80, "damping": 0.5, "armature": 0.2},
        {"kind": "ball", "at": [0.3, 0.05, 0]},
    ],
    ids=["hinge", "slide", "ball"],
)
def test_springs_dampers_and_armatures_follow_mujoco(second):
    elbow = {
        key: value for key, value in (ELBOW | second).items() if (key, second.get("kind")) != ("axis", "ball")
    }
    expect_as_mujoco(BARS, [SHOULDER | {"damping": 0.05, "armature": 0.02}, elbow], steps=60)


def test_a_servo_on_a_coupling_follows_mujoco():
    shares = [{"joint": "shoulder", "ratio": 0.5}, {"joint": "elbow", "ratio": 1}]
    cord = {
        "name": "cord",
        "kind": "coupling",
        "of": shares,
        "target": "-sin(4*t)",
        "kp": 8,
        "kd": 0.3,
        "max_force": 1.2,
    }
    more = (
        '<tendon><fixed name="cord">'
        '<joint joint="shoulder" coef="0.5"/><joint joint="elbow" coef="1"/></fixed>'
        '</tendon><actuator><position tendon="cord" kp="8" kv="0.3" forcerange="-1.2 1.2"/></actuator>'
    )
    result = expect_as_mujoco(
        BARS, [SHOULDER | {"damping": 0.2}, ELBOW, cord], more, lambda t: -np.sin(4 * t)
    )
    assert abs(result["joint_force/cord"]).max() == pytest.approx(1.2, rel=1e-6)
    assert result["joint_force/elbow"] == pytest.approx(result["joint_force/cord"])


def test_a_gear_gives_its_ratio_and_its_inertia():
    bodies = [BARS[0], bar("other", [0, 0.1, 0])]
    follower = joint("gear", "other", [0, 0.1, 0], follows={"joint": "shoulder", "ratio": -3})
    result = lissom.run(scene_of(bodies, [SHOULDER | {"force": 0.2}, follower], **WEIGHTLESS))
    angle = 0.2 / (10 * INERTIA) * result["time"] ** 2 / 2
    assert result["joint_position/shoulder"] == pytest.approx(angle, rel=1e-3)
    assert result["joint_position/gear"] == pytest.approx(-3 * angle, rel=1e-3)
    assert result["joint_force/gear"][1:] == pytest.approx(-0.06, rel=1e-3)
    assert result["work"][-1] == pytest.approx(0.2 * angle[-1], rel=1e-3)


def test_a_hinge_counts_its_turns_and_starts_with_its_bodys_spin():
    wheel = bar("upper", [-0.15, 0, 0], angular_velocity=[0, 10, 0])
    result = lissom.run(scene_of([wheel], [SHOULDER | {"armature": 0.05, "position": 1}]))
    assert result["joint_position/shoulder"] == pytest.approx(1 + 10 * result["time"], rel=1e-3)


@pytest.mark.parametrize("max_force", [None, 5])
def test_a_drive_follows_its_target_with_the_torque_that_takes(max_force):
    result = one_bar(target="0.5*t*t", **({"max_force": max_force} if max_force else {}))
    time = result["time"]
    assert result["joint_position/shoulder"] == pytest.approx(time**2 / 2, abs=1e-4)
    assert result["joint_speed/shoulder"][2:] == pytest.approx(time[2:], abs=2e-3)
    wanted = INERTIA - MOMENT * np.cos((time - 0.005) ** 2 / 2)
    assert result["joint_force/shoulder"][2:] == pytest.approx(wanted[2:], rel=2e-3)


def test_a_weak_drive_stalls_at_its_limit():
    result = one_bar(300, target=0, max_force=MOMENT / 2, damping=0.15)
    assert result["joint_position/shoulder"][-1] == pytest.approx(np.pi / 3, rel=1e-3)
    assert result["joint_force/shoulder"][-1] == pytest.approx(-MOMENT / 2, rel=1e-6)


def test_a_drive_by_speed_speeds_up_with_its_limit():
    result = one_bar(scene=WEIGHTLESS, speed=2, max_force=4 * INERTIA)
    time = result["time"]
    assert result["joint_position/shoulder"] == pytest.approx(
        np.where(time < 0.5, 2 * time**2, 2 * time - 0.5), abs=2e-3
    )


def test_an_order_is_no_faster_than_max_speed():
    """It goes at that speed until it is 10 ms away, and then slows with that time constant."""
    result = one_bar(target=-1, max_speed=2, max_force=100)
    time = result["time"]
    left = np.where(time < 0.49, 1 - 2 * time, 0.02 * np.exp(-(time - 0.49) / 0.01))
    assert result["joint_position/shoulder"] == pytest.approx(left - 1, abs=2e-3)


def test_friction_holds_without_creep_or_slides_as_coulomb_says():
    assert abs(one_bar(300, friction=1.05 * MOMENT)["joint_position/shoulder"][-1]) < 2e-4
    result = one_bar(50, kind="slide", axis=[0, 0, -1], friction=0.25 * G)
    assert result["joint_position/shoulder"][-1] == pytest.approx(G / 2 * 0.5**2 / 2, rel=2e-3)
    assert result["friction_loss"][-1] == pytest.approx(result["kinetic_energy"][-1], rel=5e-3)


def test_a_stop_takes_a_blow_without_a_rebound():
    result = one_bar(range=[-1, 0.5])
    angle = result["joint_position/shoulder"]
    assert abs(angle[np.argmax(angle > 0.499) :] - 0.5).max() < 1e-3
    assert angle.max() < 0.5 + 1e-5
    assert result["joint_force/shoulder"][-1] == pytest.approx(-MOMENT * np.cos(0.5), rel=1e-3)
    assert result["damping_loss"][-1] == pytest.approx(MOMENT * np.sin(0.5), rel=0.03)


def test_statics_balance_springs_and_hang_a_chain():
    static = {"steps": 1, "dt": 1, "simulation": {"static": True}}
    result = lissom.run(scene_of(BARS, [SHOULDER | {"stiffness": 3}, ELBOW], **static))
    first, second = result["joint_position/shoulder"][-1], result["joint_position/elbow"][-1]
    assert 3 * first == pytest.approx(3 * MOMENT * np.cos(first), rel=1e-3)
    assert first + second == pytest.approx(np.pi / 2, rel=1e-3)


def test_a_sensor_at_a_weld_reads_weight_and_inertia_on_a_wrist_that_turns():
    motion = {"translate": [0, 0, "t*t"], "rotate": {"axis": [0, 0, 1], "degrees": "90*t*t"}}
    joints = [joint("flange", "upper", [0, 0, 0], kind="weld", parent="wrist"), ELBOW | {"target": 0}]
    result = lissom.run(
        scene_of(
            BARS,
            joints,
            contact={"colliders": [{"name": "wrist", "kind": "frame", "motion": motion}]},
            sensors=[{"name": "cell", "sum": ["flange"], "axes": "own"}],
        )
    )
    spin, inertia = np.pi * (result["time"][-1] - 0.005), 0.6**2 / 3
    force, torque = [0.3 * spin**2, -0.3 * np.pi, -(G + 2)], [0, 0.3 * (G + 2), -inertia * np.pi]
    assert result["force/cell"][-1] == pytest.approx(force, abs=0.005 * G)
    assert result["torque/cell"][-1] == pytest.approx(torque, abs=0.005 * 0.3 * G)
    assert result["work"][-1] == pytest.approx(result["kinetic_energy"][-1], rel=5e-3)


def test_a_parent_that_a_fixture_holds_or_hinges_is_as_one_on_a_joint():
    pivot = {"body": "upper", "points": [[0, -0.01, 0], [0, 0.01, 0]]}
    held = lissom.run(
        scene_of(BARS, [ELBOW], 60, selectors={"pivot": pivot}, dirichlet=[{"selector": "pivot"}])
    )
    theirs = mujoco_run(mjcf_of(BARS, [SHOULDER, ELBOW]), held["time"])["elbow"]
    assert abs(held["joint_position/elbow"] - theirs).max() < 0.01 * np.ptp(theirs)


def test_a_free_chain_keeps_its_momentum():
    elbow = ELBOW | {"target": "sin(6*t)"}
    result = lissom.run(scene_of([BARS[0], BARS[1] | {"mass": 1}], [elbow], **WEIGHTLESS))
    centre = (result["position/upper"] + 2 * result["position/lower"]) / 3
    assert abs(centre - [0.35, 0, 0]).max() < 1e-4


def test_a_weld_lets_go():
    result = lissom.run(scene_of(BARS[:1], [joint("glue", "upper", [0, 0, 0], kind="weld", until=0.2)], 50))
    fallen = G / 2 * np.maximum(result["time"] - 0.2, 0) ** 2
    assert result["position/upper"][:, 2] == pytest.approx(-fallen, abs=1e-4)


def test_a_link_without_a_shape_has_its_inertia_and_meets_nothing():
    ghost = {"name": "upper", "kind": "rigid", "mass": 0.5, "center_of_mass": [0.15, 0, 0]}
    ghost["inertia"] = [0.5 * 0.02**2 / 6, *[INERTIA - 0.5 * 0.15**2] * 2]
    colliders = [
        {"kind": "plane", "offset": -0.1},
        {"kind": "sphere", "center": [0.1, 0, -0.1], "radius": 0.05},
    ]
    result = lissom.run(scene_of([ghost], [SHOULDER], contact={"colliders": colliders}))
    assert result["joint_position/shoulder"] == pytest.approx(one_bar()["joint_position/shoulder"], abs=1e-3)


@pytest.mark.parametrize("how", ["joined", "collide", "excluded"])
def test_a_lid_passes_through_its_box_unless_they_collide(how):
    bodies = [bar("lid", [0, 0, 0]), bar("box", [0, 0, -0.1])]
    hinge = joint("hinge", "lid", [0, 0, 0]) | ({} if how == "excluded" else {"parent": "box"})
    joints = [
        joint("foot", "box", [0, 0, 0], kind="weld"),
        hinge | ({"collide": True} if how == "collide" else {}),
    ]
    contact = {"exclude": [["box", "lid"]] if how == "excluded" else []}
    angle = lissom.run(scene_of(bodies, joints, 50, contact=contact))["joint_position/hinge"]
    if how == "collide":
        assert 0.3 * np.sin(angle.max()) + 0.01 * np.cos(angle.max()) == pytest.approx(0.09, rel=1e-3)
    else:
        assert angle.max() > 2


def test_mechanisms_apart_are_islands_that_keep_their_own_joints():
    far = [bar("upper2", [0, 5, 0]), bar("lower2", [0.3, 5, 0])]
    joints = [
        joint("shoulder2", "upper2", [0, 5, 0]),
        joint("elbow2", "lower2", [0.3, 5, 0], parent="upper2", follows="shoulder2"),
    ]
    both = lissom.run(scene_of(BARS + far, [SHOULDER, ELBOW, *joints], 30))
    alone = lissom.run(scene_of(far, joints, 30))
    for name in ("joint_position/elbow2", "joint_force/shoulder2", "force/elbow2"):
        assert both[name] == pytest.approx(alone[name], abs=1e-3 * abs(alone[name]).max())


def test_targets_come_from_formulas_arrays_and_steps_alike():
    joints = [SHOULDER | {"force": -2}, ELBOW | {"target": "2*t", "max_force": 5}]
    scene = scene_of(BARS, joints, 20)
    wanted, targets = lissom.run(scene)["position/lower"][-1], 0.02 * np.arange(1, 21)
    assert lissom.run(scene, {"joints.elbow.target": targets})["position/lower"][-1] == pytest.approx(
        wanted, abs=1e-4
    )
    simulation = lissom.Simulation(scene.with_overrides({"joints.elbow.target": 0}))
    for target in targets:
        report = simulation.step({"joints.elbow.target": target})
    assert report["position/lower"] == pytest.approx(wanted, abs=1e-4)


def test_a_run_resumes_to_the_same_bytes(tmp_path):
    scene = scene_of(
        BARS, [SHOULDER | {"armature": 0.01, "friction": 0.1}, ELBOW | {"speed": 3, "max_force": 1}], 30
    )

    def interrupt(step):
        if step == 17:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lissom.run(scene, out=tmp_path / "run.npz", progress=interrupt)
    resumed = lissom.run(scene, out=tmp_path / "run.npz", resume=True)
    assert resumed.metadata["resumed_from_step"] > 0
    assert np.array_equal(resumed["positions"], lissom.run(scene)["positions"])


def test_the_gradient_by_each_steps_target_matches_differences():
    scene = scene_of(BARS, [SHOULDER | {"damping": 0.1}, ELBOW | {"target": "2*t*t", "max_force": 5}], 20)
    result = lissom.run(scene, differentiable=True)
    by_target = result.backward({"joint_position/shoulder": np.ones(20)})["joints.elbow.target"]
    targets, change = 2 * result["time"] ** 2, 1e-3 * np.sin(np.pi * result["time"] / 0.2) ** 2
    base = lissom.run(scene, {"joints.elbow.target": targets}, differentiable=True)
    by_array = base.backward({"joint_position/shoulder": np.ones(20)})["joints.elbow.target"]
    plus, minus = (lissom.run(scene, {"joints.elbow.target": targets + sign * change}) for sign in (1, -1))
    difference = (plus["joint_position/shoulder"] - minus["joint_position/shoulder"]).sum() / 2
    assert by_array @ change == pytest.approx(difference, rel=0.01)
    assert by_target @ change == pytest.approx(difference, rel=0.01)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"child": "uper"}, "no rigid body or region 'uper'.*upper"),
        ({"parent": "upper"}, "is the child too"),
        ({"axis": None}, "a hinge needs the key 'axis'"),
        ({"range": [10, 90]}, "placed at 0, which is not from 10 to 90"),
        ({"max_force": 1}, "bounds a drive"),
        ({"target": 1, "speed": 1}, "target.*speed|speed.*target"),
        ({"target": 1, "kd": 1}, "give that one's 'kp'"),
        ({"kind": "ball", "target": 1}, "no coordinate to drive"),
        ({"follows": "shoulder"}, "this joint itself"),
        ({"follows": {"joint": "elbow", "offset": 1}}, "have the offset 0"),
        ({"name": "lower"}, "is also a rigid body"),
    ],
)
def test_bad_joints_are_refused(change, words):
    entry = {key: value for key, value in (SHOULDER | change).items() if value is not None}
    with pytest.raises(lissom.InputError, match=words):
        scene_of(BARS, [entry, ELBOW])


def test_an_armature_feels_nothing_of_a_wrist_that_spins_across_its_axis():
    spinning = {
        "name": "wrist",
        "kind": "frame",
        "motion": {"rotate": {"axis": [0, 0, 1], "degrees": "300*t*t"}},
    }
    joints = [
        joint("flange", "upper", [0, 0, 0], kind="weld", parent="wrist"),
        ELBOW | {"armature": 1, "target": 0.5, "position": 0.5},
    ]
    result = lissom.run(scene_of(BARS, joints, contact={"colliders": [spinning]}))
    assert result["joint_force/elbow"][5:] == pytest.approx(-MOMENT, rel=0.01)


def test_an_arm_that_is_held_still_comes_to_rest():
    held = {"target": 0, "max_force": 9}
    result = lissom.run(scene_of(BARS, [SHOULDER | held, ELBOW | held], 30))
    assert result["joint_force/elbow"][15:] == pytest.approx(-MOMENT, rel=1e-4)
    assert (result["substeps"][15:] == 1).all()


def test_restitution_is_refused_on_a_link():
    with pytest.raises(lissom.InputError, match="a body with a joint cannot rebound"):
        scene_of([BARS[0] | {"restitution": 0.5}], [SHOULDER])


def test_a_card_pinched_on_a_wrist_that_yaws_does_not_shear_its_pads():
    """Its mid-surface swings round each pad by its thickness, which is no slip."""
    jaws = [bar(name, [0.02, y, 0], 0.02, 0.05) for name, y in (("left", 0.0106), ("right", -0.0106))]
    mesh = {"sheet": {"size": [0.04, 0.04], "cells": [5, 5]}}
    card = {"name": "card", "kind": "film", "mesh": mesh, "translate": [0.01, 0, -0.02]}
    card |= {"rotate": {"axis": [1, 0, 0], "degrees": 90}}
    card |= {"material": {"young": 1e9, "poisson": 0.3, "density": 900, "thickness": 1e-3}}
    drive = {"kind": "slide", "parent": "wrist", "target": "0.005*t", "max_force": 10}
    slides = [
        joint(f"{name}_slide", name, [0, 0, 0], [0, y, 0], **drive)
        for name, y in (("left", -1), ("right", 1))
    ]
    yaw = {"rotate": {"axis": [0, 0, 1], "degrees": "45*(1 - cos(pi*min(1, max(0, t - 0.1)/0.5)))"}}
    contact = {"friction_mu": 0.8, "colliders": [{"name": "wrist", "kind": "frame", "motion": yaw}]}
    result = lissom.run(scene_of([*jaws, card], slides, 70, contact=contact, **WEIGHTLESS))
    assert result["force/left"][-1] == pytest.approx([-10, 0, 0], abs=0.05)
