"""MuJoCo on the grasp of robot_cases.py: the same gripper's file, fruit, effort, friction and path."""

import time
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import meshio
import numpy as np

from mujoco_ipc import add
from robot_cases import EFFORT, FORMS, FRICTION, Floats, closing, fruit, wrist_path

FRAME = 0.01


class Grasp(NamedTuple):
    seconds: float
    surface: Floats  # the fruit's vertices in each frame
    penetration: float


def document(robots: Path, dt: float) -> str:
    """The wrist is three joints with stiff servos, since a mocap body has no velocity for friction."""
    path = robots / FORMS["mjcf"].path
    root = ElementTree.parse(path).getroot()
    compiler, option, world, actuators = (
        next(root.iter(tag)) for tag in ("compiler", "option", "worldbody", "actuator")
    )
    compiler.set("meshdir", str(path.parent / "assets"))
    option.attrib |= {"timestep": str(dt), "integrator": "discrete"}
    actuators[0].set("forcerange", f"{-EFFORT} {EFFORT}")
    for geom in root.iter("geom"):
        geom.set("friction", str(FRICTION))
    base = world[0]
    world.remove(base)
    wrist = add(world, "body", name="wrist")
    add(wrist, "inertial", pos=[0, 0, 0], mass=1, diaginertia=[0.01] * 3)
    for name, kind, axis in ("lift", "slide", 2), ("yaw", "hinge", 2), ("roll", "hinge", 0):
        add(wrist, "joint", name=name, type=kind, axis=np.eye(3)[axis])
        add(actuators, "position", joint=name, kp=1e6, kv=2e3)
    add(wrist, "body", euler=[np.pi, 0, 0]).append(base)
    add(world, "geom", type="plane", size=[1, 1, 1], pos=[0, 0, -1e-4], friction=FRICTION)
    body = fruit()["bodies"][0]
    mesh, material = meshio.read(body["mesh"], "gmsh"), body["material"]
    tets = mesh.cells_dict["tetra"] if "tetra" in mesh.cells_dict else mesh.cells_dict["tetra10"][:, :4]
    used, tets = np.unique(tets, return_inverse=True)
    points, tets = mesh.points[used], tets.reshape(-1, 4)
    mass = material["density"] * abs(np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]])).sum() / 6
    flex = add(
        world,
        "flexcomp",
        name="fruit",
        type="direct",
        dim=3,
        point=points,
        element=tets,
        mass=mass,
        radius=1e-5,
    )
    retardation = material["loss_factor"] / (2 * np.pi * material["damping_frequency"])
    add(flex, "elasticity", young=material["young"], poisson=material["poisson"], damping=retardation)
    add(flex, "contact", friction=FRICTION, selfcollide="none")
    return ElementTree.tostring(root, "unicode")


def run(robots: Path, end: float, dt: float) -> Grasp:
    import mujoco

    model = mujoco.MjModel.from_xml_string(document(robots, dt))
    data = mujoco.MjData(model)
    times = dt * np.arange(1, round(end / dt) + 1, dtype=np.float64)
    # Each servo lags by kv / kp.
    orders = np.column_stack([closing("mjcf", times), wrist_path(times + 2e-3)[:, [2, 5, 3]]])
    data.joint("lift").qpos = orders[0, 1]
    frames, seconds, penetration = [], 0.0, 0.0
    for step, order in enumerate(orders, 1):
        data.ctrl = order
        began = time.perf_counter()
        mujoco.mj_step(model, data)
        seconds += time.perf_counter() - began
        if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number > 0:
            raise RuntimeError("MuJoCo's run has diverged")
        on_fruit = data.contact.flex.max(axis=1) >= 0
        penetration = max(penetration, -data.contact.dist[on_fruit].min(initial=0))
        if step % round(FRAME / dt) == 0:
            mujoco.mj_forward(model, data)
            frames.append(data.flexvert_xpos.copy())
    return Grasp(seconds, np.array(frames), penetration)
