"""Problems with known answers: each one's reference, and Lissom's answer on a mesh of given fineness.

bench/validation.py tabulates them, and tests/cli/test_validation.py asserts that they converge.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import meshio
import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_bvp

Array = NDArray[np.float64]
Tets = NDArray[np.int64]
Scene = dict[str, Any]

GRAVITY, YOUNG, DENSITY = 9.81, 1e6, 1000.0
FAR = 1e6
COOK_RISE = 23.97  # published for plane stress, E = 1, nu = 1/3, unit thickness and unit load
FIRST_BENDING_ROOT = 3.5160  # (beta L)^2, where cos(beta L) cosh(beta L) = -1
RATIOS = (0, 0.3, 0.45, 0.49, 0.499, 0.4999)  # Poisson's
LE10_STRESS = -5.38e6  # NAFEMS's sigma_yy at the point D
EDGES = [(0, 1), (1, 2), (2, 0), (0, 3), (1, 3), (2, 3)]  # of a tet, in the order of its mid-edge nodes
INCLINE_FRICTION, INCLINE_DT = 0.5, 0.01


@dataclass(frozen=True)
class Result:
    arrays: dict[str, Any]
    warnings: list[dict[str, Any]]

    def displacement(self, where: Callable[[Array], NDArray[np.bool_]]) -> Array:
        """Frame by frame, the mean over the surface vertices whose rest positions `where` picks."""
        rest = self.arrays["rest_positions"]
        mean: Array = (self.arrays["positions"] - rest)[:, where(rest)].mean(axis=1)
        return mean

    @property
    def mesh_error(self) -> float:
        """The run's own estimate for its only solid."""
        [share] = json.loads(self.arrays["metadata_json"].item())["mesh_error"].values()
        return float(share)

    def of_end(self, axis: int = 0) -> Array:
        return self.displacement(lambda rest: np.isclose(rest[:, axis], rest[:, axis].max()))


