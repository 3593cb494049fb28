"""Takes steps as `lissom run` does, and measures them."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from lissom import _core
from lissom.errors import RunError
from lissom.learn.cases import DEEPEST_PENETRATION, Case
from lissom.values import Floats


class Unchecked(NamedTuple):
    """A network whose proposals are guarded, but never give way to the analytic step."""

    weights: _core.Weights


Proposer: TypeAlias = _core.Weights | Unchecked | str  # "analytic" or "lbfgs"


def query(rollout: _core.Rollout, proposer: Proposer) -> bool:
    """False if the proposal raised the potential."""
    if not isinstance(proposer, Unchecked):
        return rollout.take(proposer)
    trial = rollout.attempt(proposer.weights.infer(rollout))
    if not math.isfinite(trial["after"]):
        raise RunError("the potential has blown up")
    rollout.accept(False)
    return bool(trial["rise"].sum() < 0)


def rollout_for(case: Case, proposer: Proposer) -> _core.Rollout:
    if isinstance(proposer, str):
        return case.rollout()
    weights = proposer.weights if isinstance(proposer, Unchecked) else proposer
    configuration = json.loads(weights.metadata()["configuration"])
    return case.rollout(configuration["head"], configuration["world_edges"])


def residual_ratios(
    rollout: _core.Rollout, proposer: Proposer, queries: int, noise: Floats | None = None
) -> Floats:
    """Begins a step. After each query, the imbalance over that of the first guess."""
    ratios = np.full(queries, np.inf)
    with suppress(RunError):
        rollout.begin_step(noise)
        first = rollout.imbalance()
        for number in range(queries):
            query(rollout, proposer)
            ratios[number] = rollout.imbalance() / first if first > 0 else 0
    return np.where(np.isnan(ratios), np.inf, ratios)


@dataclass
class Trajectory:
    """It has survived if it took every step, never sank in by three radii, and ends with no inverted tet."""

    has_survived: bool = False
    rejected: list[bool] = field(default_factory=list)  # for each query
    health: list[dict[str, float]] = field(default_factory=list)  # for each step
    positions: list[Floats] = field(default_factory=list)  # of the bodies' vertices, after each step
    momentum_drift: float = math.nan  # of free bodies without contact, relative

    def worst(self, name: str) -> float:
        return max((step[name] for step in self.health), default=math.inf)

    def mean(self, name: str) -> float:
        return float(np.mean([step[name] for step in self.health] or math.inf))

    @property
    def residual(self) -> float:
        """The geometric mean over the steps, of which none counts as better than rounding."""
        return float(
            np.exp(np.mean(np.log([max(step["residual"], 1e-12) for step in self.health] or math.inf)))
        )


def follow(
    case: Case, proposer: Proposer, steps: int, queries: int, on_progress: Callable[[], None] = lambda: None
) -> Trajectory:
    rollout, scene, trajectory = rollout_for(case, proposer), case.scene, Trajectory()
    momentum = rollout.momentum().copy()
    for _ in range(steps):
        try:
            rollout.begin_step()
            for _ in range(queries):
                trajectory.rejected.append(not query(rollout, proposer))
                on_progress()
            health = rollout.end_step()
        except RunError:
            return trajectory
        if not (math.isfinite(health["residual"]) and health["penetration"] <= DEEPEST_PENETRATION):
            return trajectory
        trajectory.health.append(health)
        trajectory.positions.append(rollout.state()[0][: len(scene.rest_positions)].copy())
    trajectory.has_survived = trajectory.health[-1]["inverted_tets"] == 0
    if not (case.has_contact or any(case.is_pinned)):
        impulse = scene._loaded.mass().sum() * steps * scene.dt * scene["body_force"]
        miss = np.linalg.norm(rollout.momentum() - momentum - impulse)
        trajectory.momentum_drift = float(miss / (np.linalg.norm(momentum) + np.linalg.norm(impulse)))
    return trajectory
