"""Steps as functions of a state."""

import sys
import weakref

import numpy as np
from numpy.typing import ArrayLike

from lissom.diff_vbd.boundary import travel_of
from lissom.diff_vbd.records import SimulationProblem, SimulationState
from lissom.diff_vbd.scenes import scene_of
from lissom.errors import InputError
from lissom.simulation import Simulation, State
from lissom.values import finite_array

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
    if position is None:
        position = scene_of(problem).array("bodies.0.positions")
    return SimulationState(
        finite_array("position", position, shape).copy(),
        np.zeros(shape) if velocity is None else finite_array("velocity", velocity, shape).copy(),
        float(time or 0),
    )


def step(problem: SimulationProblem, state: SimulationState) -> SimulationState:
    """The state one step later. Its arrays are read-only."""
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
