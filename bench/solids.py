"""The cost of a sweep, of a converged step, of threads, of memory and of a large mesh."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import read_mesh
from harness import Beam, Bench, Report, Run, figure, table, table_of_columns
from peer import peer_on

LAWS = ("neo_hookean", "smith")
STEPS = 60


def fastest(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: run.mean_seconds)


def lowest(rounds: list[dict[str, float]]) -> dict[str, float]:
    return {key: min(figures[key] for figures in rounds) for key in rounds[0]}


def sweep_costs(bench: Bench, beam: Beam) -> tuple[dict[str, dict[str, float]], float]:
    """Nanoseconds per vertex and sweep: ours by law and kernel, and the peer's."""
    jobs: dict[str, Callable[[], Any]] = {law: partial(bench.sweep, beam, law, sets="all") for law in LAWS}
    jobs["peer"] = peer_on(bench, beam).ten_sweeps
    rounds = bench.interleave(jobs)
    return {law: lowest(rounds[law]) for law in LAWS}, 1e9 * min(rounds["peer"]) / (10 * beam.vertices)


def sweep(bench: Bench) -> Report:
    columns, missed = {}, []
    for beam in bench.beams:
        ours, peer = sweep_costs(bench, beam)
        best = [key for key in ours[LAWS[0]] if key.endswith("float64")][-1]
        for law, costs in ours.items():
            columns[f"{beam}, `{law}`"] = {
                **{key.replace("/", ", "): figure(cost) for key, cost in costs.items()},
                "Newton's SolverVBD, float32": figure(peer) if law == LAWS[0] else "",
                f"Newton's over {best.replace('/', ', ')}": f"**{figure(peer / costs[best])}**",
            }
        plain, with_log = (ours[law][best] for law in LAWS)
        if peer < 100 * plain:
            missed.append(f"on {beam}, a sweep is not 100 times as fast as Newton's")
        if with_log > 3 * plain:
            missed.append(f"on {beam}, the log term costs more than 3 times")
    headline = (
        f"{figure(plain)} ns a vertex in float64 on one thread, {figure(peer / plain, 2)} times as fast as "
        f"Newton's float32 sweep ({beam})."
    )
    return Report(table_of_columns("ns per vertex and sweep", columns), headline, missed)


def step(bench: Bench) -> Report:
    columns, missed, sentences = {}, [], []
    for beam in bench.beams:
        peer = peer_on(bench, beam)
        jobs: dict[str, Callable[[], Any]] = {"ours": partial(bench.run, beam.scene(STEPS))}
        jobs["peer"] = peer.ten_sweeps
        rounds = bench.interleave(jobs)
        run, theirs = fastest(rounds["ours"]), min(rounds["peer"])
        seconds = run.arrays["step_seconds"]
        ratio = theirs / run.mean_seconds
        columns[beam] = {
            "Lissom, mean step (ms)": figure(1e3 * run.mean_seconds),
            "Lissom, median step (ms)": figure(1e3 * np.median(seconds)),
            "Lissom, first step (ms)": figure(1e3 * seconds[0]),
            "Lissom, mean iterations": figure(run.arrays["iterations"].mean(), 2),
            "Newton, ten sweeps (ms)": figure(1e3 * theirs),
            "Newton's over Lissom's mean": f"**{figure(ratio)}**",
            "Newton's over Lissom's median": figure(theirs / np.median(seconds)),
            "Lissom's set-up (s)": figure(run.setup_seconds, 2),
            "Newton's set-up (s)": figure(peer.setup_seconds, 2),
        }
        sentences.append(f"{figure(1e3 * run.mean_seconds, 2)} ms on {beam} ({figure(ratio, 2)} times)")
        if ratio < 20:
            missed.append(f"on {beam}, a converged step is not 20 times as fast as Newton's ten sweeps")
    headline = f"On one thread, and against Newton's ten unconverged sweeps: {', '.join(sentences)}."
    return Report(table_of_columns("", columns), headline, missed)


def threads(bench: Bench) -> Report:
    if (os.cpu_count() or 1) < 2:
        raise RuntimeError("the section 'threads' needs two cores")

    def sweep_nanoseconds(beam: Beam, count: int) -> float:
        return next(iter(bench.sweep(beam, LAWS[0], count).values()))

    def step_milliseconds(beam: Beam, count: int) -> float:
        return 1e3 * bench.run(beam.scene(STEPS), count).mean_seconds

    costs = {"sweep (ns a vertex)": sweep_nanoseconds, "mean converged step (ms)": step_milliseconds}
    rows, gains = [], []
    for beam in bench.beams:
        for name, cost in costs.items():
            rounds = bench.interleave({count: partial(cost, beam, count) for count in (1, 2)})
            one, two = min(rounds[1]), min(rounds[2])
            gains.append(one / two)
            rows.append([f"{beam}, {name}", figure(one), figure(two), f"**{one / two:.2f}**"])
    headline = f"{gains[-2]:.1f} times one thread for a sweep, {gains[-1]:.1f} times for a step ({beam})."
    missed = [
        f"on {beam}, two threads are not 1.5 times one: {name}"
        for name, gain in zip(costs, gains[-2:], strict=True)
        if gain < 1.5
    ]
    return Report(table(["", "one thread", "two threads", "gain"], rows), headline, missed)


def memory(bench: Bench) -> Report:
    beam = bench.beams[-1]
    peaks = {
        method: bench.run(beam.scene(steps, method=method), 2, must_converge=method != "vbd").peak_bytes
        for method, steps in (("auto", STEPS), ("vbd", STEPS), ("newton", 1))
    }
    rows = [[f"`{name}`", figure(peak / 1e6), figure(peak / beam.tets)] for name, peak in peaks.items()]
    a_tet = peaks["auto"] / beam.tets
    return Report(
        table([f"method, on {beam.tets:,} tets", "peak (MB)", "bytes a tet"], rows),
        f"{figure(a_tet, 2)} bytes a tet at the peak of a whole run ({beam.tets:,} tets).",
        ["a run takes 1 kB a tet or more"] if a_tet >= 1000 else [],
    )


def mesh(bench: Bench) -> Report:
    found = read_mesh.measure(bench.build / "lissom", bench.scratch)
    names = {
        "check_seconds": "`lissom check` (s)",
        "meshio_seconds": "meshio, reading only (s)",
        "check_megabytes": "`lissom check`, peak (MB)",
        "time_growth": "its time over that for a tenth of the tets",
        "memory_growth": "its memory over that for a tenth of the tets",
    }
    columns = {}
    for version in read_mesh.VERSIONS:
        scene = bench.beams[0].scene(steps=1)
        scene["bodies"][0]["mesh"] = {"path": f"large_{version}.msh"}
        run = bench.run(scene)
        columns[f"Gmsh {version}"] = {
            **{name: figure(found[f"{version}/{key}"]) for key, name in names.items()},
            "the solver's set-up, one thread (s)": figure(run.setup_seconds),
            "its first step, with the factorisation (s)": figure(run.mean_seconds),
        }
    ours, theirs = (figure(found[f"{version}/{key}"], 2) for key in ("check_seconds", "meshio_seconds"))
    return Report(
        table_of_columns(f"{found['tets']:,} tets, ASCII", columns),
        f"{ours} s to read, mend and check a million tets of ASCII Gmsh; meshio reads them in {theirs} s.",
        read_mesh.missed_targets(found),
    )
