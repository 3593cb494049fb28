"""Every kind of body, with places and loads on it, and what they should do."""

import json
import subprocess
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

import lissom
from lissom.quadratic import EDGES, edge_keys
from validation_cases import grid

LOW, SIZE = np.array([0.03, -0.05, 0.07]), np.array([0.06, 0.04, 0.02])
MASS, CAP_MASS, THICKNESS = 0.048, 0.01, 0.002
CAP_SIZE = np.array([0.01, 0.02, 0.01])
CAP_LOW = LOW + np.array([0.063, 0.01, 0.005])
GRAVITY, UP = np.array([0, 0, -9.81]), np.array([0, 0, 1.0])
AREA = SIZE[0] * SIZE[1]


def box(*cells):
    return {"box": {"size": SIZE.tolist(), "cells": list(cells)}}


def faces_of(points, tets):
    """Those on the sides of the unit cube, wound either way."""
    faces = np.concatenate([np.delete(tets, corner, axis=1) for corner in range(4)])
    corners = points[faces]
    return faces[((corners == 0).all(axis=1) | (corners == 1).all(axis=1)).any(axis=1)]


def inside_out_surface():
    points, tets = grid((4, 2, 1))
    faces = faces_of(points, tets)
    a, b, c = points[faces].transpose(1, 0, 2)
    is_outward = (np.cross(b - a, c - a) * (a - 0.5)).sum(axis=1) > 0
    faces[is_outward] = faces[is_outward, ::-1]
    return {"vertices": (points * SIZE).tolist(), "elements": faces.tolist()}


def plate():
    x, y = np.meshgrid(np.linspace(0, SIZE[0], 5), np.linspace(0, SIZE[1], 3))
    cells = [i + 5 * j for i in range(4) for j in range(2)]
    faces = [face for i in cells for face in ([i, i + 1, i + 6], [i, i + 6, i + 5])]
    return {"vertices": np.c_[x.ravel(), y.ravel(), 0 * x.ravel()].tolist(), "elements": faces}


def solid(**keys):
    """Any of the keys makes its tets linear."""
    mesh = box(4, 2, 2) if keys else box(2, 1, 1)
    return {"mesh": mesh, "material": {"young": 2e7, "poisson": 0.3, "density": 1000}, **keys}


def film(mesh, area, **keys):
    material = {"young": 3e9, "poisson": 0.3, "density": MASS / area / THICKNESS, "thickness": THICKNESS}
    return {"kind": "film", "mesh": mesh, "material": material, **keys}


def rigid(mesh):
    return {"kind": "rigid", "mesh": mesh, "mass": MASS}


@dataclass
class Kind:
    body: dict
    is_flat: bool = False
    region: str = ""  # a selector that moves as one
    has_cap: bool = False  # a rigid body, to which its end is attached

    @property
    def size(self):
        return SIZE * [1, 1, not self.is_flat]

    @property
    def is_rigid(self):
        return self.body.get("kind") == "rigid"

    @property
    def is_film(self):
        return self.body.get("kind") == "film"

    @property
    def skin(self):
        return THICKNESS / 2 * self.is_film

    @property
    def mover(self):
        """The name of its rigid body or region, or else of the soft body."""
        return "cap" if self.has_cap else "region" if self.region else "it"

    @property
    def has_rigid(self):
        return self.is_rigid or self.mover != "it"

    @property
    def mass(self):
        return MASS + CAP_MASS * self.has_cap

    @property
    def centre(self):
        return (MASS * self.at(0.5, 0.5, 0.5) + (self.mass - MASS) * (CAP_LOW + CAP_SIZE / 2)) / self.mass

    @property
    def short_step(self):
        """Sweeps converge where sound crosses about an element in a step."""
        return 1e-5 if self.is_film else 1e-4

    def at(self, *shares):
        return LOW + self.size * shares


