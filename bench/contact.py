"""The cost of contact: beside Newton's method, when it finds nothing, and on diff-vbd's two blocks."""

import json
import random
import subprocess
import time
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harness import PEER_LAW, Bench, Report, Scene, Target, execute, fastest, figure, table

# Each file's scale makes it about 0.1 m long.
MESHES = {
    "bunny": ("bunny_22_ascii.msh", 0.05),
    "pepper": ("pepper.vtk", 1.0),
    "armadillo": ("armadillo_4k.node", 0.035),
    "finger": ("bubble_finger.vtk", 0.9),
}
AUTO_SECONDS, NEWTON_SECONDS = 60, 6  # in one scene; after that, no step is begun
MOST_SECONDS = 85  # for one scene; a step that is still going on is then given up
FLOOR = {"name": "floor", "kind": "plane"}


class Case(NamedTuple):
    scene: Scene
    replayed: int  # the last steps, which Newton's method takes too


def body(bench: Bench, name: str, young: float, **placement: object) -> Scene:
    path, scale = MESHES[name]
    return {
        "mesh": {"path": str(bench.from_corpus("meshes", path))},
        "scale": scale,
        "order": 1,
        "material": {"young": young, "poisson": 0.4, "density": 1000, "model": PEER_LAW},
        **placement,
    }


def dropped(bodies: list[Scene], colliders: list[Any], steps: int) -> Scene:
    return {
        "bodies": bodies,
        "contact": {"friction_mu": 0.4, "colliders": colliders},
        "solver": {"dt": 0.01},
        "simulation": {"steps": steps},
    }


def tumble(bench: Bench, name: str, young: float) -> Case:
    turn = {"axis": [1, 2, 0.5], "degrees": 35}
    thrown = body(bench, name, young, rotate=turn, translate=[0, 0, 0.08], velocity=[0.5, 0, 0])
    return Case(dropped([thrown], [FLOOR], 60), 60)


