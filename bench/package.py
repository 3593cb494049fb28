"""What a control loop in Python adds to a step, and what a batch gains."""

import sys
import time
from typing import Any

import numpy as np

from harness import Beam, Bench, Report, Target, figure, table
from small_grasp import YOUNG, controls_at, small_grasp

MOST_MICROSECONDS = 20
LEAST_GAIN = 1.7


def batch(bench: Bench) -> Report:
    sys.path.insert(0, str(bench.build / "python"))
    import lissom

    scene = lissom.load(small_grasp())
    worlds, steps = 4 if bench.quick else 256, scene.steps
    youngs = np.geomspace(5e4, 2e5, worlds)

    def seconds_of(stepped: Any) -> float:
        began = time.perf_counter()
        for step in range(1, steps + 1):
            assert np.all(stepped.step(controls_at(step, steps))["converged"])
        return time.perf_counter() - began

    def apart() -> float:
        return sum(seconds_of(lissom.Simulation(scene, {YOUNG: young}, threads=1)) for young in youngs)

    def together() -> float:
        return seconds_of(lissom.Batch(scene, worlds, {YOUNG: youngs}, threads=2))

    one, two = (
        worlds * steps / min(seconds) for seconds in bench.interleave({1: apart, 2: together}).values()
    )
    return Report(
        table(
            ["worlds", "threads", "steps a second", "ratio"],
            [
                ["one at a time", "1", figure(one, 3), ""],
                [f"{worlds} in a batch", "2", figure(two, 3), figure(two / one, 3)],
            ],
        ),
        f"A batch on two threads takes {figure(two / one, 2)} times the steps of one world on one.",
        [
            Target(
                f"a batch on two threads takes {LEAST_GAIN} times the steps of one world",
                two >= LEAST_GAIN * one,
            )
        ],
    )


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
