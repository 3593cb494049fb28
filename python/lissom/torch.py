"""The run as a function that PyTorch differentiates. It needs the extra `torch`."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from lissom.autodiff import RunFunction, missing_extra, split_overrides
from lissom.scene import Overrides, SceneSource, load_on

try:
    import torch
except ModuleNotFoundError as error:
    raise missing_extra("torch") from error


def run(
    scene: SceneSource,
    overrides: Overrides | None = None,
    outputs: str | Iterable[str] = "positions",
    *,
    checkpoints: bool = False,
    accept_unconverged: bool = False,
    threads: int | None = None,
    platform: str | None = None,
) -> dict[str, torch.Tensor]:
    """Simulates a scene, and gives the result's arrays `outputs` as tensors.

    Overrides that are tensors get first derivatives; the others are applied before them. The run is in
    float64, and its outputs take the tensors' type and device.
    """
    loaded, tensors, lists = split_overrides(scene, overrides, torch.Tensor)
    function = RunFunction(
        load_on(platform, loaded), tensors, outputs, checkpoints, accept_unconverged, threads, lists
    )
    is_recorded = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors.values())
    return dict(zip(function.outputs, _Run.apply(function, is_recorded, *tensors.values()), strict=True))


def _array_of(tensor: torch.Tensor) -> Any:
    return (tensor.cpu().double() if tensor.is_floating_point() else tensor).numpy(force=True)


class _Run(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, function: RunFunction, is_recorded: bool, *tensors: torch.Tensor) -> Any:
        ctx.values = [_array_of(tensor).copy() for tensor in tensors]
        result = function.forward(ctx.values, is_recorded)
        # PyTorch frees what is saved once the graph is done with, and so the recording that this carries.
        carrier = torch.empty(0)
        carrier.result = result
        ctx.save_for_backward(carrier)
        ctx.function = function
        ctx.places = [{"dtype": tensor.dtype, "device": tensor.device} for tensor in tensors]
        ctx.set_materialize_grads(False)
        types = [tensor.dtype for tensor in tensors if tensor.is_floating_point()] or [torch.float64]
        place = {
            "dtype": reduce(torch.promote_types, types),
            "device": tensors[0].device if tensors else None,
        }
        return tuple(torch.tensor(result[name], **place) for name in function.outputs)

    @staticmethod
    def backward(ctx: Any, *weights: torch.Tensor | None) -> Any:
        if torch.is_grad_enabled():
            # A second derivative would leave out the run's share in silence.
            raise RuntimeError("a run of Lissom has first derivatives only; leave out create_graph=True")
        function = ctx.function
        pairs = zip(function.outputs, weights, strict=True)
        seeds = {name: _array_of(weight) for name, weight in pairs if weight is not None}
        slopes = [None] * len(function.inputs)
        if seeds:
            wanted = [i for i, is_needed in enumerate(ctx.needs_input_grad[2:]) if is_needed]
            (carrier,) = ctx.saved_tensors
            # A hook on saved tensors gives back a copy.
            result = getattr(carrier, "result", None) or function.forward(ctx.values, True)
            found = function.backward(result, seeds, [function.inputs[i] for i in wanted])
            for i, slope in zip(wanted, found, strict=True):
                slopes[i] = torch.tensor(slope, **ctx.places[i])
        return None, None, *slopes
