"""The time step's error against its cost, and two examples at their defaults."""

import dataclasses
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

import motion_cases as cases
import release
from harness import Bench, Report, Run, Scene, Target, execute, fastest, figure, percent, table

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SMOOTH_COST = 2.2
INTEGRATORS = ("auto", "trbdf2", "euler")


class Case(NamedTuple):
    scene: Scene
    seconds: float
    dts: tuple[float, ...]  # the first is the one that a user would pick
    error: Callable[[Run, float], float]


def lost_swing(run: Run, dt: float) -> float:
    """Of the tip, by the end."""
    tip = run.arrays["positions"][:, -1, 2] - run.arrays["rest_positions"][-1, 2]
    time = run.arrays["time"]
    decay = cases.swing_of(time, tip, cases.BEAM_FREQUENCY)[1] if len(time) > 5 else 0
    return float(abs(1 - np.exp(-decay * len(time) * dt)))


def lost_spin(run: Run, _dt: float) -> float:
    return float(abs(1 - np.sqrt(2 * run.arrays["kinetic_energy"][-1] / cases.brick_inertia()[2]) / 10))


def lost_rebound(run: Run, dt: float) -> float:
    return abs(1 - cases.bar_rebound(run.arrays["force/floor"], dt))


CASES = {
    "swing": Case(cases.beam(), 1, (0.005, 0.02, 0.00125), lost_swing),
    "spin": Case(cases.brick("steel", [0, 0, 10]), 2, (0.01, 0.04, 0.0025, 0.000625), lost_spin),
    "bounce": Case(cases.bar(1e6), 0.02, (0.01, 1e-3, 1e-4, 1e-5), lost_rebound),
}


def smooth_cost(bench: Bench, scene: Scene) -> float:
    """Of a step at the defaults over Euler's, while that has not yet damped the motion away."""
    runs = [
        partial(bench.run, scene | {"solver": scene["solver"] | {"integrator": name}})
        for name in ("auto", "euler")
    ]
    ours, eulers = bench.typical_pair(lambda: runs[0]().mean_seconds, lambda: runs[1]().mean_seconds)
    return ours / eulers


def time_step(bench: Bench) -> Report:
    picture, rows = Figure(figsize=(10, 3.4), layout="constrained"), []
    for axes, (name, case) in zip(picture.subplots(1, 3, sharey=True), CASES.items(), strict=True):
        for integrator in INTEGRATORS:
            points = {}
            for dt in case.dts[: 1 if bench.quick else None]:
                seconds = 2 * dt if bench.quick else case.seconds
                run = bench.run(case.scene | cases.lasting(seconds, dt, integrator=integrator))
                points[dt] = run.arrays["step_seconds"].sum(), case.error(run, dt)
            seconds, error = points[case.dts[0]]
            rows.append([name, case.dts[0], f"`{integrator}`", figure(1e3 * seconds), percent(error)])
            axes.loglog(*zip(*(points[dt] for dt in sorted(points)), strict=True), "o-", label=integrator)
        axes.set(title=name, xlabel="seconds of solving")
    picture.axes[0].set(ylabel="share that is lost")
    picture.axes[0].legend()
    picture.savefig(bench.images / "error_of_the_step.png", dpi=90)

    steps = 2 if bench.quick else 20
    smooth = {
        "the README's beam": cases.beam() | cases.lasting(steps * 0.005, 0.005),
        f"the beam of {bench.beams[0]}": bench.beams[0].scene(steps),
        "the steel brick": cases.brick("steel", [0, 0, 10]) | cases.lasting(10 * steps * 0.01, 0.01),
    }
    costs = {name: smooth_cost(bench, scene) for name, scene in smooth.items()}
    figures = table(["motion", "dt", "integrator", "all steps (ms)", "lost"], rows)
    figures += "\n\n" + table(
        ["", "a step of `auto` over one of `euler`"],
        [[name, f"**{figure(cost)}**"] for name, cost in costs.items()],
    )
    return Report(
        figures,
        "",
        [
            Target(f"{name} costs at most {SMOOTH_COST} times Euler's step", cost <= SMOOTH_COST)
            for name, cost in costs.items()
        ],
    )


def gripper_error(bench: Bench, gripper: Run) -> float:
    """The worst of any frame's forces over the largest, against a finer mesh and a quarter of the step."""
    frames, folder = len(gripper.arrays["time"]), bench.scratch / "fine_gripper"
    folder.mkdir()
    execute([sys.executable, "-B", EXAMPLES / "make_gripper.py", "--folder", folder, "--nodes", 20])
    flags = [
        f"--set=bodies.fruit.mesh={folder / 'fruit.msh'}",
        "--set=solver.dt=0.0025",
        f"--steps={4 * frames}",
    ]
    fine = bench.run(EXAMPLES / "gripper.yaml", 2, flags=flags)
    names = [f"force/{name}" for name in ("left", "right", "wrist", "table")]
    own = np.stack([gripper.arrays[name] for name in names])
    means = np.stack([fine.arrays[name] for name in names]).reshape(-1, frames, 4, 3).mean(axis=2)
    return float(np.linalg.norm(own - means, axis=2).max() / np.linalg.norm(means, axis=2).max())


def defaults(bench: Bench) -> Report:
    version = list(release.COMMITS)[-1]
    now = dataclasses.replace(bench, integrator=None)
    earlier = dataclasses.replace(now, build=release.built(version, bench.build))
    flags = ["--steps=2"] if bench.quick else []
    jobs = {
        "gripper": partial(now.run, EXAMPLES / "gripper.yaml", 2, flags=flags),
        "showcase": partial(now.run, EXAMPLES / "tumble.yaml", 2, flags=flags),
        version: partial(earlier.run, earlier.build.parent / "examples" / "tumble.yaml", 2, flags=flags),
    }
    gripper, showcase, old = map(fastest, bench.interleave(jobs).values())
    speed = gripper.arrays["time"][0] / gripper.mean_seconds
    seconds = [run.arrays["step_seconds"].sum() for run in (showcase, old)]
    error = gripper_error(now, gripper)
    figures = (
        f"The gripper runs **{figure(speed, 2)}** times as fast as real time, and its forces are within "
        f"**{percent(error)}** of the refined run's largest. The showcase takes {figure(seconds[0], 2)} s, "
        f"**{figure(seconds[0] / seconds[1], 2)}** times as long as that of release {version}."
    )
    targets = [
        Target("the gripper runs in real time", speed >= 1),
        Target("its forces are within 3 % of a refined run", error <= 0.03),
        Target("the showcase takes no longer than in the release", seconds[0] <= seconds[1]),
    ]
    return Report(figures, "", targets)
