"""How near the queries come to converged steps and runs, without contact."""

import math
from typing import Any

import numpy as np

from lissom.learn.cases import Case
from lissom.learn.evaluate.sets import SETS, Plan, cells_of, distance
from lissom.learn.evaluate.tables import Table
from lissom.learn.trajectories import Proposer, follow, residual_ratios, rollout_for

MID = 16  # converged steps before a mid state


class Reference:
    """A converged run of a case, and the answer to its first step."""

    def __init__(self, case: Case, steps: int, is_noisy: bool) -> None:
        self.case, self.steps = case, steps
        rollout = case.rollout()
        self.noise = case.noise(rollout, np.random.default_rng([case.seed, 1])) if is_noisy else None
        self.states, self.unconverged = [], 0
        for _ in range(max(steps, MID)):
            rollout.begin_step()
            self.unconverged += not rollout.converge()
            rollout.end_step()
            self.states.append([values.copy() for values in rollout.state()])
        rest = case.scene.rest_positions
        self.positions = [position[: len(rest)] for position, _ in self.states[:steps]]
        self.peak = max(distance(position, rest) for position in self.positions)

    def judge(self, proposer: Proposer, queries: int) -> dict[str, float]:
        case = self.case
        fresh, mid = rollout_for(case, proposer), rollout_for(case, proposer)
        mid.set_state(*self.states[MID - 1])
        run = follow(case, proposer, self.steps, queries)
        is_whole = len(run.positions) == self.steps
        return {
            "fresh": residual_ratios(fresh, proposer, queries, self.noise)[-1],
            "mid": residual_ratios(mid, proposer, queries)[-1],
            "error": max(map(distance, run.positions, self.positions)) / self.peak if is_whole else math.inf,
            "momentum_drift": run.momentum_drift,
            "survived": run.has_survived,
            "rejected": float(np.mean(run.rejected or 1)),
        }


def table(plan: Plan) -> Table:
    rows, unconverged = [], 0
    for name in plan.sets or SETS:
        cases = plan.draw(*SETS[name])
        references = [Reference(case, plan.steps, number % 2 == 1) for number, case in enumerate(cases)]
        unconverged += (missed := sum(one.unconverged for one in references))
        shared = {"set": name, "cells": cells_of(cases), "unconverged_reference_steps": missed}
        for solver, proposer in plan.proposers.items():
            verdicts = [one.judge(proposer, plan.queries) for one in references]
            rows.append(shared | {"solver": solver} | _summary(verdicts))
    caption = (
        f"Without contact: medians and 90th percentiles of {plan.scenes} scenes, at {plan.queries} queries.\n"
        f"fresh, mid: the residual ratio from a random start, and after {MID} converged steps.\n"
        f"error: how far {plan.steps} steps stray from the converged run, over its peak displacement."
    )
    if unconverged:
        caption += f"\n{unconverged} steps of the converged runs missed their tolerance."
    columns = {
        "set": ("set", ""),
        "cells": ("cells", "d"),
        "solver": ("solver", ""),
        "fresh": ("fresh", ".1e"),
        "fresh_90": ("90th", ".1e"),
        "mid": ("mid", ".1e"),
        "mid_90": ("90th", ".1e"),
        "error": ("error", ".3%"),
        "error_90": ("90th", ".2%"),
        "survivors": ("survivors", "d"),
        "rejected": ("rejected", ".1%"),
        "momentum_drift": ("momentum drift", ".1e"),
    }
    return Table(caption, columns, rows)


def _summary(verdicts: list[dict[str, float]]) -> dict[str, Any]:
    values = {key: [verdict[key] for verdict in verdicts] for key in verdicts[0]}
    row: dict[str, Any] = {}
    for key in ("fresh", "mid", "error"):
        row[key] = float(np.median(values[key]))
        row[f"{key}_90"] = float(np.quantile(values[key], 0.9, method="higher"))
    return row | {
        "survivors": int(sum(values["survived"])),
        "rejected": float(np.mean(values["rejected"])),
        "momentum_drift": float(np.max(values["momentum_drift"])),
    }
