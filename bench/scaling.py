"""How a converged step grows with the mesh, up to a million tets, with and without contact."""

import math
from functools import partial
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from harness import SIZE, Beam, Bench, Report, Target, figure, table

BEAMS = (Beam((28, 7, 7)), Beam((64, 16, 16)), Beam((140, 35, 35)))
QUICK_BEAMS = (Beam((8, 2, 2)), Beam((12, 3, 3)), Beam((16, 4, 4)))
STEPS = 20
ITERATION_GROWTH, TIME_GROWTH, MOST_BYTES, THREAD_GAIN = 1.3, 15, 1e9, 1.7


class Cost(NamedTuple):
    iterations: float
    seconds: float
    peak_bytes: float
    seconds_on_two: float


def clamped(beam: Beam) -> dict[str, Any]:
    return beam.scene(STEPS)


def dropped(beam: Beam) -> dict[str, Any]:
    """It lands on a floor with one end first, and slides to a halt."""
    scene = {key: value for key, value in beam.scene(STEPS).items() if key not in ("selectors", "dirichlet")}
    tilt = {"axis": [0, 1, 0], "degrees": -3}
    scene["bodies"][0] |= {"rotate": tilt, "translate": [0, 0, 0.02 * SIZE[2]], "velocity": [0.5, 0, -0.5]}
    # The default range follows the mesh, and every mesh is to solve the same problem.
    return scene | {"contact": {"colliders": [{"kind": "plane"}], "friction_mu": 0.4, "d_hat": 5e-4}}


def measure(bench: Bench, scene: dict[str, Any]) -> Cost:
    jobs = {count: partial(bench.run, scene, count) for count in (1, 2)}
    rounds = bench.interleave(jobs, repeats_within=10)
    one, two = (min(run.mean_seconds for run in rounds[count]) for count in (1, 2))
    return Cost(rounds[1][0].arrays["iterations"].mean(), one, rounds[2][0].peak_bytes, two)


def tenfold(small: float, large: float, ratio_of_vertices: float) -> float:
    """The growth for exactly ten times the vertices, along the power law through both."""
    return float((large / small) ** (1 / math.log10(ratio_of_vertices)))


def plot(bench: Bench, beams: tuple[Beam, ...], costs: dict[str, list[Cost]]) -> None:
    drawing = Figure(figsize=(8, 3.2), dpi=90, layout="constrained")
    times, counts = drawing.subplots(1, 2)
    vertices = [beam.vertices for beam in beams]
    for colour, (name, row) in zip(("#0b62d6", "#d9930d"), costs.items(), strict=True):
        times.loglog(vertices, [1e3 * cost.seconds for cost in row], "o-", color=colour, label=name)
        times.loglog(
            vertices, [1e3 * cost.seconds_on_two for cost in row], "o:", color=colour, label="two threads"
        )
        counts.semilogx(vertices, [cost.iterations for cost in row], "o-", color=colour)
    times.set(xlabel="vertices", ylabel="ms a converged step")
    counts.set(xlabel="vertices", ylabel="iterations a step", ylim=(0, None))
    times.legend(frameon=False)
    drawing.savefig(bench.images / "scaling.png")


def scaling(bench: Bench) -> Report:
    beams = QUICK_BEAMS if bench.quick else BEAMS
    costs = {make.__name__: [measure(bench, make(beam)) for beam in beams] for make in (clamped, dropped)}
    rows, targets, steepest = [], [], {}
    for name, row in costs.items():
        growths = [
            [
                tenfold(small, large, beams[i + 1].vertices / beams[i].vertices)
                for small, large in zip(*row[i : i + 2], strict=True)
            ]
            for i in range(len(beams) - 1)
        ]
        for beam, cost, growth in zip(beams, row, [None, *growths], strict=True):
            grown = [figure(factor) for factor in growth[:2]] if growth else ["", ""]
            sizes = (f"{name}, {beam}", f"{beam.tets:,}", figure(cost.iterations), figure(1e3 * cost.seconds))
            rows.append(
                [*sizes, *grown, f"{cost.seconds / cost.seconds_on_two:.2f}", figure(cost.peak_bytes / 1e6)]
            )
        iterations, steepest[name] = (max(growth[column] for growth in growths) for column in (0, 1))
        largest = row[-1]
        targets += [
            Target(
                f"{name}: at most {ITERATION_GROWTH} times the iterations", iterations <= ITERATION_GROWTH
            ),
            Target(f"{name}: at most {TIME_GROWTH} times the time", steepest[name] <= TIME_GROWTH),
            Target(f"{name}: the largest within 1 GB", largest.peak_bytes <= MOST_BYTES),
            Target(
                f"{name}: the largest gains {THREAD_GAIN} on two threads",
                largest.seconds >= THREAD_GAIN * largest.seconds_on_two,
            ),
        ]
    plot(bench, beams, costs)
    header = [
        "scene",
        "tets",
        "iterations",
        "step (ms)",
        "growth of iterations",
        "growth of time",
        "gain on two threads",
        "peak (MB)",
    ]
    free, touching = (figure(row[-1].seconds, 2) for row in costs.values())
    grown = [figure(growth, 2) for growth in steepest.values()]
    headline = (
        f"A step of {beams[-1].tets:,} linear tets takes {free} s on one thread, or {touching} s with "
        f"contact. Ten times the vertices cost at most {grown[0]} and {grown[1]} times the time."
    )
    picture = "![Time and iterations of a step against the vertices](images/scaling.png)"
    return Report(f"{table(header, rows)}\n\n{picture}", headline, targets)
