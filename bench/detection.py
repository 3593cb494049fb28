"""Times contact detection: under the calls of a solver, and from a cold start beside ipctk."""

import json
import timeit
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import ipctk
import numpy as np

from harness import Bench, Report, Target, execute, figure, table

Figures = dict[str, float]


def least_milliseconds(work: Callable[[object], object]) -> float:
    """The best time over ipctk's broad phases."""
    phases = (ipctk.LBVH, ipctk.HashGrid, ipctk.SpatialHash)
    fastest = min(phases, key=lambda phase: timeit.timeit(partial(work, phase()), number=1))
    return 1e3 * min(timeit.repeat(partial(work, fastest()), number=1, repeat=3))


def measure_peer(folder: Path, reach: float) -> Figures:
    start, end = (np.asfortranarray(np.fromfile(folder / name).reshape(-1, 3)) for name in ("from", "to"))
    faces = np.fromfile(folder / "faces", np.int32).reshape(-1, 3)
    mesh = ipctk.CollisionMesh(start, ipctk.edges(faces), faces)

    def safe_share(phase: object) -> float:
        ccd = ipctk.AdditiveCCD()
        return float(ipctk.compute_collision_free_stepsize(mesh, start, end, 0.0, phase, ccd))

    def touches(phase: object) -> None:
        ipctk.NormalCollisions().build(mesh, start, reach, 0.0, phase)

    return {
        "peer_hits_ms": least_milliseconds(safe_share),
        "peer_touches_ms": least_milliseconds(touches),
    }


def detection(bench: Bench) -> Report:
    ipctk.set_num_threads(1)
    frames = bench.scratch / "frames"
    found = json.loads(execute([bench.build / "bench_detection", bench.from_corpus("meshes"), frames]).stdout)
    piles, cold_rows, targets = found["piles"], [], []
    for name, figures in found["cold"].items():
        figures |= measure_peer(frames / name, figures["range"])
        keys = ("hits_ms", "peer_hits_ms", "touches_ms", "peer_touches_ms")
        cold_rows.append([name, *(figure(figures[key], 2) for key in keys)])
        targets.append(
            Target(f"{name}: hits at least as fast as ipctk's", figures["hits_ms"] <= figures["peer_hits_ms"])
        )
    floors = (figures for name, figures in piles.items() if name.startswith("four"))
    coarse, fine = sorted(floors, key=lambda figures: figures["faces"])
    is_met = fine["iteration_ms"] <= 2 * coarse["iteration_ms"]
    targets.append(Target("a floor with ten times the triangles costs at most twice", is_met))
    peer = f"ipctk {version('ipctk')}"
    pile_rows = [
        [name, f"{figures['faces']:,}", f"{figures['touches']:,}", figure(figures["iteration_ms"], 2)]
        for name, figures in piles.items()
    ]
    tables = (
        table(["from a cold start (ms)", "impacts", peer, "active pairs", peer], cold_rows),
        table(
            ["in contact", "faces", "active pairs", "filter and active pairs (ms an iteration)"], pile_rows
        ),
    )
    return Report("\n\n".join(tables), "", targets)
