"""Real grippers, unchanged, hold soft things."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import lissom
from robot_cases import CLEAR, EXAMPLES, FORMS, crossed_frames, fruit, grasp, in_wrist, wrist_path

G = 9.81
LEAP = "robots/leap_hand/leap_hand_right.urdf"


@pytest.fixture
def robots(corpus):
    pytest.importorskip("mujoco")
    return corpus / "robots"


def wrist_poses(time):
    path = wrist_path(np.asarray(time))
    return Rotation.from_euler("xyz", path[:, 3:]), path[:, :3]


def in_hand(result, name):
    """The middle of a body's surface, frame by frame, in the wrist's frame."""
    own = result["vertex_body"] == list(result["body_names"]).index(name)
    return in_wrist(result["time"], result["positions"][:, own].mean(axis=1))


def wrist_load(result, frame):
    """Newton's law on the wrist's path, for the links as in this frame and the load as it sways."""
    scene, time = result.scene, result["time"]
    turns, places = wrist_poses(time)
    own = scene.bodies["load"].vertices
    masses = [scene.masses[own].sum() + 1000 * result.get("volume/water", [0])[0]]
    centres = [in_hand(result, "load")[frame]]
    for name in list(scene.bodies)[1:]:
        masses.append(scene[f"bodies.{name}.mass"])
        centres.append(turns[frame].inv().apply(result[f"position/{name}"][frame] - places[frame]))
    centre = np.average(centres, axis=0, weights=masses)

    def velocity(at, h=1e-5):
        (before, first), (after, last) = wrist_poses(at - h), wrist_poses(at + h)
        return (after.apply(centre) + last - before.apply(centre) - first) / (2 * h)

    sway = np.gradient(np.gradient(in_hand(result, "load"), time, axis=0), time, axis=0)
    acceleration = (velocity(time) - velocity(time - scene.dt)) / scene.dt
    return -sum(masses) * (acceleration + np.array([0, 0, G])) - masses[0] * turns.apply(sway)


@pytest.mark.parametrize(
    ("form", "load"),
    [
        pytest.param(form, load, marks=[] if (form, load) == ("urdf", "fruit") else pytest.mark.full)
        for form in FORMS
        for load in ("fruit", "pouch", "sheet")
    ],
)
def test_the_robotiq_lifts_yaws_rolls_and_shakes(robots, tmp_path, form, load):
    result = lissom.run(grasp(robots, form, load, tmp_path, dt=0.005), threads=1)
    assert result["converged"].all() and not result.warnings
    first = round(CLEAR / 0.005)
    for pad in FORMS[form].pads:
        force = np.linalg.norm(result[f"force/hand/{pad}"][first:], axis=1)
        assert force[40] > 5 and force == pytest.approx(force[40], rel=0.05)
    wanted = wrist_load(result, first + 40)[first:]
    errors = np.linalg.norm(result["force/wrist"][first:] - wanted, axis=1) / np.linalg.norm(wanted, axis=1)
    assert np.ptp(wanted[:, 2]) > 0.7 * -wanted[40, 2] and errors.max() < 0.01
    assert abs(in_hand(result, "load")[first:] - in_hand(result, "load")[first]).max() < 2e-3
    assert crossed_frames(result) == []


def test_the_robotiqs_fingers_wrap_round_a_cylinder(robots):
    """It meets the pads near their roots, so their tips curl round it and draw it against the palm."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    points = [[0.03 * np.cos(a), y, 0.133 + 0.03 * np.sin(a)] for a in angles for y in (-0.04, 0.04)]
    mesh = {"vertices": points, "elements": ConvexHull(points).simplices}
    hand = {"name": "hand", "path": str(robots / FORMS["mjcf"].path), "max_force": 2}
    scene = {
        "bodies": [{"name": "load", "kind": "rigid", "mesh": mesh, "mass": 0.1}],
        "robots": [hand | {"targets": {"fingers_actuator": "255*min(1, t)"}}],
        "contact": {"friction_mu": 0.2},
        "solver": {"dt": 0.01},
        "simulation": {"steps": 150},
    }
    result = lissom.run(scene, threads=1)
    assert result["converged"].all() and crossed_frames(result) == []
    for side in ("left", "right"):
        joints = (f"joint_position/hand/{side}_{name}_joint" for name in ("spring_link", "follower"))
        assert sum(result[name][-1] for name in joints) > 0.25  # in a pinch the pads stay parallel
        assert result[f"force/load/hand/{side}_follower"][-1, 2] < -3
    assert result["force/load/hand/base_mount"][-1, 2] > 6


