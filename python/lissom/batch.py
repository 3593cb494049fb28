"""Many worlds of one scene, stepped by one call."""

import numbers
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom.errors import Doubt, InputError, PathError, RunError, warn
from lissom.scene import Overrides, Scene, SceneSource, load_on
from lissom.simulation import Report, Simulation
from lissom.touch import Layout, Pad, Pads, Touches, layouts_of, picked_pads, stacked
from lissom.values import Floats, choices, finite_array, on_host, thread_count, usable_cores
from lissom.workers import in_threads

#: By parameter path, a value for each world.
Parameters: TypeAlias = Mapping[str, Sequence[Any] | NDArray[Any]]

MOST_WORLDS = 65_536


class BatchReport(Mapping[str, NDArray[Any]]):
    """The read-outs of one step of a batch, each with a row for each world.

    A world that has `failed` reads NaN, or 0 in a count, and has not `converged`.
    """

    def __init__(self, outcomes: list[Report | RunError], worlds: Sequence[Simulation]) -> None:
        self.failed = np.array([isinstance(one, RunError) for one in outcomes])
        self.errors = {world: one for world, one in enumerate(outcomes) if isinstance(one, RunError)}
        self._reports = {world: one for world, one in enumerate(outcomes) if isinstance(one, Report)}
        self._columns = dict(worlds[0]._columns)
        self._layouts = [world._layouts for world in worlds]
        for report in self._reports.values():
            self._columns |= report._columns

    @cached_property
    def touch(self) -> Touches:
        """What each pad has felt in each world."""
        reports, touches = [self._reports.get(world) for world in range(len(self.failed))], Touches()
        for name in self._layouts[0]:
            own = [None if report is None else report.touch[name] for report in reports]
            touches[name] = stacked(own, [layouts[name] for layouts in self._layouts])
        return touches

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            raise PathError(f"the step has no read-out '{name}'; {choices(name, self)}")
        _, width, kind = self._columns[name]
        values: NDArray[Any] = np.zeros((len(self.failed), width), kind)
        values[self.failed] = np.nan if kind is float else 0
        for world, report in self._reports.items():
            if name in report._columns:  # two bodies need not have met in every world
                values[world] = report[name]
        return values[:, 0] if width == 1 else values

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<BatchReport of {len(self.failed)} worlds: {self['converged'].sum()} converged>"


class _World(Simulation):
    _warns_of_scene = False  # the batch does so, once


