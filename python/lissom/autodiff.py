"""What lissom.torch and lissom.jax share: a run as a function from arrays to arrays, with its pullback."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from lissom import _core, paths
from lissom.errors import InputError, PathError
from lissom.quadratic import EDGES, edge_keys
from lissom.result import Result
from lissom.runs import run
from lissom.scene import Overrides, Scene, SceneSource, load
from lissom.values import Floats, choices


def missing_extra(name: str) -> ModuleNotFoundError:
    message = f"lissom.{name} needs {name}; install the package with its extra, lissom[{name}]"
    return ModuleNotFoundError(message, name=name)


class HostFunction(Protocol):
    """A function of arrays with its pullback. Its inputs and outputs have names."""

    inputs: list[str]
    outputs: list[str]

    def shapes(self) -> list[tuple[int, ...]]: ...
    def forward(self, values: Sequence[Any], differentiable: bool) -> Any:
        """Maps the outputs' names to their arrays, and is what `backward` gets."""

    def backward(self, result: Any, seeds: Mapping[str, Any], wanted: Iterable[str]) -> list[Floats]: ...


def split_overrides(
    scene: SceneSource, overrides: Overrides | None, tensor: type
) -> tuple[Scene, dict[str, Any], dict[str, list[Any]]]:
    """The scene with the plain overrides, the tensors by their paths, and the lists that hold tensors."""
    plain, tensors, lists = {}, {}, {}
    for path, value in (overrides or {}).items():
        if isinstance(value, tensor):
            tensors[path] = value
        elif isinstance(value, list | tuple) and any(isinstance(item, tensor) for item in value):
            tensors |= {f"{path}.{i}": item for i, item in enumerate(value) if isinstance(item, tensor)}
            lists[path] = [None if isinstance(item, tensor) else item for item in value]
        else:
            plain[path] = value
    return load(scene, plain), tensors, lists


class RunFunction:
    """From the values at the parameter paths `inputs` to the result's arrays `outputs`.

    An input may be an item of one of `lists`, which are overrides too.
    """

    def __init__(
        self,
        scene: Scene,
        inputs: Iterable[str],
        outputs: str | Iterable[str],
        checkpoints: bool,
        accept_unconverged: bool,
        threads: int | None,
        lists: Mapping[str, list[Any]] | None = None,
    ) -> None:
        self.scene, self.inputs, self._lists = scene, list(inputs), lists or {}
        self.outputs = [outputs] if isinstance(outputs, str) else list(dict.fromkeys(outputs))
        self._checkpoints, self._accept_unconverged, self._threads = checkpoints, accept_unconverged, threads
        if not self.outputs:
            raise InputError("outputs is empty; name the result's arrays that the loss reads")
        offered = _core.Tape(scene._loaded, False).seeds()
        for name in self.outputs:
            if name not in offered:
                raise PathError(f"'{name}' is no array that has a gradient; {choices(name, offered)}")
        paths.refuse_overlaps(scene._tree, list(self._overrides(self.inputs)))

    def shapes(self) -> list[tuple[int, ...]]:
        """Of the outputs, known without a run."""
        frames = -(-self.scene.steps // self.scene["simulation.save_every"])
        surface, every = (len(np.unique(self.scene.faces)), 3), self.scene.rest_positions.shape
        rows = {"positions": surface, "velocities": surface, "all_positions": every, "all_velocities": every}
        faces, fine = self.scene.faces, surface[0]
        for name, body in self.scene.bodies.items():
            if body.carrier:
                rows[f"carrier/{name}/positions"] = body.carrier.rest_positions.shape
            if body.order == 2:
                own = faces[(body.vertices.start <= faces[:, 0]) & (faces[:, 0] < body.vertices.stop)]
                fine += len(np.unique(edge_keys(own[:, EDGES[:3]])))
        rows["fine/positions"] = (fine, 3)
        return [
            (frames, *rows.get(name, () if name.partition("/")[0] in _core.term_outputs() else (3,)))
            for name in self.outputs
        ]

    def _overrides(self, values: Sequence[Any]) -> dict[str, Any]:
        overrides = dict(zip(self.inputs, values, strict=True))
        for path, items in self._lists.items():
            overrides[path] = [overrides.pop(f"{path}.{i}", item) for i, item in enumerate(items)]
        return overrides

    def forward(self, values: Sequence[Any], differentiable: bool) -> Result:
        return run(
            self.scene,
            self._overrides(values),
            differentiable=differentiable,
            checkpoints=self._checkpoints and differentiable,
            all_vertices=any(name.startswith("all_") for name in self.outputs),
            threads=self._threads,
        )

    def backward(self, result: Result, seeds: Mapping[str, Any], wanted: Iterable[str]) -> list[Floats]:
        gradient = result.backward(seeds, accept_unconverged=self._accept_unconverged)
        return [np.asarray(gradient[path], np.float64) for path in wanted]
