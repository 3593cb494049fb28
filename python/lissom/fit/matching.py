"""Which column stands for which signal of the run, and in which unit and sign."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np

from lissom._core import Column, Table, unit_size
from lissom.errors import InputError
from lissom.fit.signals import Signal, movers_of, signals_of
from lissom.result import Result
from lissom.scene import Scene
from lissom.values import Floats, choices

# An axis is taken for a column that names none if it has this share of the vector's sum of squares.
MAIN_SHARE = 0.9


@dataclass(frozen=True)
class Match:
    """The column's values are `factor` times the signal."""

    column: Column
    values: Floats
    signal: Signal
    factor: float

    def read(self, result: Result) -> Floats:
        return self.factor * self.signal.read(result)

    def lag(self, result: Result) -> float:
        """Frames by which the run's values are earlier than the column's, which are those of instants."""
        scene = result.scene
        assert scene is not None
        is_mean = self.signal.kind in ("force", "torque") and scene._loaded.has_mean_forces()
        return 0.5 / scene["simulation.save_every"] if is_mean and self.column.name != str(self.signal) else 0

    @property
    def reading(self) -> str:
        return f"{self.signal} in {self.column.unit or 'units of the scene'}"

    def __str__(self) -> str:
        factor = {1.0: "", -1.0: "-"}.get(self.factor, f"{self.factor:g}*")
        return f"{self.column.heading or self.column.index + 1}={factor}{self.signal}"


Said: TypeAlias = tuple[Column, str | None]


def split_match(table: Table, text: str) -> Said:
    """From COLUMN, or COLUMN=READOUT."""
    name, equals, formula = text.rpartition("=")
    return (table.find(name), formula) if equals else (table.find(text), None)


def scene_units(text: str | None, scene: Scene) -> dict[str, float] | None:
    """The sizes in SI of the scene's units. None if only its gravity speaks, and shows another system."""
    if text is None and np.linalg.norm(scene["body_force"]) > 100:
        return None
    sizes = {"time": 1.0, "length": 1.0, "force": 1.0}
    for word in text.split(",") if text else ():
        # A mass would pass for its weight.
        if unit_size(word.strip(), "mass") or not (kinds := [k for k in sizes if unit_size(word.strip(), k)]):
            raise InputError(f"--units {text}: '{word}' is no unit of length, force or time; write mm,N,s")
        sizes[kinds[0]] = unit_size(word.strip(), kinds[0])
    force, length = sizes["force"], sizes["length"]
    return sizes | {"torque": force * length, "pressure": force / length**2, "volume": length**3}