def run(
    program: Path, scene: Scene, mesh: tuple[Array, Tets] | None = None, converged: bool = True
) -> Result:
    """Runs a scene, which finds `mesh` as mesh.vtk. With `converged`, a step that falls short is an error."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "scene.json").write_text(json.dumps(scene))
        if mesh is not None:
            meshio.Mesh(mesh[0], [("tetra" if mesh[1].shape[1] == 4 else "tetra10", mesh[1])]).write(
                folder / "mesh.vtk"
            )
        command = [str(program.resolve()), "run", "scene.json", "--out", "out.npz", "--quiet"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        with np.load(folder / "out.npz") as archive:
            arrays = dict(archive)
    if converged and not arrays["converged"].all():
        raise RuntimeError(done.stderr)
    return Result(arrays, json.loads(arrays["metadata_json"].item())["warnings"])


def grid(cells: Sequence[int]) -> tuple[Array, Tets]:
    """The unit cube in six tets a cell, all cut along the same diagonal."""
    points = np.stack(np.meshgrid(*(np.linspace(0, 1, n + 1) for n in cells), indexing="ij"), axis=-1)
    low = np.arange(points[..., 0].size).reshape(points.shape[:3])[:-1, :-1, :-1].ravel()
    x, y, z = (cells[1] + 1) * (cells[2] + 1), cells[2] + 1, 1
    turns = [(x, x + y), (x + y, y), (y, y + z), (y + z, z), (z, z + x), (z + x, x)]
    tets = np.concatenate([low[:, None] + [0, a, b, x + y + z] for a, b in turns])
    return points.reshape(-1, 3), tets.astype(np.int64)


def with_edge_nodes(points: Array, tets: Tets) -> tuple[Array, Tets]:
    """Ten-node tets of positive volume, with straight edges. The corners keep their numbers."""
    is_mirrored = np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]]) < 0
    tets = np.where(is_mirrored[:, None], tets[:, [1, 0, 2, 3]], tets)
    ends, edges = np.unique(np.sort(tets[:, EDGES]).reshape(-1, 2), axis=0, return_inverse=True)
    return np.vstack([points, points[ends].mean(axis=1)]), np.hstack(
        [tets, len(points) + edges.reshape(-1, 6)]
    )


def in_place(points: Array, tets: Tets) -> Scene:
    """A mesh that a scene holds itself."""
    return {"vertices": points.tolist(), "elements": tets.tolist()}


def of_order(scene: Scene, order: int | None) -> Scene:
    """None leaves the default."""
    return scene | {"bodies": [body | ({"order": order} if order else {}) for body in scene["bodies"]]}


def slab(axis: int, at: float) -> Scene:
    """A selector for the vertices in a plane."""
    low, high = [-FAR] * 3, [FAR] * 3
    low[axis] = high[axis] = at
    return {"box": {"min": low, "max": high}}


def clamped(mesh: Any, poisson: float, young: float = YOUNG) -> Scene:
    """A weightless body in statics, held at x = 0."""
    material = {"young": young, "poisson": poisson, "density": DENSITY}
    return {
        "bodies": [{"name": "body", "mesh": mesh, "material": material}],
        "selectors": {"clamp": slab(0, 0)},
        "dirichlet": [{"selector": "clamp"}],
        "body_force": [0, 0, 0],
        "contact": {"enabled": False},
        "simulation": {"static": True},
    }


def strip(slenderness: int, across: int) -> Scene:
    """A cantilever of length 1, with `across` cubic cells through its depth and one through its width.

    With nu = 0 nothing happens across the width, so it is held in its plane.
    """
    depth = 1 / slenderness
    box = {"size": [1, depth / across, depth], "cells": [slenderness * across, 1, across]}
    scene = clamped({"box": box}, poisson=0, young=1e9)
    scene["selectors"] |= {"tip": slab(0, 1), "all": {"box": {"min": [-FAR] * 3, "max": [FAR] * 3}}}
    scene["dirichlet"].append({"selector": "all", "components": [None, 0, None]})
    return scene


def rigidity(scene: Scene) -> float:
    """E I of a box that bends along z."""
    body = scene["bodies"][0]
    _, width, depth = body["mesh"]["box"]["size"]
    return float(body["material"]["young"] * width * depth**3 / 12)


def elastica(load: float) -> Array:
    """Shortening and drop over length of a cantilever with the tip load P L^2 / (E I) = `load`."""

    def slopes(_: Array, state: Array) -> Array:  # of angle, curvature, reach and drop
        return np.array([state[1], -load * np.cos(state[0]), np.cos(state[0]), np.sin(state[0])])

    def ends(root: Array, tip: Array) -> Array:
        return np.array([root[0], tip[1], root[2], root[3]])

    arc = np.linspace(0, 1, 50)
    solution = solve_bvp(slopes, ends, arc, np.array([arc, 1 - arc, arc, arc]), tol=1e-8, max_nodes=10_000)
    if not solution.success:
        raise RuntimeError(solution.message)
    return np.array([1 - solution.y[2, -1], solution.y[3, -1]])


def cantilever(program: Path, across: int, loads: int = 10, order: int | None = None) -> Array:
    """Shortening and drop over length, under each of the loads 1, 2, ... of `elastica`."""
    scene = strip(50, across)
    scene["loads"] = [{"selector": "tip", "force": [0, 0, f"{-loads * rigidity(scene)}*t"]}]
    scene["simulation"]["steps"] = loads
    return -run(program, of_order(scene, order)).of_end()[:, [0, 2]]


def cook(program: Path, cells: int, order: int | None = None) -> float:
    """The rise of the middle of the loaded edge, on cells x cells x 1 (an even number).

    The plate is thin and its faces are free, which is plane stress; the load is small, and scaled back.
    """
    young, thickness, load = 1e6, 0.25, 25.0
    unit, tets = grid((cells, cells, 1))
    u, v, w = unit.T
    points = np.stack([48 * u, 44 * u + v * (44 - 28 * u), thickness * w], axis=1)
    scene = clamped("mesh.vtk", poisson=1 / 3, young=young)
    scene["dirichlet"] = [
        {"selector": "clamp", "components": [0, 0, None]},
        {"selector": "back", "components": [None, None, 0]},  # the plane of symmetry
    ]
    scene["selectors"] |= {"back": slab(2, 0), "edge": slab(0, 48)}
    scene["loads"] = [{"selector": "edge", "force": [0, load, 0]}]
    result = run(program, of_order(scene, order), (points, tets))
    rise = result.displacement(lambda rest: np.isclose(rest[:, 0], 48) & np.isclose(rest[:, 1], 52))[-1, 1]
    return float(rise * young * thickness / load)


def hanging_bar(program: Path, across: int, young: float = YOUNG) -> tuple[float, float]:
    """Stretch over rho g L^2 / (2 E), and reaction over weight, of a bar of 100 x 20 x 20 mm."""
    scene = clamped({"box": {"size": [0.1, 0.02, 0.02], "cells": [5 * across, across, across]}}, 0, young)
    scene["body_force"] = [GRAVITY, 0, 0]
    result = run(program, scene)
    stretch = result.of_end()[-1, 0] / (DENSITY * GRAVITY * 0.1**2 / (2 * young))
    return stretch, result.arrays["force/clamp"][-1, 0] / (DENSITY * GRAVITY * 0.1 * 0.02**2)


def first_frequency(program: Path, across: int, order: int | None = None) -> float:
    """The first bending frequency over Euler and Bernoulli's, from a cantilever that is let go."""
    slenderness, steps_per_period = 30, 100
    scene = strip(slenderness, across)
    young = scene["bodies"][0]["material"]["young"]
    omega = FIRST_BENDING_ROOT * np.sqrt(young / (12 * DENSITY)) / slenderness
    dt = 2 * np.pi / omega / steps_per_period
    push = [0, 0, 1e-3 * rigidity(scene)]
    scene["loads"] = [{"selector": "tip", "force": push, "until": dt * steps_per_period / 4}]
    scene["solver"] = {"dt": dt, "integrator": "euler"}
    scene["simulation"] = {"steps": 2 * steps_per_period}
    # By then implicit Euler has damped the higher modes, and leaves x'' = -omega^2 x in its differences.
    tip = run(program, of_order(scene, order)).of_end()[steps_per_period:, 2]
    return float(np.sqrt(-np.diff(tip, 2) @ tip[2:] / (tip[2:] @ tip[2:])) / dt / omega)


