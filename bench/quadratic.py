"""What a step of quadratic tets costs: beside linear ones, near nu = 0.5, and on ten times the nodes."""

from collections.abc import Sequence
from functools import partial

from harness import POISSON, Beam, Bench, Report, Run, Scene, Target, fastest, figure, table
from scaling import tenfold

STEPS, FEW_STEPS = 30, 5
MOST_TIME, MOST_MEMORY = 2.5, 2  # over those of linear tets
ORDINARY, RUBBER, MOST_FOR_RUBBER = 0.3, 0.499, 3
MOST_GROWTH = 15

Part = tuple[str, list[Target], float]  # its table, its targets and its worst ratio of times


def beam_of(across: int, order: int = 2) -> Beam:
    return Beam((4 * across, across, across), order)


def scene_of(beam: Beam, steps: int, poisson: float = POISSON) -> Scene:
    scene = beam.scene(steps, "neo_hookean")
    scene["bodies"][0]["material"]["poisson"] = poisson
    return scene


def timed(bench: Bench, scenes: Sequence[Scene]) -> list[Run]:
    jobs = {index: partial(bench.run, scene) for index, scene in enumerate(scenes)}
    return [fastest(rounds) for rounds in bench.interleave(jobs, repeats_within=8).values()]


def cost(run: Run) -> str:
    return f"{figure(1e3 * run.mean_seconds)} ({figure(run.arrays['iterations'].mean(), 2)})"


def beside_linear(bench: Bench) -> Part:
    rows, targets, ratios = [], [], []
    for across in (1, 2) if bench.quick else (5, 10):
        beams = beam_of(2 * across, order=1), beam_of(across)
        runs = linear, curved = timed(bench, [scene_of(beam, STEPS) for beam in beams])
        time, memory = curved.mean_seconds / linear.mean_seconds, curved.peak_bytes / linear.peak_bytes
        nodes, peaks = f"{beams[1].nodes:,}", [figure(run.peak_bytes / 1e6) for run in runs]
        rows.append([nodes, *map(cost, runs), f"**{time:.2f}**", *peaks, f"**{memory:.2f}**"])
        targets += [
            Target(f"{nodes} nodes: at most {MOST_TIME} times a linear step", time <= MOST_TIME),
            Target(f"{nodes} nodes: at most {MOST_MEMORY} times its memory", memory <= MOST_MEMORY),
        ]
        ratios.append(time)
    header = [
        "nodes",
        "linear step",
        "quadratic step",
        "ratio",
        "linear peak (MB)",
        "quadratic peak",
        "ratio",
    ]
    return table(header, rows), targets, max(ratios)


def as_rubber(bench: Bench) -> Part:
    rows, targets, ratios = [], [], []
    for across, steps in [(2, FEW_STEPS)] if bench.quick else [(3, STEPS), (5, STEPS), (8, FEW_STEPS)]:
        beam = beam_of(across)
        runs = timed(bench, [scene_of(beam, steps, poisson) for poisson in (ORDINARY, RUBBER)])
        ratios.append(runs[1].mean_seconds / runs[0].mean_seconds)
        rows.append([f"{beam.nodes:,}", steps, *map(cost, runs), f"**{ratios[-1]:.2f}**"])
        claim = f"{beam.nodes:,} nodes: nu = {RUBBER} costs at most {MOST_FOR_RUBBER} times nu = {ORDINARY}"
        targets.append(Target(claim, ratios[-1] <= MOST_FOR_RUBBER))
    header = ["nodes", "steps", f"step at nu = {ORDINARY}", f"at nu = {RUBBER}", "ratio"]
    return table(header, rows), targets, max(ratios)


def when_finer(bench: Bench) -> Part:
    rows, targets, growths = [], [], []
    for pair in [(1, 3)] if bench.quick else [(3, 7), (5, 11)]:
        small, large = beams = [beam_of(across) for across in pair]
        runs = timed(bench, [scene_of(beam, STEPS) for beam in beams])
        growths.append(tenfold(runs[0].mean_seconds, runs[1].mean_seconds, large.nodes / small.nodes))
        nodes = f"{small.nodes:,} to {large.nodes:,}"
        rows.append([nodes, *map(cost, runs), f"**{figure(growths[-1])}**"])
        claim = f"{nodes} nodes: ten times the nodes cost at most {MOST_GROWTH} times the time"
        targets.append(Target(claim, growths[-1] <= MOST_GROWTH))
    header = ["nodes", "smaller step", "larger step", "growth for ten times the nodes"]
    return table(header, rows), targets, max(growths)


def quadratic(bench: Bench) -> Report:
    tables, targets, worst = zip(
        *(part(bench) for part in (beside_linear, as_rubber, when_finer)), strict=True
    )
    order, rubber, growth = (figure(ratio, 2) for ratio in worst)
    headline = (
        f"A step costs up to {order} times that of linear tets with as many nodes, and at nu = {RUBBER} "
        f"up to {rubber} times that at {ORDINARY}. Ten times the nodes cost up to {growth} times the time."
    )
    return Report("\n\n".join(tables), headline, [target for part in targets for target in part])