class Matcher:
    """Completes what the user said of the columns from their headings and a run of the scene as it starts."""

    def __init__(
        self, table: Table, tared: list[Column], scene: Scene, start: Result, units: dict[str, float] | None
    ) -> None:
        self._table, self._tared, self._scene, self._start, self._units = table, tared, scene, start, units
        self._signals, self._offered = signals_of(scene, start)
        self._movers = movers_of(scene, start)

    def abscissa(self, said: Said | None, taken: list[Column]) -> Match:
        """A static scene's time is only a count of its loads, so there a displacement comes first."""
        if said is not None:
            return self._match(*said, "--against")
        own = {column.name: column for column in self._table.columns if column.name in self._signals}
        if "time" in own and len(own) > 1:
            return self._match(own["time"], None, "--against")  # as `lissom run` writes it
        for kind in ["length", "time"] if self._scene["simulation.static"] else ["time", "length"]:
            found = self._of_kind(kind, taken)
            if len(found) > 1:
                labels = " or ".join(one.label for one in found)
                raise self._error(f"the data may be against {labels}; choose one", "--against", found[0])
            if found:
                return self._match(found[0], None, "--against")
        problem = "no heading shows a time or a displacement; name the column that the data are against"
        raise self._error(problem, "--against", self._table.columns[0], Signal("time"))

    def curves(self, said: list[Said], abscissa: Match) -> list[Match]:
        """Without a word from the user: the columns that are named as signals, or else the forces."""
        others = [column for column in self._table.columns if column != abscissa.column]
        named = [column for column in others if self._signals.get(column.name) in self._offered]
        named = [column for column in named if self._signals[column.name].kind == "force"] or named
        columns = named or self._of_kind("force", [abscissa.column])
        if not said and not columns:
            problem = "no heading shows a force; say what was measured"
            raise self._error(problem, "--match", others[-1], self._example("force"))
        matches = [self._match(*pair, "--match") for pair in said or [(column, None) for column in columns]]
        for match in matches:
            if match.signal not in self._offered:
                raise InputError(f"--match {match}: {match.signal} has no gradient; {self._choices('')}")
        for one, other in combinations(matches, 2):
            if not said and one.signal == other.signal:
                problem = f"both {one.column.label} and {other.column.label} may be {one.signal}; choose"
                raise self._error(problem, "--match", one.column)
        return matches

    def travel(self, taken: list[Column]) -> Match | None:
        """The table's one other displacement as the scene's one travel, where both are plain."""
        found = self._of_kind("length", taken)
        try:
            return self._match(found[0], None, "") if len(found) == 1 else None
        except InputError:
            return None

    def _of_kind(self, kind: str, taken: list[Column]) -> list[Column]:
        """What was commanded or derived counts only if nothing was measured."""
        found = [column for column in self._table.columns if column.kind == kind and column not in taken]
        return [column for column in found if not column.is_secondary] or found

    def _match(self, column: Column, formula: str | None, flag: str) -> Match:
        values = self._table.values(column, column in self._tared)
        if formula is None:
            signal = self._signals.get(column.name) or self._guess(column, flag)
            sign = 1.0 if column.name in self._signals else _sign_of(values, signal.read(self._start))
            return Match(column, values, signal, sign * self._conversion(column, signal, flag))
        parts = re.fullmatch(
            r"\s*([-+]?)\s*(?:((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\*\s*)?(.*?)\s*", formula
        )
        assert parts is not None
        if parts[3] not in self._signals:
            raise InputError(f"{flag}: the scene has no read-out '{parts[3]}'; {self._choices(parts[3])}")
        signal = self._signals[parts[3]]
        size = float(parts[2]) if parts[2] else self._conversion(column, signal, flag)
        if not 0 < size < np.inf:
            raise InputError(f"{flag}: the factor in '{formula}' must be finite, and not 0")
        return Match(column, values, signal, -size if parts[1] == "-" else size)

    def _guess(self, column: Column, flag: str) -> Signal:
        """A machine records the travel of the one thing that it moves, and the force on that."""
        if column.kind == "time":
            return Signal("time")
        if column.kind not in ("length", "force"):
            reason = "its heading shows no time, displacement or force"
        elif len(self._movers) != 1:
            reason = f"the scene moves {' and '.join(self._movers) or 'no fixture, collider or drive'}"
        else:
            ((travels, forces),) = self._movers.values()
            signals = travels if column.kind == "length" else forces
            if column.kind == "force" and column.axis >= 0 and len(forces) == 3:
                return forces[column.axis]
            if column.kind == "force" and len(travels) == 1:
                return forces[travels[0].axis or 0]
            squares = np.array([np.sum(signal.read(self._start) ** 2) for signal in signals])
            named = [signal for signal in signals if signal.axis == column.axis]
            if named or (squares.max() > MAIN_SHARE * squares.sum() and column.axis < 0):
                return named[0] if named else signals[squares.argmax()]
            reason = f"it may be {' or '.join(map(str, signals))}"
        problem = f"column {column.label} matches no one read-out, since {reason}; name it"
        raise self._error(problem, flag, column, self._example(column.kind or "force"))

    def _conversion(self, column: Column, signal: Signal, flag: str) -> float:
        """The number of the column's units in one of the scene's."""
        if not column.unit:
            return 1.0
        if not (size := unit_size(column.unit, signal.kind)):
            problem = f"'{column.unit}' in column {column.label} is no sure unit of {signal.kind}"
            raise self._error(f"{problem}; say how many make one of the scene's", flag, column, signal, "1*")
        if self._units is None and signal.kind != "time":
            raise InputError(
                f"{self._table.file}: column {column.label} is in {column.unit}, and by its gravity the "
                "scene is not in SI; give the scene's units, as in --units mm,N,s"
            )
        return (self._units or {}).get(signal.kind, 1.0) / size

    def _example(self, kind: str) -> Signal:
        """The largest signal of that kind."""
        signals = [signal for signal in self._signals.values() if signal.kind == kind] or [Signal("time")]
        return max(signals, key=lambda signal: float(np.abs(signal.read(self._start)).max()))

    def _error(
        self, problem: str, flag: str, column: Column, signal: Signal | None = None, factor: str = ""
    ) -> InputError:
        """It ends in a flag that can be pasted, so with the sign, and a name that no other column has."""
        is_plain = sum(other.name.lower() == column.name.lower() != "" for other in self._table.columns) == 1
        text = column.name if is_plain else str(column.index + 1)
        with suppress(InputError):
            if signal and _sign_of(self._table.values(column, False), signal.read(self._start)) < 0:
                factor = "-" + factor
        text += f"={factor}{signal}" if signal else ""
        return InputError(f"{self._table.file}: {problem}, as in {flag} {shlex.quote(text)}")

    def _choices(self, word: str) -> str:
        if f"{word}/x" in self._signals:
            return f"give an axis, as in {word}/z"
        names = (str(one) if one.axis is None else f"{one.array}/x|y|z" for one in self._offered)
        close = choices(word, self._signals)
        return (
            close if word and close.endswith("?") else f"a column may match {', '.join(sorted(set(names)))}"
        )


def _sign_of(measured: Floats, simulated: Floats) -> float:
    """Machines differ in what they count as positive, so the larger extremes are taken to agree."""
    extremes = [values[np.abs(values).argmax()] for values in (measured, simulated)]
    return -1.0 if extremes[0] * extremes[1] < 0 else 1.0
