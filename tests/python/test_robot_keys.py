"""The keys of a robot's entry, from files, overrides, controls and logs."""

import pickle
import re

import numpy as np
import pytest
from robot_files import arm, points_of, scene_with

import lissom

HELD = {"shoulder": 0, "elbow": 0}
WRIST = {"sensors": [{"name": "wrist", "sum": ["r/root"]}]}


@pytest.fixture
def load(tmp_path):
    def loaded(text=None, **keys):
        (tmp_path / "arm.urdf").write_text(text or arm())
        return scene_with(tmp_path / "arm.urdf", **keys)

    return loaded


def run(scene, overrides=None, **keys):
    return lissom.run(scene, overrides, threads=1, **keys)


def test_the_wrist_reads_weight_and_inertia(load):
    result = run(load(targets=HELD, translate=[0, 0, 1], motion={"translate": [0, 0, "t*t"]}, scene=WRIST))
    assert result["force/wrist"][-1] == pytest.approx([0, 0, -1.5 * 11.81], abs=0.02)
    assert result["torque/wrist"][-1] == pytest.approx([0, 0.5 * 1.05 * 11.81, 0], abs=0.01)


@pytest.mark.parametrize(
    ("relative", "start", "end"), [(False, [1, 2.1, 3], [1, 2.1, 3.2]), (True, [0.1, 0, 0], [0.1, 0, 0.2])]
)
def test_the_root_starts_in_its_recorded_pose(load, tmp_path, relative, start, end):
    (tmp_path / "wrist.csv").write_text("t,x,y,z,yaw (deg)\n0,1,2,3,90\n0.2,1,2,3.2,90\n")
    scene = load(targets=HELD, motion={"path": tmp_path / "wrist.csv", "relative": relative})
    assert points_of(scene, "base").mean(0) == pytest.approx(start)
    assert run(scene)["position/r/base"][-1] == pytest.approx(end, abs=1e-5)


def test_a_drive_stalls_at_the_files_effort_or_at_max_force(load):
    scene = load(arm(effort=0.2), targets=HELD)
    for overrides, effort in [({}, 0.2), ({"robots.r.max_force.elbow": 0.3}, 0.3)]:
        assert run(scene, overrides)["joint_force/r/elbow"][5] == pytest.approx(-effort, rel=1e-3)
    assert run(scene, {"robots.r.max_force": 9})["joint_force/r/elbow"].mean() == pytest.approx(
        -0.4905, rel=0.01
    )


def test_a_drive_keeps_the_files_speed_limit_and_says_so(load):
    scene = load(arm(speed=0.5), targets={"shoulder": 0, "elbow": 1})
    assert "faster than their max_speed, and will lag: r/elbow (0.5)" in scene.notes[-1]
    assert run(scene)["joint_position/r/elbow"][-1] == pytest.approx(0.1, rel=0.01)


def test_a_stalled_drive_turns_back_at_once_and_at_its_speed_limit(load):
    result = run(load(arm(speed=2, limits=(0, 0.1)), targets=HELD | {"elbow": np.repeat([0.2, -0.2], 10)}))
    assert result["joint_position/r/elbow"][[9, 12, 15]] == pytest.approx([0.1, 0.04, 0], abs=0.01)
    assert abs(result["joint_speed/r/elbow"]).max() < 2.02


def test_a_drive_that_catches_up_does_not_rebound(load):
    result = run(load(targets=HELD, joints={"elbow": {"position": 0.2}}, max_force={"elbow": 0.7}, steps=80))
    assert result["joint_force/r/elbow"][-20:] == pytest.approx(-0.5 * 9.81 * 0.1, rel=0.005)


@pytest.mark.parametrize("dt", [1e-2, 1e-3, 1e-4])
def test_a_held_arm_bears_its_weight_from_the_first_frame(load, dt):
    torque = run(load(targets=HELD, dt=dt, max_force=5))["joint_force/r/shoulder"]
    assert torque == pytest.approx(-0.5 * 9.81 * (0.1 + 0.35), rel=0.01)


def test_a_target_in_degrees_is_noted(load):
    assert "angles are in radians" in "\n".join(load(targets={"elbow": 45}).notes)
    assert "radians" not in "\n".join(load(targets={"elbow": 2.5}).notes)


def test_a_base_may_stand_on_the_floor(load):
    floor = {"contact": {"colliders": [{"name": "floor", "offset": -0.01}]}}
    text = arm().replace('xyz="0.25 0 0"', 'xyz="0.25 0 0.05"', 1)
    scene = load(text, steps=60, targets={"shoulder": 0}, joints={"elbow": {"damping": 0.05}}, scene=floor)
    assert "'r/base' is welded in place" in "\n".join(scene.notes)
    result = run(scene)
    assert result["positions"][..., 2].min() > -0.01 - 1e-6 and result["force/floor"][-1, 2] < -2


