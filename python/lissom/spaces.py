"""From an agent's actions to a simulation's controls, and from its reports to observations."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom.errors import InputError, PathError
from lissom.scene import Scene
from lissom.simulation import Report, Simulation
from lissom.touch import padded
from lissom.values import Floats, choices

Range: TypeAlias = Sequence[Any]
Controls: TypeAlias = dict[str, Any]
Observation: TypeAlias = dict[str, NDArray[np.float32]]

# The read-outs of two bodies, with their widths. A report has them only once those have met.
PAIR_READOUTS = {"force": 3, "torque": 3, "normal_force": 3, "friction_force": 3, "peak_force": 1}


def bounds_of(name: str, low: ArrayLike, high: ArrayLike) -> tuple[Floats, Floats]:
    try:
        lows, highs = np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
        if np.isfinite([lows, highs]).all() and (lows <= highs).all():
            return lows, highs
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} goes from {low!r} to {high!r}; give finite numbers, the lower first")


class _Channel(NamedTuple):
    moved: NDArray[np.bool_]  # its parts that are not left free
    low: Floats
    high: Floats
    rate: float


class Actions:
    """An action has a number from -1 to 1 for each part of each control, in their order."""

    def __init__(self, simulation: Simulation, ranges: Mapping[str, Range]) -> None:
        if not isinstance(ranges, Mapping) or not ranges:
            raise InputError("actions must map controls to ranges, as {'drives.grip.distance': (0, 0.02)}")
        self._channels = {path: _channel_of(simulation, path, given) for path, given in ranges.items()}
        self.paths = list(self._channels)
        self.size = sum(len(channel.low) for channel in self._channels.values())
        owners: dict[tuple[str, int, int], str] = {}
        for path, channel in self._channels.items():
            control, _ = simulation._control_at(path)
            for axis in np.flatnonzero(channel.moved) + (control.axis or 0):
                if (other := owners.setdefault((control.kind, control.index, int(axis)), path)) != path:
                    raise InputError(f"actions: {other} and {path} set the same thing; give one of them")

    def first_controls(self, scene: Scene, step: int) -> Controls:
        """What the scene itself has them be in this step, as far as a rate needs it."""
        controls = {}
        for path in (path for path, channel in self._channels.items() if channel.rate < math.inf):
            controls[path] = scene.array(path)[step - 1]
        return controls

    def controls(self, action: Floats, last: Controls, dt: float) -> Controls:
        """For the step after the one that had the `last`."""
        controls, first = {}, 0
        for path, (moved, low, high, rate) in self._channels.items():
            values = np.full(len(moved), np.nan)
            values[moved] = low + (high - low) * (action[first : first + len(low)] + 1) / 2
            first += len(low)
            if rate < math.inf:
                values = np.clip(values, np.subtract(last[path], rate * dt), np.add(last[path], rate * dt))
            controls[path] = values.item() if len(moved) == 1 else values.tolist()
        return controls


def _channel_of(simulation: Simulation, path: str, given: Range) -> _Channel:
    moved = ~np.array(simulation._control_at(path)[1])
    if not isinstance(given, tuple | list) or len(given) not in (2, 3):
        raise InputError(f"actions: {path} is {given!r}; give (low, high) or (low, high, rate)")
    low, high = bounds_of(f"actions: {path}", given[0], given[1])
    count = int(moved.sum())
    if low.shape not in ((), (count,)):
        raise InputError(
            f"actions: {path} has {count} parts that move; give one bound for all, or {count} for each end"
        )
    rate = given[2] if len(given) == 3 else math.inf
    if not (isinstance(rate, numbers.Real) and float(rate) > 0):
        raise InputError(f"actions: the rate of {path} is {rate!r}; give the most that it changes a second")
    return _Channel(moved, np.broadcast_to(low, count), np.broadcast_to(high, count), float(rate))


class Observer:
    """Picks read-outs by their names, and the parts of a touch as touch/PAD/PART."""

    def __init__(self, simulation: Simulation, names: Iterable[str]) -> None:
        wanted = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else []
        if not wanted or not all(isinstance(name, str) for name in wanted):
            raise InputError(f"observations is {names!r}; give a list, as ['force/wrist', 'touch/tip/shear']")
        known: dict[str, tuple[int, ...]] = {
            name: (width,) for name, (_, width, _) in simulation._columns.items()
        }
        self._parts: dict[str, tuple[str, str]] = {}
        for pad, layout in simulation._layouts.items():
            for part, shape in layout.shapes().items():
                known[f"touch/{pad}/{part}"] = shape or (1,)
                self._parts[f"touch/{pad}/{part}"] = pad, part
        self.shapes = {name: known.get(name) or _pair_shape(simulation, name, known) for name in wanted}

    def observe(self, report: Report) -> Observation:
        observation = {}
        for name, shape in self.shapes.items():
            if name in self._parts:
                pad, part = self._parts[name]
                values = padded(np.atleast_1d(getattr(report.touch[pad], part)), shape)
            else:
                values = report[name] if name in report._columns else np.zeros(shape)
            observation[name] = np.array(values, np.float32, order="C", ndmin=1)
        return observation


def _pair_shape(simulation: Simulation, name: str, known: Iterable[str]) -> tuple[int, ...]:
    """The name of a robot's link holds a slash, so each is tried."""
    kind, _, both = name.partition("/")
    bodies = list(simulation.scene.bodies)
    for i, first in enumerate(bodies if kind in PAIR_READOUTS else ()):
        second = both.removeprefix(f"{first}/")
        if second != both and second in bodies[i + 1 :]:
            return (PAIR_READOUTS[kind],)
        if second != both and second in bodies[:i]:
            raise PathError(f"observations: '{name}' has the earlier body first: '{kind}/{second}/{first}'")
    raise PathError(f"observations: there is no read-out '{name}'; {choices(name, known)}")
