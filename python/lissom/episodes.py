"""Episodes of a task in the worlds of a batch: what the single and the vector environment share."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom.batch import Batch
from lissom.errors import InputError, PathError, RunError, warn
from lissom.scene import Overrides, SceneSource
from lissom.simulation import Report, Simulation
from lissom.spaces import Actions, Controls, Observation, Observer, Range, bounds_of
from lissom.touch import Pads
from lissom.values import Floats, choices

Draw: TypeAlias = Callable[[np.random.Generator], Any]
Info: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """One world after an action, as the reward and the termination see it."""

    observation: Observation
    action: Floats  #: within -1 and 1
    report: Report  #: of the last of the simulation's steps
    simulation: Simulation
    parameters: Mapping[str, Any]  #: those that were drawn for this episode


class Outcome(NamedTuple):
    observation: Observation
    reward: float
    terminated: bool
    truncated: bool
    info: Info


@dataclass
class _Episode:
    parameters: dict[str, Any]
    report: Report
    controls: Controls
    steps: int = 0


class Episodes:
    """docs/environments.md describes the arguments."""

    def __init__(
        self,
        scene: SceneSource,
        worlds: int,
        *,
        actions: Mapping[str, Range],
        observations: Iterable[str],
        reward: Callable[[Step], SupportsFloat],
        terminated: Callable[[Step], object] | None = None,
        pads: Pads | None = None,
        randomize: Mapping[str, Range | Draw] | None = None,
        repeat: int = 1,
        settle: int = 1,
        episode_steps: int | None = None,
        overrides: Overrides | None = None,
        threads: int | None = None,
        platform: str | None = None,
        record: bool = False,
    ) -> None:
        if not callable(reward) or not (terminated is None or callable(terminated)):
            raise InputError("reward and terminated must be functions of a Step, as lambda step: 0.0")
        if not isinstance(randomize, Mapping | None):
            raise InputError("randomize must be a dict, as {'contact.friction_mu': (0.3, 0.9)}")
        self._reward, self._terminated = reward, terminated
        self._draws = {path: _draw_of(path, way) for path, way in (randomize or {}).items()}
        self._repeat, self._settle = _count("repeat", repeat), _count("settle", settle)
        self.batch = Batch(
            scene, worlds, overrides=overrides, threads=threads, platform=platform, record=record, pads=pads
        )
        if self._settle > self.batch.scene.steps:
            raise InputError(
                f"settle is {settle}, but simulation.steps is {self.batch.scene.steps}; raise that"
            )
        usual = max(self.batch.scene.steps // self._repeat, 1)
        self._length = usual if episode_steps is None else _count("episode_steps", episode_steps)
        self.actions, self.observer = Actions(self.batch[0], actions), Observer(self.batch[0], observations)
        self._episodes: dict[int, _Episode] = {}

    def has_begun(self, world: int) -> bool:
        return world in self._episodes

    def reset(
        self, generators: Mapping[int, np.random.Generator], options: Mapping[str, Any]
    ) -> dict[int, Outcome]:
        """Begins an episode in each world that has a generator."""
        worlds, given = list(generators), self._parameters_in(options)
        # A given value's draw is made too, so that the other draws are those of the seed.
        drawn = {
            world: {path: draw(generator) for path, draw in self._draws.items()} | given
            for world, generator in generators.items()
        }
        self.batch.reset(worlds, {path: [drawn[world][path] for world in worlds] for path in self._draws})
        for world in worlds:
            self._episodes.pop(world, None)
        reports = {}
        for _ in range(self._settle):
            for world, report in self._advance(worlds).items():
                if isinstance(report, RunError):
                    raise RunError(
                        f"world {world} cannot settle with the parameters {drawn[world]}: {report}"
                    )
                reports[world] = report
        for world in worlds:
            controls = self.actions.first_controls(self.batch[world].scene, self._settle)
            self._episodes[world] = _Episode(drawn[world], reports[world], controls)
        return {world: self._begun(world) for world in worlds}

    def step(self, worlds: Sequence[int], actions: ArrayLike) -> dict[int, Outcome]:
        """With a row of actions for each of these worlds."""
        rows = dict(zip(worlds, np.clip(np.asarray(actions, float), -1, 1), strict=True))
        going, converged = list(worlds), dict.fromkeys(worlds, True)
        for _ in range(self._repeat):
            controls = [
                self.actions.controls(rows[world], self._episodes[world].controls, self.batch[world].scene.dt)
                for world in going
            ]
            self.batch._set({path: [own[path] for own in controls] for path in self.actions.paths}, going)
            for world, own in zip(going, controls, strict=True):
                self._episodes[world].controls = own
            for world, report in self._advance(going).items():
                if isinstance(report, RunError):
                    going.remove(world)
                else:
                    self._episodes[world].report = report
                    converged[world] &= report["converged"]
        return {
            world: self._judge(world, rows[world], converged[world], world not in going) for world in worlds
        }

    def _advance(self, worlds: list[int]) -> dict[int, Report | RunError]:
        outcomes, doubts = self.batch._advance(worlds)
        warn(doubts)
        self.batch._stop_if_unconverged(outcomes)
        return outcomes

    def _begun(self, world: int) -> Outcome:
        episode = self._episodes[world]
        # An info is the caller's own, to keep or to change.
        parameters = {path: _copy_of(value) for path, value in episode.parameters.items()}
        info = {"time": self.batch[world].time, "parameters": parameters}
        return Outcome(self.observer.observe(episode.report), 0.0, False, False, info)

    def _judge(self, world: int, action: Floats, has_converged: bool, has_failed: bool) -> Outcome:
        episode, simulation = self._episodes[world], self.batch[world]
        episode.steps += 1
        observation = self.observer.observe(episode.report)
        info = {"time": simulation.time, "converged": has_converged and not has_failed, "failed": has_failed}
        if has_failed:
            return Outcome(observation, 0.0, False, True, info)
        step = Step(observation, action, episode.report, simulation, episode.parameters)
        reward = _number_of("reward", self._reward(step))
        is_over = self._terminated is not None and _number_of("terminated", self._terminated(step)) != 0
        return Outcome(observation, reward, is_over, episode.steps >= self._length, info)

    def _parameters_in(self, options: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := sorted(options.keys() - {"parameters"}):
            raise InputError(f"reset has no option '{unknown[0]}'; it takes 'parameters'")
        given = options.get("parameters", {})
        if not isinstance(given, Mapping):
            raise InputError(f"the option 'parameters' must be a dict of paths; found {given!r}")
        for path in given:
            if path not in self._draws:
                raise PathError(
                    f"reset sets only paths of `randomize`, not '{path}'; {choices(path, self._draws)}"
                )
        return dict(given)


def _count(name: str, value: int) -> int:
    if not (isinstance(value, numbers.Integral) and value >= 1):
        raise InputError(f"{name} is {value!r}; give a whole number from 1")
    return int(value)


def _draw_of(path: str, way: Range | Draw) -> Draw:
    if callable(way):
        return way
    if not isinstance(way, tuple | list) or len(way) != 2:
        raise InputError(f"randomize: {path} is {way!r}; give (low, high), or a function of a generator")
    low, high = bounds_of(f"randomize: {path}", *way)
    return lambda generator: generator.uniform(low, high)


def _copy_of(value: Any) -> Any:
    return np.array(value) if isinstance(value, np.ndarray | list) else value


def _number_of(name: str, value: Any) -> float:
    """An array of one number will do, since an observation has a number so."""
    try:
        array: NDArray[Any] = np.asarray(value, float)
        number = float(array.item())
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} returned {value!r}; it must return one finite number")
    return number
