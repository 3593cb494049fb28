"""What lissom.torch and lissom.jax share: a run as a function from arrays to arrays, with its pullback."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lissom import _core, paths
from lissom.errors import InputError, PathError
from lissom.quadratic import EDGES, edge_keys
from lissom.result import Result
from lissom.runs import run
from lissom.scene import Scene
from lissom.values import Floats, choices


def missing_extra(name: str) -> ModuleNotFoundError:
    message = f"lissom.{name} needs {name}; install the package with its extra, lissom[{name}]"
    return ModuleNotFoundError(message, name=name)


class RunFunction:
    """From the values at the parameter paths `inputs` to the result's arrays `outputs`."""

    def __init__(
        self,
        scene: Scene,
        inputs: Iterable[str],
        outputs: str | Iterable[str],
        checkpoints: bool,
        accept_unconverged: bool,
        threads: int | None,
    ) -> None:
        self.scene, self.inputs = scene, list(inputs)
        self.outputs = [outputs] if isinstance(outputs, str) else list(dict.fromkeys(outputs))
        self._checkpoints, self._accept_unconverged, self._threads = checkpoints, accept_unconverged, threads
        if not self.outputs:
            raise InputError("outputs is empty; name the result's arrays that the loss reads")
        offered = _core.Tape(scene._loaded, False).seeds()
        for name in self.outputs:
            if name not in offered:
                raise PathError(f"'{name}' is no array that has a gradient; {choices(name, offered)}")
        paths.refuse_overlaps(scene._tree, self.inputs)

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

    def forward(self, values: Sequence[Any], differentiable: bool) -> Result:
        return run(
            self.scene,
            dict(zip(self.inputs, values, strict=True)),
            differentiable=differentiable,
            checkpoints=self._checkpoints and differentiable,
            all_vertices=any(name.startswith("all_") for name in self.outputs),
            threads=self._threads,
        )

    def backward(self, result: Result, seeds: Mapping[str, Any], wanted: Iterable[str]) -> list[Floats]:
        gradient = result.backward(seeds, accept_unconverged=self._accept_unconverged)
        return [np.asarray(gradient[path], np.float64) for path in wanted]
