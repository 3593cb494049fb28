"""Results that are made up, so that the viewer's tests know every number."""

import itertools
import json

import numpy as np
from scipy.spatial import ConvexHull

FRAMES = 21
SAG = 0.8


def bar(frames=FRAMES, sag=SAG, **metadata):
    """A 4 x 1 x 1 bar that shears down by `sag` at its tip. Mesh vertex 0 is inside it."""
    rest = np.array(list(itertools.product([0.0, 4.0], [0.0, 1.0], [0.0, 1.0])))
    hull = ConvexHull(rest)
    normals = np.cross(*(rest[hull.simplices[:, 1:]] - rest[hull.simplices[:, :1]]).transpose(1, 0, 2))
    outward = np.sum(normals * hull.equations[:, :3], axis=1, keepdims=True) > 0
    load = np.arange(1, frames + 1) / max(frames, 1)
    down = np.array([0, 0, -1.0])
    return {
        "time": 0.1 * np.arange(1, frames + 1),
        "rest_positions": rest,
        "positions": rest + sag * load[:, None, None] * rest[:, :1] / 4 * down,
        "faces": np.where(outward, hull.simplices, hull.simplices[:, ::-1]).astype(np.int32),
        "tet_positions": np.vstack([rest.mean(axis=0), rest]),
        "surface_vertex_indices": np.arange(1, 9, dtype=np.int32),
        "body_names": np.array(["bar"]),
        "vertex_body": np.zeros(8, np.int32),
        "fixture/clamp": np.arange(1, 5, dtype=np.int32),
        "fixture/core": np.array([0], np.int32),
        "force/clamp": 42 * load[:, None] * down,
        "torque/clamp": np.outer(load, [0, 84, 0]),
        "displacement/core": sag / 2 * load[:, None] * down,
        "kinetic_energy": np.zeros(frames),
        "elastic_energy": 7 * load**2,
        "residual": np.where(np.arange(frames) == 0, 0, 1e-6),
        "converged": np.ones(frames, bool),
        "surface/von_mises": np.outer(load, 250 * (4 - rest[:, 0])).astype(np.float32),
        "surface/strain": np.outer(load, 0.3 * rest[:, 2] - 0.1).astype(np.float32),
        "metadata_json": json.dumps({"lissom_format": 1, "tolerance": 1e-4, "stopped": None, **metadata}),
    }


def with_carrier(result):
    """Adds two cells around the bar, which rise by 1 in all."""
    corners = np.array(list(itertools.product([-0.5, 1.5], [-0.5, 1.5], [-0.5, 1, 4.5])))[:, ::-1]
    ramp = np.linspace(0, 1, FRAMES)
    return result | {
        "carrier/bar/rest_positions": corners,
        "carrier/bar/positions": corners + np.outer(ramp, [0, 0, 1])[:, None],
        "carrier/bar/cells": np.array([0, 1, 3, 4, 6, 7, 9, 10], np.int32) + np.array([[0], [1]]),
        "tet_edge_ratio/bar": 1 + ramp / 4,
        "carrier_edge_ratio/bar": 1 + ramp,
        "inverted_tets/bar": np.zeros(FRAMES, np.int32),
        "inverted_cells/bar": np.round(2 * ramp).astype(np.int32),
        "penetration": ramp / 2,
        "truncation_fraction": ramp / 8,
    }


def with_box(result, low, high, outside):
    """Adds a box collider named `box`, and a floor at z = -1."""
    corners = np.array(list(itertools.product(*zip(low, high, strict=True))), float)
    sliding = np.outer(np.ones(FRAMES), [3, 0, 0])
    return result | {
        "collider_names": np.array(["floor", "box"]),
        "collider/floor/normal": np.array([0, 0, 1.0]),
        "collider/floor/offset": np.array(-1.0),
        "collider/box/vertices": corners,
        "collider/box/faces": result["faces"],
        "collider/box/outside": np.array(outside),
        "force/floor": sliding + np.array([0, 0, -5]),
        "normal_force/floor": np.outer(np.ones(FRAMES), [0, 0, -5]),
        "friction_force/floor": sliding,
    }


def with_sheet(result):
    """Adds a film behind the bar: a square in the plane y = 2, whose tension is 30 at the end."""
    corners = np.array([[5.0, 2, 0], [7, 2, 0], [7, 2, 2], [5, 2, 2]])
    tension = np.outer(np.linspace(-0.001, 30, FRAMES), [0] * 8 + [1] * 4).astype(np.float32)
    kept = {key: result[key] for key in ("time", "metadata_json")}
    return kept | {
        "rest_positions": np.vstack([result["rest_positions"], corners]),
        "positions": np.hstack([result["positions"], np.tile(corners, (FRAMES, 1, 1))]),
        "faces": np.vstack([result["faces"], [[8, 9, 10], [8, 10, 11]]]).astype(np.int32),
        "body_names": np.array(["bar", "sheet"]),
        "body_kinds": np.array(["solid", "film"]),
        "vertex_body": np.array([0] * 8 + [1] * 4, np.int32),
        "surface/tension": tension,
    }
