"""What is made of an MJCF file."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from robot_files import (
    CUBE,
    deviation,
    excluded,
    mjcf,
    mujoco_model,
    mujoco_positions,
    opening,
    points_of,
    scene_with,
    words,
)

import lissom

pytest.importorskip("mujoco")

ROD = '<geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.01"/>'
NO_CONTACT = {"contact": {"enabled": False}}


def body(name, joints="", within="", pos="0.25 0 0", geom=ROD):
    return f'<body name="{name}" pos="{pos}">{joints}{geom}{within}</body>'


def hinge(name, keys=""):
    return f'<joint name="{name}" axis="0 1 0" {keys}/>'


def two_rods(more="", first='damping="0.02"', second='damping="0.002"'):
    return mjcf(body("base", "", body("a", hinge("p", first), body("b", hinge("q", second)))), more)


@pytest.fixture
def load(tmp_path):
    def loaded(text, **keys):
        (tmp_path / "robot.xml").write_text(text)
        return scene_with(tmp_path / "robot.xml", **keys)

    return loaded


@pytest.fixture
def compare(load, tmp_path):
    def compared(text, drive=None, **keys):
        result = lissom.run(load(text, steps=80, dt=0.005, scene=NO_CONTACT, **keys), threads=1)
        expected = mujoco_positions(mujoco_model(tmp_path / "robot.xml"), result["time"], drive)
        assert max(np.ptp(values) for values in expected.values()) > 0.05
        assert deviation(result, expected) < 0.01
        return result

    return compared


TENDON = (
    '<tendon><fixed name="t" {}><joint joint="p" coef="0.5"/><joint joint="q" coef="-2"/></fixed></tendon>'
)


@pytest.mark.parametrize(
    "text",
    [
        two_rods(first='ref="0.3" stiffness="0.4" springref="-0.2" armature="0.003"'),
        two_rods(first='frictionloss="0.05" damping="0.02"'),
        two_rods(TENDON.format('stiffness="0.2" springlength="0.1" damping="0.004"')),
        two_rods('<equality><joint joint1="q" joint2="p" polycoef="0 -0.5 0 0 0"/></equality>', 'ref="0.2"'),
        two_rods('<equality><joint joint1="q"/></equality>'),
        two_rods(TENDON.format("") + '<equality><tendon tendon1="t"/></equality>'),
        two_rods('<equality><weld body1="a" body2="b"/></equality>'),
        mjcf(
            body(
                "a",
                '<joint name="s" type="slide" axis="1 0 1" stiffness="20"/>'
                + hinge("p", 'pos="0.02 0 0" damping="0.002"')
                + '<joint name="q" axis="0 1 2" pos="0.05 0 0.01" damping="0.002"/>',
            )
        ),
    ],
    ids=["spring", "friction", "tendon", "gear", "lock", "tendon tie", "weld", "three joints on a body"],
)
def test_passive_laws_follow_mujoco(compare, text):
    compare(text)


def test_a_loop_that_a_connect_closes_follows_mujoco(compare):
    down = '<geom type="capsule" fromto="0 0 0 0.1 0 -0.1" size="0.01"/>'
    crank = body("crank", hinge("p"), body("bar", hinge("q"), pos="0.1 0 -0.1"), "0 0 0", down)
    rocker = body("rocker", hinge("s"), pos="0.2 0 0", geom=down)
    loop = '<equality><connect body1="bar" body2="rocker" anchor="0.2 0 0"/></equality>'
    assert opening(compare(mjcf(body("base", "", crank + rocker), loop))) < 1e-5


@pytest.mark.parametrize(
    ("orders", "actuator"),
    [
        ("targets", '<position name="u" joint="p" kp="2" kv="0.05" ctrlrange="-0.2 0.2"/>'),
        ("targets", '<position name="u" joint="p" kp="3" gear="-2" forcerange="-0.2 0.2"/>'),
        ("speeds", '<velocity name="u" joint="p" kv="0.1" gear="3"/>'),
        ("forces", '<motor name="u" joint="p" gear="-2" forcerange="-0.1 0.3"/>'),
        (
            "targets",
            '<general name="u" tendon="t" gainprm="0.7" biastype="affine" biasprm="0.1 -0.5 -0.01"/>',
        ),
    ],
)
def test_actuators_follow_mujoco(compare, orders, actuator):
    def drive(data):
        data.ctrl[0] = 0.5 * np.sin(12 * data.time)

    text = two_rods(TENDON.format("") + f"<actuator>{actuator}</actuator>")
    compare(text, drive, **{orders: {"u": "0.5*sin(12*t)"}})


def test_two_actuators_share_a_joint(compare):
    def drive(data):
        data.ctrl[:] = -data.time, 1

    both = '<actuator><position name="p" joint="p" kp="2"/><velocity name="v" joint="p" kv="0.2"/></actuator>'
    compare(two_rods(both), drive, targets={"p": "-t"}, speeds={"v": 1})


def test_an_actuator_keeps_its_unit_in_arrays_controls_and_gradients(load):
    servo = (
        '<general name="u" joint="p" gainprm="0.05" biastype="affine" biasprm="0 -5 -0.2" ctrlrange="0 30"/>'
    )
    orders, path = np.linspace(5, 50, 10), "robots.r.targets.u"
    scene = load(two_rods(f"<actuator>{servo}</actuator>"), steps=10, targets={"u": orders})
    scene = scene.with_overrides({"solver.tolerance": 1e-9, "solver.integrator": "trbdf2"})
    result, name = lissom.run(scene, differentiable=True, threads=1), "joint_position/r/p"
    simulation = lissom.Simulation(scene, {path: 0}, threads=1)
    assert [simulation.step({path: order})[name] for order in orders] == pytest.approx(result[name], abs=1e-8)
    slopes = result.backward({name: np.ones(10)})[path]
    for step in (2, 8):  # within the control's range, and beyond it
        low, high = (lissom.run(scene, {path: orders + e * np.eye(10)[step]}, threads=1) for e in (-0.1, 0.1))
        assert slopes[step] == pytest.approx((high[name] - low[name]).sum() / 0.2, rel=0.01)
    assert slopes[2] > 0


def test_each_world_of_a_batch_has_its_own_robot(load):
    scene = load(
        two_rods('<actuator><position name="u" joint="p" kp="2" gear="2"/></actuator>'), targets={"u": 0}
    )
    worlds = [{"robots.r.links.b.mass": mass} for mass in (0.05, 0.5)]
    found = lissom.Batch(scene, 2, {"robots.r.links.b.mass": [0.05, 0.5]}, threads=1).step(
        {"robots.r.targets.u": np.array([0.1, -0.1])}
    )
    for i, order in enumerate((0.1, -0.1)):
        alone = lissom.Simulation(scene, worlds[i], threads=1).step({"robots.r.targets.u": order})
        assert found["joint_position/r/p"][i] == alone["joint_position/r/p"]
    assert found["joint_position/r/p"][0] > found["joint_position/r/p"][1]


def test_a_joint_that_is_driven_by_its_name_has_its_actuators_effort(load):
    motor = '<actuator><motor name="u" joint="p" gear="4" ctrlrange="-0.5 0.5"/></actuator>'
    scene = load(two_rods(motor), targets={"p": 0})
    assert scene["joints.r/p.max_force"] == 2
    assert "these actuators have no order, and are off: u" in "\n".join(scene.notes)
    with pytest.raises(lissom.InputError, match="this is a motor; put it under 'forces'"):
        load(two_rods(motor), targets={"u": 0})


def test_a_mesh_is_its_convex_hull(load):
    points = np.vstack([CUBE * [0.1, 0.2, 0.3], [[0.05, 0.1, 0.1], [0.02, 0.1, 0.2]]])
    asset = f'<asset><mesh name="m" vertex="{words(points)}"/></asset>'
    scene = load(mjcf(body("a", pos="1 0 0", geom='<geom type="mesh" mesh="m"/>'), asset))
    found = np.unique(np.round(points_of(scene, "a"), 6), axis=0)
    assert found == pytest.approx(np.add(points[:8], [1, 0, 0]))
    assert np.linalg.det(scene.rest_positions[scene.faces]).sum() / 6 == pytest.approx(0.006, rel=1e-5)


def test_excludes_and_affinities_say_what_touches(load):
    masks = {"a": (1, 1), "b": (1, 1), "c": (2, 2), "d": (4, 3), "e": (0, 0)}
    fingers = "".join(
        body(name, hinge(f"j{name}"), "", f"0 {i} 0", f'<geom size="0.1" contype="{t}" conaffinity="{a}"/>')
        for i, (name, (t, a)) in enumerate(masks.items())
    )
    scene = load(mjcf(fingers, '<contact><exclude body1="a" body2="d"/></contact>'))
    assert excluded(scene) == set(map(frozenset, ["ac", "bc", "ad"]))
    assert "bodies.r/e.mesh" not in scene


def test_a_floating_robot_is_held_and_a_loose_object_is_not(load):
    ball = body("ball", "<freejoint/>", pos="0 1 0", geom='<geom size="0.02"/>')
    scene = load(mjcf(body("base", "<freejoint/>") + ball))
    result = lissom.run(scene, threads=1)
    assert result["position/r/base"][-1, 2] == pytest.approx(0, abs=1e-6)
    assert result["position/r/ball"][-1, 2] == pytest.approx(-9.81 * 0.02, rel=0.01)


def test_what_is_passed_over_is_named(load):
    sites = body("a", hinge("p"), '<site name="tip"/>')
    text = mjcf(
        f'<geom name="floor" type="plane" size="1 1 1"/><site name="top" pos="0 0 1"/>{sites}',
        '<tendon><spatial name="cord"><site site="top"/><site site="tip"/></spatial></tendon>'
        '<actuator><motor name="winch" tendon="cord"/></actuator><sensor><jointpos joint="p"/></sensor>',
    )
    notes = "\n".join(load(text).notes)
    for word in ("colliders: floor", "spatial tendons: cord", "fixed tendon: winch", "1 <sensor>"):
        assert word in notes


def test_mujocos_errors_and_its_absence_are_input_errors(load, monkeypatch):
    with pytest.raises(lissom.InputError, match=r"robot\.xml: MuJoCo says: .*wobble"):
        load(two_rods(first='wobble="1"'))
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(lissom.InputError, match=r"lissom\[mjcf\]"):
        load(two_rods())


def test_the_command_compiles_it_in_python(load, program, tmp_path):
    scene = load(two_rods())
    (tmp_path / "scene.json").write_text(json.dumps(scene.to_dict()))

    def check(python):
        command = [program, "check", "--json", tmp_path / "scene.json"]
        return subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"LISSOM_PYTHON": python}
        )

    (robot,) = json.loads(check(sys.executable).stdout)["robots"]
    assert (robot["links"], robot["joints"]) == (["base", "a", "b"], ["root", "p", "q"])
    assert robot["mass"] == pytest.approx(3000 * np.pi * (0.2 * 0.01**2 + 4 / 3 * 0.01**3))
    assert "MJCF needs Python, but" in check(str(tmp_path / "lost")).stderr
