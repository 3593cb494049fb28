"""This tree beside an earlier release, which is built from git's history and timed in the same run."""

import dataclasses
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import contact
import gradients
import grasp
from harness import Bench, NoCorpusError, Report, Scene, Target, execute, figure, table

ROOT = Path(__file__).resolve().parents[1]
COMMITS = {"0.1.0": "05be6c8"}  # the last is the baseline
PROGRAMS = ("lissom", "bench_sweep", "bench_adjoint")
SLOWEST = 1.03  # over the release's time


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


def cases(bench: Bench) -> dict[str, Callable[[Bench], float]]:
    """Each gives a time under the build that it is handed."""
    beam, folder = bench.beams[0], bench.scratch / "gripper_for_release"
    folder.mkdir()
    execute([sys.executable, "-B", grasp.MAKER, "--folder", folder])
    gripper = grasp.with_rigid_fingers(folder)

    def sweep(on: Bench) -> float:
        return next(cost for key, cost in on.sweep(beam.scene(2)).items() if key.endswith("float64"))

    def step(scene: Scene | Path, steps: int, on: Bench) -> float:
        return 1e3 * on.run(scene, flags=[f"--steps={2 if on.quick else steps}"]).mean_seconds

    def backward(scene: Scene, on: Bench) -> float:
        line = gradients.differentiated(on, scene, "states", grasp.STEPS)
        return 1e3 * line["backward"] / line["steps"]

    found: dict[str, Callable[[Bench], float]] = {
        f"sweep of {beam} (ns a vertex)": sweep,
        **{f"step of {one} (ms)": partial(step, one.scene(1), 60) for one in bench.beams},
        "step of the grasp (ms)": partial(step, gripper, grasp.STEPS),
        "step of `examples/drape.yaml` (ms)": partial(step, ROOT / "examples" / "drape.yaml", 40),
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
    earlier = dataclasses.replace(bench, build=built(version, bench.build))
    rows, targets = [], []
    for name, cost in cases(bench).items():
        # A beam's run is so short that three rounds cannot tell 3 %.
        timer = dataclasses.replace(bench, rounds=bench.rounds * (5 if "vertices" in name else 1))
        rounds = timer.interleave({"then": partial(cost, earlier), "now": partial(cost, bench)})
        then, now = min(rounds["then"]), min(rounds["now"])
        rows.append([name, figure(then), figure(now), f"**{now / then:.2f}**"])
        targets.append(Target(f"{name}: at most {SLOWEST} times release {version}", now <= SLOWEST * then))
    return Report(table(["", f"release {version}", "this tree", "ratio"], rows), "", targets)
