"""Steps as functions of a state."""

import dataclasses
import sys
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lissom.diff_vbd.boundary import travel_of
from lissom.diff_vbd.records import MaterialParams, SimulationProblem, SimulationState, is_traced
from lissom.diff_vbd.scenes import scene_of
from lissom.errors import InputError
from lissom.simulation import Simulation, State
from lissom.values import Floats, finite_array

# An idle simulation for each problem, which saves its set-up.
_idle = weakref.WeakKeyDictionary[SimulationProblem, Simulation]()
# For the states that a step has made, the rest of what it knew, such as friction's state.
_wholes = weakref.WeakKeyDictionary[SimulationState, tuple["weakref.ref[SimulationProblem]", State]]()


def initial_state(
    problem: SimulationProblem,
    position: ArrayLike | None = None,
    velocity: ArrayLike | None = None,
    time: float | None = None,
) -> SimulationState:
    """By default at rest, but lifted out of a collider that the rest shape overlaps."""
    shape = np.shape(problem.mesh.rest_positions)

    def checked(name: str, values: Any) -> Any:
        return values if is_traced(values) else finite_array(name, values, shape).copy()

    return SimulationState(
        checked("position", _first_positions(problem) if position is None else position),
        checked("velocity", np.zeros(shape) if velocity is None else velocity),
        time if is_traced(time) else float(time or 0),
    )


def _first_positions(problem: SimulationProblem) -> Floats:
    if is_traced(problem.mesh.rest_positions):
        return problem.mesh.rest_positions
    if is_traced(problem):  # where a body starts does not depend on these
        solver = dataclasses.replace(problem.solver, external_acceleration=np.zeros(3))
        problem = dataclasses.replace(problem, material=MaterialParams(1, 1, 1), solver=solver)
    return scene_of(problem).array("bodies.0.positions")


def step(problem: SimulationProblem, state: SimulationState) -> SimulationState:
    """The state one step later. Its arrays are read-only."""
    if is_traced(problem, state):
        return simulate(problem, state, 1)[0]
    simulation = _idle.pop(problem, None) or Simulation(scene_of(problem))
    maker, whole = _wholes.get(state, (None, None))
    if maker is None or whole is None or maker() is not problem:
        _begin_at(problem, state, simulation)
    elif whole is not simulation.state:
        simulation.state = whole
    simulation.step()
    whole = simulation.state
    reached = SimulationState(whole.positions, whole.velocities, whole.time)
    _wholes[reached] = weakref.ref(problem), whole
    _idle[problem] = simulation
    return reached


def simulate(
    problem: SimulationProblem, state: SimulationState, num_steps: int, *, show_progress: bool = True
) -> tuple[SimulationState, SimulationState]:
    """The last state, and the history of those after each step. Progress shows only on a terminal."""
    if num_steps < 1:
        raise InputError(f"num_steps is {num_steps}; give 1 or more")
    if is_traced(problem, state):
        from lissom.diff_vbd.traced import Steps

        positions, velocities = Steps(problem, state, num_steps).call()
        times = state.time + problem.solver.dt * np.arange(1, num_steps + 1)
        last = SimulationState(positions[-1], velocities[-1], times[-1])
        return last, SimulationState(positions, velocities, times)
    shape = (num_steps, *np.shape(state.position))
    history = SimulationState(np.empty(shape), np.empty(shape), np.empty(num_steps))
    for i in range(num_steps):
        state = step(problem, state)
        history.position[i], history.velocity[i], history.time[i] = state.position, state.velocity, state.time
        if show_progress and sys.stderr.isatty():
            print(f"\rstep {i + 1} of {num_steps}", end="\n" if i + 1 == num_steps else "", file=sys.stderr)
    return state, history


def _begin_at(problem: SimulationProblem, state: SimulationState, simulation: Simulation) -> None:
    time, dt = float(finite_array("the state's time", state.time, ())), simulation.scene.dt
    whole = simulation.state._whole | {"time": time, "step": round(time / dt)}
    if specs := problem.boundary_conditions.dirichlet_specs:
        whole["travel"] = np.array([travel_of(spec, time, dt) for spec in specs])
    simulation._place(whole, state.position, state.velocity)
