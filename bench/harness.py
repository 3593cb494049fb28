"""What the sections of the benchmark share: the beams, the programs, and the way to repeat a timing."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from read_mesh import LAUNCHER

Array = NDArray[Any]
Scene = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

SIZE = (1.0, 0.25, 0.25)
YOUNG, POISSON, DENSITY, DT = 1e7, 0.45, 1000.0, 1 / 60
PEER_LAW = "stable_neo_hookean"  # that of NVIDIA's Newton, and the default of release 0.1.0


@dataclass(frozen=True)
class Beam:
    """A box clamped at x = 0 that falls under its weight."""

    cells: tuple[int, int, int]
    order: int = 1

    @property
    def vertices(self) -> int:
        return int(np.prod(np.add(self.cells, 1)))

    @property
    def nodes(self) -> int:
        return int(np.prod(np.multiply(self.cells, self.order) + 1))

    @property
    def tets(self) -> int:
        return 6 * int(np.prod(self.cells))

    def __str__(self) -> str:
        return f"{self.vertices:,} vertices"

    def scene(self, steps: int, law: str = PEER_LAW, **solver: object) -> dict[str, Any]:
        material = {"young": YOUNG, "poisson": POISSON, "density": DENSITY, "model": law}
        mesh = {"box": {"size": SIZE, "cells": self.cells}}
        return {
            "bodies": [{"mesh": mesh, "order": self.order, "material": material}],
            "selectors": {"clamp": {"box": {"min": [0, 0, 0], "max": [0, 1, 1]}}},
            "dirichlet": [{"selector": "clamp"}],
            "contact": {"enabled": False},
            "solver": {"dt": DT, **solver},
            "simulation": {"steps": steps},
        }


@dataclass(frozen=True)
class Run:
    """One whole `lissom run`."""

    arrays: dict[str, Array]
    setup_seconds: float
    peak_bytes: float
    whole_seconds: float

    @property
    def mean_seconds(self) -> float:
        return float(self.arrays["step_seconds"].mean())


def fastest(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda run: run.mean_seconds)


def lowest(rounds: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each figure's best."""
    return {key: min(figures[key] for figures in rounds) for key in rounds[0]}


class Target(NamedTuple):
    claim: str
    is_met: bool


class NoCorpusError(Exception):
    """A section needs files that are not part of the project."""


@dataclass
class Report:
    """A section's Markdown: its part of docs/performance.md, and its sentence in the README."""

    figures: str
    headline: str
    targets: list[Target] = field(default_factory=list)


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path
    images: Path
    beams: tuple[Beam, Beam]
    rounds: int
    corpus: Path | None
    quick: bool
    integrator: str | None = "euler"  # that of the peers and of release 0.1.0; None leaves a scene's own

    def from_corpus(self, *parts: str) -> Path:
        if self.corpus is None:
            raise NoCorpusError
        return self.corpus.joinpath(*parts)

    def save(self, scene: Mapping[str, Any]) -> Path:
        path = self.scratch / "scene.json"
        if self.integrator is not None:
            scene = {**scene, "solver": {"integrator": self.integrator, **scene.get("solver", {})}}
        path.write_text(json.dumps(scene))
        return path

    def run(
        self,
        scene: Mapping[str, Any] | Path,
        threads: int = 1,
        must_converge: bool = True,
        flags: Sequence[str] = (),
    ) -> Run:
        output = self.scratch / "result.npz"
        path = scene if isinstance(scene, Path) else self.save(scene)
        command = [self.build / "lissom", "run", path, "--out", output, f"--threads={threads}"]
        if isinstance(scene, Path) and self.integrator is not None:
            command.append(f"--set=solver.integrator={self.integrator}")
        command += flags
        done = execute_apart(command)
        summary = dict(line.split(": ", 1) for line in done.stdout.splitlines())
        with np.load(output) as result:
            arrays = dict(result)
        if must_converge and not arrays["converged"].all():
            raise RuntimeError(f"a step that was to be timed did not converge:\n{done.stdout}")
        seconds, _, peak = map(float, done.stderr.split()[-3:])
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(arrays, float(summary["setup_seconds"]), peak * unit, seconds)

    def sweep(self, scene: Mapping[str, Any], threads: int = 1, sets: str = "fastest") -> dict[str, float]:
        """Nanoseconds per vertex and sweep, by "SET/PRECISION", slowest set first."""
        return dict(json.loads(execute([self.build / "bench_sweep", self.save(scene), threads, sets]).stdout))

    def interleave(
        self, jobs: Mapping[Key, Callable[[], Value]], repeats_within: float = np.inf
    ) -> dict[Key, list[Value]]:
        """Runs the jobs in turn, round after round, so that a slow spell of the machine hits them alike.

        A job that takes more than `repeats_within` seconds is not repeated.
        """
        values, waiting = defaultdict(list), dict(jobs)
        for _ in range(self.rounds):
            for key, job in list(waiting.items()):
                began = time.perf_counter()
                values[key].append(job())
                if time.perf_counter() - began > repeats_within:
                    del waiting[key]
        return values

    def typical_pair(self, first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float]:
        """Times two short jobs back to back, many times, and returns the pair whose ratio is the median.

        The best of each would come from different spells of the machine, which differ by more than the jobs.
        """
        pairs = sorted(((first(), second()) for _ in range(4 * self.rounds - 1)), key=lambda p: p[0] / p[1])
        return pairs[len(pairs) // 2]


class ProgramError(RuntimeError):
    def __init__(self, done: subprocess.CompletedProcess[str]) -> None:
        super().__init__(f"a timed program left with status {done.returncode}:\n{done.stderr}")
        self.status = done.returncode


def execute(command: Sequence[object], seconds: float | None = None) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=seconds)
    if done.returncode:
        raise ProgramError(done)
    return done


def execute_apart(command: Sequence[object]) -> subprocess.CompletedProcess[str]:
    """With a peak of memory that is its own. Its standard error ends with its times and that peak."""
    return execute([sys.executable, "-S", "-c", LAUNCHER, *command])


def figure(value: float, digits: int = 3) -> str:
    """Rounded to significant digits, without an exponent."""
    if np.isnan(value):
        return "unknown"
    rounded = float(f"{value:.{digits}g}")
    decimals = max(0, digits - 1 - int(np.floor(np.log10(abs(rounded) or 1))))
    return f"{rounded:,.{decimals}f}"


def percent(share: float) -> str:
    return f"{figure(100 * share, 2)} %" if np.isfinite(share) else "an unbounded share"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def table_of_columns(corner: str, columns: Mapping[Any, Mapping[str, object]]) -> str:
    """Each column maps the same row names to its cells."""
    names = next(iter(columns.values()))
    return table([corner, *columns], [[name, *(cells[name] for cells in columns.values())] for name in names])
