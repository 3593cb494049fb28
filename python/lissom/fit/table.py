"""The columns of a table of measurements, and what their headings say."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from lissom import _core
from lissom.errors import InputError
from lissom.values import Floats, choices

# For each kind of quantity: the spellings of a unit, in lower case, and its size in SI.
_UNITS = {
    "time": {"s sec secs second seconds": 1, "ms msec": 1e-3, "us μs": 1e-6, "min": 60, "h": 3600},
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3, "um μm": 1e-6, "in inch inches": 0.0254},
    "force": {
        "n newton newtons": 1,
        "kn": 1e3,
        "cn": 1e-2,
        "mn": 1e-3,
        "un μn": 1e-6,
        "lbf lb": 4.4482216152605,
        "kgf": 9.80665,
        "gf": 9.80665e-3,
    },
    "torque": {"nm n·m n*m n-m": 1, "nmm n·mm n*mm n-mm mnm": 1e-3},
}
UNITS = {
    spelling: (kind, float(size))
    for kind, units in _UNITS.items()
    for spellings, size in units.items()
    for spelling in spellings.split()
}
# What tells a column's kind where it has no unit.
_WORDS = {
    "time": r"t|times?|timestamp|elapsed|\w*zeit|temps",
    "length": r"displacement|extension|elongation|stroke|travel|position|depth|deflection|\w*weg|déplacement",
    "force": r"f[xyz]?|force|load|\w*kraft|charge",
    "torque": r"torque|\w*moment",
}


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    name: str  #: the heading without its unit
    unit: str  #: as it is written, or empty

    @property
    def label(self) -> str:
        """For a message."""
        return f"'{self.heading}'" if self.heading else str(self.index + 1)

    @property
    def measure(self) -> tuple[str, float] | None:
        """The kind and the size of its unit, if that is known."""
        return None if self.unit == "nm" else UNITS.get(self.unit.lower())  # nanometres, or a torque?

    @property
    def kind(self) -> str | None:
        if self.measure:
            return self.measure[0]
        kinds = (kind for kind, words in _WORDS.items() if any(re.fullmatch(words, w) for w in self._words))
        return next(kinds, None)

    @property
    def axis(self) -> int | None:
        """That of a heading such as `Fz` or `force x`."""
        letters = {word[-1] for word in self._words if re.fullmatch("[fmtud]?[xyz]", word)}
        return "xyz".index(letters.pop()) if len(letters) == 1 else None

    @property
    def _words(self) -> list[str]:
        return re.findall(r"[^\W_]+", self.name.lower())


def _column_of(index: int, heading: str, below: str) -> Column:
    heading, below = (unicodedata.normalize("NFKC", text) for text in (heading, below))  # wide brackets
    name, unit = heading, below.strip("()[]- ")
    if bracketed := re.fullmatch(r"(.+?)\s*[(\[]\s*([^()\[\]]*?)\s*[)\]]", heading):
        name, unit = bracketed[1], unit or bracketed[2]
    elif (trailing := re.fullmatch(r"(.+?)(?: in |[\s_/,]+)([^\s_/,]+)", heading)) and not unit:
        name, unit = (trailing[1], trailing[2]) if trailing[2].lower() in UNITS else (heading, "")
    return Column(index, heading, name, unit)


class Table:
    """A CSV as the library reads it. Only the columns that are asked for must hold numbers."""

    def __init__(self, file: Path, tared: list[str]) -> None:
        self.file = file
        self._cells = _core.Table(os.fsencode(file))
        self.notes = self._cells.notes()
        self.columns = [_column_of(i, *texts) for i, texts in enumerate(self._cells.columns())]
        self._tared = [self.find(name) for name in tared]

    def find(self, name: str) -> Column:
        """By its heading, with the unit or without and in any case, or by its number from 1."""
        word = unicodedata.normalize("NFKC", name).strip().lower()
        found = [c for c in self.columns if word in (c.heading.lower(), c.name.lower(), str(c.index + 1))]
        if len(found) > 1:
            numbers = " and ".join(str(column.index + 1) for column in found)
            raise self.error(f"'{name}' may be the columns {numbers}; give the number of one")
        if not found:
            headings = [column.heading or str(column.index + 1) for column in self.columns]
            raise self.error(f"there is no column '{name}'; {choices(name, headings)}")
        return found[0]

    def values(self, column: Column) -> Floats:
        """Clock times count in seconds from the first."""
        values = self._cells.clock_times(column.index)
        if values is None:
            values = self._cells.numbers(column.index)
        return values - values[0] if column in self._tared else values

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}: {problem}")
