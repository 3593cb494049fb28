"""The least squares: L-BFGS-B on the adjoint's gradients, checked by a step of Gauss and Newton."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize

from lissom.errors import Doubt, InputError, RunError
from lissom.fit.misfit import MISSED, Misfit, beyond_noise
from lissom.fit.parameters import Parameter
from lissom.result import Result
from lissom.runs import run
from lissom.scene import Scene
from lissom.values import Floats

# All in the parameters' coordinates.
RADIUS = 1.5  # how far one descent may go from its start, so that no wild scene is run
PRECISION = 2e-4  # a descent ends when it asks for a run this near to its best
HOP = 1.0  # how far to look for another valley
PROBE = 0.03  # half the span of the differences that show how well the data hold the parameters


@dataclass(frozen=True)
class Trial:
    point: Floats
    residuals: Floats
    fitted: list[Floats]  #: each curve at the data's rows
    doubts: list[Doubt]
    gradient: Floats | None

    @property
    def loss(self) -> float:
        return float(np.sum(self.residuals**2) / 2)

    @property
    def error(self) -> float:
        """The root mean square of the errors over that of the data."""
        return float(np.linalg.norm(self.residuals))


class _Settled(Exception):
    pass


class _OutOfRuns(Exception):
    pass


@dataclass
class Search:
    scene: Scene
    parameters: list[Parameter]
    misfit: Misfit
    max_runs: int
    accept_unconverged: bool
    checkpoints: bool
    threads: int | None
    on_trial: Callable[[int, Floats, Trial | str], None]  #: is told each run's number, point and outcome
    on_step: Callable[[int], None]

    def __post_init__(self) -> None:
        self.runs = 0
        self.low = np.array([one.coordinate(one.low) for one in self.parameters])
        self.high = np.array([one.coordinate(one.high) for one in self.parameters])
        self.jacobian: Floats | None = None  #: of the residuals at the best point
        self.is_settled = False
        self.first = self.best = self._start()

    def overrides(self, point: Floats) -> dict[str, float]:
        pairs = zip(self.parameters, point, strict=True)
        return {path: one.value(coordinate) for one, coordinate in pairs for path in one.paths}

    def find(self) -> None:
        """Leaves the answer in `best`."""
        with contextlib.suppress(_OutOfRuns):
            self._settle()
            while not self._is_good() and self._hop():
                self._settle()

    def _start(self) -> Trial:
        """A guess at which the scene cannot be run gives way to the first neighbour at which it can."""
        guess = np.zeros(len(self.parameters))
        try:
            return self._trial(guess, True)
        except RunError:
            for point in self._neighbours(guess)[: self.max_runs - 1]:
                with contextlib.suppress(RunError):
                    return self._trial(point, True)
            raise

    def _neighbours(self, point: Floats) -> list[Floats]:
        steps = (sign * HOP * axis for sign in (-1, 1) for axis in np.eye(len(point)))
        points = (np.clip(point + step, self.low, self.high) for step in steps)
        return [other for other in points if np.abs(other - point).max() > PROBE]

    def _is_good(self) -> bool:
        return self.is_settled and max(map(beyond_noise, self.best.residuals)) <= MISSED

    def _hop(self) -> bool:
        """Whether a neighbour is better, as one is where too high a friction has let nothing slide."""
        loss = self.best.loss
        for point in self._neighbours(self.best.point):
            with contextlib.suppress(RunError):
                if self._try(point).loss < loss:
                    return True
        return False

    def _settle(self) -> None:
        self.is_settled = False
        with contextlib.suppress(RunError):
            while not self.is_settled:
                self._descend()
                self.is_settled = not self._leap()

    def _descend(self) -> None:
        """Within a box about the best point, which shrinks when a run fails."""
        radius = RADIUS
        while radius > PROBE:
            centre = self.best.point
            try:
                self._minimise(np.maximum(self.low, centre - radius), np.minimum(self.high, centre + radius))
            except RunError:
                radius = min(radius, float(np.abs(self._latest - self.best.point).max())) / 2
            else:
                if np.abs(self.best.point - centre).max() < 0.99 * radius:
                    return
        raise RunError("the runs nearby fail")

    def _minimise(self, low: Floats, high: Floats) -> None:
        start = self.best
        assert start.gradient is not None
        steepness = float(np.linalg.norm(start.gradient))
        if not steepness:
            return
        # The first step is the gradient itself. This makes it reach a loss of 0, were that a parabola.
        weight = min(2 * start.loss / steepness, 1.0) / steepness

        def objective(point: Floats) -> tuple[float, Any]:
            trial = start
            if not np.array_equal(point, start.point):
                if np.abs(point - self.best.point).max() < PRECISION:
                    raise _Settled
                trial = self._try(point)
            assert trial.gradient is not None
            return weight * trial.loss, weight * trial.gradient

        options = {"ftol": 0, "gtol": 0, "maxls": 5}
        with contextlib.suppress(_Settled):
            bounds = optimize.Bounds(low, high)
            optimize.minimize(
                objective, start.point, jac=True, method="L-BFGS-B", bounds=bounds, options=options
            )

    def _leap(self) -> bool:
        """A descent may stall in a narrow valley, or in a ripple. Whether wider differences find a way on."""
        best = self.best
        self.jacobian = np.stack([self._difference(i) for i in range(len(best.point))], axis=1)
        residuals = best.residuals.ravel()
        damping = 1e-3 * np.linalg.norm(self.jacobian, 2) * np.eye(len(best.point))  # for what no data hold
        reach = np.maximum(self.low - best.point, -RADIUS), np.minimum(self.high - best.point, RADIUS)
        system = np.vstack([self.jacobian, damping]), -np.r_[residuals, np.zeros(len(damping))]
        step = optimize.lsq_linear(*system, reach, method="bvls", tol=1e-14).x
        gain = best.loss - np.sum((residuals + self.jacobian @ step) ** 2) / 2
        if np.abs(step).max() < 5 * PRECISION or gain < 1e-3 * best.loss:
            return False
        for share in (1, 0.5, 0.2):
            with contextlib.suppress(RunError):
                if self._try(best.point + share * step).loss < best.loss:
                    return True
        return False

    def _difference(self, index: int) -> Floats:
        """Central, but beside a bound or a run that fails."""
        ends = []
        for offset in (-PROBE, PROBE):
            point = self.best.point.copy()
            point[index] = np.clip(point[index] + offset, self.low[index], self.high[index])
            if abs(point[index] - self.best.point[index]) > PRECISION:
                with contextlib.suppress(RunError):
                    ends.append(self._trial(point, False))
        if not ends:
            raise RunError("the runs on both sides fail")
        one, other = [*ends, self.best][:2]
        return np.ravel((one.residuals - other.residuals) / (one.point[index] - other.point[index]))

    def _try(self, point: Floats) -> Trial:
        if self.runs >= self.max_runs:
            raise _OutOfRuns
        trial = self._trial(point.copy(), True)
        if trial.loss < self.best.loss:
            self.best, self.jacobian = trial, None
        return trial

    def _trial(self, point: Floats, needs_gradient: bool) -> Trial:
        """Raises RunError if it has no converged run, or its scene is refused."""
        self.runs, self._latest = self.runs + 1, point
        try:
            result = self._run(point)
            residuals = self.misfit.residuals(result)
            gradient, doubts = self._gradient(result, residuals, point) if needs_gradient else (None, [])
        except RunError as error:
            self.on_trial(self.runs, point, str(error))
            raise
        fitted = [self.misfit.at_rows(curve, result) for curve in self.misfit.curves]
        trial = Trial(point, residuals, fitted, result.warnings + doubts, gradient)
        self.on_trial(self.runs, point, trial)
        return trial

    def _run(self, point: Floats) -> Result:
        """Always differentiable, since such a run takes a step again that falls short."""
        try:
            result = run(
                self.scene,
                self.overrides(point),
                differentiable=True,
                checkpoints=self.checkpoints,
                all_vertices=self.misfit.needs_all_vertices,
                threads=self.threads,
                progress=self.on_step,
            )
        except InputError as error:
            if self.runs == 1:  # then it is the user's to mend; later it is a step too far
                raise
            raise RunError(str(error)) from None
        if not self.accept_unconverged and not result["converged"].all():
            raise RunError(
                f"the step to t = {result['time'][~result['converged']][0]:g} did not converge; lower "
                "solver.dt, raise solver.max_iterations, or give --accept-unconverged"
            )
        return result

    def _gradient(self, result: Result, residuals: Floats, point: Floats) -> tuple[Floats, list[Doubt]]:
        by = result.backward(self.misfit.seeds(result, residuals), accept_unconverged=self.accept_unconverged)
        pairs = zip(self.parameters, point, strict=True)
        return np.array(
            [sum(by[path] for path in one.paths) * one.slope(at) for one, at in pairs]
        ), by.warnings