KINDS = {
    "solid": Kind(solid()),
    "linear_solid": Kind(solid(order=1)),
    "sheet": Kind(film({"sheet": {"size": SIZE[:2].tolist(), "cells": [4, 2]}}, AREA), is_flat=True),
    "pouch": Kind(film(box(4, 2, 1), 2 * SIZE @ np.roll(SIZE, 1))),
    "limited_film": Kind(film(plate(), AREA, limiter={"cap": 1e-6, "softness": 0.1}), is_flat=True),
    "rigid": Kind(rigid(box(4, 2, 1))),
    "rigid_surface": Kind(rigid(inside_out_surface())),
    "rigid_plate": Kind(rigid(plate()), is_flat=True),
    "rigid_fine": Kind(rigid(box(12, 8, 4))),
    "region": Kind(solid(), region="all"),
    "region_at_end": Kind(solid(), region="far_half"),
    "film_region": Kind(film(plate(), AREA), is_flat=True, region="far_half"),
    "attached": Kind(solid(), has_cap=True),
    "film_attached": Kind(film(box(4, 2, 1), 2 * SIZE @ np.roll(SIZE, 1)), has_cap=True),
    "carried": Kind(solid(carrier={"grid": [3, 1, 1]})),
    "carried_voxels": Kind(solid(carrier={"grid": [3, 1, 1], "energy": "voxels"})),
    "carried_hex": Kind(solid(carrier={"grid": [3, 1, 1], "energy": "hex_at_tets"})),
    "lattice": Kind(solid(carrier={"cells": 16})),
}
PLACES = {  # from one corner to another, in shares of the size
    "all": ((0, 0, 0), (1, 1, 1)),
    "top": ((0, 0, 1), (1, 1, 1)),
    "base": ((0, 0, 0), (1, 1, 0)),
    "far_top": ((0.5, 0, 1), (1, 1, 1)),
    "far_half": ((0.5, 0, 0), (1, 1, 1)),
    "middle": ((0.5, 0, 0), (0.5, 1, 1)),
    "clamp": ((0, 0, 0), (0.25, 1, 1)),
    "end": ((1, 0, 0), (1, 1, 1)),
    "hinge": ((0, 0, 0), (0, 1, 0)),
    "corner": ((1, 1, 1), (1, 1, 1)),
}
MARK = LOW + np.array([0.08, 0.01, 0.05])


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def selector(kind, place, body="it", shift=0):
    if place == "mark":
        return {"body": body, "points": [MARK.tolist()]}
    low, high = (kind.at(*shares) + shift for shares in PLACES[place])
    return {"body": body, "box": {"min": low.tolist(), "max": high.tolist()}}


def scene_of(kind, method="auto", dt=None, steps=1, start=None, **blocks):
    """It gets the selectors that its blocks name. With `dt` as "static", it is so."""
    scene = {"bodies": [{"name": "it", "translate": LOW.tolist(), **kind.body, **(start or {})}], **blocks}
    entries = [entry for key in ("loads", "dirichlet", "bonds") for entry in blocks.get(key, [])]
    places = {entry.get("selector") for entry in entries} | {*blocks.get("rigid", [])}
    places &= {*PLACES, "mark"}
    scene["selectors"] = {place: selector(kind, place) for place in sorted(places)}
    if kind.region:
        scene["selectors"]["region"], scene["rigid"] = selector(kind, kind.region), ["region"]
    if kind.has_cap:
        cap = {"name": "cap", "kind": "rigid", "mesh": {"box": {"size": CAP_SIZE.tolist()}}, "mass": CAP_MASS}
        scene["bodies"].append(cap | {"translate": CAP_LOW.tolist(), "attach": ["stub"], **(start or {})})
        scene["selectors"]["stub"] = selector(kind, "end")
    scene["solver"] = {"method": method} | (
        {"num_iterations": 300} if method == "vbd" else {"tolerance": 1e-6}
    )
    scene["simulation"] = {"steps": steps, "static": dt == "static"}
    if dt != "static":
        scene["solver"] |= {"dt": dt or kind.short_step, "integrator": "euler"}
    return scene


def run(scene):
    return lissom.run(scene, all_vertices=True, threads=1)


