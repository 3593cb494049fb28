"""Times contact detection: within a step, and from a cold start beside ipctk on the same frames.

Usage: LISSOM_CORPUS=FOLDER python bench/detection.py [DRIVER [THREADS]]

idle   A body is simulated without contact. The detector is then given the calls that a solver would make in
       each step: a guarded first guess, and two guarded moves an iteration, each followed by the touches.
piles  Real meshes, lowered onto each other and a floor of triangles, sway under the same calls.
cold   One move and one set of touches, each with a new detector. ipctk has its mesh ready, and uses the
       fastest of three broad phases and its additive CCD. The target is for the move.
"""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ipctk
import numpy as np

Figures = dict[str, float]
MOST_IDLE_SHARE, MOST_COLLIDER_GROWTH = 0.3, 2


def least_milliseconds(work: Callable[[object], object]) -> float:
    """The best time over ipctk's broad phases."""
    phases = (ipctk.LBVH, ipctk.HashGrid, ipctk.SpatialHash)
    fastest = min(phases, key=lambda phase: timeit.timeit(partial(work, phase()), number=1))
    return 1e3 * min(timeit.repeat(partial(work, fastest()), number=1, repeat=5))


def measure_peer(folder: Path, reach: float) -> Figures:
    start, end = (np.asfortranarray(np.fromfile(folder / name).reshape(-1, 3)) for name in ("from", "to"))
    edges = np.fromfile(folder / "edges", np.int32).reshape(-1, 2)
    faces = np.fromfile(folder / "faces", np.int32).reshape(-1, 3)
    mesh = ipctk.CollisionMesh(start, edges, faces)

    def safe_share(phase: object) -> float:
        ccd = ipctk.AdditiveCCD()
        return float(ipctk.compute_collision_free_stepsize(mesh, start, end, 0.0, phase, ccd))

    def touches(phase: object) -> None:
        ipctk.NormalCollisions().build(mesh, start, reach, 0.0, phase)

    return {
        "peer_hits_ms": least_milliseconds(safe_share),
        "peer_touches_ms": least_milliseconds(touches),
        "peer_share": safe_share(ipctk.LBVH()),
    }


def measure(driver: Path, corpus: Path, threads: int = 1) -> dict[str, dict[str, Figures]]:
    """The figures of each case, in the groups `idle`, `piles` and `cold`."""
    ipctk.set_num_threads(threads)
    with tempfile.TemporaryDirectory() as frames:
        command = [str(driver), str(corpus / "meshes"), frames, str(threads)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        groups: dict[str, dict[str, Figures]] = json.loads(output)
        for name, figures in groups["cold"].items():
            figures |= measure_peer(Path(frames) / name, figures["range"])
    return groups


def missed_targets(groups: dict[str, dict[str, Figures]]) -> list[str]:
    missed = [
        f"{name}: idle self-contact adds more than {MOST_IDLE_SHARE:.0%}"
        for name, figures in groups["idle"].items()
        if figures["detection_ms"] > MOST_IDLE_SHARE * figures["step_ms"]
    ]
    missed += [
        f"{name}: detection and CCD are slower than ipctk's"
        for name, figures in groups["cold"].items()
        if figures["hits_ms"] > figures["peer_hits_ms"]
    ]
    floors = (figures for name, figures in groups["piles"].items() if name.startswith("four"))
    coarse, fine = sorted(floors, key=lambda figures: figures["faces"])
    if fine["iteration_ms"] > MOST_COLLIDER_GROWTH * coarse["iteration_ms"]:
        missed.append("a floor with ten times the triangles costs more than twice")
    return missed


def main() -> int:
    if "LISSOM_CORPUS" not in os.environ:
        sys.exit("Set LISSOM_CORPUS to the folder that holds meshes/.")
    driver = Path(sys.argv[1] if len(sys.argv) > 1 else "build/bench_detection")
    threads = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    groups = measure(driver, Path(os.environ["LISSOM_CORPUS"]), threads)
    for group, cases in groups.items():
        for name, figures in cases.items():
            print(f"{group:6}{name:28}", "  ".join(f"{key} {value:.4g}" for key, value in figures.items()))
    missed = missed_targets(groups)
    for line in missed:
        print("MISSED", line)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
