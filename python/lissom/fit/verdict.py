"""How far a finished fit can be trusted."""

from collections.abc import Iterator

import numpy as np

from lissom.fit.misfit import MISSED, beyond_noise
from lissom.fit.parameters import Parameter
from lissom.fit.search import PRECISION, Search
from lissom.values import Floats

# The share by which a converged run's read-outs may be off, all in the same sense.
SOLVER_ERROR = 1e-3
# A parameter whose coordinate is less certain than this is not determined.
UNDETERMINED = 0.25


class Verdict:
    def __init__(self, search: Search) -> None:
        self._search, best = search, search.best
        self.is_at_bound = np.minimum(best.point - search.low, search.high - best.point) < 5 * PRECISION
        self.errors: Floats | None = None  #: the standard error of each coordinate
        self.is_undetermined = np.zeros(len(best.point), bool)
        if search.jacobian is not None:
            normal = search.jacobian.T @ search.jacobian
            # The ridge keeps what no data hold finite.
            self._spread = np.linalg.inv(normal + (1e-12 * np.trace(normal) + 1e-24) * np.eye(len(normal)))
            widths, noise = np.sqrt(np.diag(self._spread)), _noise_of(best.residuals, len(normal))
            self.errors = noise * widths
            if max(map(beyond_noise, best.residuals)) > MISSED:  # then the model is at fault, not the data
                noise = float(np.sqrt(np.mean(np.diff(best.residuals) ** 2) / 2))
            self.is_undetermined = max(noise, SOLVER_ERROR) * widths > UNDETERMINED

    def values(self) -> Iterator[tuple[Parameter, str]]:
        """Each parameter, and its value with what is known of its error."""
        for i, parameter in enumerate(self._search.parameters):
            at, remark = self._search.best.point[i], ""
            if self.is_undetermined[i]:
                remark = " (not determined)"
            elif self.is_at_bound[i]:
                remark = " (at its bound)"
            elif self.errors is not None:
                error = float(f"{self.errors[i] * parameter.slope(at):.2g}")
                remark = f" +- {error:g}"
            yield parameter, f"{parameter.value(at):.6g}{remark}"

    def warnings(self) -> Iterator[tuple[str, str]]:
        """The kind and the message of each."""
        search, best = self._search, self._search.best
        yield from ((doubt["kind"], doubt["message"]) for doubt in best.doubts)
        if not search.is_settled:
            cause = (
                "raise --max-runs, or"
                if search.runs >= search.max_runs
                else "runs nearby fail; mend that, and"
            )
            yield (
                "unsettled",
                f"the search had not settled after {search.runs} runs; {cause} fit the written scene",
            )
        for i, parameter in enumerate(search.parameters):
            if self.is_at_bound[i]:
                yield (
                    "bound",
                    f"{parameter} ends at its bound, {parameter.value(best.point[i]):.4g}, so the data ask "
                    "for a value beyond; check the scene and the units, or give other bounds with "
                    f"{parameter}=LOW:HIGH",
                )
            if self.is_undetermined[i]:
                yield "undetermined", f"the data do not determine {parameter}: {self._cause(i)}"
        for curve, residuals, fitted in zip(search.misfit.curves, best.residuals, best.fitted, strict=True):
            smooth = beyond_noise(residuals)
            if smooth > MISSED:
                advice = "see the plot, and check the scene's motion, the sign and any offset"
                if curve.signal.kind == "force" and _stiffens(curve.values[search.misfit.rows], fitted):
                    advice = (
                        "the data stiffen more than the scene can follow; if the material does, give it the "
                        "model yeoh or ogden, and free all its constants"
                    )
                yield (
                    "misfit",
                    f"the fitted scene misses column {curve.column.label} by {100 * smooth:.0f} % beyond its "
                    f"noise; {advice}",
                )

    def _cause(self, index: int) -> str:
        widths = np.sqrt(np.diag(self._spread))
        is_tied = np.abs(self._spread[index]) > 0.9 * widths * widths[index]
        others = [str(one) for i, one in enumerate(self._search.parameters) if is_tied[i] and i != index]
        if others:
            return f"a change of {' and '.join(others)} makes up for it; fix one of them"
        return "it changes the curves too little; fix it, or measure something that feels it"


def _stiffens(measured: Floats, fitted: Floats) -> bool:
    """Whether the data lie below the fit where that is small, and above it where it is largest."""
    sizes, excess = np.abs(fitted), (measured - fitted) * np.sign(fitted)
    return bool(excess[sizes < 0.6 * sizes.max()].sum() < 0 < excess[sizes > 0.9 * sizes.max()].sum())


def _noise_of(residuals: Floats, unknowns: int) -> float:
    """The deviation of independent errors that would move the parameters as much as these residuals do.

    Rows whose errors have the correlation c with their neighbours' count as (1 - c) / (1 + c) rows each.
    """
    square = float(np.sum(residuals**2))
    correlation = max(float(np.sum(residuals[:, 1:] * residuals[:, :-1])) / square, 0) if square else 0
    rows = residuals.size * (1 - correlation) / (1 + correlation)
    return float(np.sqrt(square / max(rows - unknowns, 1)))