def expect_refusal(program, folder, scene, reason):
    (folder / "scene.json").write_text(json.dumps(scene))
    done = subprocess.run([program, "check", "scene.json"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 2 and reason in done.stderr, done.stderr


def expect_near(found, expected, scale=None, share=2e-3):
    assert_allclose(found, expected, rtol=0, atol=share * (scale or np.abs(expected).max()))


def node_velocities(simulation):
    """Of the vertices, and then of the middles of each quadratic tet's six edges. No result has the inner."""
    scene = simulation.scene
    places, whole = scene._loaded.rest(), simulation.state._whole["velocity"]
    rows = [simulation.velocities]
    for body, (first, end) in zip(scene.bodies.values(), scene._loaded.edge_nodes(), strict=True):
        if body.order == 2:
            middles = scene.rest_positions[scene.tets[body.tets][:, EDGES]].mean(axis=2).reshape(-1, 3)
            rows.append(whole[first + KDTree(places[first:end]).query(middles)[1]])
    return np.concatenate(rows)


def accelerations(result):
    """Of each node in each step, from rest."""
    velocities = result["all_velocities"]
    if any(body.order == 2 for body in result.scene.bodies.values()):
        simulation = lissom.Simulation(result.scene, threads=1)
        middles = [simulation.step() and node_velocities(simulation) for _ in velocities]
        velocities = np.concatenate([velocities, np.array(middles)[:, velocities.shape[1] :]], axis=1)
    return np.diff(velocities, axis=0, prepend=0) / result.scene.dt


def sizes_of(scene, elements):
    edges = scene.rest_positions[elements[:, 1:]] - scene.rest_positions[elements[:, :1]]
    return np.sqrt(np.linalg.det(edges @ edges.transpose(0, 2, 1)))


def mean_in(scene, name, values, of_corners=-1 / 5):
    """Of values at the nodes, over a body. `of_corners` is their share of a quadratic tet."""
    body = scene.bodies[name]
    is_own = (scene.faces[:, 0] >= body.vertices.start) & (scene.faces[:, 0] < body.vertices.stop)
    elements = scene.tets[body.tets] if body.kind == "solid" else scene.faces[is_own]
    means = values[..., elements, :].mean(axis=-2)
    if body.order == 2:
        middles = len(scene.rest_positions) + np.arange(6 * len(elements)).reshape(-1, 6)
        means = (1 - of_corners) * values[..., middles, :].mean(axis=-2) + of_corners * means
    return np.average(means, weights=sizes_of(scene, elements), axis=-2)


def mean_on(scene, place, values):
    """Over the area of a selector's faces."""
    faces = scene.faces[np.isin(scene.faces, scene.selectors[place]).all(axis=1)]
    nodes = faces
    if scene.bodies["it"].order == 2:
        keys = edge_keys(scene.tets[:, EDGES]).ravel()
        nodes = len(scene.rest_positions) + (edge_keys(faces[:, EDGES[:3]])[..., None] == keys).argmax(
            axis=-1
        )
    return np.average(values[nodes].mean(axis=1), weights=sizes_of(scene, faces), axis=0)


def moment_of(scene, values):
    """The integral of a value over the mass, which each body has spread evenly."""
    return sum((CAP_MASS if name == "cap" else MASS) * mean_in(scene, name, values) for name in scene.bodies)


def mean_over(scene, place, values):
    return values[..., scene.selectors[place], :].mean(axis=-2)


# Loads

FORCE, PRESSURE, ADDED = np.array([0.1, -0.2, 0.3]), 150.0, 0.02


@dataclass
class Load:
    entry: dict
    shares: tuple = (0.5, 0.5, 0.5)  # where its resultant acts
    force: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def resultant(self, kind):
        """The force, with an added mass's weight, and its place."""
        force = self.force + self.entry.get("mass", 0) * GRAVITY
        if self.entry == LOADS["pressure_on_body"].entry and not kind.is_flat:
            force = np.zeros(3)
        return force, MARK if self.entry.get("selector") == "mark" else kind.at(*self.shares)


PUSH = {"force": FORCE.tolist()}
LOADS = {
    "weight": Load({"body": "it", "force": [0, 0, 0]}),
    "force_on_body": Load({"body": "it", **PUSH}, force=FORCE),
    "force_on_face": Load({"selector": "top", **PUSH}, (0.5, 0.5, 1), FORCE),
    "force_on_corner": Load({"selector": "corner", "body": "it", **PUSH}, (1, 1, 1), FORCE),
    "force_on_mark": Load({"selector": "mark", **PUSH}, force=FORCE),
    "mass_on_body": Load({"body": "it", "mass": ADDED, **PUSH}, force=FORCE),
    "mass_on_face": Load({"selector": "far_top", "mass": ADDED, **PUSH}, (0.75, 0.5, 1), FORCE),
    "pressure_on_body": Load({"body": "it", "pressure": PRESSURE}, force=-PRESSURE * AREA * UP),
    "suction": Load({"selector": "top", "pressure": -PRESSURE}, (0.5, 0.5, 1), PRESSURE * AREA * UP),
    "pressure_off_centre": Load(
        {"selector": "far_top", "pressure": PRESSURE}, (0.75, 0.5, 1), -PRESSURE * AREA / 2 * UP
    ),
}


def cells(*tables, unless=lambda *_: False):
    return [
        pytest.param(*(value for _, value in cell), id="-".join(name for name, _ in cell))
        for cell in product(*(table.items() for table in tables))
        if not unless(*(value for _, value in cell))
    ]


def lacks_marks(kind, load):
    return load.entry.get("selector") == "mark" and not kind.is_rigid


every_kind = pytest.mark.parametrize("kind", cells(KINDS))
every_load = pytest.mark.parametrize(("kind", "load"), cells(KINDS, LOADS, unless=lacks_marks))
every_method = pytest.mark.parametrize("method", ["auto", full("newton"), full("vbd")])
# In a step this long, inertia is nothing beside the loads.
at_rest = pytest.mark.parametrize(
    ("method", "dt"), [("auto", 10), full("newton", 10), full("auto", "static"), full("newton", "static")]
)


def kinds_that(has):
    return pytest.mark.parametrize("kind", cells(KINDS, unless=lambda kind: not has(kind)))


SEAM = {"name": "seam", "selector": "middle", "seam": True, "toughness": 2e4, "strength": 1e6}
GAP, GLUE = 1e-3, {"name": "glue", "toughness": 50, "strength": 1.5e4}
