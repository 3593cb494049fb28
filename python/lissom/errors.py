"""What the package raises and warns of."""

import warnings
from collections.abc import Iterable
from typing import Any, TypedDict


class InputError(ValueError):
    """Bad input. The message names the key, the value and the remedy."""


class PathError(InputError, KeyError):
    """A parameter path or a name that has no value, or no gradient."""

    __str__ = BaseException.__str__  # a KeyError would put the message in quotes


class RunError(RuntimeError):
    """A run or a backward pass that cannot go on. A run's frames so far are in `result`."""

    result: Any = None  # a Result, whose module needs this one


class LissomWarning(RuntimeWarning):
    """A reason to doubt a result, such as a step that did not converge."""


class Doubt(TypedDict):
    """A warning as a result keeps it."""

    kind: str
    time: float
    body: str
    message: str


def doubts_of(rows: Iterable[tuple[str, float, str, str]]) -> list[Doubt]:
    return [Doubt(kind=kind, time=time, body=body, message=message) for kind, time, body, message in rows]


def warn(doubts: Iterable[Doubt]) -> None:
    """Blames the line that called the caller."""
    for doubt in doubts:
        warnings.warn(f"{doubt['kind']}: {doubt['message']}", LissomWarning, stacklevel=3)
