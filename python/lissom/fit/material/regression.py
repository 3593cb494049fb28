"""The stable law that is nearest to the curves.

The stress is linear in the moduli, and so is the demand that it rise, which makes a convex problem with one
answer. Only Ogden's powers need a search.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import optimize

from lissom import paths
from lissom.errors import RunError
from lissom.fit.material.curves import Curve
from lissom.fit.material.laws import KINDS, MODULI, Law, rounded, stretches_to
from lissom.values import Floats

# A scene refuses a law that is unstable below 1.5.
LEAST_STABLE = 1.6
SAMPLES, SEARCH_SAMPLES = 1000, 60  # of each test's stretches, for stability
# The least slope of a stress by its stretch, over the data's modulus, lest it fall between samples.
LEAST_SLOPE = 0.01
STARTS = (-8.0, -4.0, -2.0, -0.7, 0.7, 1.4, 2.0, 3.0, 5.0, 8.0, 14.0)
POWER_RANGE = (0.05, 25.0)
SEARCH_ROWS = 300  # of each curve, while the powers are sought
# A term more, or one that is negative, must bring the misfit below this share, less the floor.
GAIN, FLOOR = 0.8, 1e-4


class Regression:
    """Each curve counts the same, whatever its size and its number of rows."""

    def __init__(self, model: str, curves: Sequence[Curve], samples: int = SAMPLES) -> None:
        self._model = model
        self._weights = np.concatenate(
            [np.full(len(one.stresses), 1 / np.linalg.norm(one.stresses)) for one in curves]
        ) / np.sqrt(len(curves))
        stresses = np.concatenate([one.stresses for one in curves])
        first = np.concatenate([one.stretches for one in curves])
        second = np.concatenate([one.second_stretches for one in curves])
        self._wanted = self._weights * stresses
        reach = _reach(first, second)
        grids = {kind: stretches_to(kind, reach[kind], samples) for kind in KINDS}
        self._steps = np.diff(list(grids.values()))
        self._first = np.concatenate([first, *grids.values()])
        self._second = np.concatenate([second, *(grid ** KINDS[kind] for kind, grid in grids.items())])
        is_loaded = (first != 1) & (stresses != 0)
        secants = np.abs(stresses[is_loaded] / (first[is_loaded] - 1))
        self._least_slope = LEAST_SLOPE * float(np.quantile(secants, 0.25))

    def solve(self, powers: Sequence[float] = (), is_signed: bool = False) -> tuple[Floats, Floats]:
        """The moduli and the residuals. Ogden's moduli are not negative unless `is_signed`."""
        design, grid = self._columns(powers)
        slopes = (np.diff(grid, axis=1) / self._steps[..., None]).reshape(-1, design.shape[1])
        signs = ["any" if is_signed else "not_negative"] * len(powers)
        signs = signs or [paths.LAW_KEYS[key] for key in MODULI[self._model]]
        bounded = np.eye(len(signs))[[sign != "any" for sign in signs]]
        least = [self._least_slope / 6 * (sign == "positive") for sign in signs if sign != "any"]
        limits = np.r_[np.full(len(slopes), self._least_slope), least]
        moduli = _least_squares(design, self._wanted, np.vstack([slopes, bounded]), limits)
        moduli[bounded.any(axis=0)] = np.maximum(moduli[bounded.any(axis=0)], 0)
        return moduli, design @ moduli - self._wanted

    def uncertainty(self, law: Law) -> float:
        """The largest relative standard error of the stress, over the range that is kept stable."""
        design, grid = self._columns(law.powers)
        residuals = design @ law.moduli - self._wanted
        noise = np.linalg.norm(residuals) / np.sqrt(max(len(residuals) - design.shape[1], 1))
        sizes = np.linalg.norm(design, axis=0)
        errors = noise * np.linalg.norm(
            grid[:, 1:] / sizes @ np.linalg.pinv(_triangle(design / sizes)), axis=2
        )
        return float(np.max(errors / np.abs(grid[:, 1:] @ law.moduli)))

    def _columns(self, powers: Sequence[float]) -> tuple[Floats, Floats]:
        """The stress of a unit of each modulus: weighted at the rows, and at each test's samples."""
        units = [Law("ogden", (1,), (power,)) for power in powers]
        units = units or [Law(self._model, tuple(row)) for row in np.eye(len(MODULI[self._model]))]
        columns = np.column_stack([unit.stresses(self._first, self._second) for unit in units])
        rows = len(self._wanted)
        return self._weights[:, None] * columns[:rows], columns[rows:].reshape(len(KINDS), -1, len(units))


