"""Real grippers, unchanged, beside MuJoCo."""

import numpy as np
import pytest
from robot_files import deviation, excluded, mujoco_model, mujoco_positions, opening, points_of, scene_with

import lissom

ROBOTIQ_MJCF = "robots/robotiq_2f85/2f85.xml"
ROBOTIQ_URDF = "robots/robotiq_arg85_description/robots/robotiq_arg85_description.URDF"
LEAP = "robots/leap_hand/leap_hand_right.urdf"
NO_CONTACT = {"contact": {"enabled": False}}


@pytest.fixture(autouse=True)
def _judge():
    pytest.importorskip("mujoco")


def check(result, expected):
    assert result["converged"].all()
    assert max(np.ptp(values) for values in expected.values()) > 0.2
    assert deviation(result, expected) < 0.01
    assert opening(result) < 1e-5


@pytest.mark.parametrize("file", [ROBOTIQ_MJCF, ROBOTIQ_URDF, LEAP])
def test_the_wrist_reads_the_files_weight(corpus, file):
    import mujoco

    sensors = {"sensors": [{"name": "wrist", "sum": ["r/root"]}]}
    scene = scene_with(corpus / file, steps=3, joints={"*": {"friction": 10}}, scene=sensors)
    if file == ROBOTIQ_MJCF:
        mass = mujoco.mj_getTotalmass(mujoco_model(corpus / file))
    else:
        mass = sum(float(text.split('"')[1]) for text in (corpus / file).read_text().split("<mass")[1:])
    result = lissom.run(scene, threads=1)
    assert not result.warnings
    assert result["force/wrist"][-1] == pytest.approx([0, 0, -9.81 * mass], abs=2e-3 * 9.81 * mass)


def test_the_robotiq_of_mjcf_follows_mujoco(corpus):
    order = {"fingers_actuator": "120*(1 - cos(2*pi*t/0.6))"}
    result = lissom.run(scene_with(corpus / ROBOTIQ_MJCF, 60, targets=order, scene=NO_CONTACT), threads=1)

    def drive(data):
        data.ctrl[0] = 120 * (1 - np.cos(2 * np.pi * data.time / 0.6))

    check(result, mujoco_positions(mujoco_model(corpus / ROBOTIQ_MJCF), result["time"], drive))


@pytest.mark.parametrize(
    ("file", "names"), [(ROBOTIQ_URDF, ["finger_joint"]), (LEAP, [*map(str, range(16))])]
)
def test_a_urdf_under_soft_servos_follows_mujoco(corpus, file, names):
    """They are so soft that weight and inertia matter. MuJoCo has no limit on speed."""
    kp, kd = 0.1, 0.004
    scene = scene_with(
        corpus / file,
        100,
        0.005,
        targets=dict.fromkeys(names, "0.25*(1 - cos(4*pi*t))"),
        joints={"*": {"kp": kp, "kd": kd, "max_speed": 100}},
        scene=NO_CONTACT,
    )
    result, model = lissom.run(scene, threads=1), mujoco_model(corpus / file)
    driven = [model.joint(name).dofadr[0] for name in names]

    def drive(data):
        target = 0.25 * (1 - np.cos(4 * np.pi * data.time))
        data.qfrc_applied[driven] = kp * (target - data.qpos[driven]) - kd * data.qvel[driven]

    expected = mujoco_positions(model, result["time"], drive)
    assert np.abs(expected[names[0]] - 0.25 * (1 - np.cos(4 * np.pi * result["time"]))).max() > 0.05
    check(result, expected)


def test_the_robotiq_has_mujocos_hulls_and_only_its_fingers_meet(corpus):
    from scipy.spatial import ConvexHull

    scene = scene_with(corpus / ROBOTIQ_MJCF, scene={"sensors": [{"name": "pad", "sum": ["r/left_pad"]}]})
    hull = points_of(scene, "left_driver")
    assert len(ConvexHull(hull).vertices) > 0.9 * len(hull)
    assert len(points_of(scene, "left_pad")) == 12  # two boxes in one shell
    assert {"left_pad", "left_coupler"} in excluded(scene)
    assert {"left_pad", "right_follower"} not in excluded(scene)