@dataclass(frozen=True)
class Sag:
    """Of a square cantilever, ten times as long as deep, under a small weight."""

    down: float  #: over rho g A L^4 / (8 E I)
    sideways: float  #: over the sag
    result: Result


def sag(program: Path, across: int, poisson: float, jitter: float = 0, order: int | None = None) -> Sag:
    """`jitter` moves the vertices within their faces by up to that share of a cell, as a mesher would."""
    cells, slender_sag = [10 * across, across, across], 1e-3
    unit, tets = grid(cells)
    moves = np.random.default_rng(1).uniform(-jitter, jitter, unit.shape) / cells
    points = (unit + moves * ((unit > 0) & (unit < 1))) * [1, 0.1, 0.1]
    scene = clamped(in_place(points, tets), poisson)
    scene["body_force"] = [0, 0, -slender_sag * YOUNG * 0.1**2 / (1.5 * DENSITY)]
    result = run(program, of_order(scene, order))
    _, aside, up = result.of_end()[-1]
    return Sag(float(-up / slender_sag), float(abs(aside / up)), result)


def bonded_pad(program: Path, across: int, poisson: float, order: int | None = None) -> tuple[float, Result]:
    """The apparent modulus over E of a pad of 4 x 4 x 1 that is bonded on both faces, at small strain."""
    strain = 1e-4
    scene = clamped({"box": {"size": [0.01, 0.04, 0.04], "cells": [across, 4 * across, 4 * across]}}, poisson)
    scene["selectors"]["top"] = slab(0, 0.01)
    scene["dirichlet"].append({"selector": "top", "components": [-0.01 * strain, 0, 0]})
    result = run(program, of_order(scene, order))
    return float(result.arrays["force/top"][-1, 0] / (YOUNG * strain * 0.04**2)), result


