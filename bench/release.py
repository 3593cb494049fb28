"""This tree beside an earlier release, which is built from git's history and timed in the same run."""

import copy
import dataclasses
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml

import contact
import gradients
import grasp
from harness import PEER_LAW, Bench, NoCorpusError, Report, Scene, Target, execute, figure, table

ROOT = Path(__file__).resolve().parents[1]
COMMITS = {"0.1.0": "05be6c8"}  # the last is the baseline
PROGRAMS = ("lissom", "bench_sweep", "bench_adjoint")
SLOWEST = 1.03  # over the release's time
LAWS = (PEER_LAW, "neo_hookean")  # the release's default, and this tree's
EXAMPLES = {"tumble": 100, "gripper": 110, "bag": 40, "drape": 70}  # with their steps


def built(version: str, build: Path) -> Path:
    """The build folder of a release, within this tree's."""
    source = build / f"release-{version}"
    if not source.exists():
        archive = build / f"release-{version}.tar"
        execute(["git", "-C", ROOT, "archive", "--output", archive, COMMITS[version]])
        draft = build / f"release-{version}.draft"
        draft.mkdir(exist_ok=True)
        execute(["tar", "-xf", archive, "-C", draft])
        draft.rename(source)
        archive.unlink()
    print(f"building release {version} in {source}", file=sys.stderr, flush=True)
    for command in (
        ["cmake", "--preset", "release", "-DLISSOM_TESTS=OFF", "--log-level=WARNING"],
        ["cmake", "--build", "build", "--parallel", str(os.cpu_count()), "--target", *PROGRAMS],
    ):
        subprocess.run(command, cwd=source, stdout=sys.stderr, check=True)
    return source / "build"


def under(law: str | None, scene: Scene) -> Scene:
    """Its solids take this law. None is for the release, which knows neither `order` nor its law's name."""
    scene = copy.deepcopy(scene)
    for body in scene["bodies"]:
        if "order" not in body:
            continue
        body["material"]["model"] = law
        if law is None:
            del body["order"], body["material"]["model"]
    return scene


def cases(bench: Bench) -> dict[str, Callable[[Bench, str | None], float]]:
    """Each gives a time under the build and the law that it is handed."""
    beam = bench.beams[0]
    gripper = grasp.with_rigid_fingers(grasp.write_gripper(bench.scratch / "gripper_for_release"))

    def sweep(on: Bench, law: str | None) -> float:
        costs = on.sweep(under(law, beam.scene(2)))
        return next(cost for key, cost in costs.items() if key.endswith("float64"))

    def step(scene: Scene | Path, steps: int, on: Bench, law: str | None) -> float:
        scene = scene if isinstance(scene, Path) else under(law, scene)
        return 1e3 * on.run(scene, flags=[f"--steps={2 if on.quick else steps}"]).mean_seconds

    def backward(scene: Scene, on: Bench, law: str | None) -> float:
        line = gradients.differentiated(on, under(law, scene), "states", grasp.STEPS)
        return 1e3 * line["backward"] / line["steps"]

    found: dict[str, Callable[[Bench, str | None], float]] = {
        f"sweep of {beam} (ns a vertex)": sweep,
        **{f"step of {one} (ms)": partial(step, one.scene(1), 60) for one in bench.beams},
        "step of the grasp (ms)": partial(step, gripper, grasp.STEPS),
        f"backward step of {beam} (ms)": partial(backward, beam.scene(1)),
        "backward step of the grasp (ms)": partial(backward, gripper),
    }
    try:
        found["step of the pile (ms)"] = partial(
            step, contact.pile(bench, 2 if bench.quick else 20).scene, 40
        )
    except NoCorpusError:
        print("SKIPPED: the pile, since LISSOM_CORPUS is not set.", file=sys.stderr)
    return found


def release(bench: Bench) -> Report:
    version = list(COMMITS)[-1]
    earlier = dataclasses.replace(bench, build=built(version, bench.build), integrator=None)
    rows, targets = [], []
    for name, cost in cases(bench).items():
        # A beam's run is so short that three rounds cannot tell 3 %.
        timer = dataclasses.replace(bench, rounds=bench.rounds * (5 if "vertices" in name else 1))
        jobs = {law: partial(cost, bench if law else earlier, law) for law in (None, *LAWS)}
        times = {law: min(rounds) for law, rounds in timer.interleave(jobs).items()}
        rows.append([name, figure(times[None])])
        for law in LAWS:
            ratio = times[law] / times[None]
            rows[-1] += [figure(times[law]), f"**{ratio:.2f}**"]
            claim = f"{name}, `{law}`: at most {SLOWEST} times release {version}"
            targets.append(Target(claim, ratio <= SLOWEST))
    header = ["", f"release {version}", *(cell for law in LAWS for cell in (f"`{law}`", "ratio"))]
    return Report(table(header, rows), "", targets)


def contact_release(bench: Bench) -> Report:
    """The release's own examples without their `d_hat`, so that each build has its default contact."""
    version = list(COMMITS)[-1]
    earlier = dataclasses.replace(bench, build=built(version, bench.build), integrator=None)
    folder = shutil.copytree(earlier.build.parent / "examples", bench.scratch / "examples")
    rows, targets = [], []
    for name, steps in EXAMPLES.items():
        path = folder / f"{name}.yaml"
        path.write_text("".join(line for line in path.read_text().splitlines(True) if "d_hat" not in line))
        flags = [f"--steps={2 if bench.quick else steps}", "--set=simulation.save_every=1"]
        linear = [
            f"--set=bodies.{body['name']}.{key}"
            for body in yaml.safe_load(path.read_text())["bodies"]
            for key in ("order=1", f"material.model={PEER_LAW}")
            if body.get("kind", "solid") == "solid"
        ]
        jobs = {
            version: partial(earlier.run, path, flags=flags),
            "now": partial(bench.run, path, flags=flags + linear),
        }
        old, new = (min(runs, key=lambda run: run.mean_seconds) for runs in bench.interleave(jobs).values())
        ratio = new.mean_seconds / old.mean_seconds
        cells = [
            figure(value)
            for run in (old, new)
            for value in (run.arrays["iterations"].mean(), 1e3 * run.mean_seconds)
        ]
        rows.append([f"{name}, {steps} steps", *cells, f"**{ratio:.2f}**"])
        targets.append(Target(f"{name}: at most {SLOWEST} times release {version}", ratio <= SLOWEST))
    header = ["", f"release {version}: iterations a step", "ms a step", "now: iterations", "ms", "ratio"]
    return Report(table(header, rows), "", targets)