@pytest.mark.parametrize(("joint", "weight"), [("root", [0, -1.5, 0]), ("elbow", [0, 0, 0.5])])
def test_a_sensors_own_axes_are_its_links(load, tmp_path, joint, weight):
    """The log rolls the root by a right angle, and the file the last link by another."""
    (tmp_path / "wrist.csv").write_text("t,x,y,z,roll (deg)\n0,1,2,3,90\n1,1,2,3,90\n")
    sensors = {"sensors": [{"name": "s", "sum": [f"r/{joint}"], "axes": "own"}]}
    text = arm(rpy=f"{np.pi / 2} 0 0")
    scene = load(text, targets=HELD, motion={"path": tmp_path / "wrist.csv"}, scene=sensors)
    assert run(scene)["force/s"][-1] == pytest.approx(9.81 * np.array(weight), abs=1e-3)


def test_the_roots_motion_takes_arrays(load):
    heights = 0.01 * np.linspace(0.05, 1, 20) ** 2
    result = run(load(targets=HELD), {"robots.r.motion.translate": np.outer(heights, [0, 0, 1])})
    assert result["position/r/base"][:, 2] == pytest.approx(heights, abs=1e-6)


def test_a_steered_root_stays_with_its_mount_when_it_meets_another_body(load):
    box = {"name": "box", "kind": "rigid", "mesh": {"box": {"size": [0.1] * 3}}, "mass": 0.1}
    more = {"bodies": [box | {"translate": [0.5, 0.1, -0.05]}], "body_force": [0, 0, 0]}
    simulation = lissom.Simulation(load(targets=HELD, scene=more), threads=1)
    for step in range(1, 61):
        report = simulation.step({"robots.r.motion.translate": [0, 0.002 * step, 0]})
        assert report["position/r/base"][1] == pytest.approx(0.002 * step, abs=1e-6)
    assert report["position/box"][1] > 0.17


@pytest.mark.parametrize("mass", [None, 1, 2.5])
def test_the_gradient_by_a_links_mass_is_its_lever(load, mass):
    result = run(load(targets=HELD, links={"lower": {"mass": mass}} if mass else {}), differentiable=True)
    gradient = result.backward({"joint_force/r/shoulder": np.eye(20)[-1]})
    assert gradient["robots.r.links.lower.mass"] == pytest.approx(-9.81 * 0.35, rel=1e-3)


def test_speeds_and_forces(load):
    scene = load(speeds={"shoulder": 0.5}, forces={"elbow": "0.01*t"}, scene={"body_force": [0, 0, 0]})
    result = run(scene)
    assert result["joint_position/r/shoulder"][-1] == pytest.approx(0.1, rel=0.01)
    assert result["joint_force/r/elbow"][-1] == pytest.approx(0.002, rel=0.03)


def test_another_unit_of_length_gives_the_same_motion(load):
    text = arm(kind="prismatic", axis="1 0 -1", effort=2, more='<dynamics damping="3" friction="0.5"/>')
    metres = run(load(text, targets={"elbow": 0}))
    millimetres = run(load(text, targets={"elbow": 0}, scale=1000, scene={"body_force": [0, 0, -9810]}))
    for name, unit in (("shoulder", 1), ("elbow", 1000)):
        expected = unit * metres[f"joint_position/r/{name}"]
        assert millimetres[f"joint_position/r/{name}"] == pytest.approx(expected, abs=0.01 * np.ptp(expected))


@pytest.mark.parametrize("name", ["0", "joint_0.0", "left arm/elbow", "a.damping", "肘"])
def test_any_name_serves_in_paths_controls_and_results(load, name):
    path, output = f"robots.r.targets.{name}", f"joint_position/r/{name}"
    scene = load(arm(second=name), steps=3, targets={"shoulder": 0, name: "t"})
    assert path in scene.parameters()
    assert scene.array(path) == pytest.approx([0.01, 0.02, 0.03])
    changed = scene.with_overrides({path: np.array([0.01, 0.03, 0.05]), f"robots.r.joints.{name}.damping": 2})
    assert changed[f"robots.r.joints.{name}.damping"] == 2
    assert run(changed)[output] == pytest.approx([0.01, 0.03, 0.05], abs=1e-3)
    assert lissom.Simulation(scene, threads=1).step({path: -0.02})[output] == pytest.approx(-0.02, abs=1e-3)