class Batch(Sequence[Simulation]):
    """Worlds of one scene, each with its own parameters, controls, convergence and time.

    `overrides` and `pads` hold for all. `batch[i]` is a world's `Simulation`, until that world is reset.
    """

    def __init__(
        self,
        scene: SceneSource,
        worlds: int,
        parameters: Parameters | None = None,
        *,
        overrides: Overrides | None = None,
        threads: int | None = None,
        platform: str | None = None,
        record: bool = False,
        pads: Pads | None = None,
    ) -> None:
        if not (isinstance(worlds, numbers.Integral) and 1 <= worlds <= MOST_WORLDS):
            raise InputError(f"worlds is {worlds!r}; give a whole number from 1 to {MOST_WORLDS}")
        self.scene: Scene = load_on(platform, scene, overrides)
        self._threads: int = thread_count(threads) or usable_cores()
        self._is_recorded: bool = record
        self._pads: dict[str, Pad] = picked_pads(self.scene, pads)
        self._layouts: dict[str, Layout] = layouts_of(self.scene, self._pads)
        self._parameters: list[dict[str, Any]] = [{}] * worlds
        self._worlds: dict[int, Simulation] = {}
        self._said: set[tuple[str, str]] = set()
        warn(self._begin(list(range(worlds)), parameters))

    def __len__(self) -> int:
        return len(self._parameters)

    def __getitem__(self, world: Any) -> Any:
        picked = range(len(self))[world]
        return [self._worlds[one] for one in picked] if isinstance(picked, range) else self._worlds[picked]

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} worlds>"

    def step(self, controls: Mapping[str, ArrayLike] | None = None) -> BatchReport:
        """Sets the controls, each with a row for each world or one for all, and has each world take a step.

        A world whose step cannot be taken keeps its state, with a warning, and the others go on.
        """
        worlds = range(len(self))
        rows = {path: self._rows_of(path, values) for path, values in _items_of("controls", controls)}
        self._set(rows, worlds)
        outcomes, doubts = self._advance(worlds)
        warn(doubts)
        self._stop_if_unconverged(outcomes)
        return BatchReport(list(outcomes.values()), self[:])

    def reset(self, worlds: ArrayLike | None = None, parameters: Parameters | None = None) -> None:
        """Starts these worlds again, given by a mask or by their numbers, or all of them.

        `parameters` has a value for each of those. A world keeps the others that it was given.
        """
        warn(self._begin(self._picked(worlds), parameters))

    def place(
        self,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        worlds: ArrayLike | None = None,
    ) -> None:
        """`Simulation.place`, with a row for each of these worlds."""
        picked = self._picked(worlds)
        shape = (len(picked), *self.scene.rest_positions.shape)
        given = {
            name: finite_array(name, on_host(values), shape)
            for name, values in (("positions", positions), ("velocities", velocities))
            if values is not None
        }
        for row, world in enumerate(picked):
            self[world].place(**{name: values[row] for name, values in given.items()})

    @property
    def positions(self) -> Floats:
        """(worlds, vertices, 3), and the caller's own."""
        return np.stack([simulation.positions for simulation in self])

    @property
    def velocities(self) -> Floats:
        return np.stack([simulation.velocities for simulation in self])

    @property
    def time(self) -> Floats:
        """Of each world, since its reset."""
        return np.array([simulation.time for simulation in self])

    def _advance(self, worlds: Sequence[int]) -> tuple[dict[int, Report | RunError], list[Doubt]]:
        some = [self._worlds[world] for world in worlds]
        steps = [_advance(some[0])] if len(some) == 1 else in_threads(_advance, some, self._threads)
        outcomes = {world: outcome for world, (outcome, _) in zip(worlds, steps, strict=True)}
        return outcomes, self._new_doubts({world: own for world, (_, own) in zip(worlds, steps, strict=True)})

    def _stop_if_unconverged(self, outcomes: Mapping[int, Report | RunError]) -> None:
        for world, one in outcomes.items():
            if isinstance(one, Report) and not one["converged"] and self[world]._stops_when_unconverged:
                raise RunError(f"world {world} did not converge, and solver.on_unconverged is stop")

    def _set(self, rows: dict[str, list[Any]], worlds: Sequence[int]) -> None:
        # Only a collider's turn may yet be refused, by how far it is from the last.
        may_fail = any(self[0]._control_at(path)[0].kind == "collider_degrees" for path in rows)
        states = {world: self[world].state for world in worlds} if may_fail else {}
        try:
            for row, world in enumerate(worlds):
                with _blaming(world):
                    for path, values in rows.items():
                        self._worlds[world].set(path, values[row])
        except InputError:
            for world, state in states.items():
                self[world].state = state
            raise

    def _picked(self, worlds: ArrayLike | None) -> list[int]:
        given = np.atleast_1d(np.arange(len(self)) if worlds is None else np.asarray(on_host(worlds)))
        if given.dtype == bool and given.shape == (len(self),):
            given = np.flatnonzero(given)
        is_numbers = given.ndim == 1 and (given.dtype.kind in "iu" or given.size == 0)
        if not (is_numbers and ((given >= 0) & (given < len(self))).all() and len(set(given)) == len(given)):
            raise InputError(
                f"worlds must be a mask of {len(self)} booleans, or distinct numbers below {len(self)}"
            )
        return [int(world) for world in given]

    def _rows_of(self, path: str, values: ArrayLike) -> list[Any]:
        _, free = self[0]._control_at(path)
        shape = (len(self),) if len(free) == 1 else (len(self), len(free))
        try:
            array = np.asarray(values, float)  # None becomes NaN
        except (TypeError, ValueError) as error:
            raise InputError(f"{path}: expected numbers: {error}") from None
        if array.shape not in (shape, shape[1:]):
            raise InputError(
                f"{path} has the shape {array.shape}; give {shape}, or {shape[1:]} for all worlds"
            )
        rows = np.broadcast_to(array, shape)
        is_valid = np.where(
            free, np.isnan(rows.reshape(len(self), -1)), np.isfinite(rows.reshape(len(self), -1))
        )
        if not is_valid.all():
            world = np.argmin(is_valid.all(axis=1))
            raise InputError(
                f"world {world}: {path}: {rows[world]} must be finite, but NaN on any axis that is left free"
            )
        return list(rows.tolist())

    def _begin(self, worlds: list[int], parameters: Parameters | None) -> list[Doubt]:
        """Changes nothing unless all of them can begin."""
        changes = {world: dict(self._parameters[world]) for world in worlds}
        for path, values in _items_of("parameters", parameters):
            if not (isinstance(values, list | tuple) or np.ndim(values) > 0) or len(values) != len(worlds):
                raise InputError(
                    f"{path}: give a list or an array with a value for each of the {len(worlds)} worlds. "
                    "One for all of them belongs in `overrides`"
                )
            for world, value in zip(worlds, values, strict=True):
                changes[world].pop(path, None)  # they are set in order, and may overlap
                changes[world][path] = np.asarray(value).copy() if hasattr(value, "__array__") else value

        def begin(world: int) -> Simulation:
            with _blaming(world):
                is_kept = world in self._worlds and not parameters
                scene = self[world].scene if is_kept else self.scene.with_overrides(changes[world])
                self._check(scene)
                threads = max(self._threads // len(self), 1)
                simulation = _World(scene, threads=threads, record=self._is_recorded, pads=self._pads)
                self._check_pads(simulation)
                return simulation

        begun = dict(zip(worlds, in_threads(begin, worlds, self._threads), strict=True))
        self._worlds |= begun
        for world in worlds:
            self._parameters[world] = changes[world]
        return self._new_doubts({world: simulation.scene.warnings for world, simulation in begun.items()})

    def _check(self, scene: Scene) -> None:
        own, usual = len(scene.rest_positions), len(self.scene.rest_positions)
        if own != usual:
            raise InputError(
                f"it has {own} vertices, where the scene has {usual}; make a batch for each mesh"
            )

    def _check_pads(self, simulation: Simulation) -> None:
        for name, layout in simulation._layouts.items():
            own, usual = len(layout.vertices), len(self._layouts[name].vertices)
            if own != usual:
                raise InputError(
                    f"pad '{name}' has {own} vertices, where the scene's has {usual}; give it its selector's "
                    "keys in place of the name, and it has the scene's vertices in every world"
                )

    def _new_doubts(self, doubts: Mapping[int, Sequence[Doubt]]) -> list[Doubt]:
        """The first of each kind and body, but a failure in every step. Each world lists its own."""
        alike: dict[tuple[str, str], list[tuple[int, Doubt]]] = {}
        for world, own in doubts.items():
            for doubt in own:
                alike.setdefault((doubt["kind"], doubt["body"]), []).append((world, doubt))
        new = []
        for key, ((world, doubt), *others) in alike.items():
            if key not in self._said or doubt["kind"] == "failed":
                where = f"world {world} and {len(others)} more" if others else f"world {world}"
                new.append(Doubt(**(doubt | {"message": f"{where}: {doubt['message']}"})))
        self._said |= alike.keys()
        return new


def _items_of(name: str, given: Mapping[str, Any] | None) -> list[tuple[str, Any]]:
    if not isinstance(given, Mapping | None):
        raise InputError(
            f"{name} must be a dict, with a row for each world at each path; found a {type(given).__name__}"
        )
    return [(path, on_host(values)) for path, values in (given or {}).items()]


def _advance(simulation: Simulation) -> tuple[Report | RunError, list[Doubt]]:
    try:
        return simulation._advance()
    except RunError as error:
        return error, [Doubt(kind="failed", time=simulation.time, body="", message=str(error))]


@contextmanager
def _blaming(world: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"world {world}: {error}") from None
