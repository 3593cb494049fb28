"""Stepping a scene from a control loop."""

import math
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lissom import _core, paths
from lissom.errors import Doubt, InputError, PathError, RunError, doubts_of, warn
from lissom.placing import fit_carriers, fit_edge_nodes, move_rigidly
from lissom.result import Result
from lissom.scene import Overrides, SceneSource, load_on
from lissom.touch import Pads, Touches, layouts_of, picked_pads
from lissom.values import Floats, Indices, choices, finite_array, thread_count

Columns: TypeAlias = dict[str, tuple[int, int, type]]


class Report(Mapping[str, Any]):
    """The read-outs of one step, under the names that they have in a result."""

    __slots__ = ("_columns", "_row", "_touch")

    def __init__(self, row: Floats, columns: Columns, touch: Touches | None = None) -> None:
        self._row, self._columns, self._touch = row, columns, touch

    @property
    def touch(self) -> Touches:
        """What each pad has felt in the step."""
        return self._touch or Touches()

    def __getitem__(self, name: str) -> Any:
        if name not in self._columns:
            raise PathError(f"the step has no read-out '{name}'; {choices(name, self)}")
        first, width, kind = self._columns[name]
        return kind(self._row[first]) if width == 1 else self._row[first : first + width]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Report of step {self['step']}: residual {self['residual']:.2g}>"


@dataclass(frozen=True, eq=False)
class State:
    """All that a simulation needs to go on, with the terms' history and what `set` asked for.

    It never changes, and it pickles.
    """

    _whole: dict[str, Any]
    _rows: slice | Indices  # of the vertices that were given

    @property
    def positions(self) -> Floats:
        return self._given("position")

    @property
    def velocities(self) -> Floats:
        return self._given("velocity")

    @property
    def time(self) -> float:
        return float(self._whole["time"])

    @property
    def step(self) -> int:
        return int(self._whole["step"])

    def __repr__(self) -> str:
        return f"<State after step {self.step}, at t = {self.time:g}>"

    def _given(self, name: str) -> Floats:
        values: Floats = self._whole[name][self._rows]
        values.flags.writeable = False
        return values


