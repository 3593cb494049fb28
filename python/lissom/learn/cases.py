"""A drawn scene with its random start."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lissom import _core
from lissom.learn.fields import random_field
from lissom.scene import Scene
from lissom.values import Floats, tree_of

DEEPEST_PENETRATION = 3  # in contact radii; past it a scene has collapsed


def quiet_scene(keys: dict[str, Any]) -> Scene:
    """As `load`, but its notes are not logged."""
    return Scene(_core.make_document(tree_of(keys), b"drawn scene"), Path(), None, [])


@dataclass(frozen=True, eq=False)
class Case:
    kind: str
    keys: dict[str, Any]  # of the scene
    is_pinned: tuple[bool, ...]  # for each body
    seed: int  # of the start

    @cached_property
    def scene(self) -> Scene:
        return quiet_scene(self.keys)

    @property
    def has_contact(self) -> bool:
        return bool(self.keys["contact"]["enabled"])

    def rollout(self, head: str = "corrector", world_edges: int = 0) -> _core.Rollout:
        """At the start, which is the same each time: deformed, and with a velocity field."""
        rollout = _core.Rollout(self.scene._loaded, head, world_edges)
        random = np.random.default_rng(self.seed)
        # Bodies that may touch start less than a cell apart.
        strength = random.uniform() * (0.25 if self.has_contact else 1)
        position, velocity = rollout.state()
        shift = self._field(rollout, random, strength * 4.45 * random.uniform(0.02, 0.1))
        speed = self._field(rollout, random, strength * random.uniform(0, 0.1)) / self.scene.dt
        rollout.set_state(position + shift, velocity + speed)
        return rollout

    def noise(self, rollout: _core.Rollout, random: np.random.Generator) -> Floats:
        """For a step's first guess."""
        return self._field(rollout, random, random.uniform(0.01, 0.1))

    def _field(self, rollout: _core.Rollout, random: np.random.Generator, cells: float) -> Floats:
        values = np.zeros_like(self.scene._loaded.rest())
        for (first, places, spacing), is_pinned in zip(rollout.carriers(), self.is_pinned, strict=True):
            own = random_field(random, places, cells * spacing)
            values[first : first + len(own)] = own if is_pinned else own - own.mean(axis=0)
        return values
