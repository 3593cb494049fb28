"""Times `lissom check` on a million tets of ASCII Gmsh beside meshio only reading them.

Usage: python bench/read_mesh.py [PROGRAM]
"""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import meshio
import numpy as np

SMALL, LARGE = (56, 25, 12), (112, 50, 30)  # cells: 100,800 and 1,008,000 tets
VERSIONS = ("2.2", "4.1")
REPEATS = 3
MOST_TIME_GROWTH, MOST_MEMORY_GROWTH = 15, 11

# A child's peak memory starts from its parent's, so a bare interpreter starts the program, not this one.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    bytes: float


def write_box(path: Path, cells: tuple[int, int, int], version: str) -> int:
    """Writes a unit cube, with its tets in a random order as a mesher leaves them. Returns their count."""
    shape = [count + 1 for count in cells]
    points = np.indices(shape).reshape(3, -1).T / cells
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    lows = np.indices(cells).reshape(3, -1).T @ strides
    walks = np.array([[0, *np.cumsum(order)] for order in itertools.permutations(strides)])
    tets = np.random.default_rng(0).permutation((lows[:, None, None] + walks).reshape(-1, 4))
    tags = {name: [np.ones(len(tets), dtype=int)] for name in ("gmsh:physical", "gmsh:geometrical")}
    mesh = meshio.Mesh(points, [("tetra", tets)], cell_data=tags if version == "2.2" else None)
    meshio.gmsh.write(path, mesh, fmt_version=version, binary=False)
    return len(tets)


def check(program: Path, path: Path, tets: int) -> Cost:
    command = [sys.executable, "-S", "-c", LAUNCHER, str(program), "check", str(path), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    found = json.loads(done.stdout)
    if found["tets"] != tets or abs(found["volume"] - 1) > 1e-9:
        raise RuntimeError(f"{path} was misread: {found['tets']} tets of volume {found['volume']}")
    seconds, cpu_seconds, peak = map(float, done.stderr.split()[-3:])
    return Cost(seconds, cpu_seconds, peak * (1 if sys.platform == "darwin" else 1024))


def read_with_meshio(path: Path) -> Cost:
    start, cpu_start = time.perf_counter(), time.process_time()
    meshio.gmsh.read(path)
    return Cost(time.perf_counter() - start, time.process_time() - cpu_start, 0)


def measure(program: Path, folder: Path) -> dict[str, float]:
    """The best of a few runs. The meshes stay in `folder`, as small_VERSION.msh and large_VERSION.msh."""
    figures: dict[str, float] = {}
    for version in VERSIONS:
        costs = {}
        for size, cells in (("small", SMALL), ("large", LARGE)):
            path = folder / f"{size}_{version}.msh"
            tets = write_box(path, cells, version)
            costs[size] = min(check(program, path, tets) for _ in range(REPEATS))
        small, large = costs["small"], costs["large"]
        peer = min(read_with_meshio(path) for _ in range(REPEATS))
        figures |= {
            "tets": tets,
            f"{version}/check_seconds": large.seconds,
            f"{version}/check_cpu_seconds": large.cpu_seconds,
            f"{version}/check_megabytes": large.bytes / 1e6,
            f"{version}/meshio_seconds": peer.seconds,
            f"{version}/meshio_cpu_seconds": peer.cpu_seconds,
            f"{version}/time_growth": large.seconds / small.seconds,
            f"{version}/memory_growth": large.bytes / small.bytes,
        }
    return figures


def missed_targets(figures: dict[str, float]) -> list[str]:
    return [
        f"{version}/{name} is over {bound:.3g}"
        for version in VERSIONS
        for name, bound in (
            ("check_seconds", figures[f"{version}/meshio_seconds"]),
            ("time_growth", MOST_TIME_GROWTH),
            ("memory_growth", MOST_MEMORY_GROWTH),
        )
        if figures[f"{version}/{name}"] > bound
    ]


def main() -> None:
    program = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "build" / "lissom"
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(program.resolve(), Path(folder))
    for name, value in figures.items():
        print(f"{name:24} {value:12.3f}")
    if missed := missed_targets(figures):
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
