"""What the tests of contact share: small scenes, and an independent judge of intersections."""

import json
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import ipctk
import meshio
import numpy as np
from scipy.spatial.transform import Rotation

from validation_cases import DENSITY, FAR, GRAVITY

SIDE = 0.1
WEIGHT = DENSITY * SIDE**3 * GRAVITY
FLOOR = {"name": "floor", "kind": "plane"}
WEIGHTLESS = {"body_force": [0, 0, 0]}


def solid(name, mesh, young=1e6, poisson=0.3, density=DENSITY, **keys):
    material = {"young": young, "poisson": poisson, "density": density}
    return {"name": name, "mesh": mesh if isinstance(mesh, dict) else str(mesh), "material": material, **keys}


def block(name="cube", at=(0, 0, 0), size=(SIDE,) * 3, cells=(1, 1, 1), **keys):
    return solid(name, {"box": {"size": list(size), "cells": list(cells)}}, translate=list(at), **keys)


def scene_of(bodies, colliders=(FLOOR,), dt=0.01, steps=20, **contact):
    """By implicit Euler, under which undamped bodies come to rest, so that their forces can be read."""
    return {
        "bodies": list(bodies),
        "contact": {"colliders": list(colliders), **contact},
        "solver": {"dt": dt, "integrator": "euler"},
        "simulation": {"steps": steps},
    }


def static(scene, steps=1):
    return scene | {"solver": {}, "simulation": {"static": True, "steps": steps}}


def held(scene, name, selector, **fixture):
    return scene | {
        "selectors": scene.get("selectors", {}) | {name: selector},
        "dirichlet": [*scene.get("dirichlet", []), {"selector": name, **fixture}],
    }


def whole(body):
    return {"body": body, "box": {"min": [-FAR] * 3, "max": [FAR] * 3}}


def skin_of(arrays):
    """The arrays with the surface as contact sees it, mid-edge nodes and all, in place of the given one."""
    return arrays | {name[5:]: array for name, array in arrays.items() if name.startswith("fine/")}


def points_of(result, body):
    """Frame by frame, a body's surface nodes."""
    arrays = skin_of(result.arrays)
    return arrays["positions"][:, arrays["vertex_body"] == list(arrays["body_names"]).index(body)]


def centre_of(result, body="cube"):
    """Of the surface's vertices, by the volume around them. It follows a body that strains little."""
    arrays = result.arrays
    corners = arrays["tet_positions"][arrays["tets"]]
    volumes = np.linalg.det(corners[:, 1:] - corners[:, :1])
    masses = np.bincount(arrays["tets"].ravel(), np.repeat(volumes, 4))
    own = arrays["vertex_body"] == list(arrays["body_names"]).index(body)
    return np.average(
        arrays["positions"][:, own], axis=1, weights=masses[arrays["surface_vertex_indices"][own]]
    )


def centres_of_mass(program, scene):
    """Frame by frame, each solid's by name. It needs the inner nodes, which a ParaView series has."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "scene.json").write_text(json.dumps(scene))
        command = [program.resolve(), "run", "scene.json", "--out", "out.pvd"]
        subprocess.run(command, cwd=name, capture_output=True, check=True)
        listed = ElementTree.parse(Path(name, "out.pvd")).iter("DataSet")
        frames = [meshio.read(Path(name, one.get("file"))) for one in listed if one.get("part", "0") == "0"]
    first, points = frames[0], np.array([frame.points for frame in frames])
    tets, rest = first.cells[0].data, first.points - first.point_data["displacement"]
    volumes = np.linalg.det(rest[tets[:, 1:4]] - rest[tets[:, :1]])
    means = [1 / 4] * 4 if tets.shape[1] == 4 else [-1 / 20] * 4 + [1 / 5] * 6  # of the shape functions
    centres, owners = np.einsum("n,ftna->fta", means, points[:, tets]), first.cell_data["body"][0]
    return {
        scene["bodies"][body]["name"]: np.average(centres, axis=1, weights=volumes * (owners == body))
        for body in set(owners)
    }


def pose_of(arrays, collider):
    """Frame by frame, its rotation matrix and its shift."""
    count = len(arrays["time"])
    turns = arrays.get(f"orientation/{collider}", np.tile([1.0, 0, 0, 0], (count, 1)))
    shifts = arrays.get(f"position/{collider}", np.zeros((count, 3)))
    return Rotation.from_quat(np.roll(turns, -1, axis=1)).as_matrix(), shifts[:, None]


def crossed_frames(result):
    """The frames in which ipctk finds surfaces that intersect, or a vertex is not above a plane.

    A round collider is judged by its drawn triangles, which lie inside it.
    """
    arrays = skin_of(result.arrays)
    frames = points = arrays["positions"].astype(float)
    assert np.isfinite(frames).all()
    crossed = np.zeros(len(frames), dtype=bool)
    faces = arrays["faces"]
    for name, kind in zip(arrays.get("collider_names", []), arrays.get("collider_kinds", []), strict=True):
        key, (turns, shifts) = f"collider/{name}/", pose_of(arrays, name)
        if kind == "plane":
            crossed |= ((frames - shifts) @ turns @ arrays[key + "normal"]).min(axis=1) <= arrays[
                key + "offset"
            ]
        else:
            faces = np.vstack([faces, arrays[key + "faces"] + points.shape[1]])
            points = np.hstack([points, arrays[key + "vertices"] @ turns.transpose(0, 2, 1) + shifts])
    mesh = ipctk.CollisionMesh(points[0], ipctk.edges(faces), faces)
    mesh.can_collide = ipctk.make_static_obstacle_filter(frames.shape[1])
    crossed |= [ipctk.has_intersections(mesh, frame) for frame in points]
    return np.flatnonzero(crossed).tolist()


def has_pressed(result):
    return skin_of(result.arrays)["surface/contact_pressure"].max() > 0
