"""Seeded scenes over the whole range of use. Size, stiffness, step and speed are drawn independently."""

import numpy as np
from random_rigs import halved, spread
from scipy.spatial.transform import Rotation

from validation_cases import GRAVITY, grid

STEPS = 20
SIZES, MODULI, TIME_STEPS, SPEEDS = (1e-3, 10), (1e3, 1e10), (1e-4, 0.1), (0.01, 50)


class RandomScene:
    """Builds `scene`: one to three bodies above one another, thrown at a floor and maybe an obstacle."""

    def __init__(self, seed, order=2, law="neo_hookean"):
        self.order, self.law = order, law
        self.chance = chance = np.random.default_rng([10, seed])
        self.size, self.dt = spread(chance, *SIZES), spread(chance, *TIME_STEPS)
        self.speed = spread(chance, *SPEEDS) if chance.random() < 0.75 else 0
        # Gaps are short enough for the bodies to meet early in the run.
        early = STEPS * self.dt / 4
        self.gap = float(np.clip(self.speed * early + GRAVITY * early**2 / 2, 0.004 * self.size, self.size))
        friction = chance.choice([0, chance.uniform(0, 0.5), chance.uniform(0, 1)])
        self.scene = {
            "bodies": [],
            "selectors": {},
            "dirichlet": [],
            "contact": {"colliders": [{"name": "floor", "kind": "plane"}], "friction_mu": friction},
            "solver": {"dt": self.dt},
            "simulation": {"steps": STEPS},
        }
        self.top = self.add_obstacle() if chance.random() < 0.4 else 0
        makers = [self.block, self.block, self.ball, self.carried, self.rigid, self.sheet, self.pouch]
        for number in range(chance.integers(1, 4)):
            maker = makers[chance.integers(len(makers))]
            self.add(f"{maker.__name__}{number}", *maker())

    def add_obstacle(self):
        """Half sunk into the floor. Returns its height."""
        chance, radius = self.chance, self.size * self.chance.uniform(0.1, 0.6)
        shapes = [
            {"kind": "sphere", "center": [0, 0, 0], "radius": radius},
            {"kind": "capsule", "from": [0, -self.size, 0], "to": [0, self.size, 0], "radius": radius},
            {"kind": "box", "min": [-radius] * 3, "max": [radius] * 3},
        ]
        obstacle = {"name": "obstacle", **shapes[chance.integers(3)]}
        if chance.random() < 0.3:
            turn = {"axis": [0, 0, 1], "degrees": f"{chance.uniform(0, 60) / (STEPS * self.dt):.6g}*t"}
            obstacle["motion"] = {"rotate": turn}
        self.scene["contact"]["colliders"].append(obstacle)
        return radius

    def material(self):
        chance = self.chance
        young = spread(chance, *MODULI)
        damping = young * self.dt * spread(chance, 1e-3, 1) if chance.random() < 0.3 else 0
        density, poisson = spread(chance, 100, 8000), chance.uniform(0, 0.48)
        return {"young": young, "poisson": poisson, "density": density, "damping": damping}

    def sides(self, count=3):
        return self.size * self.chance.uniform(0.3, 1, count)

    # Each maker returns a body's keys, and the sides of the box from the origin that holds it.
    def block(self):
        sides, material = self.sides(), self.material()
        material["model"] = str(self.chance.choice([self.law, "smith"], p=[0.8, 0.2]))
        spans = self.chance.integers(1, 5, 3)
        box = {"size": sides.tolist(), "cells": spans.tolist() if self.order == 1 else halved(spans)}
        return {"mesh": {"box": box}, "material": material}, sides

    def ball(self, cells=3):
        points, tets = grid([cells] * 3)
        points, sides = 2 * points - 1 + self.chance.uniform(-0.1, 0.1, points.shape) / cells, self.sides()
        points *= (np.abs(points).max(axis=1) / np.linalg.norm(points, axis=1))[:, None] ** 0.6
        points = (points - points.min(axis=0)) / np.ptp(points, axis=0) * sides
        return {
            "mesh": {"vertices": points.tolist(), "elements": tets.tolist()},
            "material": self.material(),
        }, sides

    def carried(self):
        body, sides = self.ball(5)
        return body | {"carrier": int(self.chance.integers(4, 28))}, sides

    def rigid(self):
        sides, density = self.sides(), self.material()["density"]
        return {
            "kind": "rigid",
            "mesh": {"box": {"size": sides.tolist()}},
            "material": {"density": density},
        }, sides

    def film(self, mesh):
        material = self.material() | {"thickness": self.size * spread(self.chance, 1e-4, 1e-2)}
        return {"kind": "film", "mesh": mesh, "material": material}

    def sheet(self):
        sides = self.sides(2)
        mesh = {"sheet": {"size": sides.tolist(), "cells": self.chance.integers(2, 7, 2).tolist()}}
        return self.film(mesh), np.append(sides, 0)

    def pouch(self):
        sides = self.sides()
        return self.film(
            {"box": {"size": sides.tolist(), "cells": self.chance.integers(1, 4, 3).tolist()}}
        ), sides

    def add(self, name, body, sides):
        chance = self.chance
        axis, degrees = chance.normal(size=3), chance.choice([0, chance.uniform(0, 180)])
        turn = Rotation.from_rotvec(degrees * axis / np.linalg.norm(axis), degrees=True)
        hull = turn.apply(sides * np.array(list(np.ndindex(2, 2, 2))))
        skin = body["material"].get("thickness", 0)
        shift = np.append(self.size * chance.uniform(-0.2, 0.2, 2) - hull.mean(axis=0)[:2], 0)
        shift[2] = self.top + self.gap + skin - hull[:, 2].min()
        self.top = shift[2] + hull[:, 2].max() + skin
        body |= {
            "name": name,
            "rotate": {"axis": axis.tolist(), "degrees": degrees},
            "translate": shift.tolist(),
        }
        if "kind" not in body:
            body["order"] = 1 if "carrier" in body else self.order
            body["material"].setdefault("model", self.law)
        self.scene["bodies"].append(body)
        if chance.random() < 0.15:
            return self.hold(name, hull + shift)
        way = chance.normal(0, 0.3, 3) - [0, 0, 1]
        body["velocity"] = (self.speed * chance.uniform(0.3, 1) * way / np.linalg.norm(way)).tolist()
        if chance.random() < 0.3:  # by up to half a radian a step
            body["angular_velocity"] = (
                min(self.speed / self.size, 0.3 / self.dt) * chance.uniform(-1, 1, 3)
            ).tolist()
        return None

    def hold(self, name, hull):
        """By the part that lies furthest along x, which may be shaken."""
        low = hull[:, 0].max() - 0.4 * np.ptp(hull[:, 0])
        far = 100 * self.size
        self.scene["selectors"][f"{name}_end"] = {
            "body": name,
            "box": {"min": [low, -far, -far], "max": [far] * 3},
        }
        shake = f"{0.1 * self.size:.6g}*sin({self.chance.uniform(0, 0.5) / self.dt:.6g}*t)"
        components = [self.chance.choice([shake, "0"]).item(), 0, 0]
        self.scene["dirichlet"].append({"selector": f"{name}_end", "components": components})
