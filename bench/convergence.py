"""The mesh's error against time on a rubber cantilever: beside CalculiX in statics, and MuJoCo in motion."""

import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

import calculix
from accuracy import FAINT, INK
from harness import Array, Bench, Report, Scene, Target, figure, percent, table
from validation_cases import GRAVITY, Result, clamped, grid, with_edge_nodes

LENGTH, DEPTH = 0.2, 0.02
YOUNG, POISSON, DENSITY = 1e7, 0.45, 1000.0
DT, STEPS, SETTLED_STEPS = 0.005, 200, 50  # the last are two swings
MUJOCO_CELLS = 8
BAND, LEAST_GAIN = 0.01, 20

DEFAULT, LINEAR = "Lissom (default)", "Lissom, `order: 1`"
CALCULIX, HOOKE, MUJOCO = "CalculiX, C3D10", "CalculiX, C3D10, small strain", "MuJoCo, quadratic cells"
COLOURS = {DEFAULT: "#0b62d6", LINEAR: "#12957a", CALCULIX: "#d1403f", HOOKE: "#d9930d", MUJOCO: "#7a4fc9"}
STATIC = {DEFAULT: (1, 2, 3, 4), LINEAR: (2, 4, 8, 12), CALCULIX: (1, 2, 3, 4), HOOKE: (1, 2, 3, 4)}
DYNAMIC = {DEFAULT: (1, 2, 3), LINEAR: (2, 4, 8), MUJOCO: (1,)}


class Point(NamedTuple):
    milliseconds: float
    error: float  #: of the sag, with its sign
    nodes: int


Curves = dict[str, dict[int, Point]]  # by program, and by the cells through the depth


def true_sag() -> float:
    """That of the continuum at small strain. The sag is 3 % of the length, which takes under 0.1 % off."""
    return calculix.continuum_sag(POISSON) * 1.5 * DENSITY * GRAVITY * LENGTH**4 / (YOUNG * DEPTH**2)


def point(seconds: float, sag: float, nodes: int) -> Point:
    return Point(1e3 * seconds, float(sag) / true_sag() - 1, nodes)


def cells_of(across: int) -> list[int]:
    return [round(LENGTH / DEPTH) * across, across, across]


def ours(bench: Bench, name: str, across: int, is_static: bool) -> Point:
    box = {"size": [LENGTH, DEPTH, DEPTH], "cells": cells_of(across)}
    scene: Scene = clamped({"box": box}, POISSON, YOUNG) | {"body_force": [0, 0, -GRAVITY]}
    if name == LINEAR:
        scene["bodies"][0]["order"] = 1
    if not is_static:
        scene |= {"solver": {"dt": DT}, "simulation": {"steps": STEPS}}
    run = bench.run(scene)
    sag = -Result(run.arrays, []).of_end()[-1 if is_static else -SETTLED_STEPS :, 2].mean()
    nodes = int(np.prod(np.multiply(cells_of(across), 1 if name == LINEAR else 2) + 1))
    return point(run.whole_seconds if is_static else run.mean_seconds, sag, nodes)


def by_calculix(across: int, is_linear: bool) -> Point:
    unit, tets = with_edge_nodes(*grid(cells_of(across)))
    sets = {"CLAMP": unit[:, 0] == 0, "OUT": unit[:, 0] == 1}
    deck = [*calculix.material(YOUNG, POISSON, DENSITY), "*BOUNDARY", "CLAMP, 1, 3"]
    deck += calculix.under_weight(GRAVITY, is_linear)
    answer = calculix.solve(unit * [LENGTH, DEPTH, DEPTH], calculix.TETS, tets, sets, deck)
    return point(answer.seconds, -answer.rows[:, 2].mean(), len(unit))


def by_mujoco() -> Point:
    """Its cells bear the load. The mesh in them only follows, so it is as coarse as they are."""
    import mujoco

    shape = (
        f'type="grid" dim="3" count="{MUJOCO_CELLS + 1} 2 2" '
        f'spacing="{LENGTH / MUJOCO_CELLS} {DEPTH} {DEPTH}" '
        f'dof="quadratic" cellcount="{MUJOCO_CELLS} 1 1" radius="1e-4" mass="{DENSITY * LENGTH * DEPTH**2}"'
    )
    text = f"""
        <mujoco>
          <option timestep="{DT}" gravity="0 0 {-GRAVITY}" integrator="discrete"/>
          <worldbody>
            <flexcomp name="beam" {shape}>
              <pin range="0 8"/>
              <elasticity young="{YOUNG}" poisson="{POISSON}"/>
              <contact selfcollide="none" contype="0" conaffinity="0"/>
            </flexcomp>
          </worldbody>
        </mujoco>"""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it takes an elastic solid for one without forces
        model = mujoco.MjSpec.from_string(text).compile()
    state = mujoco.MjData(model)
    mujoco.mj_forward(model, state)
    rest: Array = state.flexvert_xpos.copy()
    is_tip, seconds, sags = np.isclose(rest[:, 0], rest[:, 0].max()), 0.0, []
    for _ in range(STEPS):
        began = time.perf_counter()
        mujoco.mj_step(model, state)
        seconds += time.perf_counter() - began
        sags.append((rest - state.flexvert_xpos)[is_tip, 2].mean())
    return point(seconds / STEPS, float(np.mean(sags[-SETTLED_STEPS:])), 9 * (2 * MUJOCO_CELLS + 1))


