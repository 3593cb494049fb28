"""The cost of the backward pass beside the forward run, and its memory."""

import json
from functools import partial
from typing import Any

import grasp
from harness import Beam, Bench, Report, Target, execute_apart, figure, lowest, table

LIMITS = {"states": 1.5, "checkpoints": 3}
RECORDED = 1.5
LONG_STEPS, MOST_MEGABYTES = 1000, 500


def differentiated(bench: Bench, scene: dict[str, Any], storage: str, steps: int) -> dict[str, float]:
    length = f"simulation.steps={5 if bench.quick else steps}"
    command = [bench.build / "bench_adjoint", bench.save(scene), storage, length]
    line: dict[str, float] = json.loads(execute_apart(command).stdout)
    return line


def gradients(bench: Bench) -> Report:
    folder = grasp.write_gripper(bench.scratch / "gripper_for_gradients")
    beam: Beam = bench.beams[0]
    scenes = {"beam": beam.scene(1), "grasp": grasp.with_rigid_fingers(folder)}
    jobs = {
        (name, storage): partial(differentiated, bench, scene, storage, grasp.STEPS)
        for name, scene in scenes.items()
        for storage in LIMITS
    }
    rows, targets, ratios = [], [], []
    for (name, storage), rounds in bench.interleave(jobs).items():
        line = lowest(rounds)
        one, every = line["backward"] / line["forward"], (line["backward"] + line["arrays"]) / line["forward"]
        recorded = line["recorded"] / line["forward"]
        ratios.append(every)
        counts = (f"{line['vertices']:,}", storage, figure(1e3 * line["forward"] / line["steps"]))
        many = f"**{figure(every)}** ({line['parameters']:,})"
        rows.append(
            [name, *counts, figure(recorded), figure(line["backward_iterations"], 2), figure(one), many]
        )
        limit = LIMITS[storage]
        targets.append(Target(f"{name}, {storage}: at most {limit} times the forward run", every <= limit))
        targets.append(
            Target(f"{name}, {storage}: recorded in {RECORDED} times a plain run", recorded <= RECORDED)
        )
    header = [
        "scene",
        "vertices",
        "keeps",
        "forward step (ms)",
        "differentiable over plain",
        "adjoint iterations",
        "backward over forward",
        "with all element and shape gradients (how many)",
    ]
    megabytes = differentiated(bench, scenes["beam"], "checkpoints", LONG_STEPS)["megabytes"]
    claim = f"{LONG_STEPS:,} steps of {beam} with checkpoints within {MOST_MEGABYTES} MB"
    targets.append(Target(claim, megabytes <= MOST_MEGABYTES))
    headline = "{} times the forward run on a beam, and {} on a grasp.".format(
        *(figure(r, 2) for r in ratios[::2])
    )
    memory = f"With checkpoints, {LONG_STEPS:,} steps of {beam} take {megabytes:.0f} MB."
    return Report(f"{table(header, rows)}\n\n{memory}", headline, targets)