def le10(program: Path, through: int, order: int | None = None) -> float:
    """NAFEMS's thick elliptic plate under pressure: sigma_yy at D, the top of the hole's major axis.

    A quarter of it has `through` cells through its thickness (an even number), twice as many from the hole to
    the rim and three times as many round it. They are curved, and smaller near D.
    """
    corners, tets = grid((2 * through, 3 * through, through))
    unit, tets = with_edge_nodes(corners, tets)
    outwards, around = (0.5 * share * (1 + share) for share in unit.T[:2])
    angle = np.pi / 2 * around
    x, y = (2 + 1.25 * outwards) * np.cos(angle), (1 + 1.75 * outwards) * np.sin(angle)
    scene = clamped(in_place(np.column_stack([x, y, 0.6 * unit[:, 2] - 0.3]), tets), 0.3, young=210e9)
    is_rim, is_middle = corners[:, 0] == 1, np.isclose(corners[:, 2], 0.5)
    scene["selectors"] = {
        "x": slab(0, 0),
        "y": slab(1, 0),
        "top": slab(2, 0.3),
        "rim": {"indices": np.flatnonzero(is_rim).tolist()},
        "midline": {"indices": np.flatnonzero(is_rim & is_middle).tolist()},
    }
    held = {"x": [0, None, None], "y": [None, 0, None], "rim": [0, 0, None], "midline": [None, None, 0]}
    scene["dirichlet"] = [{"selector": name, "components": values} for name, values in held.items()]
    scene["loads"] = [{"selector": "top", "pressure": 1e6}]
    arrays = run(program, of_order(scene, order)).arrays
    nearest = np.linalg.norm(arrays["tet_positions"] - [2, 0, 0.3], axis=1).argmin()
    return float(arrays["vertex_stress"][-1, nearest, 1])


def nested_cubes(cells: int, scales: Array) -> tuple[Array, Tets]:
    """The unit cube in `cells` a side, wrapped in one layer of prisms for each of the scales above 1."""
    points, tets = grid((cells,) * 3)
    faces = np.sort(tets[:, [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]].reshape(-1, 3))
    faces = faces[(points[faces] == 1).all(axis=1).any(axis=1)]
    skin, numbers = np.unique(faces, return_inverse=True)
    outline = points[skin]
    for scale in scales:
        prisms = np.hstack([faces, faces := len(points) + numbers.reshape(-1, 3)])
        # The corners ascend, so neighbouring prisms cut their common side alike.
        tets = np.vstack([tets, *(prisms[:, first : first + 4] for first in range(3))])
        points = np.vstack([points, scale * outline])
    return points, tets


def dome(program: Path, cells: int, order: int | None = None) -> tuple[float, float]:
    """For a block whose spherical face is pressed on a smooth floor: the force over Hertz's, and the largest
    error of the pressure over his peak, within nine tenths of the contact's radius.

    The mesh is a quarter of it, 100 contact radii wide and deep. A cube of 1.2 radii at the pole has `cells`
    a side, and the layers round it grow in proportion.
    """
    radius, contact_radius, poisson = 1.0, 0.005, 0.3
    depth, core, size = contact_radius**2 / radius, 1.2 * contact_radius, 100 * contact_radius
    layers = round(np.log(size / core) / np.log(1 + 1.5 / cells))
    unit, tets = with_edge_nodes(*nested_cubes(cells, np.geomspace(1, size / core, layers + 1)[1:]))
    points = core * unit
    rise = radius - np.sqrt(radius**2 - (points[:, :2] ** 2).sum(axis=1))
    points[:, 2] += rise * (1 - points[:, 2] / size)
    scene = pressed(clamped("mesh.vtk", poisson), size, depth)
    floor = {"name": "tool", "kind": "plane", "touching": True}
    scene["contact"] = {"colliders": [floor]}
    result = run(program, of_order(scene, order), (points, tets))
    force, pressures = over_hertz(result, contact_radius, depth, poisson)
    radii = np.linalg.norm(result.arrays["rest_positions"], axis=1) / contact_radius
    on_face = (radii < 0.9) & (result.arrays["rest_positions"][:, 2] < 2 * depth)
    return force, float(abs(pressures[on_face] - np.sqrt(1 - radii[on_face] ** 2)).max())