def measure(bench: Bench, meshes: dict[str, Sequence[int]], is_static: bool) -> Curves:
    def job(name: str, across: int) -> Callable[[], Point]:
        if name in (CALCULIX, HOOKE):
            return partial(by_calculix, across, name == HOOKE)
        return by_mujoco if name == MUJOCO else partial(ours, bench, name, across, is_static)

    jobs = {
        (name, n): job(name, n) for name, all_n in meshes.items() for n in all_n[: 2 if bench.quick else None]
    }
    curves: Curves = {name: {} for name in meshes}
    for (name, across), rounds in bench.interleave(jobs, repeats_within=5).items():
        curves[name][across] = min(rounds)
    return curves


def time_to_band(curve: dict[int, Point]) -> float:
    """The milliseconds at which the plot's line comes within the band to stay; NaN if it does not."""
    points = list(curve.values())
    outside = [index for index, found in enumerate(points) if abs(found.error) > BAND]
    if not outside:
        return points[0].milliseconds
    if outside[-1] + 1 == len(points):
        return np.nan
    times, errors, _ = np.log(np.abs([points[outside[-1] + 1], points[outside[-1]]])).T
    return float(np.exp(np.interp(np.log(BAND), errors, times)))


def draw(static: Curves, dynamic: Curves, path: Path) -> None:
    canvas = Figure(figsize=(8.6, 5.2), dpi=110, layout="constrained")
    panels, lines = canvas.subplots(1, 2, sharey=True, width_ratios=(3, 2)), {}
    labels = ("statics: the whole process (ms)", "dynamics: one step (ms)")
    for axes, curves, label in zip(panels, (static, dynamic), labels, strict=True):
        axes.axhline(100 * BAND, color=FAINT, lw=0.8, ls="--")
        for name, curve in curves.items():
            places = [(found.milliseconds, 100 * abs(found.error)) for found in curve.values()]
            width, colour = 2.6 if name == DEFAULT else 1.6, COLOURS[name]
            [lines[name.replace("`", "")]] = axes.loglog(
                *zip(*places, strict=True), "o-", color=colour, lw=width, ms=7, mec="white"
            )
            for across, place in zip(curve, places, strict=True):
                text = f"{MUJOCO_CELLS} x 1 x 1" if name == MUJOCO else str(across)
                axes.annotate(text, place, xytext=(5, 5), textcoords="offset points", color=colour, size=8.5)
        axes.set_xlabel(label, color=INK)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g} %"))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_minor_locator(NullLocator())
        axes.margins(0.1)
        axes.grid(color="#e8eaee")
        axes.tick_params(which="both", length=0, colors=FAINT)
        for spine in axes.spines.values():
            spine.set_visible(False)
    panels[0].set_ylabel("error of the sag", color=INK)
    canvas.legend(
        lines.values(),
        lines.keys(),
        loc="outside lower center",
        ncols=3,
        fontsize=9,
        frameon=False,
        labelcolor=INK,
    )
    canvas.suptitle(
        "The mesh's error against time: lower and further left is better", x=0.01, ha="left", color=INK
    )
    subtitle = f"A cantilever at nu = {POISSON}, on one thread. Labels give the cells through its depth."
    panels[0].set_title(subtitle, loc="left", size=9, color=FAINT)
    canvas.savefig(path, metadata={"Software": None}, pil_kwargs={"optimize": True})


def table_of(title: str, time_title: str, curves: Curves) -> str:
    rows = [
        [name, across, f"{found.nodes:,}", figure(found.milliseconds), f"{100 * found.error:+.2f} %"]
        for name, curve in curves.items()
        for across, found in curve.items()
    ]
    return table([title, "cells deep", "nodes", time_title, "error of the sag"], rows)


def convergence(bench: Bench) -> Report:
    sag = true_sag()
    static, dynamic = measure(bench, dict(STATIC), True), measure(bench, dict(DYNAMIC), False)
    draw(static, dynamic, bench.images / "error_of_the_mesh.png")
    own, theirs, hookes = (time_to_band(static[name]) for name in (DEFAULT, CALCULIX, HOOKE))
    step, mujocos = dynamic[DEFAULT][1], dynamic[MUJOCO][1]
    summary = (
        f"The true sag is {1e3 * sag:.2f} mm. To be within {100 * BAND:g} % of it in statics CalculiX takes "
        f"**{figure(theirs / own, 2)}** times as long as Lissom, or {figure(hookes / own, 2)} times at small "
        f"strain. The peers are CalculiX {calculix.version()} and MuJoCo {version('mujoco')}."
    )
    fine = static[DEFAULT][2]
    headline = (
        f"A rubber cantilever's static sag is off by {percent(abs(fine.error))} after "
        f"{figure(fine.milliseconds, 2)} ms, and CalculiX takes {figure(theirs / own, 2)} times as long as "
        f"Lissom to reach {100 * BAND:g} %. In motion a coarser mesh is off by {percent(abs(step.error))} at "
        f"{figure(step.milliseconds, 2)} ms a step, and MuJoCo's quadratic cells by "
        f"{percent(abs(mujocos.error))} at {figure(mujocos.milliseconds, 2)} ms."
    )
    tables = table_of("statics", "whole process (ms)", static), table_of("dynamics", "a step (ms)", dynamic)
    targets = [
        Target(f"within {100 * BAND:g} % in 1/{LEAST_GAIN} of CalculiX's time", LEAST_GAIN * own <= theirs),
        Target("the step is closer than MuJoCo's", abs(step.error) < abs(mujocos.error)),
        Target("the step is faster than MuJoCo's", step.milliseconds < mujocos.milliseconds),
    ]
    return Report("\n\n".join([*tables, summary]), headline, targets)