def best_law(model: str, curves: Sequence[Curve], terms: int) -> Law:
    powers, is_signed = _best_powers(curves, terms) if model == "ogden" else ((), False)
    moduli, _ = Regression(model, curves).solve(powers, is_signed)
    if not moduli.any():
        raise RunError(f"no stable constants of {model} were found; try fewer --terms, or another --model")
    return Law(model, tuple(map(rounded, moduli)), powers)


def _best_powers(curves: Sequence[Curve], terms: int) -> tuple[tuple[float, ...], bool]:
    """Those of the plainest law that no richer one clearly beats, and whether it has negative moduli."""
    thinned = [one.rows(slice(None, None, -1 - len(one.stresses) // SEARCH_ROWS)) for one in curves]
    regression = Regression("ogden", thinned, SEARCH_SAMPLES)
    forms = [(count, False) for count in range(1, terms + 1)] + [
        (count, True) for count in range(2, terms + 1)
    ]
    best: tuple[tuple[float, ...], bool] = (), False
    least = np.inf
    for count, is_signed in forms:
        misfit, powers = _search(regression, count, is_signed)
        if misfit < GAIN * least - FLOOR:
            best, least = (powers, is_signed), misfit
    return best


def _search(regression: Regression, count: int, is_signed: bool) -> tuple[float, tuple[float, ...]]:
    """Descends from the best few of all starts."""

    def residuals(powers: Sequence[float]) -> Floats:
        return regression.solve(list(powers), is_signed)[1]

    def misfit(powers: Sequence[float]) -> float:
        return float(np.linalg.norm(residuals(powers)))

    ends = []
    for start in sorted(combinations(STARTS, count), key=misfit)[:5]:
        bounds = np.sort(np.outer(np.sign(start), POWER_RANGE)).T
        found = optimize.least_squares(
            residuals, start, bounds=bounds, max_nfev=40, diff_step=1e-6, ftol=1e-6
        )
        ends.append(tuple(sorted(map(rounded, found.x))))
    return min((misfit(powers), powers) for powers in ends)


def _reach(first: Floats, second: Floats) -> dict[str, float]:
    """For each test, the stretch at which the first invariant is the largest of the data."""

    def size(one: Floats, other: Floats) -> Floats:
        return np.asarray(one**2 + other**2 + (one * other) ** -2)

    largest, reach = size(first, second).max(), {}
    for kind, power in KINDS.items():
        stretches = stretches_to(kind, 100, 2000)
        reached = np.interp(largest, size(stretches, stretches**power), np.geomspace(1, 100, 2000))
        reach[kind] = max(1.02 * float(reached), LEAST_STABLE)
    return reach


def _triangle(design: Floats) -> Floats:
    """R of QR. The ridge keeps terms that are nearly alike from growing against each other."""
    return np.asarray(np.linalg.qr(np.vstack([design, 1e-5 * np.eye(design.shape[1])]), mode="r"))


def _least_squares(design: Floats, wanted: Floats, rows: Floats, limits: Floats) -> Floats:
    """The x with rows x >= limits that brings design x nearest to `wanted`.

    After Lawson and Hanson: a change of variables leaves the shortest vector within the limits, whose dual is
    a non-negative least squares.
    """
    sizes = np.linalg.norm(design, axis=0)
    back = np.linalg.inv(_triangle(design / sizes)) / sizes[:, None]
    free = back @ ((design @ back).T @ wanted)
    lacks = limits - rows @ free
    if lacks.max() <= 0:
        return np.asarray(free)
    normals = rows @ back
    dual = np.vstack([normals.T, lacks]) / np.linalg.norm(normals, axis=1)
    target = np.eye(len(dual))[-1]
    left = dual @ optimize.nnls(dual, target, maxiter=30 * len(rows))[0] - target
    # Where no moduli meet the limits, those of 0 have the largest misfit.
    return np.asarray(free - back @ left[:-1] / left[-1]) if left[-1] < -1e-9 else np.zeros(len(free))
