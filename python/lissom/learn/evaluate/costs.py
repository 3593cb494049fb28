"""The error of one step against its queries and against its time, for every solver."""

import math
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lissom.errors import LissomWarning, RunError
from lissom.learn.cases import Case, quiet_scene
from lissom.learn.evaluate.sets import SETS, Plan, cells_of, distance
from lissom.learn.evaluate.tables import Table
from lissom.learn.trajectories import Proposer, query, rollout_for
from lissom.simulation import Simulation

COUNTS = (1, 2, 4, 8, 16)
MOST_QUERIES = 4096
ROUNDING = 1e-11  # a residual ratio that more queries will not lower


class Outcome(NamedTuple):
    ratio: float
    position_error: float  # over that of the first guess
    milliseconds: float
    rejected: float


class Step:
    """The first step of a case. Times are those of the second, since the first also factors matrices."""

    def __init__(self, case: Case) -> None:
        self.case, self.vertices = case, slice(len(case.scene.rest_positions))
        self.judge, converged = case.rollout(), case.rollout()
        self.start = [values.copy() for values in self.judge.state()]
        self.judge.begin_step()
        converged.begin_step()
        converged.converge()
        self.answer = converged.position()[self.vertices].copy()
        self.first_imbalance = self.judge.imbalance()
        self.first_error = distance(self.judge.position()[self.vertices], self.answer)

    def by_queries(self, proposer: Proposer, queries: int) -> Outcome:
        rollout = rollout_for(self.case, proposer)
        rollout.begin_step()
        accepted = [query(rollout, proposer) for _ in range(queries)]
        position = rollout.position()
        rollout.end_step()
        began = time.process_time()
        rollout.begin_step()
        for _ in range(queries):
            query(rollout, proposer)
        rollout.end_step()
        return self._outcome(position, time.process_time() - began, 1 - float(np.mean(accepted)))

    def by_method(self, method: str, iterations: int) -> Outcome:
        """On the same linear tets without their carrier, which must be a lattice."""
        keys = self.case.keys
        bodies = [
            {key: body[key] for key in body if key != "carrier"} | {"order": 1} for body in keys["bodies"]
        ]
        limit = {"num_iterations" if method == "vbd" else "max_iterations": iterations}
        solver = keys["solver"] | {"method": method, "tolerance": ROUNDING, **limit}
        with warnings.catch_warnings(action="ignore", category=LissomWarning):
            simulation = Simulation(quiet_scene(keys | {"bodies": bodies, "solver": solver}), threads=1)
            simulation.place(*(values[self.vertices] for values in self.start))
            simulation.step()
            vertices = simulation.positions
            began = time.process_time()
            simulation.step()
            seconds = time.process_time() - began
        ((first, places, _),) = self.judge.carriers()
        position = self.start[0].copy()
        position[self.vertices] = vertices
        rows = np.ravel_multi_index(tuple(places.T), tuple(places.max(axis=0) + 1))  # as a box numbers them
        position[first : first + len(rows)] = vertices[rows]
        return self._outcome(position, seconds, math.nan)

    def _outcome(self, position: Any, seconds: float, rejected: float) -> Outcome:
        ratio = self.judge.imbalance(position) / self.first_imbalance
        error = distance(position[self.vertices], self.answer) / self.first_error
        return Outcome(math.inf if math.isnan(ratio) else ratio, error, 1000 * seconds, rejected)


def table(plan: Plan) -> Table:
    rows = []
    for name in plan.sets or ("usual", "larger", "shapes"):
        kind, settings = SETS[name]
        cases = plan.draw(kind, replace(settings, carriers=replace(settings.carriers, voxels=0)))
        steps = [Step(case) for case in cases]
        curves = {
            solver: _curve(steps, Step.by_queries, proposer) for solver, proposer in plan.proposers.items()
        }
        if kind != "shapes":
            curves |= {method: _curve(steps, Step.by_method, method) for method in ("vbd", "auto")}
        budget = next(iter(curves.values()))(plan.queries).milliseconds
        shared = {"set": name, "cells": cells_of(cases)}
        rows += [
            shared | {"solver": solver} | _row(curve, plan.queries, budget)
            for solver, curve in curves.items()
        ]
    caption = (
        f"Costs: the median residual ratio of {plan.scenes} steps, by their queries, sweeps or iterations.\n"
        f"left, ms, rejected: at {plan.queries}, the share of the position error left, and a step's time.\n"
        "equal time, a quarter: the ratio that each reaches in the first solver's time, and in a quarter."
    )
    columns = {
        "set": ("set", ""),
        "cells": ("cells", "d"),
        "solver": ("solver", ""),
        **{f"ratio_{count}": (str(count), ".1e") for count in COUNTS},
        "position_error": ("left", ".1e"),
        "milliseconds": ("ms", ".2f"),
        "rejected": ("rejected", ".1%"),
        "ratio_in_equal_time": ("equal time", ".1e"),
        "ratio_in_quarter_time": ("a quarter", ".1e"),
    }
    return Table(caption, columns, rows)


def _curve(
    steps: list[Step], solve: Callable[[Step, Any, int], Outcome], solver: Any
) -> Callable[[int], Outcome]:
    def attempt(count: int, step: Step) -> Outcome:
        try:
            return solve(step, solver, count)
        except RunError:
            return Outcome(math.inf, math.inf, math.inf, 1)

    @cache
    def usual_outcome(count: int) -> Outcome:
        outcomes = np.array([attempt(count, step) for step in steps])
        ratio, error, milliseconds, _ = np.median(outcomes, axis=0).tolist()
        return Outcome(ratio, error, milliseconds, float(outcomes[:, -1].mean()))

    return usual_outcome


def _row(curve: Callable[[int], Outcome], queries: int, budget: float) -> dict[str, Any]:
    counts = sorted({*COUNTS, queries})
    while (
        (last := curve(counts[-1])).milliseconds < budget
        and last.ratio > ROUNDING
        and counts[-1] < MOST_QUERIES
    ):
        counts.append(2 * counts[-1])
    outcomes = list(map(curve, counts))
    times = np.maximum.accumulate([outcome.milliseconds for outcome in outcomes])
    logarithms = np.log([max(outcome.ratio, 1e-300) for outcome in outcomes])
    in_time = np.exp(np.interp([budget, budget / 4], times, logarithms, left=math.nan)).tolist()
    return {
        **{f"ratio_{count}": curve(count).ratio for count in COUNTS},
        **curve(queries)._asdict(),
        "ratio_in_equal_time": in_time[0],
        "ratio_in_quarter_time": in_time[1],
        "curve": [
            {"queries": count, **outcome._asdict()} for count, outcome in zip(counts, outcomes, strict=True)
        ],
    }
