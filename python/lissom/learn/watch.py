"""Notices a rank that has failed, died or hung. A collective call cannot tell which one it waits for."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from torch.distributed import Store

BEAT = 0.5  # seconds
START = 45.0  # seconds that a rank may take to join


class Watch:
    """A thread on each rank tells the others, through the store, whether its rank works or waits."""

    def __init__(
        self, store: Store, rank: int, count: int, patience: float, on_loss: Callable[[str], None]
    ) -> None:
        self._beats, self.ticks, self.is_waiting = 0, 0, False
        self._store, self._rank, self._count, self.patience = store, rank, count, patience
        self._on_loss, self._has_ended = on_loss, threading.Event()
        self._seen: dict[tuple[int, str], tuple[int, float]] = {}
        self._beat()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def end(self, failure: str | None = None) -> None:
        self._has_ended.set()
        self._thread.join(self.patience)
        if failure is not None:
            with suppress(RuntimeError):  # the store may be what has failed
                self._store.compare_set("failure", "", failure)

    def _run(self) -> None:
        while not self._has_ended.wait(BEAT):
            try:
                self._beat()
                if (verdict := self._verdict()) is not None:
                    verdict = self._store.compare_set("failure", "", verdict).decode()
            except RuntimeError as error:
                verdict = f"the job's store, which is on the machine of rank 0, does not answer: {error}"
            if verdict is not None and not self._has_ended.is_set():
                return self._on_loss(verdict)

    def _beat(self) -> None:
        self._beats += 1
        self._store.set(f"rank/{self._rank}", json.dumps([self._beats, self.ticks, self.is_waiting]))

    def _verdict(self) -> str | None:
        if self._store.check(["failure"]):
            return str(self._store.get("failure").decode())
        stuck = []
        for rank in range(self._count):
            key = f"rank/{rank}"
            beats, ticks, is_waiting = (
                json.loads(self._store.get(key)) if self._store.check([key]) else (0, 0, False)
            )
            patience = self.patience if beats else max(self.patience, START)
            # Waiting counts as progress, or a rank would be blamed the moment that a long wait ends.
            silent = self._age(rank, "beats", beats)
            idle = self._age(rank, "work", beats if is_waiting else -ticks)
            # A frozen rank's last work comes a little before its last beat.
            if silent > patience or (idle > patience and silent > patience / 2):
                return f"rank {rank} has not answered for {patience:g} s"
            if idle > patience:
                return (
                    f"rank {rank} has made no progress for {patience:g} s; if it is just slow, raise patience"
                )
            stuck.append(self._age(rank, "ticks", ticks) > patience + 10 * BEAT)
        if all(stuck):
            return f"all {self._count} ranks wait for one another; check the network between them"
        return None

    def _age(self, rank: int, name: str, value: int) -> float:
        """For how many seconds it has had this value."""
        if self._seen.get((rank, name), (None,))[0] != value:
            self._seen[rank, name] = value, time.monotonic()
        return time.monotonic() - self._seen[rank, name][1]
