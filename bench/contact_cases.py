"""Scenes in which much touches: cloth, sheets, piles and pouches. All have the default contact."""

import itertools
from pathlib import Path

import meshio
import numpy as np
from scipy.spatial.transform import Rotation

from film_cases import film, sheet, write_surface
from harness import PEER_LAW, Scene, execute

FLOOR = {"name": "floor", "kind": "plane"}
KNIT = {"young": 1e5, "poisson": 0.3, "density": 400, "thickness": 5e-4, "bending": 2e-6, "damping": 100}
DRAPE_RANGE = 1e-3  # the `d_hat` of the release's example


def timed(bodies: list[Scene], friction: float, colliders: list[Scene], dt: float, steps: int) -> Scene:
    return {
        "bodies": bodies,
        "contact": {"friction_mu": friction, "colliders": colliders},
        "solver": {"dt": dt},
        "simulation": {"steps": steps},
    }


def block(size: list[float], cells: list[int], young: float, poisson: float, **placement: object) -> Scene:
    material = {"young": young, "poisson": poisson, "density": 1000, "model": PEER_LAW}
    return {"mesh": {"box": {"size": size, "cells": cells}}, "order": 1, "material": material, **placement}


def drape(cells: int, steps: int) -> Scene:
    cloth = film("cloth", ((0.3, 0.3), (cells, cells)), KNIT, translate=[-0.15, -0.148, 0.242])
    ball = {"name": "ball", "kind": "sphere", "center": [0, 0, 0.18], "radius": 0.06}
    return timed([cloth], 0.5, [ball], 0.004, steps)


def cubes(layers: int, steps: int) -> Scene:
    """Staggered layers of four, each cube tilted about its own axis, fall into a bin."""
    side, bodies = 0.04, []
    for k, (layer, x, y) in enumerate(itertools.product(range(layers), (-1, 1), (-1, 1))):
        axis = np.round([np.cos(2.4 * k), np.sin(2.4 * k), np.cos(1.7 * k)], 3)
        turn = Rotation.from_rotvec(15 * axis / np.linalg.norm(axis), degrees=True)
        middle = np.append(0.031 * np.array([x, y]) + 0.008 * (-1) ** layer, 0.035 + 0.06 * layer)
        corner = np.round(middle - turn.apply([side / 2] * 3), 6)
        tilt = {"axis": axis.tolist(), "degrees": 15}
        bodies.append(block([side] * 3, [4] * 3, 1e6, 0.3, rotate=tilt, translate=corner.tolist()))
    inward = ([1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0])
    walls = [{"kind": "plane", "normal": normal, "offset": -0.07} for normal in inward]
    return timed(bodies, 0.4, [FLOOR, *walls], 0.01, steps)


def sheets(count: int) -> Scene:
    """Aligned sheets of paper, 2 mm apart, fall on a floor."""
    paper = {"young": 3e9, "poisson": 0.3, "density": 800, "thickness": 1e-4}
    square = ((0.1, 0.1), (8, 8))
    bodies = [film(f"sheet{i}", square, paper, translate=[0, 0, 0.002 * i]) for i in range(1, count + 1)]
    return timed(bodies, 0.4, [FLOOR], 0.01, 10)


def tent() -> Scene:
    """Two stiff cards lean on each other."""
    bodies = [
        block([1, 0.013, 1], [19, 1, 19], 1e8, 0.4, rotate={"axis": [0, 0, 1], "degrees": turn}, translate=at)
        for turn, at in ((60, [0, 0.002, 0]), (-60, [0.504, 0.868, 0]))
    ]
    return timed(bodies, 0.9, [FLOOR | {"normal": [0, 1, 0]}], 0.025, 10) | {"body_force": [0, -9.81, 0]}


def snatched_cloth() -> Scene:
    """A ball at 10 m/s picks up a free cloth."""
    weave = {"young": 1e6, "poisson": 0.3, "density": 500, "thickness": 4e-4}
    ball = {"name": "ball", "kind": "sphere", "center": [0.15, 0.15, -0.1], "radius": 0.05}
    rising = ball | {"motion": {"translate": [0, 0, "10*t"]}}
    return timed([film("cloth", ((0.3, 0.3), (12, 12)), weave)], 0.3, [rising], 1 / 60, 6)


def columns(count: int, is_rigid: bool) -> Scene:
    """Up to a hundred columns of ten 20 mm cubes, which start at least 1 mm apart."""
    jitter = np.random.default_rng(1).uniform(0, 0.002, (10, 100, 2))
    rigid = {"kind": "rigid", "mesh": {"box": {"size": [0.02] * 3}}, "material": {"density": 1000}}
    bodies = []
    for level, column in itertools.product(range(10), range(count)):
        x, y = 0.023 * np.array([column % 10, column // 10]) + jitter[level, column]
        cube = rigid if is_rigid else block([0.02] * 3, [2] * 3, 1e5, 0.3)
        bodies.append(cube | {"translate": [x, y, 0.0005 + 0.0205 * level]})
    return timed(bodies, 0.5, [FLOOR], 0.005, 20)


def filled_pouch(folder: Path, program: Path, steps: int) -> Scene:
    """A lens of 50 um film holds 87 g of soft gel. Two fingers close on it, and then lift it."""
    x, y = sheet((2, 2), (16, 12))[0][:, :2].T - 1
    # In each quarter the diagonals point at the corner, so that no triangle lies wholly on the seam.
    i, j = np.indices((16, 12)).reshape(2, -1)
    around = (13 * i + j)[:, None] + np.array([0, 13, 14, 1])
    around = np.where(((i < 8) == (j < 6))[:, None], around, np.roll(around, -1, axis=1))
    upper = around[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    top = np.column_stack([0.05 * x, 0.035 * y, 0.012 * np.sqrt(np.abs((1 - x**2) * (1 - y**2)))])
    is_inner = top[:, 2] > 0
    below = np.where(is_inner, len(top) - 1 + np.cumsum(is_inner), np.arange(len(top)))
    points, faces = np.vstack([top, top[is_inner] * [1, 1, -1]]), np.vstack([upper, below[upper][:, ::-1]])
    meshio.write_points_cells(folder / "gel.stl", points * [0.97, 0.96, 0.94], [("triangle", faces)])
    execute([program, "mesh", folder / "gel.stl", "--out", folder / "gel.msh", "--edge=0.009", "--order=1"])

    foil = {"young": 3e8, "poisson": 0.4, "density": 920, "thickness": 50e-6}
    gel = {"mu": 3e3, "lam": 3e4, "density": 1000, "damping": 1, "model": PEER_LAW}
    finger = {"kind": "rigid", "mass": 0.05, "mesh": {"box": {"size": [0.01, 0.02, 0.04]}}}
    sides = {"left": -0.063, "right": 0.053}
    bodies = [
        film("pouch", write_surface(folder / "pouch.obj", points, faces), foil),
        {"name": "gel", "mesh": str(folder / "gel.msh"), "order": 1, "friction_mu": 0, "material": gel},
        *(finger | {"name": name, "translate": [x, -0.01, -0.01]} for name, x in sides.items()),
    ]
    lift = [None, 0, "0.1*max(t - 0.32, 0)"]
    return timed(bodies, 0.6, [FLOOR | {"touching": True}], 0.02, steps) | {
        "selectors": {f"{name}_finger": {"body": name} for name in sides},
        "dirichlet": [{"selector": f"{name}_finger", "components": lift} for name in sides],
        "drives": [
            {"body": "left", "mirror": "right", "direction": [1, 0, 0], "distance": "0.08*t", "max_force": 5}
        ],
    }