def pressed(scene: Scene, size: float, depth: float) -> Scene:
    """A quarter of a block, whose back at z = `size` is moved towards the origin."""
    held = {"x": [0, None, None], "y": [None, 0, None], "back": [None, None, -depth]}
    return scene | {
        "selectors": {"x": slab(0, 0), "y": slab(1, 0), "back": slab(2, size)},
        "dirichlet": [{"selector": name, "components": values} for name, values in held.items()],
    }


def over_hertz(result: Result, contact_radius: float, depth: float, poisson: float) -> tuple[float, Array]:
    """The force over Hertz's, and each vertex's pressure over his peak."""
    force = 4 / 3 * YOUNG / (1 - poisson**2) * contact_radius * depth
    peak = 3 * force / (2 * np.pi * contact_radius**2)
    arrays = result.arrays
    return float(-4 * arrays["force/tool"][-1, 2] / force), arrays["surface/contact_pressure"][-1] / peak


def indentation(program: Path, cells: int) -> float:
    """The force over Hertz's, for a smooth rigid sphere of 10 mm pressed 0.1 mm into a block.

    The mesh is a quarter of the block, 50 contact radii wide, in `cells` shells that grow from the contact.
    """
    radius, depth, poisson, grading = 0.01, 1e-4, 0.3, 5.0
    contact_radius = np.sqrt(radius * depth)
    size = 50 * contact_radius
    unit, tets = grid((cells,) * 3)
    shell = np.maximum(unit.max(axis=1, keepdims=True), 1 / cells)
    points = unit / shell * size * np.sinh(grading * shell) / np.sinh(grading)
    scene = pressed(clamped("mesh.vtk", poisson), size, depth)
    ball = {"name": "tool", "kind": "sphere", "center": [0, 0, -radius], "radius": radius}
    scene["contact"] = {"colliders": [ball]}
    return over_hertz(run(program, scene, (points, tets)), contact_radius, depth, poisson)[0]


def incline(program: Path, degrees: float, seconds: float, floor: str = "plane") -> Array:
    """Step by step, the travel of a low block that is set down on a slope, a plane or a box."""
    angle = np.radians(degrees)
    box = {"size": [0.1, 0.1, 0.02], "cells": [4, 4, 1]}
    extent = {"min": [-1, -1, -1], "max": [10, 1, 0]} if floor == "box" else {}
    scene = {
        "bodies": [{"mesh": {"box": box}, "material": {"young": YOUNG, "poisson": 0.3, "density": DENSITY}}],
        "body_force": [GRAVITY * np.sin(angle), 0, -GRAVITY * np.cos(angle)],
        "contact": {"friction_mu": INCLINE_FRICTION, "colliders": [{"kind": floor, **extent}]},
        "solver": {"dt": INCLINE_DT, "integrator": "euler"},
        "simulation": {"steps": round(seconds / INCLINE_DT)},
    }
    return run(program, scene).displacement(lambda rest: np.full(len(rest), True))[:, 0]


def acceleration_of(travel: Array) -> float:
    """The mean over the second half of a run of `incline`."""
    return float(np.diff(travel[len(travel) // 2 :], 2).mean() / INCLINE_DT**2)


def sliding_acceleration(degrees: float) -> float:
    angle = np.radians(degrees)
    return float(max(0, GRAVITY * (np.sin(angle) - INCLINE_FRICTION * np.cos(angle))))
