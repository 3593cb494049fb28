"""The numbers of a run that a column can stand for: one for each frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lissom import _core
from lissom.result import Result
from lissom.scene import Scene
from lissom.values import Floats

AXES = "xyz"
KINDS = {
    "time": "time",
    "force": "force",
    "torque": "torque",
    "displacement": "length",
    "position": "length",
} | _core.term_outputs()


@dataclass(frozen=True)
class Signal:
    """A read-out, or one axis of it. `displacement/NAME` is there for any selector, held or not."""

    array: str
    axis: int | None = None

    def __str__(self) -> str:
        return self.array if self.axis is None else f"{self.array}/{AXES[self.axis]}"

    @property
    def kind(self) -> str:
        return KINDS[self.array.partition("/")[0]]

    @property
    def selector(self) -> str | None:
        return self.array.partition("/")[2] if self.array.startswith("displacement/") else None

    def read(self, result: Result) -> Floats:
        if self.array in result:
            values = result[self.array]
        else:
            assert result.scene is not None and self.selector is not None
            rows = result.scene.selectors[self.selector]
            values = (result["all_positions"][:, rows] - result.scene.rest_positions[rows]).mean(axis=1)
        return np.array(values if self.axis is None else values[:, self.axis], np.float64)

    def sow(self, result: Result, weights: Floats, seeds: dict[str, Any]) -> None:
        """Adds a loss's derivatives by this signal to those by the result's arrays."""
        name = "all_positions" if self.selector else self.array
        seed = seeds.setdefault(name, np.zeros(result[name].shape))
        if self.selector:
            assert result.scene is not None
            rows = result.scene.selectors[self.selector]
            seed[:, rows, self.axis] += weights[:, None] / len(rows)
        else:
            seed[..., slice(None) if self.axis is None else self.axis] += weights


def signals_of(scene: Scene, result: Result) -> tuple[dict[str, Signal], set[Signal]]:
    """All that a run has, by name, and those of them that have a gradient."""
    arrays = {name: result[name].ndim for name in result if name.partition("/")[0] in KINDS}
    arrays |= {f"displacement/{name}": 2 for name in scene.selectors}
    signals = [
        Signal(name, axis) for name, rank in arrays.items() for axis in ((None,) if rank == 1 else range(3))
    ]
    seeds = _core.Tape(scene._loaded, False).seeds()
    return {str(one): one for one in signals}, {one for one in signals if one.selector or one.array in seeds}


def movers_of(scene: Scene, result: Result) -> dict[str, tuple[list[Signal], list[Signal]]]:
    """The fixtures, colliders and drives that the scene moves, each with the axes of its travel and force."""
    movers = {}
    for name in result:
        prefix, _, owner = name.partition("/")
        if prefix == "drive_distance":
            movers[owner] = [Signal(name)], [Signal(f"drive_force/{owner}")]
        is_collider = prefix == "position" and f"collider/{owner}/faces" in result
        if prefix != "displacement" and not is_collider:
            continue
        travels = np.ptp(result[name], axis=0) > 1e-9 * np.ptp(scene.rest_positions)
        if not is_collider:  # a fixture does not move the axes that it leaves free
            entry = next(entry for entry in scene._tree["dirichlet"] if entry["selector"] == owner)
            travels &= [part is not None for part in entry["components"]]
        if travels.any():
            movers[owner] = (
                [Signal(name, axis) for axis in range(3) if travels[axis]],
                [Signal(f"force/{owner}", axis) for axis in range(3)],
            )
    return movers
