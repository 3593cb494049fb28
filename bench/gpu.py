"""Times steps on a GPU beside the same machine's CPU. `make gpu-bundle` takes it to one."""

import argparse
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gpu_runs import Scene, box, clamped, mismatch, run

BEAM = [1, 0.25, 0.25]
RUBBER = {"young": 1e7, "poisson": 0.45}


def beam(across: int, order: int, steps: int, **solver: object) -> Scene:
    body = box(BEAM, [4 * across, across, across], order, **RUBBER)
    return clamped(body, steps, dt=1 / 60, **solver)


def sag(across: int) -> Scene:
    scene = clamped(box(BEAM, [4 * across, across, across], 2, young=1e6, poisson=0.499), 1)
    return scene | {"simulation": {"static": True}}


def squeeze(cells: int, steps: int) -> Scene:
    jaw = {"name": "jaw", "normal": [0, 0, -1], "offset": -0.1, "motion": {"translate": [0, 0, "-0.1*t"]}}
    return {
        "bodies": [box([0.1] * 3, [cells] * 3, 2, young=1e5, poisson=0.4)],
        "contact": {"friction_mu": 0.5, "colliders": [jaw, {"name": "table"}]},
        "solver": {"dt": 0.01, "integrator": "euler"},
        "simulation": {"steps": steps},
    }


def drape(cells: int, steps: int) -> Scene:
    """A square metre of the cloth of examples/drape.yaml falls on a ball, from just above it."""
    knit = {"young": 1e5, "poisson": 0.3, "density": 400, "thickness": 5e-4, "bending": 2e-6, "damping": 100}
    mesh = {"sheet": {"size": [1, 1], "cells": [cells, cells]}}
    return {
        "bodies": [{"kind": "film", "mesh": mesh, "material": knit, "translate": [-0.5, -0.493, 0.2003]}],
        "contact": {
            "friction_mu": 0.5,
            "colliders": [{"kind": "sphere", "center": [0, 0, 0], "radius": 0.2}],
        },
        "solver": {"dt": 0.004, "integrator": "euler"},
        "simulation": {"steps": steps},
    }


# Each takes a function that gives a count of cells in full, or for a trial.
CASES: dict[str, Callable[[Callable[[int], int]], Scene]] = {
    "linear beam": lambda cells: beam(cells(35), 1, 20, integrator="euler"),
    "linear beam, vbd": lambda cells: beam(cells(35), 1, 5, method="vbd", num_iterations=100),
    "quadratic beam": lambda cells: beam(cells(17), 2, 4),
    "small quadratic beam": lambda cells: beam(cells(3), 2, 30),
    "rubber at 0.499, statics": lambda cells: sag(cells(10)),
    "squeezed block": lambda cells: squeeze(cells(20), 5),
    "drape": lambda cells: drape(cells(315), 4),
}
HEADER = (
    "scene",
    "nodes",
    "GPU (ms a step)",
    "CPU (ms a step)",
    "CPU / GPU",
    "motion differs by",
    "forces by",
)


def row_of(name: str, program: Path, is_quick: bool, seconds: float) -> tuple[str, ...]:
    """The first step, which sets the solver up, counts only where there is no other."""
    scene = CASES[name](lambda cells: 1 + cells // 20 if is_quick else cells)
    scene["simulation"] |= {"element_frames": "none"}
    on_gpu = run(program, scene, "gpu", seconds=seconds)
    if not (on_gpu.arrays["converged"].all() or scene["solver"].get("method") == "vbd"):
        raise RuntimeError("a step on the GPU did not converge")
    nodes = int(on_gpu.summary["vertices"]) + int(on_gpu.summary.get("edge_nodes", 0))
    first = min(1, len(on_gpu.arrays["step"]) - 1)
    gpu = 1e3 * np.mean(on_gpu.arrays["step_seconds"][first:])
    try:
        on_cpu = run(program, scene, "cpu", seconds=seconds)
    except subprocess.TimeoutExpired:
        return (name, f"{nodes:,}", f"{gpu:,.1f}", f"over {seconds:.0f} s in all", "", "", "")
    cpu = 1e3 * np.mean(on_cpu.arrays["step_seconds"][first:])
    differences = (f"{one:.0e}" for one in mismatch(on_cpu, on_gpu))
    return (name, f"{nodes:,}", f"{gpu:,.1f}", f"{cpu:,.1f}", f"{cpu / gpu:.2f}", *differences)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default="build-gpu/lissom")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--quick", action="store_true", help="tiny cases, to try it out")
    parser.add_argument("--seconds", type=float, default=600, help="the most for one run")
    options = parser.parse_args()
    print(f"| {' | '.join(HEADER)} |\n|---{'|---:' * (len(HEADER) - 1)}|")
    for name in options.only:
        print(f"| {' | '.join(row_of(name, options.program, options.quick, options.seconds))} |", flush=True)


if __name__ == "__main__":
    main()
