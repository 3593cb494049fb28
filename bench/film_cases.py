"""Films with known answers. The tests assert them, validation.py tabulates them and films.py times them."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_bvp

from validation_cases import FAR, GRAVITY, Array, Result, Scene, run, slab

Triangles = NDArray[np.int64]

POLYETHYLENE = {"young": 8e8, "poisson": 0.45, "density": 950, "thickness": 15e-6, "yield_stress": 37e6}
PAPER = {"young": 3e9, "poisson": 0, "density": 800, "thickness": 1e-4}


def sheet(size: tuple[float, float], cells: tuple[int, int]) -> tuple[Array, Triangles]:
    """A rectangle from the origin in the plane z = 0, with alternating diagonals."""
    x, y = np.meshgrid(*(np.linspace(0, size[k], cells[k] + 1) for k in (0, 1)), indexing="ij")
    i, j = np.indices(cells).reshape(2, -1)
    stride = cells[1] + 1
    around = (i * stride + j)[:, None] + np.array([0, stride, stride + 1, 1])
    around = np.where((i + j)[:, None] % 2, np.roll(around, -1, axis=1), around)
    return np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]), around[:, [0, 1, 2, 0, 2, 3]].reshape(
        -1, 3
    )


def write_surface(path: Path, points: Array, triangles: Triangles) -> str:
    """As an OBJ file. Returns its path, for a scene."""
    with path.open("w") as file:
        np.savetxt(file, points, "v %.17g %.17g %.17g")
        np.savetxt(file, triangles + 1, "f %d %d %d")
    return str(path)


def film(name: str, mesh: Any, material: Scene, /, **keys: Any) -> Scene:
    """`mesh` is a path, or the size and the cells of a sheet."""
    shape = mesh if isinstance(mesh, str) else {"sheet": {"size": mesh[0], "cells": mesh[1]}}
    return {"name": name, "kind": "film", "mesh": shape, "material": material, **keys}


def vertex_masses(result: Result, material: Scene) -> Array:
    """Of a scene that has one film."""
    rest, faces = result.arrays["rest_positions"], result.arrays["faces"]
    areas = np.linalg.norm(np.cross(*(rest[faces[:, k]] - rest[faces[:, 0]] for k in (1, 2))), axis=1) / 2
    shares = np.repeat(areas / 3, 3) * material["density"] * material["thickness"]
    return np.bincount(faces.ravel(), shares).astype(float)


@dataclass(frozen=True)
class Strip:
    """40 x 80 mm of polyethylene hangs along z from `pins`, with a load spread evenly along its `hem`."""

    load: float
    cells: tuple[int, int] = (8, 16)
    at: float = 0  # each coordinate of its lower corner

    WIDTH, LENGTH = 0.04, 0.08
    MASS = WIDTH * LENGTH * POLYETHYLENE["density"] * POLYETHYLENE["thickness"]

    @property
    def weight(self) -> float:
        return (self.load + self.MASS) * GRAVITY

    @property
    def formula(self) -> float:
        """The stretch m g L / (E h b)."""
        stiffness = POLYETHYLENE["young"] * POLYETHYLENE["thickness"] * self.WIDTH / self.LENGTH
        return self.load * GRAVITY / stiffness

    def scene(self, dt: float, steps: int, **keys: Any) -> Scene:
        """`keys` go to the body."""
        upright = {"rotate": {"axis": [1, 0, 0], "degrees": 90}, "translate": [self.at] * 3}
        return {
            "bodies": [
                film("strip", ((self.WIDTH, self.LENGTH), self.cells), POLYETHYLENE, **upright | keys)
            ],
            "selectors": {"pins": slab(2, self.at + self.LENGTH), "hem": slab(2, self.at)},
            "dirichlet": [{"selector": "pins"}],
            "loads": [{"selector": "hem", "mass": self.load}],
            "solver": {"dt": dt, "integrator": "euler"},
            "simulation": {"steps": steps},
        }

    def shares(self, rest: Array) -> Array:
        """Of the load, for each vertex."""
        on_hem = np.abs(rest[:, 2] - self.at) < 1e-6 * self.LENGTH
        is_corner = np.abs(rest[:, 0] - self.at - self.WIDTH / 2) > 0.4999 * self.WIDTH
        return on_hem * np.where(is_corner, 0.5, 1) / self.cells[0]

    def stretch(self, rest: Array, frames: Array) -> Array:
        """Frame by frame, the drop of the load's centre."""
        drop: Array = (rest - frames)[..., 2] @ self.shares(rest)
        return drop