@pytest.mark.parametrize("has_contact", [True, False])
def test_the_root_and_a_limit_are_controls(load, has_contact):
    contact = {"enabled": has_contact, "colliders": [{"offset": -1}]}
    scene = load(targets=HELD, max_force={"elbow": 5}, scene={"contact": contact})
    simulation = lissom.Simulation(scene, threads=1)
    simulation.step({"robots.r.motion.translate": [0, 1e-4, 0]})
    simulation.step()
    report = simulation.step({"robots.r.max_force.elbow": 0.1})
    report = simulation.step()
    assert report["position/r/base"] == pytest.approx([0.1, 1e-4, 0], abs=1e-6)
    assert report["joint_force/r/elbow"] == pytest.approx(-0.1, rel=1e-3)


def test_gradients_match_differences(load):
    scene = load(
        steps=6, targets={"shoulder": 0.1}, links={"lower": {"mass": 0.4}}, joints={"shoulder": {"kp": 20}}
    )
    scene = scene.with_overrides({"solver.tolerance": 1e-9, "solver.integrator": "trbdf2"})
    name = "position/r/lower"
    gradient = run(scene, differentiable=True).backward({name: np.ones((6, 3))})
    for path in ("targets.shoulder", "links.lower.mass", "joints.shoulder.kp", "translate.2"):
        path, step = f"robots.r.{path}", 1e-3
        low, high = (run(scene, {path: scene[path] + change})[name].sum() for change in (-step, step))
        assert gradient[path] == pytest.approx((high - low) / (2 * step), rel=0.01), path


def test_a_pad_rides_on_its_link(load):
    pad = {
        "name": "pad",
        "mesh": {"box": {"size": [0.04, 0.02, 0.01], "cells": [2, 1, 1]}},
        "translate": [0.6, -0.01, 0.01],
        "material": {"young": 1e6, "poisson": 0.3, "density": 1000},
    }
    more = {"bodies": [pad], "selectors": {"back": {"body": "pad", "side": "-z"}}}
    scene = load(
        targets={"shoulder": 0, "elbow": "-t"}, attach={"lower": ["back"]}, friction_mu=0.9, scene=more
    )
    result = run(scene)
    centre = result["positions"][-1, scene.bodies["pad"].vertices].mean(0) - [0.5, 0, 0]
    assert np.arctan2(centre[2], centre[0]) == pytest.approx(0.2 + np.arctan2(0.015, 0.12), abs=1e-3)
    assert scene["bodies.r/lower.friction_mu"] == 0.9
    assert not scene.notes


def test_a_scene_gives_back_what_was_written(load):
    scene = load(targets=HELD, max_force=3)
    assert scene.to_dict().keys() == {"robots", "solver", "simulation"}
    assert not any("/" in path for path in scene.parameters())
    for copy in (lissom.load(scene.to_dict()), pickle.loads(pickle.dumps(scene))):
        assert copy["joints"] == scene["joints"]


def test_a_run_resumes_unless_the_file_has_changed(load, tmp_path):
    def break_off(_step):
        raise InterruptedError

    keys, out, name = (
        {"targets": {"shoulder": "t"}, "steps": 6},
        tmp_path / "out.npz",
        "joint_position/r/elbow",
    )
    with pytest.raises(InterruptedError):
        run(load(**keys), out=out, progress=break_off)
    with pytest.raises(lissom.InputError, match=r"robots\.r\.path"):
        run(load(arm(effort=7), **keys), out=out, resume=True)
    resumed = run(load(**keys), out=out, resume=True)
    assert resumed.metadata["resumed_from_step"] == 1
    assert np.array_equal(resumed[name], run(load(**keys))[name])


