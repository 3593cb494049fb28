"""Runs of the command on either platform. The GPU's bundle has this too, and so it needs only NumPy."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Scene = dict[str, Any]


class Run(NamedTuple):
    summary: dict[str, str]
    arrays: Mapping[str, NDArray[Any]]


def run(program: Path, scene: Scene | Path, platform: str, *flags: str, seconds: float = 600) -> Run:
    """Raises unless it ends well on that very platform."""
    with tempfile.TemporaryDirectory() as folder:
        path, output = (
            scene if isinstance(scene, Path) else Path(folder, "scene.json"),
            Path(folder, "out.npz"),
        )
        if not isinstance(scene, Path):
            path.write_text(json.dumps(scene))
        command = [str(program), "run", str(path), f"--out={output}", f"--platform={platform}", *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds)
        summary = dict(line.split(": ", 1) for line in done.stdout.splitlines())
        if done.returncode or summary["backend"] != platform:
            raise RuntimeError(f"status {done.returncode} on the {platform}: {done.stderr.strip()[-300:]}")
        with np.load(output) as result:
            return Run(summary, dict(result))


def mismatch(first: Run, second: Run) -> tuple[float, float]:
    """The largest differences of the positions and of the forces, each over the largest that there is."""
    one, other = first.arrays, second.arrays
    motion = np.abs(one["positions"] - one["rest_positions"]).max()
    names = [name for name in one if name.startswith("force/") and name in other]
    largest = max((np.abs(one[name]).max() for name in names), default=0)
    forces = max((np.abs(one[name] - other[name]).max() for name in names), default=0)
    return np.abs(one["positions"] - other["positions"]).max() / motion, forces / (largest or 1)


def box(size: Sequence[float], cells: Sequence[int], order: int, **material: object) -> Scene:
    mesh = {"box": {"size": size, "cells": cells}}
    return {"mesh": mesh, "order": order, "material": {"density": 1000, **material}}


def clamped(body: Scene, steps: int, **solver: object) -> Scene:
    """At x = 0, under its weight and without contact."""
    return {
        "bodies": [body],
        "selectors": {"clamp": {"box": {"min": [0, -9, -9], "max": [0, 9, 9]}}},
        "dirichlet": [{"selector": "clamp"}],
        "contact": {"enabled": False},
        "solver": solver,
        "simulation": {"steps": steps},
    }
