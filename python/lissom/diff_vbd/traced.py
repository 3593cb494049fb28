"""diff-vbd's energies and steps under JAX's transformations. It is imported once a traced value arrives."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from lissom.diff_vbd.boundary import travel_of
from lissom.diff_vbd.records import MaterialParams, SimulationProblem, SimulationState
from lissom.diff_vbd.scenes import scene_of
from lissom.errors import InputError
from lissom.gradient import Gradient
from lissom.jax import Call
from lissom.result import Result
from lissom.runs import run
from lissom.values import Floats

MATERIAL = [field.name for field in dataclasses.fields(MaterialParams)]
NUDGE = 1e-5  # of a constant, for a central difference of an energy
ROUNDING = 1e-6  # of float32, in which JAX may hold a state


class _Function:
    """Of the traced ones among some named arguments. The others stay on the host, with all their digits."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments = dict(arguments)
        self.inputs = [name for name, value in arguments.items() if isinstance(value, jax.core.Tracer)]

    def _with(self, values: Sequence[Any]) -> dict[str, Any]:
        arguments = self._arguments | dict(zip(self.inputs, values, strict=True))
        return {name: np.asarray(value, float)[()] for name, value in arguments.items()}

    def call(self: Any) -> Any:
        values = [self._arguments[name] for name in self.inputs]
        self._arguments |= dict.fromkeys(self.inputs)
        return Call(self).apply(*values)


class Energy(_Function):
    """`evaluate` gives an energy, and its gradients by some of the arguments. A number's is a difference."""

    def __init__(self, evaluate: Callable[..., tuple[float, dict[str, Floats]]], **arguments: Any) -> None:
        super().__init__(arguments)
        self._evaluate, self.outputs = evaluate, ["energy"]

    def shapes(self) -> list[tuple[int, ...]]:
        return [()]

    def forward(self, values: Sequence[Any], differentiable: bool) -> dict[str, Any]:
        arguments = self._with(values)
        energy, gradients = self._evaluate(**arguments)
        return {"energy": energy, "gradients": gradients, "arguments": arguments}

    def backward(self, result: Any, seeds: Mapping[str, Any], wanted: Iterable[str]) -> list[Floats]:
        return [
            seeds["energy"] * self._slope(name, result["gradients"], result["arguments"]) for name in wanted
        ]

    def _slope(self, name: str, gradients: dict[str, Floats], arguments: dict[str, Any]) -> Any:
        if name in gradients:
            return gradients[name]
        if np.ndim(arguments[name]) > 0:
            raise InputError(f"this energy has no gradient by {name}; pass it through jax.lax.stop_gradient")
        nudge = NUDGE * abs(arguments[name] or arguments["mu"])
        low, high = (self._evaluate(**arguments | {name: arguments[name] + d})[0] for d in (-nudge, nudge))
        return (high - low) / (2 * nudge)


class Steps(_Function):
    """The positions and velocities after each of some steps, as one differentiable run."""

    PATHS: Mapping[str, str] = {
        **{name: f"bodies.0.material.{name}" for name in MATERIAL},
        "rest_positions": "bodies.0.mesh.vertices",
        "external_acceleration": "body_force",
        "position": "bodies.0.positions",
        "velocity": "bodies.0.velocity",
    }

    def __init__(self, problem: SimulationProblem, state: SimulationState, count: int) -> None:
        super().__init__(problem.numbers() | vars(state))
        self._problem, self._count, self._shape = problem.frame, count, np.shape(state.position)
        self.outputs = ["all_positions", "all_velocities"]
        self._has_rows = np.ndim(problem.solver.external_acceleration) > 1
        self._has_rigids = bool(problem.boundary_conditions.rigid_region_specs)

    def shapes(self) -> list[tuple[int, ...]]:
        return [(self._count, *self._shape)] * 2

    def forward(self, values: Sequence[Any], differentiable: bool) -> Result:
        arguments = self._with(values)
        problem = self._problem.with_numbers(arguments)
        scene, time = scene_of(problem), float(arguments["time"])
        if time != 0 and any(
            "motion" in collider for collider in (problem.contact or {}).get("colliders", ())
        ):
            raise InputError("under JAX, a problem with a moving collider must start at time 0")
        overrides: dict[str, Any] = {"simulation.steps": self._count}
        for name, first in ("position", scene.array(self.PATHS["position"])), ("velocity", 0):
            if self._has_rigids:
                if not np.allclose(arguments[name], first, 0, ROUNDING * np.abs(first).max()):
                    raise InputError(
                        "under JAX, a problem with a rigid region must start from its initial_state"
                    )
            # A start that is not given would follow the rest shape.
            elif {name, "rest_positions"} & set(self.inputs) or np.any(arguments[name] != first):
                overrides[self.PATHS[name]] = arguments[name]
        ends = time + scene.dt * np.arange(1, self._count + 1)
        for i, spec in enumerate(problem.boundary_conditions.dirichlet_specs):
            overrides[f"dirichlet.{i}.mode"] = "position"
            overrides[f"dirichlet.{i}.components"] = np.array(
                [travel_of(spec, end, scene.dt) for end in ends]
            )
        return run(scene, overrides, differentiable=differentiable, all_vertices=True)

    def backward(self, result: Any, seeds: Mapping[str, Any], wanted: Iterable[str]) -> list[Floats]:
        gradient = result.backward(seeds)
        if result.scene["loads"] and {"density", "rest_positions", "external_acceleration"} & set(wanted):
            raise InputError(
                "external_acceleration differs between vertices, so the masses and it have no gradient"
            )
        return [self._slope(name, gradient) for name in wanted]

    def _slope(self, name: str, gradient: Gradient) -> Floats:
        if name == "time":  # it counts as given, as the steps do
            return np.zeros(())
        if name in ("position", "velocity") and self._has_rigids:
            raise InputError(f"a problem with a rigid region has no gradient by the state's {name}")
        if name == "external_acceleration" and self._has_rows:
            raise InputError("external_acceleration has a gradient only as one vector; give the shape (3,)")
        return np.asarray(gradient[self.PATHS[name]])