def swing(
    program: Path, strip: Strip, degrees: float = 2, dt: float = 1 / 600, **keys: Any
) -> tuple[float, Array]:
    """Kicks the settled strip across its plane: its period over a pendulum's, and each swing's amplitude."""
    settling, kick = 0.15, 0.01
    speed = np.radians(degrees) * np.sqrt(GRAVITY * strip.LENGTH)
    scene = strip.scene(dt, round(1.45 / dt), **keys)
    push = f"{strip.load * speed / kick}*min(1, max(0, 1e9*(t - {settling + dt / 2})))"
    scene["loads"].append({"selector": "hem", "force": [0, push, 0], "until": settling + kick + dt / 2})
    arrays = run(program, scene).arrays
    centre = strip.shares(arrays["rest_positions"]) @ arrays["positions"] - strip.at - [0, 0, strip.LENGTH]
    time, (_, aside, height) = arrays["time"][arrays["time"] > 0.2], centre[arrays["time"] > 0.2].T
    before = np.flatnonzero(aside[:-1] * aside[1:] < 0)
    crossings = time[before] - aside[before] * dt / np.diff(aside)[before]
    pendulum = 2 * np.pi * np.sqrt(np.hypot(aside, height).mean() / GRAVITY)
    amplitudes = [np.abs(part).max() for part in np.split(np.arctan2(aside, -height), before)[:-1]]
    return (crossings[2] - crossings[0]) / pendulum, np.degrees(amplitudes)


def master_curve(gamma: float) -> float:
    """A heavy cantilever's drop over its reach, from theta'' = -gamma (1 - s) cos(theta)."""
    along = np.linspace(0, 1, 400)
    state = np.zeros((4, len(along)))  # the angle, the curvature, the drop and the reach
    for load in np.geomspace(min(gamma, 1), gamma, 12):
        solution = solve_bvp(
            lambda s, y, load=load: np.array(
                [y[1], -load * (1 - s) * np.cos(y[0]), np.sin(y[0]), np.cos(y[0])]
            ),
            lambda root, tip: np.array([root[0], tip[1], root[2], root[3]]),
            along,
            state,
            tol=1e-6,
        )
        state = solution.sol(along)
    return float(state[2, -1] / state[3, -1])


def paper_cantilever(program: Path, gamma: float, cells: int = 40) -> float:
    """The same, of a generated strip whose first cell is clamped."""
    rigidity = PAPER["young"] * PAPER["thickness"] ** 3 / 12
    cell = (gamma * rigidity / (PAPER["density"] * PAPER["thickness"] * GRAVITY)) ** (1 / 3) / cells
    scene = {
        "bodies": [
            film("paper", (((cells + 1) * cell, 2 * cell), (cells + 1, 2)), PAPER, translate=[-cell, 0, 0])
        ],
        "selectors": {"clamp": {"box": {"min": [-FAR] * 3, "max": [0, FAR, FAR]}}},
        "dirichlet": [{"selector": "clamp"}],
        "simulation": {"static": True},
    }
    shortening, _, sag = run(program, scene).of_end()[-1]
    return float(-sag / (cells * cell + shortening))


def strap_on_drum(folder: Path, friction: float, degrees: float, **keys: Any) -> Scene:
    """A strap of 10 mm lies over a drum along y, with the straight ends `slack` and, towards +x, `taut`.

    The ends leave the drum at half the wrap below the level.
    """
    radius, cell, free_cells = 0.02, 0.002 * np.pi, 4  # a cell is 18 degrees
    wrap, range_of_contact = np.radians(degrees), 2e-5
    cells = round(radius * wrap / cell) + 2 * free_cells
    length = radius * wrap + 2 * free_cells * cell
    points, triangles = sheet((length, 0.01), (cells, 1))
    along = points[:, 0] - length / 2
    angle = np.clip(along / radius, -wrap / 2, wrap / 2)
    beyond = along - radius * angle
    lifted = (radius + POLYETHYLENE["thickness"] / 2 + range_of_contact) / np.cos(cell / radius / 2)
    points[:, 0] = lifted * np.sin(angle) + beyond * np.cos(angle)
    points[:, 2] = lifted * np.cos(angle) - beyond * np.sin(angle)
    drum = {"name": "drum", "kind": "capsule", "from": [0, -0.1, 0], "to": [0, 0.1, 0], "radius": radius}
    ends = {"slack": points[:2], "taut": points[-2:]}
    return {
        "bodies": [
            film("strap", write_surface(folder / "strap.obj", points, triangles), POLYETHYLENE, **keys)
        ],
        "selectors": {
            name: {"box": {"min": end[0].tolist(), "max": end[1].tolist()}} for name, end in ends.items()
        },
        "contact": {"friction_mu": friction, "d_hat": range_of_contact, "colliders": [drum]},
    }


def capstan(program: Path, friction: float, degrees: float, method: str = "auto", **keys: Any) -> float:
    """The taut end is drawn over the drum against 0.5 N: the ratio of the tensions, over exp(mu wrap)."""
    across, down = np.cos(np.radians(degrees / 2)), np.sin(np.radians(degrees / 2))
    with tempfile.TemporaryDirectory() as folder:
        scene = strap_on_drum(Path(folder), friction, degrees, **keys) | {
            "dirichlet": [
                {"selector": "taut", "mode": "velocity", "components": [0.02 * across, 0, -0.02 * down]}
            ],
            "loads": [{"selector": "slack", "mass": 1e-3, "force": [-0.5 * across, 0, -0.5 * down]}],
            "body_force": [0, 0, 0],
            "solver": {"dt": 0.02, "integrator": "euler", "method": method},
            "simulation": {"steps": 40},
        }
        pull = run(program, scene).arrays["force/taut"][-16:]
    return float(np.linalg.norm(pull, axis=1).mean() / 0.5 / np.exp(friction * np.radians(degrees)))
