"""The cost of a sweep, of a converged step, of threads, of memory and of a large mesh."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import read_mesh
from harness import (
    PEER_LAW,
    Beam,
    Bench,
    Report,
    Target,
    execute,
    fastest,
    figure,
    lowest,
    table,
    table_of_columns,
)
from peer import peer_name, peer_on

LAWS = (PEER_LAW, "neo_hookean", "smith")
STEPS = 60
SWEEP_GAIN, STEP_GAIN, THREAD_GAIN = 200, 50, 1.7
# The additions and multiplications of a sweep of the peer's law, counted in solve/sweep/vertex_model.hpp.
OPERATIONS_A_CORNER, OPERATIONS_A_VERTEX = 55, 45


def sweep_costs(bench: Bench, beam: Beam) -> tuple[dict[str, dict[str, float]], float]:
    """Nanoseconds per vertex and sweep: ours by law and kernel, and the peer's."""
    jobs: dict[str, Callable[[], Any]] = {
        law: partial(bench.sweep, beam.scene(2, law), sets="all") for law in LAWS
    }
    jobs["peer"] = peer_on(bench, beam).ten_sweeps
    rounds = bench.interleave(jobs)
    return {law: lowest(rounds[law]) for law in LAWS}, 1e9 * min(rounds["peer"]) / (10 * beam.vertices)


def sweep(bench: Bench) -> Report:
    columns, targets, name = {}, [], peer_name()
    peak = float(execute([bench.build / "bench_peak"]).stdout)
    for beam in bench.beams:
        ours, theirs = sweep_costs(bench, beam)
        best = [key for key in ours[LAWS[0]] if key.endswith("float64")][-1]
        for law, costs in ours.items():
            column = {key.replace("/", ", "): figure(cost) for key, cost in costs.items()}
            column[f"{name}, float32"] = figure(theirs) if law == LAWS[0] else ""
            column[f"{name} over {best.replace('/', ', ')}"] = f"**{figure(theirs / costs[best])}**"
            operations = OPERATIONS_A_CORNER * 4 * beam.tets / beam.vertices + OPERATIONS_A_VERTEX
            share = f"{100 * operations / costs[best] / peak:.0f} %" if law == LAWS[0] else ""
            column[f"share of the core's peak, {figure(peak)} GFLOP/s in float64"] = share
            columns[f"{beam}, `{law}`"] = column
        plain, default, with_log = (ours[law][best] for law in LAWS)
        claim = f"{beam}: a sweep {SWEEP_GAIN} times as fast as that of {name}"
        targets.append(Target(claim, theirs >= SWEEP_GAIN * plain))
        targets.append(Target(f"{beam}: `smith` within 3 times of `{PEER_LAW}`", with_log <= 3 * plain))
    headline = (
        f"{figure(plain)} ns a vertex in float64 on one thread ({beam}): {figure(theirs / plain, 2)} times "
        f"as fast as {name}, which sweeps in float32. That is on linear tets, under its law; the default "
        f"law takes {figure(default)} ns."
    )
    return Report(table_of_columns("ns per vertex and sweep", columns), headline, targets)


def step(bench: Bench) -> Report:
    columns, targets, name = {}, [], peer_name()
    for beam in bench.beams:
        peer = peer_on(bench, beam)
        jobs: dict[str, Callable[[], Any]] = {"ours": partial(bench.run, beam.scene(STEPS))}
        jobs["two threads"] = partial(bench.run, beam.scene(STEPS), 2)
        jobs["peer"] = peer.ten_sweeps
        rounds = bench.interleave(jobs)
        run, on_two = fastest(rounds["ours"]), fastest(rounds["two threads"]).mean_seconds
        seconds, theirs = run.arrays["step_seconds"], min(rounds["peer"])
        columns[beam] = {
            "Lissom, mean step (ms)": figure(1e3 * run.mean_seconds),
            "Lissom, mean step on two threads (ms)": figure(1e3 * on_two),
            "Lissom, median step (ms)": figure(1e3 * np.median(seconds)),
            "Lissom, first step (ms)": figure(1e3 * seconds[0]),
            "Lissom, mean iterations": figure(run.arrays["iterations"].mean(), 2),
            "Lissom, set-up (s)": figure(run.setup_seconds, 2),
            f"{name}, ten sweeps (ms)": figure(1e3 * theirs),
            f"{name} over Lissom's mean": f"**{figure(theirs / run.mean_seconds)}**",
            f"{name} over Lissom's mean on two threads": figure(theirs / on_two),
            f"{name}, set-up (s)": figure(peer.setup_seconds, 2),
        }
        claim = f"{beam}: a converged step {STEP_GAIN} times as fast as ten sweeps of {name}"
        targets.append(Target(claim, theirs >= STEP_GAIN * run.mean_seconds))
    headline = (
        f"{figure(1e3 * run.mean_seconds, 2)} ms on one thread ({beam}, linear tets): "
        f"{figure(theirs / run.mean_seconds, 2)} times as fast as the ten unconverged sweeps of {name}."
    )
    return Report(table_of_columns("", columns), headline, targets)


def threads(bench: Bench) -> Report:
    if (os.cpu_count() or 1) < 2:
        raise RuntimeError("the section 'threads' needs two cores")

    def sweep_nanoseconds(beam: Beam, count: int) -> float:
        return next(iter(bench.sweep(beam.scene(2), count).values()))

    def step_milliseconds(beam: Beam, count: int) -> float:
        return 1e3 * bench.run(beam.scene(STEPS), count).mean_seconds

    costs = {"sweep (ns a vertex)": sweep_nanoseconds, "mean converged step (ms)": step_milliseconds}
    rows, gains = [], []
    for beam in bench.beams:
        for name, cost in costs.items():
            one, two = bench.typical_pair(partial(cost, beam, 1), partial(cost, beam, 2))
            gains.append(one / two)
            rows.append([f"{beam}, {name}", figure(one), figure(two), f"**{one / two:.2f}**"])
    headline = f"{gains[-2]:.1f} times one thread for a sweep, {gains[-1]:.1f} times for a step ({beam})."
    targets = [
        Target(f"{beam}, {name}: a gain of {THREAD_GAIN} on two threads", gain >= THREAD_GAIN)
        for name, gain in zip(costs, gains[-2:], strict=True)
    ]
    return Report(table(["", "one thread", "two threads", "gain"], rows), headline, targets)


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
        f"{figure(a_tet, 2)} bytes a tet at the peak of a whole run ({beam.tets:,} linear tets).",
        [Target("`auto` takes under 1 kB a tet", a_tet < 1000)],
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
        f"{ours} s to read, repair and check a million tets of ASCII Gmsh; meshio reads them in {theirs} s.",
        [Target(miss, False) for miss in read_mesh.missed_targets(found)]
        or [Target("less time than meshio, and growth within the bounds", True)],
    )
