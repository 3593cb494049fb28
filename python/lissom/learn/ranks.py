"""The processes of one training. Every collective call is made here.

No call depends on what a rank's scenes do, so all ranks make the same ones in the same order.
"""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

from lissom.errors import InputError, RunError
from lissom.learn.meeting import meet
from lissom.learn.messages import packed, unpacked
from lissom.learn.watch import Watch

Value = TypeVar("Value")


@dataclass(frozen=True)
class Ranks:
    """If there is only one, nothing is exchanged."""

    device: torch.device
    rank: int = 0
    count: int = 1
    _watch: Watch | None = None

    def tick(self) -> None:
        """Says that this rank is not hung."""
        if self._watch:
            self._watch.ticks += 1

    def replicate(self, network: nn.Module) -> nn.Module:
        if self.count == 1:
            return network
        with self._waiting():
            return nn.parallel.DistributedDataParallel(_EveryWeight(network))

    def backward(self, output: Tensor, slopes: Tensor) -> None:
        """Leaves each rank with the mean gradient. If any rank's is not finite, no rank's is."""
        with self._waiting():
            output.backward(slopes)

    def largest(self, value: float) -> float:
        if self.count == 1:
            return value
        with self._waiting():
            values = torch.tensor([value], dtype=torch.float64, device=self.device)
            distributed.all_reduce(values, distributed.ReduceOp.MAX)
            return float(values)

    def gather(self, value: Value) -> list[Value]:
        """Each rank's, in their order. PyTorch's own call for objects would pickle them."""
        if self.count == 1:
            return [value]
        message = packed(value).to(self.device)
        lengths = torch.cat(self._gather_equal(torch.tensor([len(message)], device=self.device))).tolist()
        messages = self._gather_equal(nn.functional.pad(message, (0, max(lengths) - len(message))))
        return [unpacked(one[:length].cpu()) for one, length in zip(messages, lengths, strict=True)]

    def _gather_equal(self, own: Tensor) -> list[Tensor]:
        tensors = [torch.empty_like(own) for _ in range(self.count)]
        with self._waiting():
            distributed.all_gather(tensors, own)
        return tensors

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        if self._watch is None:
            yield
            return
        self._watch.is_waiting = True
        try:
            yield
            if self.device.type == "cuda":  # where collective calls return at once
                torch.cuda.synchronize()
        except RuntimeError:
            # A broken connection means that another rank has gone, and the watch will name it.
            time.sleep(self._watch.patience + 2)
            raise
        finally:
            self._watch.is_waiting = False


class _EveryWeight(nn.Module):
    """Gives a gradient of zero to an encoder that gets no tokens, as DDP waits for one of each weight."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Mapping[str, Tensor]) -> Tensor:
        return self.network(features) + 0 * nn.utils.parameters_to_vector(self.parameters()).sum()


@contextmanager
def joined_ranks(device_name: str, patience: float, on_loss: Callable[[str], None]) -> Iterator[Ranks]:
    """`on_loss` is called from another thread, with the name of a lost rank. It must end the process."""
    device = _device_of(device_name)
    count = int(os.environ.get("WORLD_SIZE", "1"))
    if count == 1:
        yield Ranks(device)
        return
    rank = int(os.environ["RANK"])
    store, own_store = meet(rank, count)
    # torchrun keeps its store when it restarts a job.
    prefix = f"lissom/{os.environ.get('TORCHELASTIC_RESTART_COUNT', '0')}"
    watch = Watch(distributed.PrefixStore(f"{prefix}/watch", own_store), rank, count, patience, on_loss)
    ranks = Ranks(device, rank, count, watch)
    try:
        with ranks._waiting():
            # One rank's validation may take long. The watch tells that from a hang.
            distributed.init_process_group(
                "nccl" if device.type == "cuda" else "gloo",
                store=distributed.PrefixStore(prefix, store),
                rank=rank,
                world_size=count,
                timeout=timedelta(days=1),
            )
        yield ranks
        # Without a tensor: if a thread of gloo frees one while Python exits, the process aborts.
        with ranks._waiting():
            distributed.barrier()
    except Exception as error:
        is_ours = isinstance(error, InputError | RunError)
        message = f"rank {rank} failed: {error if is_ours else repr(error)}"
        watch.end(message)
        raise (InputError if isinstance(error, InputError) else RunError)(message) from error
    watch.end()
    distributed.destroy_process_group()


def _device_of(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    local = int(os.environ.get("LOCAL_RANK", "0"))
    if local >= torch.cuda.device_count():
        raise InputError(
            f"process {local} of this machine has no GPU, as PyTorch sees {torch.cuda.device_count()}; "
            "start fewer processes, or give --device cpu"
        )
    torch.cuda.set_device(local)
    return torch.device("cuda", local)