class Simulation:
    """Takes a scene's steps one at a time, as many as you like.

    With `record`, frames are kept for `result`, and `all_vertices` is as for `run`. Each report has the
    touch of the `pads`.
    """

    _warns_of_scene = True

    def __init__(
        self,
        scene: SceneSource,
        overrides: Overrides | None = None,
        *,
        threads: int | None = None,
        platform: str | None = None,
        record: bool = False,
        all_vertices: bool = False,
        pads: Pads | None = None,
    ) -> None:
        if all_vertices and not record:
            raise InputError("all_vertices concerns the frames that are kept; give record=True as well")
        self.scene = load_on(platform, scene, overrides)
        self._layouts = layouts_of(self.scene, picked_pads(self.scene, pads))
        self._session = _core.Session(
            self.scene._loaded, thread_count(threads), bool(record), bool(all_vertices), bool(self._layouts)
        )
        if self._layouts:
            self._session.mount(list(self._layouts.values()))
            self._owners = np.array(self._session.owners())
        self._lock = threading.RLock()  # the session works without the GIL
        self._read_columns()
        self._state: State | None = None
        self._controls: dict[str, tuple[paths.Control, list[bool]]] = {}
        self._stops_when_unconverged = self.scene["solver.on_unconverged"] == "stop"
        if self._warns_of_scene:
            warn(self.scene.warnings)

    def step(self, controls: Mapping[str, ArrayLike] | None = None) -> Report:
        """Calls `set` for each of the controls, and takes one step.

        A step that cannot be taken raises RunError and leaves the state alone. One that does not converge is
        kept, with a warning, or under `solver.on_unconverged: stop` with a RunError.
        """
        with self._lock:
            for path, value in (controls or {}).items():
                self.set(path, value)
            report, doubts = self._advance()
        if doubts:
            warn(doubts)
        if self._stops_when_unconverged and not report["converged"]:
            raise RunError(f"step {report['step']} did not converge, and solver.on_unconverged is stop")
        return report

    def set(self, path: str, value: ArrayLike) -> None:
        """Replaces a formula of a fixture, a collider's motion, a load or any other term, by its path.

        The value is reached at the end of the next step, and then held. That of an axis which a fixture
        leaves free must be None or NaN.
        """
        with self._lock:
            control, free = self._control_at(path)
            numbers = [control.for_model(number) for number in _numbers_of(path, value, free)]
            try:
                self._session.steer(
                    control.kind, control.index, control.axis or 0, control.is_velocity, numbers
                )
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            self._state = None

    @property
    def state(self) -> State:
        """A snapshot. Assign one to go back to it, also in another simulation of the same scene.

        The frames of later steps then leave the record.
        """
        with self._lock:
            if self._state is None:
                self._state = State(self._session.state(), self.scene._given_rows)
            return self._state

    @state.setter
    def state(self, state: State) -> None:
        with self._lock:
            try:
                self._session.set_state(state._whole)
            except (InputError, IndexError) as error:
                raise InputError(f"the state is not one of this scene: {error}") from None
            self._state = None

    @property
    def positions(self) -> Floats:
        """Of every vertex of the bodies: those of `state`, which are read-only and outlast later steps."""
        return self.state.positions

    @property
    def velocities(self) -> Floats:
        return self.state.velocities

    @property
    def time(self) -> float:
        with self._lock:
            return self._session.time()

    @property
    def warnings(self) -> list[Doubt]:
        with self._lock:
            return doubts_of(self._session.warnings())

    def place(self, positions: ArrayLike | None = None, velocities: ArrayLike | None = None) -> None:
        """Gives every vertex of the bodies a new position or velocity. Surfaces must not cross there.

        Vertices that move as one take the nearest rigid motion, and carried ones nearly the nearest that
        their carrier has. Edge nodes keep their bend, or lose it if the vertices are nearer to an even strain
        of the rest shape. With new positions, friction lets go.
        """
        with self._lock:
            self._place(dict(self.state._whole), positions, velocities)

    def result(self) -> Result:
        """The frames so far."""
        with self._lock:
            store = self._session.store()
            if store is None:
                raise InputError("this simulation keeps no frames; make it with record=True")
            return Result(Result._from_store(store, self.scene), self.scene)

    def _advance(self) -> tuple[Report, list[Doubt]]:
        with self._lock:
            self._state = None
            row, doubts = self._session.step()
            if len(row) != self._width:  # two bodies have met
                self._read_columns()
            return Report(row, self._columns, self._touch() if self._layouts else None), doubts_of(doubts)

    def _touch(self) -> Touches:
        pads = zip(self._layouts.items(), self._session.touch(), strict=True)
        return Touches({name: layout.touch(arrays, self._owners) for (name, layout), arrays in pads})

    def _read_columns(self) -> None:
        kinds = {"bool": bool, "int": int, "float": float}
        self._columns: Columns = {
            name: (at, size, kinds[kind]) for name, at, size, kind in self._session.columns()
        }
        self._width = max(at + size for at, size, _ in self._columns.values())

    def _place(
        self, whole: dict[str, Any], positions: ArrayLike | None, velocities: ArrayLike | None
    ) -> None:
        rest, rows = self.scene._loaded.rest(), self.scene._given.nodes
        last_position, last_velocity = whole["position"], whole["velocity"]
        position, velocity = last_position.copy(), last_velocity.copy()
        if positions is not None:
            position[rows] = finite_array("positions", positions, (len(rows), 3))
            fit_edge_nodes(self.scene, position, [(rest, rest), (last_position, last_position)])
            whole |= {name: whole[name][:0] for name in ("pairs", "slips", "forces")}
        if velocities is not None:
            velocity[rows] = finite_array("velocities", velocities, (len(rows), 3))
            fit_edge_nodes(self.scene, velocity, [(0 * position, position), (last_velocity, position)])
        for first, riders in self.scene._loaded.rigids():
            move_rigidly(rest, position, velocity, riders[:-1], np.arange(first, first + 5))
        if positions is not None:
            position = fit_carriers(self.scene, position, [(rest, rest), (last_position, last_position)])
        if velocities is not None:
            velocity = fit_carriers(self.scene, velocity, [(0 * rest, position), (last_velocity, position)])
        self._session.set_state(whole | {"position": position, "velocity": velocity, "accelerations": []})
        self._state = None

    def _control_at(self, path: str) -> tuple[paths.Control, list[bool]]:
        """With it, whether each of its parts is an axis that is left free."""
        if path in self._controls:
            return self._controls[path]
        tree = self.scene._tree
        keys = paths.keys_of(tree, path)
        control = paths.control_of(tree, keys)
        if control is None:
            raise PathError(
                f"{path} cannot change during a simulation. A fixture's components, a collider's motion, the "
                "degrees of their rotate, a force and any other formula in t can, if the scene has them"
            )
        if keys[0] == "contact" and "motion" not in tree["contact"]["colliders"][keys[2]]:
            raise PathError(f"{path}: the collider is fixed; give it 'motion: {{}}' in the scene")
        value = self.scene._value(path)
        if value is None:
            raise PathError(f"{path}: the fixture leaves that axis free; give it a number in the scene")
        free = [part is None for part in (value if isinstance(value, list) else [value])]
        return self._controls.setdefault(path, (control, free))


def _numbers_of(path: str, value: Any, free: list[bool]) -> list[float]:
    try:
        parts = [value] if len(free) == 1 else value.tolist() if isinstance(value, np.ndarray) else value
        numbers = [math.nan if part is None else float(part) for part in parts]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != len(free):
        raise InputError(
            f"{path}: expected {'a number' if len(free) == 1 else 'three numbers'}, found {value!r}"
        )
    for is_free, number in zip(free, numbers, strict=True):
        if is_free and not math.isnan(number):
            raise InputError(
                f"{path}: {value!r} has a number for an axis that the fixture leaves free; give None"
            )
        if not is_free and not math.isfinite(number):
            raise InputError(f"{path}: {value!r} is not finite")
    return numbers
