"""Scenes in which much touches: beside the last release and MuJoCo, as they grow, and on two threads."""

import copy
import dataclasses
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import yaml

import contact
import contact_cases as cases
import films
import mujoco_ipc
import release
from harness import Bench, NoCorpusError, Report, Run, Scene, Target, fastest, figure, table

LONG_RUN = 8  # seconds, beyond which a run is timed once
OVER_MUJOCO, THREAD_GAIN = 2.5, 1.6
SHEETS_GROWTH, COLUMNS_GROWTH = 6, 13
POUCH_ITERATIONS, TENT_ITERATIONS, SNATCH_SECONDS = 40, 15, 2


class Race(NamedTuple):
    scene: Scene  # as the release runs it
    gain: float  # that is aimed at
    has_mujoco: bool = False
    tries_threads: bool = False


def with_default_contact(scene: Scene) -> Scene:
    scene = copy.deepcopy(scene)
    scene.get("contact", {}).pop("d_hat", None)
    return scene


def races(bench: Bench, earlier: Bench) -> dict[str, Race]:
    def drape(cells: int, steps: int) -> Scene:
        scene = cases.drape(*((8, 8) if bench.quick else (cells, steps)))
        scene["contact"]["d_hat"] = cases.DRAPE_RANGE
        return scene

    examples = earlier.build.parent / "examples"
    torn = yaml.safe_load((examples / "pouch.yaml").read_text())
    torn["bodies"][0]["mesh"] = str(examples / "pouch.obj")
    torn["simulation"]["steps"] = 1 if bench.quick else torn["simulation"]["steps"]
    folded = films.folded(bench.scratch, *((12, 4) if bench.quick else (64, films.FOLDED_STEPS)))
    found = {
        "drape, 30 x 30 cells": Race(drape(30, 200), 5, has_mujoco=True),
        "drape, 60 x 60 cells": Race(drape(60, 75), 7, has_mujoco=True, tries_threads=True),
        "folded cloth": Race(folded, 5),
        "torn pouch": Race(torn, 5),
        "twenty cubes": Race(cases.cubes(*((1, 5) if bench.quick else (5, 60))), 5, has_mujoco=True),
    }
    try:
        found["pile of twenty"] = Race(contact.pile(bench, 2 if bench.quick else 20).scene, 5, False, True)
    except NoCorpusError:
        print("SKIPPED: the pile, since LISSOM_CORPUS is not set.", file=sys.stderr)
    return found


def timing(bench: Bench, scene: Scene, threads: int = 1) -> Callable[[], float]:
    return lambda: bench.run(scene, threads).mean_seconds


def crowded(bench: Bench) -> Report:
    version = list(release.COMMITS)[-1]
    earlier = dataclasses.replace(bench, build=release.built(version, bench.build), integrator=None)
    rows, targets, verdicts = [], [], []
    for name, race in races(bench, earlier).items():
        scene = with_default_contact(race.scene)
        jobs = {"now": timing(bench, scene), version: timing(earlier, release.under(None, race.scene))}
        if race.has_mujoco:
            jobs["MuJoCo"] = partial(mujoco_ipc.mean_seconds, scene)
        if race.tries_threads:
            jobs["two threads"] = timing(bench, scene, 2)
        times = {key: min(rounds) for key, rounds in bench.interleave(jobs, LONG_RUN).items()}
        now = times["now"]
        rows.append([name, figure(1e3 * now)])
        for other in (version, "MuJoCo"):
            rows[-1] += (
                [figure(1e3 * times[other]), f"**{times[other] / now:.2f}**"] if other in times else ["", ""]
            )
        rows[-1].append(f"{now / times['two threads']:.2f}" if race.tries_threads else "")
        targets.append(
            Target(f"{name}: {race.gain} times release {version}", times[version] >= race.gain * now)
        )
        if race.has_mujoco:
            verdicts.append(f"{name}, {figure(times['MuJoCo'] / now, 2)} times")
        if name.startswith("drape"):
            targets.append(
                Target(f"{name}: {OVER_MUJOCO} times MuJoCo", times["MuJoCo"] >= OVER_MUJOCO * now)
            )
        if race.tries_threads:
            is_met = now >= THREAD_GAIN * times["two threads"]
            targets.append(Target(f"{name}: {THREAD_GAIN} times as fast on two threads", is_met))
    header = ["", "a step (ms)", f"release {version}", "gain", "MuJoCo", "gain", "gain on two threads"]
    headline = f"Lissom's speed over that of MuJoCo's intersection-free contact: {'; '.join(verdicts)}."
    return Report(table(header, rows), headline, targets)


def best(bench: Bench, jobs: dict[str, Callable[[], Run]]) -> list[Run]:
    return [fastest(rounds) for rounds in bench.interleave(jobs, LONG_RUN).values()]


def islands(bench: Bench) -> Report:
    few, many = (1, 2) if bench.quick else (10, 100)
    pairs = {
        "3 and 10 sheets": (cases.sheets(3), cases.sheets(4 if bench.quick else 10), SHEETS_GROWTH),
        **{
            f"{few} and {many} {kind} columns": (
                cases.columns(few, kind == "rigid"),
                cases.columns(many, kind == "rigid"),
                COLUMNS_GROWTH,
            )
            for kind in ("rigid", "soft")
        },
    }
    rows, targets = [], []
    for name, (small, large, most) in pairs.items():
        jobs = {
            "small": partial(bench.run, small),
            "large": partial(bench.run, large),
            "two threads": partial(bench.run, large, 2),
        }
        first, second, on_two = (run.mean_seconds for run in best(bench, dict(jobs)))
        cells = [
            figure(1e3 * first),
            figure(1e3 * second),
            f"**{second / first:.1f}**",
            f"{second / on_two:.2f}",
        ]
        rows.append([name, *cells])
        targets.append(Target(f"{name}: at most {most} times the time", second <= most * first))
        if "columns" in name:
            is_met = second >= THREAD_GAIN * on_two
            targets.append(Target(f"{name}: {THREAD_GAIN} times as fast on two threads", is_met))
    header = ["", "smaller step (ms)", "larger step (ms)", "growth", "gain on two threads"]
    return Report(table(header, rows), "", targets)


def hard_contacts(bench: Bench) -> Report:
    scenes = {
        "filled pouch": cases.filled_pouch(bench.scratch, bench.build / "lissom", 1 if bench.quick else 26),
        "tent": cases.tent(),
        "snatched cloth": cases.snatched_cloth(),
    }
    flags = ["--steps=1"] if bench.quick else []
    runs = best(bench, {name: partial(bench.run, scene, flags=flags) for name, scene in scenes.items()})
    rows = [
        [
            name,
            len(run.arrays["iterations"]),
            figure(run.arrays["iterations"].mean()),
            run.arrays["iterations"].max(),
            figure(run.arrays["step_seconds"].sum()),
        ]
        for name, run in zip(scenes, runs, strict=True)
    ]
    pouch, tent, snatch = (run.arrays for run in runs)
    targets = [
        Target(
            f"filled pouch: {POUCH_ITERATIONS} iterations a step",
            pouch["iterations"].mean() <= POUCH_ITERATIONS,
        ),
        Target(f"tent: {TENT_ITERATIONS} iterations a step", tent["iterations"].mean() <= TENT_ITERATIONS),
        Target(f"snatched cloth: {SNATCH_SECONDS} s", snatch["step_seconds"].sum() <= SNATCH_SECONDS),
    ]
    return Report(table(["", "steps", "mean iterations", "most", "all steps (s)"], rows), "", targets)
