"""What a pad adds to a step, early and late in a long episode."""

import sys
import time
from typing import Any

import numpy as np

from harness import Bench, Report, Target, figure, table

PERIOD = 50  # steps
MOST_GROWTH = 1.25
BALL = "contact.colliders.ball.motion.translate"


def stroked_gel() -> dict[str, Any]:
    """A ball is pressed into a damped gel of 507 nodes."""
    material = {"young": 1e5, "poisson": 0.4, "density": 1000, "loss_factor": 0.3, "damping_frequency": 20}
    ball = {"name": "ball", "kind": "sphere", "center": [0.01, 0.01, 0.02401], "radius": 0.02, "motion": {}}
    return {
        "bodies": [
            {"mesh": {"box": {"size": [0.02, 0.02, 0.004], "cells": [6, 6, 1]}}, "material": material}
        ],
        "selectors": {"base": {"side": "-z"}},
        "dirichlet": [{"selector": "base"}],
        "contact": {"friction_mu": 0.6, "colliders": [ball]},
        "solver": {"dt": 0.01},
        "simulation": {"steps": PERIOD},
    }


def ball_at(step: int) -> list[float]:
    """It goes in, and then round a small circle."""
    angle, depth = 2 * np.pi * step / PERIOD, 6e-4 * min(step / 10, 1)
    return [3e-4 * np.sin(angle), 3e-4 * (1 - np.cos(angle)), -depth]


def touch(bench: Bench) -> Report:
    sys.path.insert(0, str(bench.build / "python"))
    import lissom

    scene, steps = lissom.load(stroked_gel()), PERIOD * (2 if bench.quick else 60)
    window = PERIOD * (1 if bench.quick else 4)
    ways: dict[str, dict[str, Any]] = {
        "no pad": {},
        "16 x 16 taxels": {"pads": {"gel": lissom.Pad({"side": "+z"}, (16, 16))}},
        "128 x 128 taxels": {"pads": {"gel": lissom.Pad({"side": "+z"}, (128, 128))}},
        "16 x 16, recorded": {"pads": {"gel": lissom.Pad({"side": "+z"}, (16, 16))}, "record": True},
    }

    def step(simulation: Any) -> tuple[float, float]:
        """The solver's seconds, and the rest."""
        ball = ball_at(round(simulation.time / scene.dt) + 1)
        began = time.perf_counter()
        report = simulation.step({BALL: ball})
        images = [(one.pressure, one.shear) for one in report.touch.values()]
        seconds = time.perf_counter() - began
        assert report["converged"] and all(pressure.any() for pressure, _ in images)
        return report["step_seconds"], seconds - report["step_seconds"]

    simulations = []
    for options in ways.values():
        for age in (PERIOD, steps - window):
            simulations.append(lissom.Simulation(scene, threads=1, **options))
            for _ in range(age):
                step(simulations[-1])
    # Young and old ones step in turn, so that a slow spell of the machine hits them alike.
    seconds = [[step(simulation) for simulation in simulations] for _ in range(window)]
    (_, solving), (early, late) = 1e6 * np.median(seconds, axis=0).reshape(len(ways), 2, 2).T
    rows = [[name, *(figure(one[way], 3) for one in (solving, early, late))] for way, name in enumerate(ways)]
    return Report(
        table(["pad", "solver (µs)", "added early (µs)", "added late (µs)"], rows),
        f"A pad of 16 x 16 taxels adds {figure(late[1] - late[0], 2)} µs to a step.",
        [Target("touch costs no more late in an episode", bool((late[1:] < MOST_GROWTH * early[1:]).all()))],
    )
