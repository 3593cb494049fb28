"""Draws the scenes of training, validation and evaluation."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from lissom import assets
from lissom.errors import InputError
from lissom.learn.cases import Case
from lissom.learn.settings import Scenes
from lissom.learn.shapes import TRAINED_CUTS, random_shape, volumes_of
from lissom.scene import Mesh
from lissom.values import Floats

LAWS = ("voxel", "planes", "coupled")
MODEL = "stable_neo_hookean"  # on which the shipped weights were trained
SLOWEST_WAVE = 15.0  # m/s; a softer body is crushed in a pile
STACK = 3  # the most bodies above one another


class Solid(NamedTuple):
    keys: dict[str, Any]
    points: Floats  # whose hull holds it, before it is placed
    held: list[int]  # the vertices at one end


class Drawer:
    """Each split has its own random numbers, and its own meshes of a library."""

    def __init__(
        self, settings: Scenes, split: str, seed: Sequence[int], cuts: Sequence[str] = TRAINED_CUTS
    ) -> None:
        self.settings, self.cuts = settings, cuts
        self.random = np.random.default_rng([assets.SPLITS.index(split), *seed])
        self.meshes = assets.load(settings.library).split(split) if settings.library else []
        if settings.library and not self.meshes:
            raise InputError(
                f"{settings.library}: its split '{split}' is empty; make a library of more meshes"
            )

    def draw(self, kind: str | None = None) -> Case:
        if kind is None:
            mix = asdict(self.settings.mix)
            kind = str(self.random.choice(list(mix), p=np.array(list(mix.values())) / sum(mix.values())))
        dt = self._log_uniform(*self.settings.dt)
        solids, is_pinned, keys = self._pile(kind, dt) if kind in LAWS else self._lone(kind)
        selectors = {
            f"end{number}": {"body": f"body{number}", "indices": np.array(solid.held)}
            for number, solid in enumerate(solids)
            if is_pinned[number]
        }
        keys |= {
            "bodies": [{"name": f"body{number}", **solid.keys} for number, solid in enumerate(solids)],
            "selectors": selectors,
            "dirichlet": [{"selector": name} for name in selectors],
            "solver": {"dt": dt, "integrator": "euler", "tolerance": 1e-9},
            "simulation": {"steps": 128},
        }
        return Case(kind, keys, tuple(is_pinned), int(self.random.integers(2**63)))

    def _lone(self, kind: str) -> tuple[list[Solid], list[bool], dict[str, Any]]:
        settings, random = self.settings, self.random
        if kind == "beams":
            sides = [self._count(span) for span in (settings.beam_length, *[settings.beam_sides] * 2)]
        else:
            sides = [self._count(settings.sides) for _ in range(3)]
        solid = self._irregular(sides) if kind == "shapes" else self._lattice(sides)
        materials = settings.materials
        solid.keys["material"] = self._material(
            self._log_uniform(*materials.young), self._log_uniform(*materials.density)
        )
        is_pinned = kind == "beams" or self._chance(settings.pinned)
        if not is_pinned:
            solid.keys["velocity"] = random.uniform(0.1, 0.5) * self._direction()
            solid.keys["angular_velocity"] = random.uniform(0, 6) * self._direction()
        gravity = self._log_uniform(*settings.gravity) * self._direction()
        return [solid], [is_pinned], {"contact": {"enabled": False}, "body_force": gravity.tolist()}

    def _pile(self, law: str, dt: float) -> tuple[list[Solid], list[bool], dict[str, Any]]:
        """Stacks of bodies over a floor, on a square of columns."""
        contact, spacing, random = self.settings.contact, self.settings.spacing, self.random
        radius = spacing * (0.5 if law == "voxel" else contact.radius or 0.05)
        solids = self._similar_solids(int(random.integers(*contact.bodies, endpoint=True)))
        is_pinned = [self._chance(contact.pinned) for _ in solids]
        is_resting = self._chance(contact.resting)
        hulls = [self._turn(solid, is_resting, law) for solid in solids]
        columns = math.ceil(math.sqrt(len(solids) / STACK))
        pitch = max(np.ptp(hull, axis=0)[:2].max() for hull in hulls) + 2 * radius + spacing
        colliders = self._colliders(columns * pitch)
        tops = np.full(columns**2, max(one.get("radius", 0.0) / 2 for one in colliders))
        for number, (solid, hull) in enumerate(zip(solids, hulls, strict=True)):
            column, low, high = number % columns**2, hull.min(axis=0), hull.max(axis=0)
            bottom = (
                tops[column] + 1.2 * radius + spacing * (0.02 if is_resting else random.uniform(0.05, 0.5))
            )
            middle = pitch * (np.array(divmod(column, columns)) + 0.5) + spacing * random.uniform(
                -0.3, 0.3, 2
            )
            solid.keys["translate"] = [*(middle - (low + high)[:2] / 2), bottom - low[2]]
            tops[column] = bottom + high[2] - low[2]
            if not (is_resting or is_pinned[number]):
                solid.keys["velocity"] = random.uniform(0.1, 0.5) * (self._direction() - [0, 0, 1]) / 2
        keys = {
            "enabled": True,
            "law": law,
            "colliders": colliders,
            "friction_mu": random.uniform() * contact.tangential,
            "damping": random.uniform() * dt * contact.tangential,
        }
        if law != "voxel":
            keys |= {"final_rounds": contact.final_rounds, "self_collision": contact.self_contact}
            keys["d_hat"] = radius if contact.radius else None
        if contact.kappa:
            materials = [solid.keys["material"] for solid in solids]
            drawn = (
                self._log_uniform(*contact.kappa) * min(one["young"] for one in materials) * radius / spacing
            )
            # A stack at rest sinks in by half the radius at the most.
            keys["kappa"] = max(drawn, 4 * 9.81 * tops.max() * max(one["density"] for one in materials))
        return solids, is_pinned, {"contact": keys, "body_force": [0, 0, -9.81]}

    def _similar_solids(self, count: int) -> list[Solid]:
        """Their wave speeds span a factor of 3 at the most, and their densities one of 10."""
        contact, materials = self.settings.contact, self.settings.materials
        usual_density = self._log_uniform(*materials.density)
        usual_speed = math.sqrt(self._log_uniform(*materials.young) / usual_density)
        solids = []
        for _ in range(count):
            sides = [self._count(contact.sides) for _ in range(3)]
            solids.append(self._irregular(sides) if self._chance(contact.irregular) else self._lattice(sides))
            density = float(np.clip(usual_density * 10 ** self.random.uniform(-0.5, 0.5), *materials.density))
            speed = max(SLOWEST_WAVE, usual_speed * 3 ** self.random.uniform(-0.5, 0.5))
            solids[-1].keys["material"] = self._material(density * speed**2, density)
        return solids

    def _turn(self, solid: Solid, is_upright: bool, law: str) -> Floats:
        """Gives it a rotation, and returns points whose hull holds all of it that can touch."""
        axis = np.array([0.0, 0, 1]) if is_upright else self._direction()
        angle = self.random.uniform(0, math.pi)
        solid.keys["rotate"] = {"axis": axis.tolist(), "degrees": math.degrees(angle)}
        points = solid.points
        if law == "voxel":
            points = points.min(axis=0) + np.ptp(points, axis=0) * np.array(list(np.ndindex(2, 2, 2)))
        across = np.cross(axis, points)
        return np.asarray(points + math.sin(angle) * across + (1 - math.cos(angle)) * np.cross(axis, across))

    def _colliders(self, width: float) -> list[dict[str, Any]]:
        contact, random = self.settings.contact, self.random
        colliders: list[dict[str, Any]] = [{"kind": "plane"}]
        if self._chance(contact.walls):
            for normal in ([1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]):
                colliders.append({"kind": "plane", "normal": normal, "offset": min(0, sum(normal)) * width})
        for _ in range(random.integers(*contact.obstacles, endpoint=True)):
            radius = self.settings.spacing * random.uniform(0.5, 2)
            center = [*random.uniform(0.2 * width, 0.8 * width, 2), -radius / 2]
            colliders.append({"kind": "sphere", "center": center, "radius": radius})
        return colliders

    def _lattice(self, sides: list[int]) -> Solid:
        """Its first side, at whose end it may be held, lies along any axis."""
        carriers, spacing = self.settings.carriers, self.settings.spacing
        axis = int(self.random.integers(3))
        counts = np.roll(sides, axis)
        keys = {
            "mesh": {"box": {"size": (spacing * counts).tolist(), "cells": counts.tolist()}},
            "carrier": {
                "grid": counts.tolist(),
                "energy": "voxels" if self._chance(carriers.voxels) else "tets",
                "inversion_factor": carriers.inversion_factor,
            },
        }
        points = spacing * np.indices(tuple(counts + 1), float).reshape(3, -1).T  # as a box numbers them
        return Solid(keys, points, self._end_of(points, axis))

    def _irregular(self, sides: list[int]) -> Solid:
        carriers, random = self.settings.carriers, self.random
        tets_per_cell = self._log_uniform(*carriers.tets_per_cell)
        if self.meshes:
            asset = self.meshes[random.integers(len(self.meshes))]
            mesh = Mesh(asset.vertices - asset.vertices.mean(axis=0), asset.tets)
            cells = min(float(math.prod(sides)), len(mesh.elements) / tets_per_cell)
        else:
            mesh = random_shape(random, [max(2, side) for side in sides], self.cuts)
            cells = len(mesh.elements) / tets_per_cell
        cells = max(1, round(min(cells, 0.8 * len(mesh.vertices))))
        # A body fills about half of its carrier.
        points = mesh.vertices * self.settings.spacing * np.cbrt(0.5 * cells / volumes_of(mesh).sum())
        carrier = {
            "cells": cells,
            "energy": carriers.energy,
            "weight": carriers.weight,
            "reset": carriers.reset,
            "inversion_factor": carriers.inversion_factor,
        }
        keys = {"mesh": {"vertices": points, "elements": mesh.elements}, "carrier": carrier}
        return Solid(keys, points, self._end_of(points, int(np.ptp(points, axis=0).argmax())))

    def _end_of(self, points: Floats, axis: int) -> list[int]:
        heights = points[:, axis] * self.random.choice([-1, 1])
        return list(np.flatnonzero(heights < heights.min() + 0.3 * self.settings.spacing).tolist())

    def _material(self, young: float, density: float) -> dict[str, Any]:
        materials = self.settings.materials
        damping = 0 if self._chance(materials.undamped) else 2 * self._log_uniform(*materials.viscosity)
        poisson = self.random.uniform(*materials.poisson)
        return {"model": MODEL, "young": young, "poisson": poisson, "density": density, "damping": damping}

    def _chance(self, share: float) -> bool:
        return bool(self.random.uniform() < share)

    def _log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.random.uniform())

    def _count(self, span: tuple[int, int]) -> int:
        """Small bodies are cheap, so they are drawn more often."""
        return int(np.clip(round(self._log_uniform(span[0] - 0.5, span[1] + 0.5)), *span))

    def _direction(self) -> Floats:
        vector = self.random.standard_normal(3)
        return np.asarray(vector / np.linalg.norm(vector))
