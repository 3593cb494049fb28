"""A Robotiq 2F-85 closes on something, then lifts, yaws, rolls and shakes it."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ipctk
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Scene = dict[str, Any]
Floats = NDArray[np.float64]

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
PE = {"young": 3e8, "poisson": 0.4, "density": 920, "loss_factor": 0.15, "damping_frequency": 10}
GRIPPED, LIFTED, YAWED, ROLLED, END = 1.2, 1.8, 2.4, 3.0, 3.6  # the times at which each phase ends
CLEAR = 1.6  # by when the table bears none of the grip
EFFORT = 1.2  # of the drive, which gives about 12 N on each pad
FRICTION, CLOSING_TIME = 0.8, 0.8
HEIGHT = 0.175  # of the wrist above the table


@dataclass(frozen=True)
class Form:
    path: str  # within the corpus's robots
    drive: str
    closed: float  # the drive's order
    pads: tuple[str, str]
    sheet: float  # a thickness that it can pinch


FORMS = {
    "mjcf": Form("robotiq_2f85/2f85.xml", "fingers_actuator", 255, ("left_follower", "right_follower"), 1e-4),
    "urdf": Form(
        "robotiq_arg85_description/robots/robotiq_arg85_description.URDF",
        "finger_joint",
        0.725,
        ("left_inner_finger", "right_inner_finger"),
        8e-4,  # its joint's limit leaves 0.6 mm between the pads
    ),
}


def ramp(time: Floats, start: float, end: float) -> Floats:
    """From 0 to 1, without a jump in its acceleration."""
    share = np.clip((time - start) / (end - start), 0, 1)
    return np.asarray(share - np.sin(2 * np.pi * share) / (2 * np.pi))


def wrist_path(time: Floats) -> Floats:
    """Rows of x, y, z, roll, pitch and yaw. The shake is of 5 mm at 5 Hz, which is half of gravity."""
    shake = 0.005 * np.sin(np.pi * np.clip((time - ROLLED) / (END - ROLLED), 0, 1)) ** 2
    return np.column_stack(
        [
            0 * time,
            0 * time,
            HEIGHT + 0.1 * ramp(time, GRIPPED, LIFTED) + shake * np.sin(10 * np.pi * time),
            np.pi / 4 * ramp(time, YAWED, ROLLED),
            0 * time,
            np.pi / 2 * ramp(time, LIFTED, YAWED),
        ]
    )


def closing(form: str, time: Floats) -> Floats:
    return np.asarray(FORMS[form].closed * np.minimum(1, time / CLOSING_TIME))


def in_wrist(time: Floats, places: Floats) -> Floats:
    """A place at each time, in the wrist's frame."""
    path = wrist_path(time)
    return np.asarray(Rotation.from_euler("xyz", path[:, 3:]).inv().apply(places - path[:, :3]))


def fruit() -> Scene:
    flesh = {"young": 1e5, "poisson": 0.4, "density": 1000, "loss_factor": 0.3, "damping_frequency": 20}
    return {"bodies": [{"name": "load", "mesh": str(EXAMPLES / "fruit.msh"), "material": flesh}]}


def pillow(cells: int = 8) -> Scene:
    """A mesh of 50 x 50 mm across x, and 26 mm thick in its middle."""
    across = np.sin(np.linspace(-1, 1, cells + 1) * np.pi / 2)
    y, z = (one.ravel() for one in np.meshgrid(across, across, indexing="ij"))
    front = np.column_stack([0.013 * np.sqrt((1 - y * y) * (1 - z * z)), 0.025 * y, 0.025 * z])
    faces = []
    for i, k in itertools.product(range(cells), repeat=2):
        quad = np.array([0, cells + 1, cells + 2, 1]) + i * (cells + 1) + k
        quad = quad if (2 * i < cells) == (2 * k < cells) else np.roll(quad, 1)
        faces += [quad[:3], quad[[0, 2, 3]]]
    is_inner = front[:, 0] > 0
    behind = np.where(is_inner, len(front) + np.cumsum(is_inner) - 1, np.arange(len(front)))
    return {
        "vertices": np.vstack([front, front[is_inner] * [-1, 1, 1]]).tolist(),
        "elements": np.vstack([faces, behind[np.array(faces)][:, ::-1]]).tolist(),
    }


def pouch() -> Scene:
    """39 ml of water. It hangs by its top seam until it is gripped."""
    body = {"name": "load", "kind": "film", "mesh": pillow(), "material": PE | {"thickness": 8e-5}}
    return {
        "bodies": [body | {"translate": [0, 0, 0.014]}],
        "cavities": [{"name": "water", "body": "load", "fluid": "liquid"}],
        "selectors": {"seam": {"body": "load", "box": {"min": [-1, -1, 0.0389], "max": [1, 1, 1]}}},
        "dirichlet": [{"selector": "seam", "until": GRIPPED - 0.3}],
    }


def sheet(thickness: float) -> Scene:
    """A card of 60 x 60 mm, which stands in a fixture until it is gripped."""
    mesh = {"sheet": {"size": [0.06, 0.06], "cells": [8, 8]}}
    body = {"name": "load", "kind": "film", "mesh": mesh, "material": PE | {"thickness": thickness}}
    placing = {"rotate": {"axis": [0, 1, 0], "degrees": -90}, "translate": [0, -0.03, -0.025]}
    return {
        "bodies": [body | placing],
        "selectors": {"foot": {"body": "load", "box": {"min": [-1, -1, -1], "max": [1, 1, -0.017]}}},
        "dirichlet": [{"selector": "foot", "until": GRIPPED}],
    }


def grasp(robots: Path, form: str, load: str, folder: Path, dt: float = 0.01) -> Scene:
    """It writes the wrist's log into the folder."""
    time = np.arange(0, END + 0.01, 1e-4)
    log = folder / "wrist.csv"
    np.savetxt(
        log, np.c_[time, wrist_path(time)], delimiter=",", header="t,x,y,z,roll,pitch,yaw", comments=""
    )
    gripper = FORMS[form]
    hand = {
        "name": "hand",
        "path": str(robots / gripper.path),
        "rotate": {"axis": [1, 0, 0], "degrees": 180},
        "motion": {"path": str(log)},
        "targets": {gripper.drive: f"{gripper.closed}*min(1, t/{CLOSING_TIME})"},
        "max_force": EFFORT,
    }
    table = [{"name": "table", "kind": "plane", "offset": -1e-4}] if load == "fruit" else []
    return {"fruit": fruit(), "pouch": pouch(), "sheet": sheet(gripper.sheet)}[load] | {
        "robots": [hand],
        "sensors": [{"name": "wrist", "sum": ["hand/root"]}],
        "contact": {"friction_mu": FRICTION, "colliders": table},
        "solver": {"dt": dt},
        "simulation": {"steps": round(END / dt)},
    }


def crossed_frames(result: Mapping[str, Any], every: int = 5) -> list[int]:
    """Those in which ipctk finds the first body crossing a link or itself. Links may cross each other."""
    prefix = "fine/" if "fine/positions" in result else ""
    frames, faces = result[prefix + "positions"], result[prefix + "faces"]
    of_load = result["fine/vertex_body" if prefix else "vertex_body"] == 0
    order = np.argsort(~of_load, kind="stable")
    frames, faces = frames[:, order], np.argsort(order)[faces]
    mesh = ipctk.CollisionMesh(frames[0], ipctk.edges(faces), faces)
    mesh.can_collide = ipctk.make_static_obstacle_filter(int(of_load.sum()))
    return [i for i in range(0, len(frames), every) if ipctk.has_intersections(mesh, frames[i])]
