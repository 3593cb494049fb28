"""What a control loop in Python adds to a step."""

import sys
import time

import numpy as np

from harness import Beam, Bench, Report, Target, figure, table

MOST_MICROSECONDS = 20


def python_step(bench: Bench) -> Report:
    sys.path.insert(0, str(bench.build / "python"))
    import lissom

    scene = lissom.load(Beam((4, 2, 2)).scene(steps=1), {"bodies.0.material.poisson": 0.3})
    calls = 200 if bench.quick else 20_000

    def added(is_steered: bool) -> float:
        simulation, seconds = lissom.Simulation(scene, threads=1), []
        for call in range(calls):
            controls = (
                {"dirichlet.0.components": 0.01 * np.sin(call / 10 + np.arange(3))} if is_steered else None
            )
            began = time.perf_counter()
            report = simulation.step(controls)
            seconds.append(time.perf_counter() - began - report["step_seconds"])
        return 1e6 * float(np.median(seconds))

    plain, steered = map(min, bench.interleave({0: lambda: added(False), 1: lambda: added(True)}).values())
    rows = [
        ["`step()`", figure(plain, 2)],
        ["`step(controls)`, with a fixture's three components", figure(steered, 2)],
    ]
    return Report(
        table(["call", "added (µs)"], rows),
        f"A call of `step` adds {figure(plain, 2)} µs to the solver's time.",
        [
            Target(f"a call of `step` adds under {MOST_MICROSECONDS} µs", plain < MOST_MICROSECONDS),
            Target("so does one that moves a fixture", steered < MOST_MICROSECONDS),
        ],
    )
