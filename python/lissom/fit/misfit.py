"""How far a run is from the data."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from lissom.errors import InputError
from lissom.fit.matching import Match
from lissom.result import Result
from lissom.values import Floats

# A curve has turned once it has come back by this share of its range, which noise does not reach.
TURN = 0.1
# Spans that differ by more than this factor are taken for a mistake in the units.
SPAN_RATIO = 30
# A curve is missed if the run is off by this share of the data, beyond their noise.
MISSED = 0.05
# A curve begins at 0 if its bend explains the rest, as a share of its first frame; or if that frame is idle,
# as a share of the largest.
BEND, IDLE = 0.3, 0.01


def beyond_noise(residuals: Floats) -> float:
    """The relative error of one curve. Noise changes from row to row, and so drops out of the product."""
    return float(np.sqrt(max(float(residuals[1:] @ residuals[:-1]), 0)))


class Misfit:
    """Each row of the data lies between two frames, where the run is interpolated in a line.

    The residuals are over the root mean square of the data, so their norm is a relative error.
    """

    def __init__(self, abscissa: Match, curves: list[Match], start: Result) -> None:
        self.abscissa, self.curves = abscissa, curves
        self._places = abscissa.read(start)
        # A run has no frame of its start, so one of zeros stands in where that is what the start is.
        added = int(self._places[0] != 0 and _begin_at_zero([abscissa, *curves], start))
        frames = _frames_of(abscissa.values, np.r_[np.zeros(added), self._places])
        self.rows = np.flatnonzero(~np.isnan(frames))  #: those that the run reaches
        self._refuse_unlike_spans()
        self._frames, self._added, self._lag = frames[self.rows], added, abscissa.lag(start)
        self._scales = self._scales_of_curves()

    def _refuse_unlike_spans(self) -> None:
        values, places = self.abscissa.values, self._places
        is_alike = np.ptp(values) / SPAN_RATIO <= np.ptp(places) <= np.ptp(values) * SPAN_RATIO
        if len(self.rows) < 2 or not is_alike:
            raise InputError(
                f"with --against '{self.abscissa}', the data go from {values.min():g} to {values.max():g} "
                f"and the run's frames from {places.min():g} to {places.max():g}; let the scene's steps "
                "follow the test, give a missing unit as a factor, or take an offset away with --tare"
            )

    def _scales_of_curves(self) -> list[float]:
        """The axes of a vector share one, lest the noise on an idle axis count as much as a load."""
        sizes = [float(np.mean((curve.values[self.rows] / curve.factor) ** 2)) for curve in self.curves]
        pairs = list(zip(self.curves, sizes, strict=True))
        scales = []
        for curve in self.curves:
            own = sum(size for other, size in pairs if other.signal.array == curve.signal.array)
            square = max(
                own, 1e-4 * max(size for other, size in pairs if other.signal.kind == curve.signal.kind)
            )
            if square == 0:
                raise InputError(f"column {curve.column.label} is 0 wherever the run reaches; match another")
            scales.append(abs(curve.factor) * float(np.sqrt(square * len(self.rows))))
        return scales

    @property
    def needs_all_vertices(self) -> bool:
        return any(match.signal.selector for match in (self.abscissa, *self.curves))

    def _weights(self, match: Match, result: Result) -> Any:
        """From a value for each frame to one for each row. A mean over a step stands at the step's middle."""
        lag, frames = match.lag(result) - self._lag, self._frames
        shifted = np.where(self._added & (frames < 1 - lag), frames / (1 - lag), frames + lag)
        return _interpolation(shifted, self._added + len(self._places))[:, self._added :]

    def at_rows(self, match: Match, result: Result) -> Floats:
        return np.asarray(self._weights(match, result) @ match.read(result))

    def residuals(self, result: Result) -> Floats:
        """A row for each curve."""
        if np.abs(self.abscissa.read(result) - self._places).max() > 2e-3 * np.ptp(self._places):
            raise InputError(
                f"the data are against {self.abscissa.signal}, which follows the free parameters; fit "
                "against what the scene prescribes, such as the time or a load"
            )
        errors = [self.at_rows(curve, result) - curve.values[self.rows] for curve in self.curves]
        return np.array([error / scale for error, scale in zip(errors, self._scales, strict=True)])

    def seeds(self, result: Result, residuals: Floats) -> dict[str, Any]:
        """The derivatives of half the sum of the squared residuals by the result's arrays."""
        seeds: dict[str, Any] = {}
        for curve, scale, row in zip(self.curves, self._scales, residuals, strict=True):
            curve.signal.sow(result, self._weights(curve, result).T @ row * curve.factor / scale, seeds)
        return seeds


def _begin_at_zero(matches: list[Match], start: Result) -> bool:
    """Whether the line through the first two frames of each leads back to about 0 at the time 0."""
    times = start["time"]
    if len(times) < 2:
        return False
    for match in matches:
        first, second = match.signal.read(start)[:2]
        origin = first - (times[0] / (times[1] - times[0]) - match.lag(start)) * (second - first)
        alike = (one.signal for one in matches if one.signal.array == match.signal.array)
        largest = max(np.abs(signal.read(start)).max() for signal in alike)
        if abs(origin) > BEND * abs(first) and abs(first) > IDLE * largest:
            return False
    return True


def _legs(values: Floats) -> list[tuple[slice, float]]:
    """The stretches between the turns, each with the sign of its way. Neighbours share the turn."""
    least, sign, extreme, turns = TURN * np.ptp(values), 0.0, 0, [0]
    numbers = values.tolist()
    for i, value in enumerate(numbers):
        way = value - numbers[extreme]
        if way * sign > 0:
            extreme = i
        elif abs(way) > least:
            turns += [extreme] if sign else []
            sign, extreme = float(np.sign(way)), i
    ends = list(pairwise([*turns, len(values) - 1]))
    return [
        (slice(first, last + 1), sign * (-1) ** (len(ends) - 1 - i)) for i, (first, last) in enumerate(ends)
    ]


def _frames_of(values: Floats, places: Floats) -> Floats:
    """The fractional frame at which the run reaches each value, leg by leg, or NaN.

    Where the run pauses, its arrival counts.
    """
    frames, margin = np.full(len(values), np.nan), 1e-6 * np.ptp(places)
    for (rows, sign), (leg, own_sign) in zip(_legs(values), _legs(places), strict=False):
        if sign != own_sign or not sign:
            break
        reached = np.maximum.accumulate(sign * places[leg])
        is_new = np.diff(reached, prepend=-np.inf) > margin
        wanted = sign * values[rows]
        is_within = (reached[0] - margin <= wanted) & (wanted <= reached[-1] + margin)
        found = np.interp(wanted, reached[is_new], leg.start + np.flatnonzero(is_new))
        frames[rows] = np.where(is_within, found, np.nan)
    return frames


def _interpolation(frames: Floats, count: int) -> Any:
    """The matrix from a value for each frame to one for each row."""
    before = np.minimum(frames.astype(int), count - 2)
    share, rows = frames - before, np.arange(len(frames))
    entries = np.r_[1 - share, share], (np.r_[rows, rows], np.r_[before, before + 1])
    return sparse.csr_array(entries, shape=(len(frames), count))
