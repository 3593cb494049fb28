"""The network's own trajectories, from which it learns one query at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lissom.errors import InputError, RunError
from lissom.learn.cases import DEEPEST_PENETRATION, Case
from lissom.learn.losses import LOSSES
from lissom.learn.scenes import Drawer
from lissom.learn.settings import Settings
from lissom.values import Floats

Features: TypeAlias = dict[str, NDArray[Any]]

HIGHEST_POTENTIAL = 1e6  # in floors
MOST_DRAWS = 30


def joined(parts: Sequence[Features]) -> Features:
    """One graph of several."""
    cells = np.cumsum([0, *(len(part["nodes"]) for part in parts)])
    bodies = np.cumsum([0, *(len(part["conditions"]) for part in parts)])
    whole = {}
    for name, first in parts[0].items():
        whole[name] = np.concatenate([part[name] for part in parts])
        if first.dtype.kind == "i":
            starts = bodies if name == "body" else cells
            whole[name] = whole[name] + np.repeat(starts[:-1], [len(part[name]) for part in parts])
    return whole


class Job:
    """So many steps of so many queries, in one scene. One that has failed raises RunError."""

    def __init__(self, case: Case, settings: Settings, queries: int, steps: int) -> None:
        self.case, self.settings, self.queries, self.steps_left = case, settings, queries, steps
        self.rollout = case.rollout(settings.network.head, settings.network.world_edges)
        self.queries_left = 0

    def features(self, random: np.random.Generator) -> Features:
        if self.queries_left == 0:
            is_noisy = random.uniform() < self.settings.jobs.noise
            self.rollout.begin_step(self.case.noise(self.rollout, random) if is_noisy else None)
            self.queries_left = self.queries
        return self.rollout.features()

    def answer(
        self, features: Features, output: NDArray[np.float32], tally: dict[str, list[float]]
    ) -> Floats:
        """Moves on, and returns the derivative of the loss by the output."""
        settings = self.settings
        if not np.isfinite(output).all():
            raise RunError("the proposal is not finite")
        trial = self.rollout.attempt(output, settings.anchor_penalty)
        if not (np.isfinite(trial["after"]) and trial["before"] < HIGHEST_POTENTIAL * trial["floor"]):
            raise RunError("the potential has blown up")
        loss, slopes = LOSSES[settings.loss](trial, features["body"])
        contact, kind = settings.scenes.contact, self.case.kind
        if kind in ("planes", "coupled") and not contact.rebuilds_planes and self.queries_left > 1:
            self.rollout.defer()
        else:
            is_guarded = kind != "coupled" or contact.coupled_truncation
            tally["rejected"].append(not self.rollout.accept(settings.jobs.falls_back, is_guarded))
        tally["loss"].append(loss)
        tally[f"loss/{self.case.kind}"].append(loss)
        self.queries_left -= 1
        if self.queries_left == 0:
            self.steps_left -= 1
            health = self.rollout.end_step()
            if self.case.has_contact:
                tally["truncation"].append(health["truncation"])
            if health["penetration"] > DEEPEST_PENETRATION:
                raise RunError("the bodies have sunk into each other")
        return slopes


class Pool:
    """Always gives a full batch: a job that has ended or failed is replaced."""

    def __init__(self, settings: Settings, seed: Sequence[int], on_progress: Callable[[], None]) -> None:
        self.settings, self.on_progress = settings, on_progress
        self.drawer = Drawer(settings.scenes, "train", seed)
        self.limits = settings.jobs.stages[0]  # of a new job's queries and steps
        self.failures: Counter[str] = Counter()  # by the kind of scene
        self._jobs: list[Job | None] = [None] * settings.jobs.pool
        self._asked: list[tuple[int, Job, Features]] = []

    def ask(self) -> Features:
        slots = self.drawer.random.choice(len(self._jobs), self.settings.jobs.batch, replace=False)
        self._asked = [(slot, *self._query_in(slot)) for slot in slots.tolist()]
        return joined([features for _, _, features in self._asked])

    def answer(self, output: NDArray[np.float32], tally: dict[str, list[float]]) -> NDArray[np.float32]:
        """The derivative of the batch's mean loss by the output. A job that fails has none."""
        slopes, first = np.zeros_like(output), 0
        for slot, job, features in self._asked:
            rows = slice(first, first := first + len(features["nodes"]))
            try:
                slopes[rows] = job.answer(features, output[rows], tally) / len(self._asked)
            except RunError:
                self.failures[job.case.kind] += 1
                job.steps_left = 0
            if job.steps_left == 0:
                self._jobs[slot] = None
            self.on_progress()
        return slopes

    def _query_in(self, slot: int) -> tuple[Job, Features]:
        for _ in range(MOST_DRAWS):
            self.on_progress()
            job = self._jobs[slot]
            case = job.case if job else self.drawer.draw()
            try:
                self._jobs[slot] = job = job or self._job_for(case)
                return job, job.features(self.drawer.random)
            except (InputError, RunError) as error:
                self.failures[case.kind] += 1
                self._jobs[slot], reason = None, str(error)
        raise RunError(
            f"{MOST_DRAWS} scenes in a row could not start; check the keys under 'scenes'. The last: {reason}"
        )

    def _job_for(self, case: Case) -> Job:
        random, (most_queries, most_steps) = self.drawer.random, self.limits
        queries = 2 ** int(random.integers(most_queries.bit_length()))
        most_steps = max(1, min(most_steps, self.settings.jobs.most_queries // queries))
        return Job(case, self.settings, queries, int(random.integers(most_steps)) + 1)