def pile(bench: Bench, count: int) -> Case:
    chance, names, bodies = random.Random(1), ("pepper", "bunny", "pepper", "armadillo", "finger"), []
    for i in range(count):
        layer, width = i // 4, 0.144 if i // 4 % 2 else 0.16
        place = [width * (i % 2 - 0.5), 0.16 * (i // 2 % 2 - 0.5), 0.09 + 0.16 * layer]
        turn = {"axis": [chance.gauss(0, 1) for _ in range(3)], "degrees": chance.uniform(0, 180)}
        bodies.append(body(bench, names[i % len(names)], 1e6, rotate=turn, translate=place))
    normals = ([1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0])
    walls = [{"kind": "plane", "normal": normal, "offset": -0.17} for normal in normals]
    return Case(dropped(bodies, [FLOOR, *walls], 40), 5)


def mean(steps: list[dict[str, float]], key: str) -> float:
    return float(np.mean([step[key] for step in steps])) if steps else np.nan


def replay(bench: Bench, case: Case) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The steps that `auto` finished, and those of `newton`, whose last may have been given up."""
    limits = (AUTO_SECONDS, 0.5 if bench.quick else NEWTON_SECONDS, case.replayed)
    try:
        output = execute([bench.build / "bench_replay", bench.save(case.scene), *limits], MOST_SECONDS).stdout
    except subprocess.TimeoutExpired as late:
        output = (late.stdout or b"").decode()
    lines = [json.loads(line) for line in output.splitlines()]
    steps, last = [line for line in lines if "began" not in line], lines[-1]
    if "began" in last and last["replay"]:
        steps.append(
            last | {"seconds": time.time() - last["began"], "iterations": np.nan, "converged": False}
        )
    return [step for step in steps if not step["replay"]], [step for step in steps if step["replay"]]


def contact(bench: Bench) -> Report:
    cases = {
        f"{name}, E = 1e{power}": tumble(bench, name, 10.0**power)
        for name in ("bunny", "pepper")
        for power in (5, 8)
    }
    count = 2 if bench.quick else 20
    cases[f"pile of {count}, E = 1e6"] = pile(bench, count)
    rows, targets, gains, bounds = [], [], [], []
    for name, case in cases.items():
        wanted = case.scene["simulation"]["steps"]
        own, newton = replay(bench, case)
        same = [own[step["step"]] for step in newton]
        gains.append(mean(newton, "seconds") / mean(same, "seconds"))
        converged = [sum(step["converged"] for step in steps) for steps in (own, newton)]
        bounds.append("over " if newton and "began" in newton[-1] else "")
        rows.append(
            [
                name,
                f"{own[0]['vertices']:,}",
                figure(1e3 * mean(own, "seconds")),
                f"{converged[0]} of {len(own)}"
                + (f", out of time for {wanted}" if len(own) < wanted else ""),
                f"{converged[1]} of {len(newton)}",
                figure(mean(same, "contacts"), 2),
                *(
                    f"{figure(1e3 * mean(of, 'seconds'))} ({figure(mean(of, 'iterations'), 2)})"
                    for of in (same, newton)
                ),
                f"**{bounds[-1]}{figure(gains[-1], 2)}**",
            ]
        )
        is_met = gains[-1] >= 10 and converged[0] == wanted
        targets.append(Target(f"{name}: 10 times as fast as `newton`, with every step converged", is_met))
    header = [
        "scene",
        "vertices",
        "`auto`, all steps (ms)",
        "`auto` converged",
        "`newton` converged",
        "contacts, replayed steps",
        "`auto` there, ms (iterations)",
        "`newton` there, ms (iterations)",
        "gain",
    ]
    least, most = figure(min(gains[:-1]), 2), figure(max(gains[:-1]), 2)
    on_pile = f"{bounds[-1]}{figure(gains[-1], 2)} times as fast" if newton else "too slow to be compared"
    headline = (
        f"Against Lissom's own `newton` on the same steps, to the same tolerance: {least} to {most} times as "
        f"fast on tumbling real meshes. A pile of {count} takes {rows[-1][2]} ms a step, {on_pile}."
    )
    return Report(table(header, rows), headline, targets)


def soft_beam(bench: Bench, young: float) -> Scene:
    scene = bench.beams[0].scene(steps=30)  # a little later, the softest folds at its clamp
    scene["bodies"][0]["material"] |= {"young": young, "poisson": 0.4}
    return scene


def spinning_bunny(bench: Bench) -> Scene:
    """A fixture spins it up in two steps, and lets go."""
    spin = {"selector": "all", "rotate": {"axis": [3, 4, 2], "degrees": "300*t"}, "until": 0.025}
    return {
        "bodies": [body(bench, "bunny", 1e5)],
        "selectors": {"all": {"sphere": {"center": [0, 0, 0], "radius": 1}}},
        "dirichlet": [spin],
        "body_force": [0, 0, 0],
        "solver": {"dt": 0.01},
        "simulation": {"steps": 60},
    }


def idle(bench: Bench) -> Report:
    scenes = {f"clamped beam, E = 1e{power}": soft_beam(bench, 10.0**power) for power in (7, 5)}
    if bench.corpus:
        scenes["tumbling bunny, E = 1e5"] = spinning_bunny(bench)

    def seconds(scene: Scene, enabled: bool) -> float:
        run = bench.run(scene | {"contact": {"enabled": enabled}})
        if enabled and run.arrays["surface/contact_pressure"].any():
            raise RuntimeError("a body that was to stay clear of itself has touched")
        return run.mean_seconds

    rows, targets = [], []
    for name, scene in scenes.items():
        off, on = bench.typical_pair(partial(seconds, scene, False), partial(seconds, scene, True))
        rows.append([name, figure(1e3 * off), figure(1e3 * on), f"**{100 * (on / off - 1):.0f} %**"])
        targets.append(Target(f"{name}: idle self-contact adds at most 30 %", on <= 1.3 * off))
    figures = table(["mean step (ms)", "contact off", "contact on", "added"], rows)
    if not bench.corpus:
        figures += "\n\nThe tumbling bunny was skipped: LISSOM_CORPUS is not set."
    return Report(figures, "", targets)


def two_blocks(bench: Bench) -> Report:
    path = bench.from_corpus("diff-vbd", "two_blocks", "two_blocks.yaml")
    options = {"as written (`vbd`, ten sweeps)": [], "`auto`": ["--set", "solver.method=auto"]}
    jobs = {name: partial(bench.run, path, 1, False, flags) for name, flags in options.items()}
    runs = {name: fastest(rounds) for name, rounds in bench.interleave(jobs).items()}
    rows = [
        [
            name,
            f"**{figure(1e3 * run.mean_seconds)}**",
            figure(1e3 * run.arrays["step_seconds"].max()),
            f"{run.arrays['converged'].sum()} of {len(run.arrays['converged'])}",
        ]
        for name, run in runs.items()
    ]
    targets = [
        Target(f"`two_blocks`, {name}: at most 5 ms a step", run.mean_seconds <= 5e-3)
        for name, run in runs.items()
    ]
    return Report(table(["", "mean step (ms)", "slowest step (ms)", "converged"], rows), "", targets)
