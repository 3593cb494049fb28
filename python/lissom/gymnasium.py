"""A scene as a Gymnasium environment. It needs the extra `gymnasium`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lissom.autodiff import missing_extra
from lissom.batch import Batch
from lissom.episodes import Episodes, Info, Outcome, Step
from lissom.errors import InputError
from lissom.scene import SceneSource
from lissom.simulation import Simulation
from lissom.spaces import Observation
from lissom.values import finite_array, on_host

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise missing_extra("gymnasium") from error

from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

__all__ = ["Env", "Step", "VectorEnv"]


class Env(gymnasium.Env[Observation, NDArray[np.float32]]):
    """One world. The keywords, which `VectorEnv` shares, are listed in docs/environments.md."""

    def __init__(self, scene: SceneSource, *, render_mode: None = None, **task: Any) -> None:
        _refuse_rendering(render_mode)
        self._episodes = Episodes(scene, 1, **task)
        self.action_space, self.observation_space = _spaces_of(self._episodes)

    @property
    def simulation(self) -> Simulation:
        """That of the present episode."""
        simulation: Simulation = self._episodes.batch[0]
        return simulation

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        outcome = self._episodes.reset({0: self.np_random}, options or {})[0]
        return outcome.observation, outcome.info

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, Info]:
        if not self._episodes.has_begun(0):
            raise ResetNeeded("call reset before step")
        row = finite_array("the action", on_host(action), (self._episodes.actions.size,))
        observation, reward, terminated, truncated, info = self._episodes.step([0], row[None])[0]
        return observation, reward, terminated, truncated, info


class VectorEnv(gymnasium.vector.VectorEnv[Observation, NDArray[np.float32], NDArray[Any]]):
    """The worlds of a `Batch`. With the seed s, world i is an `Env` with the seed s + i."""

    def __init__(
        self,
        scene: SceneSource,
        num_envs: int,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        **task: Any,
    ) -> None:
        _refuse_rendering(render_mode)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(repr(mode.value) for mode in AutoresetMode)
            raise InputError(f"autoreset_mode is {autoreset_mode!r}; give one of {modes}") from None
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": []}
        self._episodes = Episodes(scene, num_envs, **task)
        self.num_envs = int(num_envs)
        self.single_action_space, self.single_observation_space = _spaces_of(self._episodes)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._generators = [seeding.np_random()[0] for _ in range(self.num_envs)]
        self._last: dict[int, Outcome] = {}

    @property
    def batch(self) -> Batch:
        return self._episodes.batch

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """The option `reset_mask` picks the worlds."""
        options = dict(options or {})
        worlds = self.batch._picked(options.pop("reset_mask", None))
        if len(self._last.keys() | set(worlds)) < self.num_envs:
            raise ResetNeeded("the first reset must be of all worlds; leave reset_mask out")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise InputError(
                f"there are {len(seed)} seeds; give one, or one for each of {self.num_envs} worlds"
            )
        for world in worlds:
            if seed is not None and (own := seed[world]) is not None:
                self._generators[world] = seeding.np_random(own)[0]
        begun = self._begin(worlds, options)
        return self._observations(), self._infos({}, begun)

    def step(
        self, actions: NDArray[np.float32]
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        if not all(map(self._episodes.has_begun, range(self.num_envs))):
            raise ResetNeeded("call reset before step")
        rows = finite_array("the actions", on_host(actions), (self.num_envs, self._episodes.actions.size))
        ended = _ended(self._last)
        if ended and self.autoreset_mode == AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"the episode of world {ended[0]} has ended; reset it with the option reset_mask"
            )
        going = sorted(self._last.keys() - set(ended))
        outcomes = self._episodes.step(going, rows[going])
        self._last |= outcomes
        outcomes |= self._begin(ended, {})
        infos: Info = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            ended = _ended(outcomes)
            for world in ended:
                final = {"final_obs": outcomes[world].observation, "final_info": outcomes[world].info}
                infos = self._add_info(infos, final, world)
            self._begin(ended, {})
        _, rewards, terminated, truncated, _ = zip(
            *map(outcomes.__getitem__, range(self.num_envs)), strict=True
        )
        infos = self._infos(infos, self._last)
        return self._observations(), np.array(rewards), np.array(terminated), np.array(truncated), infos

    def _begin(self, worlds: list[int], options: Mapping[str, Any]) -> dict[int, Outcome]:
        if not worlds:
            return {}
        begun = self._episodes.reset({world: self._generators[world] for world in worlds}, options)
        self._last |= begun
        return begun

    def _observations(self) -> Observation:
        return {
            name: np.stack([self._last[world].observation[name] for world in range(self.num_envs)])
            for name in self._episodes.observer.shapes
        }

    def _infos(self, infos: Info, outcomes: Mapping[int, Outcome]) -> Info:
        for world, outcome in outcomes.items():
            infos = self._add_info(infos, outcome.info, world)
        return infos


def _ended(outcomes: Mapping[int, Outcome]) -> list[int]:
    return sorted(world for world, one in outcomes.items() if one.terminated or one.truncated)


def _spaces_of(episodes: Episodes) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
    boxes = [(name, Box(-np.inf, np.inf, shape)) for name, shape in episodes.observer.shapes.items()]
    return Box(-1, 1, (episodes.actions.size,)), Dict(boxes)


def _refuse_rendering(render_mode: str | None) -> None:
    if render_mode is not None:
        raise InputError(
            f"render_mode is {render_mode!r}, but it draws no pictures; give record=True, and save a "
            "simulation's result() as .html"
        )


gymnasium.register("lissom/Scene-v0", "lissom.gymnasium:Env", vector_entry_point="lissom.gymnasium:VectorEnv")
