"""The run as a function that JAX differentiates in reverse mode. It needs the extra `jax`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from lissom.autodiff import HostFunction, RunFunction, missing_extra, split_overrides
from lissom.scene import Overrides, SceneSource, load_on

try:
    import jax
except ModuleNotFoundError as error:
    raise missing_extra("jax") from error


def run(
    scene: SceneSource,
    overrides: Overrides | None = None,
    outputs: str | Iterable[str] = "positions",
    *,
    checkpoints: bool = False,
    accept_unconverged: bool = False,
    threads: int | None = None,
    platform: str | None = None,
) -> dict[str, jax.Array]:
    """Simulates a scene, and gives the result's arrays `outputs` as JAX's. It may be under `jit` and `vmap`.

    Overrides that are JAX arrays get first derivatives; the others are applied before them. The run
    is in float64, and its outputs are of JAX's default type.
    """
    loaded, arrays, lists = split_overrides(scene, overrides, jax.Array)
    function = RunFunction(
        load_on(platform, loaded), arrays, outputs, checkpoints, accept_unconverged, threads, lists
    )
    return dict(zip(function.outputs, Call(function).apply(*arrays.values()), strict=True))


class Call:
    """A function on the host, as one of JAX's.

    JAX passes only arrays from the forward pass to the backward one, so the latest recording waits here, and
    any other is made again.
    """

    def __init__(self, function: HostFunction) -> None:
        self._function = function
        self._latest: tuple[list[bytes], Any] | None = None
        self.apply = jax.custom_vjp(lambda *values: self._outputs(values, False))
        self.apply.defvjp(self._forward, self._backward, symbolic_zeros=True)

    def _recorded(self, values: Sequence[Any]) -> Any:
        key, latest = [value.tobytes() for value in values], self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = key, self._function.forward(values, True)
        return latest[1]

    def _outputs(self, values: Sequence[Any], is_recorded: bool) -> Any:
        def simulate(arrays: Sequence[Any]) -> list[Any]:
            result = self._recorded(arrays) if is_recorded else self._function.forward(arrays, False)
            return [result[name] for name in self._function.outputs]

        layouts = [
            jax.ShapeDtypeStruct(shape, jax.numpy.result_type(float)) for shape in self._function.shapes()
        ]
        return _on_host(simulate, layouts, list(values))

    def _forward(self, *primals: Any) -> Any:
        values = [jax.numpy.asarray(primal.value) for primal in primals]
        # As a dict's keys, the wanted inputs are structure and not data, so `jit` leaves them readable.
        wanted = dict.fromkeys(i for i, primal in enumerate(primals) if primal.perturbed)
        return self._outputs(values, True), (values, wanted)

    def _backward(self, kept: Any, weights: Sequence[Any]) -> Any:
        values, wanted = kept
        pairs = zip(self._function.outputs, weights, strict=True)
        seeds = {
            name: seed for name, seed in pairs if not isinstance(seed, jax.custom_derivatives.SymbolicZero)
        }
        if not seeds:
            return (None,) * len(values)

        def pull_back(arrays: Sequence[Any], given: dict[str, Any]) -> list[Any]:
            paths = [self._function.inputs[i] for i in wanted]
            return self._function.backward(self._recorded(arrays), given, paths)

        layouts = [jax.ShapeDtypeStruct(values[i].shape, values[i].dtype) for i in wanted]
        slopes = dict(zip(wanted, _on_host(pull_back, layouts, values, seeds), strict=True))
        return tuple(slopes.get(i) for i in range(len(values)))


def _on_host(work: Callable[..., list[Any]], layouts: list[Any], *arguments: Any) -> Any:
    """Calls at once unless it is being traced, since a callback would hide the type of an error."""

    def call(*given: Any) -> list[Any]:
        arrays = work(*jax.tree.map(np.asarray, given))
        return [np.asarray(array, layout.dtype) for array, layout in zip(arrays, layouts, strict=True)]

    if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(arguments)):
        return jax.pure_callback(call, layouts, *arguments, vmap_method="sequential")
    return [jax.numpy.asarray(array) for array in call(*arguments)]
