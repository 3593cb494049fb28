"""Spreading calls that release the GIL over threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from lissom import _core
from lissom.values import thread_count, usable_cores

Item = TypeVar("Item")
Value = TypeVar("Value")


def in_threads(work: Callable[[Item], Value], items: Iterable[Item], threads: int | None) -> list[Value]:
    """The values, in order. The first error in that order, or Ctrl-C, breaks off the other calls."""
    cancellation = _core.Cancellation()
    with ThreadPoolExecutor(thread_count(threads) or usable_cores(), initializer=cancellation.watch) as pool:
        try:
            return [_result_of(future) for future in [pool.submit(work, item) for item in items]]
        finally:
            cancellation.cancel()
            pool.shutdown(cancel_futures=True)


def _result_of(future: Future[Value]) -> Value:
    """A signal that reaches a worker does not wake this thread, which alone can handle it."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
