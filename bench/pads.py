"""Times one grasp with ever finer meshes of the same two pads."""

import runpy
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from film_cases import write_surface
from harness import PEER_LAW, Array, Bench, Report, Target, fastest, figure, table

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
RADIUS, WIDTH, DEPTH, DOME_RADIUS = 0.023, 0.04, 0.008, 0.04
CLOSING, LIFT = "0.01*min(t, 0.3)", "0.1*max(0, t - 0.3)**2"


def write_fruit(path: Path, across: int) -> None:
    sys.path.append(str(EXAMPLES))
    runpy.run_path(str(EXAMPLES / "make_shapes.py"))["ball"](RADIUS, across).write(path)


def box_surface(cells: Array) -> tuple[Array, Array]:
    """The grid points on a box's surface, from 0 to 1, and its triangles."""
    corners = []
    for axis in range(3):
        across, along = np.roll(cells, -axis)[1:]
        low = np.indices((1, across, along)).reshape(3, -1).T
        face = low[:, None] + [[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 0], [0, 1, 1], [0, 0, 1]]
        corners += [
            np.roll(side, axis, axis=2) for side in (face[:, ::-1], face + np.array([cells[axis], 0, 0]))
        ]
    points, triangles = np.unique(np.concatenate(corners).reshape(-1, 3), axis=0, return_inverse=True)
    return points / cells, triangles.reshape(-1, 3)


def write_pad(path: Path, cells: int, is_domed: bool) -> int:
    """A pad that touches the plane x = 0 from behind. Returns the count of its triangles."""
    shares, triangles = box_surface(np.array([max(1, cells // 5), cells, cells]))
    points = (shares - [1, 0.5, 0.5]) * [DEPTH, WIDTH, WIDTH]
    if is_domed:
        points[:, 0] += np.sqrt(DOME_RADIUS**2 - points[:, 1] ** 2 - points[:, 2] ** 2) - DOME_RADIUS
    write_surface(path, points, triangles)
    return len(triangles)


def grasp(pad: str, is_rigid: bool, steps: int) -> dict[str, Any]:
    """Each pad presses 2.5 mm into a ball that lies on a floor, and they lift it."""
    material = {"young": 1e5, "poisson": 0.4, "density": 1000, "model": PEER_LAW}
    fruit = {"mesh": {"path": "fruit.vtu"}, "material": material}
    colliders: list[dict[str, Any]] = [{"normal": [0, 0, 1], "offset": -RADIUS - 1e-4}]
    scene: dict[str, Any] = {
        "bodies": [fruit | {"order": 1}],
        "contact": {"friction_mu": 0.5, "colliders": colliders},
        "solver": {"dt": 0.01},
        "simulation": {"steps": steps},
    }
    for name, sign in (("left", 1), ("right", -1)):
        placed = {
            "name": name,
            "rotate": {"axis": [0, 0, 1], "degrees": 90 - 90 * sign},
            "translate": [-sign * (RADIUS + 5e-4), 0, 0],
        }
        if is_rigid:
            scene["bodies"].append(placed | {"kind": "rigid", "mesh": {"path": pad}, "mass": 0.05})
            scene.setdefault("selectors", {})[f"{name}_rail"] = {
                "body": name,
                "box": {"min": [-1] * 3, "max": [1] * 3},
            }
            scene.setdefault("dirichlet", []).append(
                {"selector": f"{name}_rail", "components": [None, 0, LIFT]}
            )
        else:
            motion = {"translate": [f"{sign}*{CLOSING}", 0, LIFT]}
            colliders.append(placed | {"kind": "mesh", "path": pad, "motion": motion})
    if is_rigid:
        drive = {
            "body": "left",
            "mirror": "right",
            "direction": [1, 0, 0],
            "distance": CLOSING,
            "max_force": 50,
        }
        scene["drives"] = [drive]
    return scene


def pads(bench: Bench) -> Report:
    write_fruit(bench.scratch / "fruit.vtu", 4 if bench.quick else 12)
    rows, targets = [], []
    for shape in ("flat", "domed"):
        counts = [
            write_pad(bench.scratch / f"{shape}{level}.obj", cells, shape == "domed")
            for level, cells in enumerate((3, 9, 28) if bench.quick else (14, 43, 134))
        ]
        for kind in ("colliders", "rigid bodies"):
            scenes = [
                grasp(f"{shape}{level}.obj", kind != "colliders", 10 if bench.quick else 60)
                for level in range(3)
            ]
            found = bench.interleave({level: partial(bench.run, scene) for level, scene in enumerate(scenes)})
            best = [fastest(runs) for runs in found.values()]
            cells = [
                f"{figure(1e3 * run.mean_seconds, 2)} ms, {figure(-run.arrays['force/left'][-1, 0])} N"
                for run in best
            ]
            rows.append([f"{shape} {kind}", *cells, f"{figure(best[-1].setup_seconds, 2)} s"])
            is_met = all(best[i + 1].mean_seconds <= 2 * best[i].mean_seconds for i in range(2))
            targets.append(
                Target(f"{shape} {kind}: ten times the triangles cost at most twice the step", is_met)
            )
    header = [
        "a step, and the grip",
        *(f"{count:,} triangles a pad" for count in counts),
        "set-up of the finest",
    ]
    return Report(table(header, rows), "", targets)
