"""The free parameters, and the coordinates in which they are searched."""

import math
from dataclasses import dataclass

import numpy as np

from lissom import paths
from lissom.errors import InputError
from lissom.scene import Scene

# These are searched by their logarithms, by default within a factor of REACH of the start.
POSITIVE = (
    *("young", "mu", "density", "damping", "thickness", "bending", "cap", "softness"),
    *("friction_mu", "toughness", "strength", "mass", "radius", "scale", "d_hat", "kappa", "eps_v"),
    "bulk_modulus",
)
REACH = 1000
POISSON_BOUNDS = (0.0, 0.4999)
# The size of a law's constant that starts at 0, as a share of c10.
SHARES = {"c01": 1.0, "c20": 0.1, "c30": 0.01}


@dataclass(frozen=True)
class Parameter:
    """One number, which all of `paths` take. A unit of its coordinate is `scale`, or else a factor of e.

    That factor is on the distance from `pole`.
    """

    paths: tuple[str, ...]
    start: float
    low: float
    high: float
    scale: float | None
    pole: float = 0.0

    def __str__(self) -> str:
        return ",".join(self.paths)

    def value(self, coordinate: float) -> float:
        if self.scale:
            value = self.start + coordinate * self.scale
        else:
            value = self.start + (self.start - self.pole) * math.expm1(self._side * coordinate)
        return float(np.clip(value, self.low, self.high))

    def coordinate(self, value: float) -> float:
        if self.scale:
            return (value - self.start) / self.scale
        return self._side * math.log((value - self.pole) / (self.start - self.pole))

    def slope(self, coordinate: float) -> float:
        """Of the value by the coordinate."""
        return self.scale or abs(self.value(coordinate) - self.pole)

    @property
    def _side(self) -> float:
        return math.copysign(1, self.start - self.pole)


def free_parameters(scene: Scene, said: list[str]) -> list[Parameter]:
    parameters = [_parameter_of(scene, text) for text in said]
    paths.refuse_overlaps(scene._tree, [path for parameter in parameters for path in parameter.paths])
    return parameters


def _parameter_of(scene: Scene, text: str) -> Parameter:
    """From PATH, PATH,PATH or either with =LOW:HIGH, of which one may be left out."""
    names, _, bounds = text.partition("=")
    tied = tuple(names.split(","))
    start, *_ = (_number_at(scene, path) for path in tied)
    *above, key = paths.keys_of(scene._tree, tied[0])
    sign = "any" if "terms" in above else "positive" if key in POSITIVE else paths.LAW_KEYS.get(str(key))
    low, high = -math.inf, math.inf
    if key == "poisson":
        low, high = min(start, POISSON_BOUNDS[0]), max(start, POISSON_BOUNDS[1])
    elif sign == "positive":
        low, high = start / REACH, start * REACH or math.inf
    elif sign == "not_negative":
        low = 0.0
    try:
        pairs = zip(bounds.split(":") if "=" in text else ("", ""), (low, high), strict=True)
        low, high = (float(word or default) for word, default in pairs)
    except ValueError:
        raise InputError(
            f"--free {text}: write the bounds as in {names}=0.1:2; --set gives a start"
        ) from None
    if not low <= start <= high or low == high:
        raise InputError(
            f"--free {text}: it starts at {start:g}, and its bounds are {low:g} and {high:g}; widen them, or "
            f"start between them with --set {tied[0]}=VALUE"
        )
    if sign == "positive" and low > 0:
        return Parameter(tied, start, low, high, None)
    if key == "poisson" and high < 0.5:  # the bulk modulus goes as one over the distance from there
        return Parameter(tied, start, low, high, None, 0.5)
    scale = min(high - low, abs(start) if start and key != "poisson" else math.inf)
    if key in SHARES and not start:
        scale = min(scale, SHARES[str(key)] * float(np.mean(scene[f"{tied[0].rpartition('.')[0]}.c10"])))
    if scale == math.inf:
        raise InputError(
            f"--free {text}: it starts at 0, which says nothing of its size; give a start with --set "
            f"{tied[0]}=VALUE, or bounds as in {names}=0:1"
        )
    return Parameter(tied, start, low, high, scale)


def _number_at(scene: Scene, path: str) -> float:
    value = scene[path]
    if isinstance(value, float):
        return value
    if isinstance(value, np.ndarray | list):
        raise InputError(f"--free {path}: it has several parts; free each number by itself, as in {path}.0")
    found = "a block of keys" if isinstance(value, dict) else repr(value)
    raise InputError(f"--free {path}: it is {found}, and only a real number can be fitted")
