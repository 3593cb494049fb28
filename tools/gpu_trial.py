#!/usr/bin/env python3
"""Tests and times Lissom on this machine's GPU, within eight minutes. It goes on after a failure."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PROGRAM = HERE / "python/lissom/bin/lissom"
MOST_SECONDS = 465
BENCHMARKS = (
    "linear beam",
    "quadratic beam",
    "squeezed block",
    "drape",
    "rubber at 0.499, statics",
    "linear beam, vbd",
    "small quadratic beam",
)


class Stage(NamedTuple):
    name: str
    command: Sequence[object]
    seconds: float


def stages(is_quick: bool) -> Iterator[Stage]:
    python = [sys.executable, "-B"]
    yield Stage("kernels", [HERE / "test_device", "--gtest_brief=1"], 60)
    yield Stage("physics", [*python, HERE / "tests/cli/gpu_checks.py", PROGRAM], 120)
    for tool, scene in (("memcheck", "indent"), ("initcheck", "cantilever"), ("racecheck", "cantilever")):
        run = [PROGRAM, "run", HERE / f"examples/{scene}.yaml", "--platform=gpu", "--steps=1", "--quiet"]
        flags = [f"--tool={tool}", "--error-exitcode=1"]
        yield Stage(tool, ["compute-sanitizer", *flags, *run, "--set=solver.integrator=euler"], 30)
    tests = [HERE / "test_device", "--gtest_brief=1", "--gtest_filter=*TwoGrids*"]
    yield Stage("memcheck, two grids", ["compute-sanitizer", "--error-exitcode=1", *tests], 30)
    training = [
        "train",
        "small",
        "--minutes=0.1",
        "--set=epochs=1",
        f"--device={'auto' if is_quick else 'cuda'}",
    ]
    yield Stage("train", [*python, "-m", "lissom", *training], 90)
    yield Stage("batch", [*python, HERE / "bench/gpu_batch.py", f"--worlds={2 if is_quick else 64}"], 100)
    for name in BENCHMARKS:
        flags = [f"--program={PROGRAM}", "--seconds=50", "--only", name, *["--quick"] * is_quick]
        yield Stage(name, [*python, HERE / "bench/gpu.py", *flags], 110)


def perform(stage: Stage, seconds: float) -> tuple[str, str]:
    """Its verdict and its output."""
    if seconds <= 0:
        return "NO TIME", ""
    if shutil.which(str(stage.command[0])) is None:
        return "NOT RUN", f"{stage.command[0]} is not installed"
    paths = {"LD_LIBRARY_PATH": ["lib"], "PYTHONPATH": ["python", "bench"]}
    environment = os.environ | {
        name: os.pathsep.join([*(str(HERE / one) for one in own), *filter(None, [os.environ.get(name)])])
        for name, own in paths.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            list(map(str, stage.command)),
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        try:
            output = process.communicate(timeout=seconds)[0]
        except BaseException as error:
            os.killpg(process.pid, signal.SIGKILL)  # with all that it has started
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            return "TOO SLOW", process.communicate()[0]
    return "FAILED" if process.returncode else "passed", output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="tiny benchmarks, and no need for CUDA in PyTorch"
    )
    parser.add_argument("--only", nargs="+", choices=[stage.name for stage in stages(False)], metavar="STAGE")
    options = parser.parse_args()
    began, rows, figures = time.monotonic(), [], []
    for stage in stages(options.quick):
        if options.only and stage.name not in options.only:
            continue
        start = time.monotonic()
        verdict, output = perform(stage, min(stage.seconds, began + MOST_SECONDS - start))
        print(f"== {stage.name}: {verdict}\n{output}", flush=True)
        lines = output.strip().splitlines() or [""]
        is_figure = verdict == "passed" and stage.name in BENCHMARKS
        figures += [line for line in lines if is_figure and line not in figures]
        rows.append((stage.name, verdict, time.monotonic() - start, "" if is_figure else lines[-1][:90]))
    print(*figures, "", sep="\n")
    for name, verdict, seconds, last_line in rows:
        print(f"{name:26}{verdict:10}{seconds:4.0f} s  {last_line}")
    sys.exit(any(verdict != "passed" for _, verdict, *_ in rows))


if __name__ == "__main__":
    main()
