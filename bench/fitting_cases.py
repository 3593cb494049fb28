"""Fits to data that a scene made with known parameters, for docs/validation.md and the tests."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import run
from typing import Any

import numpy as np
from numpy.typing import NDArray

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Experiment:
    scene: Path
    truth: dict[str, float]
    columns: dict[str, str]  #: the read-out under each heading
    mesh: str  #: the path of the cells
    cells: tuple[int, ...]
    settings: dict[str, Any] = field(default_factory=dict)

    def flags(self, values: dict[str, float], fineness: int = 1) -> list[str]:
        changes = self.settings | values | {self.mesh: [fineness * count for count in self.cells]}
        return ["--quiet", "--threads=1", *(f"--set={path}={value}" for path, value in changes.items())]


INDENTATION = Experiment(
    EXAMPLES / "indent.yaml",
    {"bodies.pad.material.young": 2e5, "contact.friction_mu": 0.45},
    {"Fx (N)": "force/ball/x", "Fz (N)": "force/ball/z"},
    "bodies.pad.mesh.box.cells",
    (10, 8, 2),
)
# Wide cells would take the compression in the fold for wrinkles.
PEEL = Experiment(
    EXAMPLES / "peel.yaml",
    {"bonds.glue.toughness": 380},
    {"Load (N)": "force/grip/z"},
    "bodies.tape.mesh.sheet.cells",
    (90, 1),
    {"bodies.tape.material.wrinkling": "never", "solver.dt": 0.081, "simulation.steps": 30},
)


def measure(program: Path, experiment: Experiment, fineness: int = 1) -> Floats:
    """A row for each step: the time, and the columns at that instant, as implicit Euler gives them."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [*experiment.flags(experiment.truth, fineness), f"--out={folder}/run.csv"]
        flags.append("--set=solver.integrator=euler")
        run([program, "run", experiment.scene, *flags], check=True, capture_output=True)
        table = np.genfromtxt(f"{folder}/run.csv", delimiter=",", names=True, deletechars="")
    return np.stack([table[name] for name in ("time", *experiment.columns.values())], axis=1)


def with_noise(rows: Floats, share: float) -> Floats:
    """200 rows, as a machine logs faster than a run steps. The deviation is a share of the largest force."""
    times = np.linspace(rows[0, 0], rows[-1, 0], 200)
    forces = np.stack([np.interp(times, rows[:, 0], column) for column in rows.T[1:]], axis=1)
    forces += share * np.abs(forces).max() * np.random.default_rng(0).standard_normal(forces.shape)
    return np.column_stack([times, forces])


def recover(program: Path, experiment: Experiment, rows: Floats, starts: Sequence[float]) -> list[float]:
    """The fitted values over the true ones, as the starts are."""
    truth = experiment.truth
    start = {path: factor * truth[path] for path, factor in zip(truth, starts, strict=True)}
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join(["Time (s)", *experiment.columns])
        np.savetxt(f"{folder}/data.csv", rows, delimiter=",", header=header, comments="")
        flags = [*experiment.flags(start), f"--data={folder}/data.csv", f"--out={folder}/fitted.yaml"]
        done = run(
            [program, "fit", experiment.scene, *flags, "--free", *truth], capture_output=True, text=True
        )
    if "settled: yes" not in done.stdout or "not determined" in done.stdout:
        raise RuntimeError(done.stderr)
    summary = dict(line.split(": ", 1) for line in done.stdout.splitlines())
    return [float(summary[path].split()[0]) / value for path, value in truth.items()]
