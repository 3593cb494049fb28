"""A real gripper's file on a soft fruit, beside MuJoCo."""

from functools import partial

import numpy as np

import mujoco_grasp
from harness import Bench, Report, Target, fastest, figure, table
from robot_cases import CLEAR, END, FORMS, Floats, crossed_frames, grasp, in_wrist

DT = 0.01


def slip_of(points: Floats) -> float:
    """The farthest that the fruit's middle moves in the hand, once it is clear of the table."""
    time = DT * np.arange(1, len(points) + 1, dtype=np.float64)
    held = in_wrist(time, points.mean(axis=1))[time >= min(CLEAR, time[-1])]
    return float(np.linalg.norm(held - held[0], axis=1).max())


def robotiq(bench: Bench) -> Report:
    robots, end = bench.from_corpus("robots"), 0.05 if bench.quick else END
    flags = [f"--steps={round(end / DT)}", "--set=solver.integrator=auto"]
    jobs = {
        (form, threads): partial(bench.run, grasp(robots, form, "fruit", bench.scratch), threads, flags=flags)
        for form in FORMS
        for threads in (1, 2)
    }
    rows, speeds = [], {}
    for (form, threads), rounds in bench.interleave(jobs).items():
        run = fastest(rounds)
        speeds[form, threads] = DT / run.mean_seconds
        slip = slip_of(run.arrays["positions"][:, run.arrays["vertex_body"] == 0])
        crossing = "crosses" if crossed_frames(run.arrays) else "0"
        speed = figure(speeds[form, threads], 2)
        rows.append([f"Lissom, {form.upper()}", "10", str(threads), speed, figure(1e3 * slip, 2), crossing])
    for dt in (DT, DT / 5):
        theirs = mujoco_grasp.run(robots, end, dt)
        figures = (end / theirs.seconds, 1e3 * slip_of(theirs.surface), 1e3 * theirs.penetration)
        rows.append(["MuJoCo, MJCF", figure(1e3 * dt, 2), "1", *(figure(one, 2) for one in figures)])
    header = ["simulator", "dt (ms)", "threads", "times real time", "slip (mm)", "penetration (mm)"]
    ours, other = rows[1], rows[-2]
    return Report(
        table(header, rows),
        f"A Robotiq 2F-85 grasps, turns and shakes a soft fruit at {ours[3]} times real time on two "
        f"threads, and the fruit moves by {ours[4]} mm in its pads. MuJoCo runs at {other[3]} times with the "
        f"same step, with a slip of {other[4]} mm and a penetration of {other[5]} mm.",
        [Target(f"the {form.upper()} in real time on two threads", speeds[form, 2] >= 1) for form in FORMS],
    )
