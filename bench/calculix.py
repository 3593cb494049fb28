"""CalculiX as a second opinion on boxes: on the tets that Lissom gets, and on hexes that are fine enough.

The hexes stand for the continuum. They are C3D20R, which hardly lock, and shrink towards the held edges,
where the stress is singular.
"""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from actuator import HEX_NODES
from read_mesh import LAUNCHER
from validation_cases import Array, Tets

HEXES, TETS = "C3D20R", "C3D10"


class Answer(NamedTuple):
    rows: Array  #: what was printed last for each node of the set OUT, in the order of their numbers
    seconds: float  #: of the whole process


def solve(points: Array, kind: str, cells: Tets, sets: dict[str, Array], rest: Iterable[str]) -> Answer:
    """Runs a deck on one thread. `sets` are masks of the nodes, and the cells are the set BODY."""
    program = shutil.which("ccx")
    if program is None:
        raise RuntimeError("CalculiX's ccx is not installed; Debian has it as calculix-ccx")
    lines = ["*NODE", *("{}, {:.9e}, {:.9e}, {:.9e}".format(k, *at) for k, at in enumerate(points, 1))]
    lines.append(f"*ELEMENT, TYPE={kind}, ELSET=BODY")
    for number, nodes in enumerate(cells + 1, 1):
        row = [str(entry) for entry in (number, *nodes)]
        lines.append(",\n".join(", ".join(row[first : first + 16]) for first in range(0, len(row), 16)))
    for name, mask in sets.items():
        lines += [f"*NSET, NSET={name}", *(f"{node + 1}," for node in np.flatnonzero(mask))]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.inp").write_text("\n".join([*lines, *rest, "*END STEP\n"]))
        done = subprocess.run(
            [sys.executable, "-S", "-c", LAUNCHER, program, "job"],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        if done.returncode != 0 or "Job finished" not in done.stdout:
            raise RuntimeError(f"CalculiX has failed:\n{done.stdout[-2000:]}")
        printed = Path(folder, "job.dat").read_text().rpartition("and time")[2].splitlines()[1:]
    return Answer(np.loadtxt(printed, ndmin=2)[:, 1:], float(done.stderr.split()[-3]))


def version() -> str:
    return subprocess.run(["ccx", "-v"], capture_output=True, text=True).stdout.split()[-1]


def material(young: float, poisson: float, density: float = 1) -> list[str]:
    constants = ["*ELASTIC", f"{young:.9e}, {poisson:.9e}", "*DENSITY", f"{density:.9e}"]
    return ["*MATERIAL, NAME=SOLID", *constants, "*SOLID SECTION, ELSET=BODY, MATERIAL=SOLID"]


def under_weight(gravity: float, is_linear: bool) -> list[str]:
    """One increment, after which the displacements are printed."""
    load = ["*DLOAD", f"BODY, GRAV, {gravity:.9e}, 0, 0, -1"]
    return ["*STEP" if is_linear else "*STEP, NLGEOM", "*STATIC", *load, "*NODE PRINT, NSET=OUT", "U"]


def graded(length: float, first: float, growth: float, longest: float) -> Array:
    """Planes from 0 to `length`, whose gaps grow from about `first` to about `longest`."""
    planes = [0.0]
    while planes[-1] < length:
        planes.append(planes[-1] + min(longest, first * growth ** (len(planes) - 1)))
    return np.array([length * plane / planes[-1] for plane in planes])


def hexes(planes: Sequence[Array]) -> tuple[Array, Tets]:
    lows = 2 * np.indices([len(along) - 1 for along in planes]).reshape(3, -1).T
    halves, cells = np.unique((lows[:, None] + HEX_NODES).reshape(-1, 3), axis=0, return_inverse=True)
    columns = [
        np.interp(at / 2, range(len(along)), along) for at, along in zip(halves.T, planes, strict=True)
    ]
    return np.column_stack(columns), cells.reshape(-1, 20)


@functools.cache
def continuum_sag(poisson: float, finest: float = 0.01) -> float:
    """Of a square cantilever, ten times as long as deep, under a small weight: over rho g A L^4 / (8 E I).

    It is modelled from its two middle planes outwards. `finest` is a share of the depth.
    """
    outwards = 0.5 - graded(0.5, finest, 3, 0.25)[::-1]
    points, cells = hexes([graded(10, finest, 2.5, 1), outwards, outwards])
    x, y, z = points.T
    sets = {"CLAMP": x == 0, "MIRROR": y == 0, "NEUTRAL": z == 0, "OUT": np.isclose(x, 10)}
    held = ["*BOUNDARY", "CLAMP, 1, 3", "MIRROR, 2, 2", "NEUTRAL, 1, 2"]
    answer = solve(points, HEXES, cells, sets, [*material(1, poisson), *held, *under_weight(1, True)])
    return float(-answer.rows[:, 2].mean() / (1.5 * 10**4))


@functools.cache
def continuum_pad(poisson: float, finest: float = 0.004) -> float:
    """The apparent modulus over E of a pad of 4 x 4 x 1 that is bonded on both faces, from an eighth."""
    inwards = graded(2, finest, 2.5, 0.5)
    points, cells = hexes([inwards, inwards, graded(0.5, finest, 2.5, 0.25)])
    x, y, z = points.T
    sets = {"OUT": z == 0, "X": np.isclose(x, 2), "Y": np.isclose(y, 2), "MIDDLE": np.isclose(z, 0.5)}
    held = ["*BOUNDARY", "OUT, 1, 3", "X, 1, 1", "Y, 2, 2"]
    step = ["*STEP", "*STATIC", "*BOUNDARY", "MIDDLE, 3, 3, -0.5", "*NODE PRINT, NSET=OUT", "RF"]
    return float(
        solve(points, HEXES, cells, sets, [*material(1, poisson), *held, *step]).rows[:, 2].sum() / 4
    )
