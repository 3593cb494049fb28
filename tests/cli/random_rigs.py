"""Seeded scenes of rigid and soft boxes, joints, drives and moving colliders, in which nothing is crushed."""

from pathlib import Path

import numpy as np
from contact_scenes import FLOOR, SIDE, block, held, scene_of
from rigid_scenes import brick
from scipy.spatial.transform import Rotation

from validation_cases import slab

LAYER = 2 * SIDE  # each body starts in a layer of its own


def spread(chance, low, high):
    return float(np.exp(chance.uniform(np.log(low), np.log(high))))


def halved(spans):
    """The quadratic cells that have at least so many spans between their nodes."""
    return ((spans + 1) // 2).tolist()


class Rig:
    """Builds `scene`. What a formula moves stays below the bodies, and all else gives way or stalls."""

    def __init__(self, seed):
        self.chance = chance = np.random.default_rng(seed)
        self.origin = chance.choice([0, 0, 100]) * np.array([1.0, -0.7, 0])
        dt = spread(self.chance, 1e-3, 0.05)
        steps = int(np.clip(0.8 / dt, 30, 120))
        self.scene = scene_of([], [], dt=dt, steps=steps, friction_mu=chance.choice([0, 0.2, 0.5]))
        self.scene |= {"selectors": {}, "drives": [], "rigid": []}
        self.add_floor()
        for layer in range(chance.integers(2, 5)):
            adders = [
                self.loose,
                self.loose,
                self.soft,
                self.soft,
                self.hinged,
                self.driven,
                self.padded,
                self.soled,
            ]
            place = self.origin + np.array([*chance.uniform(-0.04, 0.04, 2), 0.03 + LAYER * (layer + 0.5)])
            adders[chance.integers(len(adders))](f"body{layer}", place)

    def size(self):
        size = self.chance.uniform(0.03, SIDE, 3)
        size[self.chance.integers(3)] *= self.chance.choice([1, 1, 0.03])
        return size

    def thrown(self):
        velocity = self.chance.normal(0, 0.2, 3) - [0, 0, 1]
        return {"velocity": velocity.tolist(), "angular_velocity": self.chance.normal(0, 4, 3).tolist()}

    def add_floor(self):
        chance, center = self.chance, self.origin.tolist()
        box = {
            "kind": "box",
            "min": (self.origin - [0.4, 0.4, 0.1]).tolist(),
            "max": (self.origin + np.array([0.4, 0.4, 0])).tolist(),
        }
        ball = {"kind": "sphere", "center": (self.origin - [0, 0, 0.3]).tolist(), "radius": 0.3}
        shake = [
            f"{chance.uniform(0, most):.4f}*sin({chance.uniform(2, 15):.2f}*t)" for most in (0.05, 0.05, 0.02)
        ]
        rocking = {"axis": [1, chance.normal(), 0], "center": center, "degrees": "4*sin(6*t)"}
        spinning = {"axis": [0, 0, 1], "center": center, "degrees": f"{chance.uniform(0, 200):.1f}*t"}
        motion = [{"translate": shake}, {"rotate": rocking}, {"translate": shake, "rotate": spinning}, None]
        floor = FLOOR | [{}, box, box, ball][chance.integers(4)]
        if chosen := motion[chance.integers(4)]:
            floor["motion"] = chosen
        self.scene["contact"]["colliders"].append(floor)

    def add_brick(self, name, place, size, **keys):
        mass = spread(self.chance, 100, 8000) * size.prod()
        self.scene["bodies"].append(
            brick(name, (place - size / 2).tolist(), size.tolist(), mass=mass, **keys)
        )

    def add_block(self, name, place, size, **keys):
        cells, young = halved(self.chance.integers(1, 4, 3)), spread(self.chance, 1e4, 1e9)
        self.scene["bodies"].append(
            block(name, (place - size / 2).tolist(), size.tolist(), cells, young=young, **keys)
        )

    def select_bottom(self, name, body, place, size):
        box = {"min": (place - size / 2 - [1, 1, 0]).tolist(), "max": (place - size / 2 + [1, 1, 0]).tolist()}
        self.scene["selectors"][name] = {"body": body, "box": box}

    def loose(self, name, place):
        self.add_brick(name, place, self.size(), **self.thrown())

    def soft(self, name, place):
        self.add_block(name, place, self.chance.uniform(0.03, SIDE, 3), **self.thrown())

    def hinged(self, name, place):
        size = 0.7 * self.size()  # too short to wedge itself against the floor
        self.add_brick(name, place, size)
        ends = [(place + size * [0.5, side, 0]).tolist() for side in (-0.5, 0.5)]
        self.scene = held(
            self.scene, f"{name}_pivot", {"body": name, "points": ends[: self.chance.integers(1, 3)]}
        )

    def driven(self, name, place):
        self.add_brick(name, place, self.size())
        self.scene = held(self.scene, f"{name}_rail", {"body": name}, components=[0, 0, None])
        distance = f"{self.chance.uniform(0.1, 2):.2f}*t"
        drive = {
            "body": name,
            "direction": [0, 0, -1],
            "distance": distance,
            "max_force": spread(self.chance, 0.1, 10),
        }
        self.scene["drives"].append(drive)

    def padded(self, name, place):
        size, pad, thrown = (
            self.size(),
            self.chance.uniform(0.02, 0.04, 3),
            {"velocity": self.thrown()["velocity"]},
        )
        above = place + np.array([0, 0, (size[2] + pad[2]) / 2 + 1e-3])
        self.add_brick(name, place, size, attach=[f"{name}_glue"], **thrown)
        self.add_block(f"{name}_pad", above, pad, **thrown)
        self.select_bottom(f"{name}_glue", f"{name}_pad", above, pad)

    def soled(self, name, place):
        size = self.chance.uniform(0.03, SIDE, 3)
        self.add_block(name, place, size, **self.thrown())
        self.select_bottom(f"{name}_sole", name, place, size)
        self.scene["rigid"].append(f"{name}_sole")


class Grasp:
    """Builds `scene`: two fingers close on something on a table, lift it and shake it."""

    EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
    OPENING, CLOSED_BY = 0.03, 0.4  # from the middle to each finger; a time

    def __init__(self, seed):
        self.chance = chance = np.random.default_rng(seed)
        dt = spread(chance, 4e-3, 0.03)
        friction = chance.choice([0.2, 0.5, 0.5, 1])
        self.scene = scene_of([], dt=dt, steps=int(0.9 / dt), friction_mu=friction) | {"selectors": {}}
        since = f"max(0, t - {self.CLOSED_BY})"
        self.lift = f"{chance.uniform(0.02, 0.5):.3f}*{since}**2"
        self.sway = f"{chance.choice([0, 0.003, 0.01])}*(1 - cos(15*{since}))"
        self.twist = f"{chance.choice([0, 200])}*{since}**2"
        kind = chance.choice(["colliders", "rigid", "padded"])
        self.add_object(may_be_hard=kind != "colliders")
        for name, side in (("left", -1), ("right", 1)):
            (self.add_collider if kind == "colliders" else self.add_finger)(name, side, kind == "padded")
        if kind != "colliders":
            drive = {"body": "left", "mirror": "right", "direction": [1, 0, 0], "distance": "0.05*t"}
            self.scene["drives"] = [drive | {"max_force": min(spread(chance, 0.3, 30), 2e-5 * self.young)}]

    def add_object(self, may_be_hard):
        chance = self.chance
        self.young = spread(chance, 3e4, 1e9 if may_be_hard else 1e6)
        self.width = chance.uniform(0.03, 0.04)
        self.is_dished = chance.random() < 0.5
        size = [self.width, *chance.uniform(0.02, 0.04, 2)]
        cells = halved(chance.integers(1, 5, 3))
        shapes = [block("object", size=size, cells=cells, young=self.young), brick("object", size=size)]
        body = shapes[chance.integers(2 if may_be_hard else 1)]
        degrees = chance.choice([0, chance.uniform(-15, 15)])
        turn = Rotation.from_euler("z", degrees, degrees=True)
        corner = turn.apply([-size[0] / 2, -size[1] / 2, 1e-4]) + np.append(
            chance.uniform(-0.003, 0.003, 2), 0
        )
        placed = {"rotate": {"axis": [0, 0, 1], "degrees": degrees}, "translate": corner.tolist()}
        self.scene["bodies"].append(body | placed)

    def jaw(self, side):
        """The lower corner and the size of a plain finger."""
        return np.array([side * (self.OPENING + 0.004) - 0.004, -0.015, 0.004]), np.array([0.008, 0.03, 0.06])

    def dished(self, name, side):
        path = str(self.EXAMPLES / f"{name}_finger.stl")
        return path, {"name": name, "scale": 1e-3, "translate": [side * self.OPENING, 0, 0.004]}

    def add_collider(self, name, side, _):
        stroke = self.OPENING - 0.45 * self.width
        motion = {
            "translate": [f"{-side * stroke}*min(1, t/{self.CLOSED_BY})", self.sway, self.lift],
            "rotate": {"axis": [1, 0, 0], "center": [0, 0, 0.02], "degrees": self.twist},
        }
        low, size = self.jaw(side)
        path, placed = self.dished(name, side)
        box = {"name": name, "kind": "box", "min": low.tolist(), "max": (low + size).tolist()}
        shape = placed | {"kind": "mesh", "path": path} if self.is_dished else box
        self.scene["contact"]["colliders"].append(shape | {"motion": motion})

    def add_finger(self, name, side, is_padded):
        low, size = self.jaw(side)
        low[0] += side * 0.0045 * is_padded
        finger = brick(name, low.tolist(), size.tolist(), mass=0.04)
        if is_padded:
            back = side * (self.OPENING + 0.004)
            corner = [side * (self.OPENING + 0.002) - 0.002, -0.012, 0.006]
            self.scene["bodies"].append(
                block(f"{name}_pad", corner, [0.004, 0.024, 0.03], (1, 2, 2), young=3e5)
            )
            self.scene["selectors"][f"{name}_glue"] = slab(0, back) | {"body": f"{name}_pad"}
            finger["attach"] = [f"{name}_glue"]
        elif self.is_dished:
            path, placed = self.dished(name, side)
            finger |= placed | {"mesh": path}
        self.scene["bodies"].append(finger)
        rail = [None, self.sway, self.lift]
        self.scene = held(self.scene, f"{name}_rail", {"body": name}, components=rail)
