"""How the ranks of a training are started and find each other. On one machine all stays on the loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from datetime import timedelta

from torch.distributed import TCPStore

from lissom.errors import InputError, RunError
from lissom.learn.watch import BEAT, START

LOOPBACK = "127.0.0.1"
LAUNCHER_HAS_STORE = "TORCHELASTIC_USE_AGENT_STORE"  # as torchrun tells its ranks


def run_ranks(count: int, arguments: Sequence[str]) -> int:
    """Runs `lissom ARGUMENTS` as each rank, until all have ended or one fails. Gives that one's status."""
    store = _host_store(0)
    shared = os.environ | {
        "WORLD_SIZE": str(count),
        "LOCAL_WORLD_SIZE": str(count),
        "MASTER_ADDR": LOOPBACK,
        "MASTER_PORT": str(store.port),
        LAUNCHER_HAS_STORE: "True",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    ranks: list[subprocess.Popen[bytes]] = []
    try:
        for rank in map(str, range(count)):
            command = [sys.executable, "-P", "-m", "lissom", *arguments]
            ranks.append(subprocess.Popen(command, env=shared | {"RANK": rank, "LOCAL_RANK": rank}))
        while None in (statuses := [process.poll() for process in ranks]) and not any(statuses):
            time.sleep(BEAT)
    finally:
        for process in ranks:
            process.kill()
            process.wait()
    status = next(filter(None, statuses), 0)
    if status < 0:
        raise RunError(f"rank {statuses.index(status)} was ended by signal {-status}")
    return status


def meet(rank: int, count: int) -> tuple[TCPStore, TCPStore]:
    """Two connections to the job's store, since each serves one call at a time."""
    address, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    is_hosted = os.environ.get(LAUNCHER_HAS_STORE) == "True"
    if is_local := _is_one_machine(address, count):
        # Left alone, Gloo listens where the host's name leads, and NCCL on any interface but this one.
        interface = next(name for _, name in socket.if_nameindex() if name in ("lo", "lo0"))
        os.environ.update(GLOO_SOCKET_IFNAME=interface, NCCL_SOCKET_IFNAME=f"={interface}")
        address = address if is_hosted else LOOPBACK
    hosts = rank == 0 and not is_hosted
    first = _host_store(port) if hosts and is_local else _store(address, port, is_master=hosts)
    return first, _store(address, port, is_master=False)


def _is_one_machine(address: str, count: int) -> bool:
    if "LOCAL_WORLD_SIZE" in os.environ:
        return int(os.environ["LOCAL_WORLD_SIZE"]) == count
    return address in (LOOPBACK, "localhost", "::1")


def _host_store(port: int) -> TCPStore:
    """A store listens on every interface, whatever host it is given, unless it is handed its socket."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"port {port} cannot be opened ({error.strerror}); set another MASTER_PORT"
        ) from None
    port = listener.getsockname()[1]
    # libuv takes no socket in older releases.
    return _store(LOOPBACK, port, is_master=True, master_listen_fd=listener.detach(), use_libuv=False)


def _store(address: str, port: int, **options: object) -> TCPStore:
    return TCPStore(address, port, wait_for_workers=False, timeout=timedelta(seconds=START), **options)