TIMES, SHOULDER, ELBOW = [0, 0.033, 0.05, 0.2], [0.1, 0.12, 0.11, 0.3], [-0.2, -0.2, -0.21, -0.3]
STAMP = 1_700_000_000


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,elbow,shoulder,current", "{t},{e},{s},3"),
        ("Time [ms];Shoulder [deg];Elbow (°)", "{ms};{s_deg};{e_deg}"),
        ("t,shoulder_target,shoulder_pos,shoulder_vel,elbow_pos_deg", "{t},1,{s},5,{e_deg}"),
        (
            "__time,/joint_states/shoulder/effort,/joint_states/shoulder/position,/joint_states/elbow/position",
            "{stamp:.3f},9,{s},{e}",
        ),
        (
            "%time,field.header.seq,field.name0,field.name1,field.position0,field.position1,field.velocity0",
            "{ns},7,elbow,shoulder,{e},{s},0",
        ),
        ("time,name,position,velocity", "{t},shoulder,{s},0\n{t},wheel,4,0\n{t},elbow,{e},0"),
        (None, f"{STAMP},{{fraction}},,shoulder,elbow,{{s}},{{e}},0,0"),
        (
            "__time,/joint_states/shoulder/position,/joint_states/elbow/position",
            "{stamp:.3f},{s},\n{stamp:.3f},,{e}",
        ),
        (None, f"{STAMP},{{fraction}},,wheel,shoulder,4,{{s}},0,0\n{STAMP},{{fraction}},,elbow,{{e}},0"),
        (
            "%time,field.header.seq,field.name0,field.name1,field.position0,field.position1",
            "{ns},7,wheel,shoulder,4,{s}\n{ns},7,elbow,{e}",
        ),
    ],
    ids=[
        "plain",
        "units",
        "suffixes",
        "PlotJuggler",
        "rostopic",
        "long",
        "ros2",
        "sparse",
        "two on ros2",
        "two on ros1",
    ],
)
def test_joints_start_on_a_log_and_follow_it(load, tmp_path, header, row):
    rows = [
        row.format(
            t=t,
            s=s,
            e=e,
            ms=round(1e3 * t),
            s_deg=np.degrees(s),
            e_deg=np.degrees(e),
            stamp=STAMP + t,
            fraction=round(1e9 * t),
            ns=STAMP * 10**9 + round(1e9 * t),
        )
        for t, s, e in zip(TIMES, SHOULDER, ELBOW, strict=True)
    ]
    (tmp_path / "log.csv").write_text("\n".join([header, *rows] if header else rows))
    scene = load(log=tmp_path / "log.csv", max_force=1e3)
    assert [one["position"] for one in scene["joints"][1:]] == pytest.approx([0.1, -0.2])
    result = run(scene)
    for name, values in (("shoulder", SHOULDER), ("elbow", ELBOW)):
        assert result[f"joint_position/r/{name}"] == pytest.approx(
            np.interp(result["time"], TIMES, values), abs=2e-4
        )


def test_a_logs_columns_and_units_can_be_given(load, tmp_path):
    (tmp_path / "log.csv").write_text("10 0 0\n30 45 90\n")
    log = {
        "path": tmp_path / "log.csv",
        "columns": {"t": 1, "elbow": 3},
        "degrees": True,
        "rate": 100,
        "start": 10,
    }
    scene = load(log=log)
    assert scene.array("joints.r/elbow.target")[9] == pytest.approx(np.pi / 4)
    assert "it has no positions for shoulder" in "\n".join(scene.notes)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("t,q0,q1\n0,1,1\n1,1,1", "log.csv:1: it names none of the joints"),
        ("t,elbow\n0,0\n1,90", "takes 'elbow' from 0 to 90, but its limits are -2 and 2; give 'degrees'"),
        ("9,0,,elbow,shoulder,0,0,1,1\n9,5,,elbow,shoulder,n/a,0,1,1", 'log.csv:2: column 6 holds "n/a"'),
        ("t,elbow\n1,0\n0,1", "log.csv:3: the time falls"),
        ("t,elbow\n0,0\n1,lost\n2,0", 'log.csv:3: column "elbow" holds "lost"'),
        ("t,elbow [mm]\n0,0\n1,1", "is in \"mm\"; give 'degrees'"),
        ("t,elbow_pos,elbow_angle\n0,0,0\n1,1,1", "may hold 'elbow'; choose"),
    ],
)
def test_a_bad_log_is_refused(load, tmp_path, table, message):
    (tmp_path / "log.csv").write_text(table)
    with pytest.raises(lissom.InputError, match=re.escape(message)):
        load(log=tmp_path / "log.csv")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"targets": {"elbo": 0}}, "robots.r.targets.elbo: there is no joint that turns or slides 'elbo'"),
        ({"targets": {"elbow": "2t"}}, "robots.r.targets.elbow: in the expression"),
        ({"targets": {"elbow": np.zeros(3)}}, "robots.r.targets.elbow: expected 20 values"),
        ({"targets": {"elbow": "curve(0, 1, 0, 2)"}}, "with rising times"),
        ({"targets": {"elbow": "curve(0, 1, 2)"}}, "pairs of a time and a value"),
        ({"targets": HELD, "speeds": {"elbow": 1}}, "joint 'elbow' has another order already"),
        ({"max_force": {"elbow": 1}}, "robots.r.max_force.elbow: there is no drive for 'elbow'"),
        ({"targets": HELD, "max_force": {"elbow": -1}}, "robots.r.max_force.elbow: '-1' is out of range"),
        ({"attach": {"hand": ["pad"]}}, "robots.r.attach.hand: there is no link 'hand'"),
        ({"attach": {"lower": ["pad"]}}, "robots.r.attach.lower.0: there is no selector 'pad'"),
        ({"joints": {"elbow": {"position": 3}}}, "beyond its limits, -2 and 2"),
        ({"scene": {"sensors": [{"name": "s", "sum": ["r/wrist"]}]}}, "r/root"),
    ],
)
def test_bad_keys_are_refused(load, keys, message):
    with pytest.raises(lissom.InputError, match=re.escape(message)):
        load(**keys)