def test_the_leap_hand_holds_a_soft_ball_upside_down(corpus):
    closing = {"1": 0.9, "2": 1.3, "3": 1.0, "12": 1.5, "13": 1.0, "14": 0.5, "15": 0.7}
    closing |= {str(int(name) + shift): closing[name] for name in "123" for shift in (4, 8)}
    targets = {str(i): f"{closing.get(str(i), 0)}*(1 - cos(pi*min(1, t/0.6)))/2" for i in range(16)}
    hand = {
        "name": "hand",
        "path": str(corpus / LEAP),
        "rotate": {"axis": [0, 1, 0], "degrees": -90},
        "motion": {"rotate": {"axis": [1, 0, 0], "degrees": "90*(1 - cos(pi*min(1, max(0, t - 0.8)/0.8)))"}},
        "targets": targets,
        "joints": {"*": {"kp": 1, "kd": 0.05}},
    }
    ball = fruit()["bodies"][0] | {
        "mesh": str(EXAMPLES / "ball.msh"),
        "scale": 1.5,
        "translate": [-0.075, 0, 0.07],
    }
    scene = {"bodies": [ball], "robots": [hand], "sensors": [{"name": "wrist", "sum": ["hand/root"]}]}
    result = lissom.run(
        scene | {"contact": {"friction_mu": 0.8}, "solver": {"dt": 0.01}, "simulation": {"steps": 200}},
        threads=1,
    )
    assert result["converged"].all()
    weight = G * result.scene.masses[result.scene.bodies["load"].vertices].sum()
    links = [name for name in result if name.startswith("force/load/hand/") and result[name][-1].any()]
    assert len(links) >= 3
    assert sum(result[name][-1] for name in links) == pytest.approx([0, 0, weight], abs=0.01 * weight)
    assert result["positions"][-1, result["vertex_body"] == 0, 2].max() < -0.02
    assert crossed_frames(result) == []


def test_gradients_by_a_target_and_a_pads_modulus_match_differences():
    """The tongs' servo is compliant, and closes on a rigid block."""
    block = {"name": "fruit", "kind": "rigid", "mesh": {"box": {"size": [0.066, 0.012, 0.035]}}, "mass": 0.05}
    changes = {
        "bodies.0": block | {"translate": [-0.033, -0.0055, 0]},
        "robots.tongs.targets.grip": 0.06,
        "robots.tongs.joints": {"grip": {"kp": 10, "kd": 0.1}},
        "solver.integrator": "euler",
        "solver.tolerance": 1e-7,
        "simulation.steps": 10,
    }
    scene = lissom.load(EXAMPLES / "tongs.yaml", changes)
    result = lissom.run(scene, differentiable=True)
    assert result["force/tongs/right_tip"][-1, 0] > 1
    gradient = result.backward({"joint_position/tongs/grip": np.eye(10)[-1]})
    for path in ("robots.tongs.targets.grip", "bodies.left_pad.material.young"):
        value = float(scene[path])
        plus, minus = (
            lissom.run(scene, {path: value * (1 + change)})["joint_position/tongs/grip"][-1]
            for change in (1e-3, -1e-3)
        )
        assert np.sum(gradient[path]) == pytest.approx((plus - minus) / (2e-3 * value), rel=0.01)
