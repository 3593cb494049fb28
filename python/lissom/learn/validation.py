"""Judges weights on held-out scenes, through the extension's own inference."""

import math
from dataclasses import asdict

import numpy as np

from lissom import _core
from lissom.learn.cases import Case
from lissom.learn.ranks import Ranks
from lissom.learn.scenes import Drawer
from lissom.learn.settings import Settings
from lissom.learn.trajectories import Unchecked, follow, residual_ratios, rollout_for


class Validator:
    """The scenes depend on neither the seed nor the number of ranks, among which they are shared out."""

    def __init__(self, settings: Settings, ranks: Ranks) -> None:
        self.settings, self.ranks, self.falls_back = settings.validation, ranks, settings.jobs.falls_back
        self.drawer = Drawer(settings.scenes, "validation", [])
        self.mix = {kind: share for kind, share in asdict(settings.scenes.mix).items() if share > 0}
        self.states, self.scenes = self._cases(self.settings.states), self._cases(self.settings.scenes)

    def _cases(self, count: int) -> list[Case]:
        """Each kind comes once, as far as the count goes, and the rest by the mix."""
        cases = []
        for kind in [*self.mix, *[None] * count][:count]:
            cases.append(self.drawer.draw(kind))
            self.ranks.tick()
        return cases[self.ranks.rank :: self.ranks.count]

    def __call__(self, weights: _core.Weights) -> dict[str, float]:
        queries, ratios, runs = self.settings.queries, [], []
        # Or a network would be credited with the analytic steps that replace its worst proposals.
        proposer = weights if self.falls_back else Unchecked(weights)
        for case in self.states:
            ratios.append(residual_ratios(rollout_for(case, proposer), proposer, queries).tolist())
            self.ranks.tick()
        for case in self.scenes:
            run = follow(case, proposer, self.settings.steps, queries, self.ranks.tick)
            runs.append(
                {
                    # The softest scenes invert tets under any solver, so that is not held against it.
                    "lost": float(len(run.health) < self.settings.steps),
                    "residual": run.residual,
                    "rejected": float(np.mean(run.rejected or 1)),
                    "penetration": run.worst("penetration"),
                    "inverted_cells": run.worst("inverted_cells"),
                    "momentum_drift": 0 if math.isnan(run.momentum_drift) else run.momentum_drift,
                }
            )
        gathered = self.ranks.gather((ratios, runs))
        medians = np.median([row for rows, _ in gathered for row in rows], axis=0)
        runs = [run for _, theirs in gathered for run in theirs]
        return {
            "ratio": float(medians[-1]),
            **{f"ratio/{query}": float(median) for query, median in enumerate(medians, 1)},
            "lost": sum(run["lost"] for run in runs),
            "residual": float(np.exp(np.mean(np.log([run["residual"] for run in runs])))),
            "rejected": float(np.mean([run["rejected"] for run in runs])),
            **{
                name: max(run[name] for run in runs)
                for name in ("penetration", "inverted_cells", "momentum_drift")
            },
        }
