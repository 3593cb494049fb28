"""SolverVBD of NVIDIA's Newton engine, with the very mesh that Lissom generates.

It runs in a process of its own, which sleeps between timings.
"""

import atexit
import functools
import json
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from harness import DENSITY, DT, POISSON, YOUNG, Array, Beam, Bench

WORKER = Path(__file__).with_name("peer_worker.py")


def peer_name() -> str:
    return f"Newton {version('newton')}"


def describe() -> str:
    return f"{peer_name()} with Warp {version('warp-lang')}"


class Peer:
    def __init__(self, scratch: Path, arrays: dict[str, Any]) -> None:
        """`arrays` describe a solid or a film, as peer_worker.py reads them."""
        folder, self.dt = Path(tempfile.mkdtemp(dir=scratch)), arrays["dt"]
        problem, self.result, self.log = folder / "problem.npz", folder / "result.npz", folder / "log"
        np.savez(problem, **arrays)
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, WORKER, problem, self.result],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        atexit.register(self.process.kill)
        self.setup_seconds = float(self.answer())
        self.simulate(steps=1, sweeps=1)  # compiles its kernels

    def answer(self) -> Any:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(f"the peer has failed:\n{self.log.read_text()}")
        return json.loads(line)

    def simulate(self, steps: int, sweeps: int, dt: float | None = None) -> tuple[Array, Array]:
        """From rest: the positions after each step, and each step's seconds."""
        print(steps, sweeps, dt or self.dt, file=self.process.stdin, flush=True)
        seconds = np.array(self.answer())
        with np.load(self.result) as result:
            return result["positions"], seconds

    def ten_sweeps(self) -> float:
        """The seconds of such a step. They do not depend on the state; a short one is repeated, warm."""
        first = float(self.simulate(steps=1, sweeps=10)[1][0])
        return first if first > 1 else min(first, float(self.simulate(steps=1, sweeps=10)[1][0]))


@functools.cache
def peer_on(bench: Bench, beam: Beam) -> Peer:
    mesh = bench.run(beam.scene(steps=1)).arrays
    mu, lam = YOUNG / (2 * (1 + POISSON)), YOUNG * POISSON / ((1 + POISSON) * (1 - 2 * POISSON))
    shape = {"points": mesh["tet_positions"], "tets": mesh["tets"], "held": mesh["tet_positions"][:, 0] == 0}
    return Peer(bench.scratch, shape | {"density": DENSITY, "mu": mu, "lam": lam, "dt": DT})
