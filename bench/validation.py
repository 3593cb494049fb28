"""Remakes the tables of docs/validation.md.

Usage: python bench/validation.py [--program build/lissom] [--page docs/validation.md] [--only TABLE ...]
"""

import argparse
import functools
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import calculix
import film_cases
import fitting_cases
import validation_cases as cases

ROOT = Path(__file__).resolve().parents[1]
Table = list[list[str]]  # the first row is the header
ORDERS = {"quadratic": None, "linear": 1}  # the first is the default


def percent(ratio: float) -> str:
    return f"{round(100 * (ratio - 1), 2) + 0:+.2f} %"


def judged(ratio: float, result: cases.Result) -> str:
    """The error, and the run's estimate of its size. Bold is for one that got the warning."""
    text = f"{100 * (ratio - 1):+.1f} ({100 * result.mesh_error:.1f})"
    return f"**{text}**" if any(warning["kind"] == "mesh" for warning in result.warnings) else text


@functools.cache
def sags(program: Path) -> dict[str, dict[float, cases.Sag]]:
    """By mesh and Poisson's ratio."""
    meshes = [("quadratic", n, jitter) for n in (1, 2) for jitter in (0, 0.25)]
    meshes += [("quadratic", 4, 0), *(("linear", n, 0) for n in (2, 4, 8))]
    return {
        f"{tets}, n = {across}{', shaken' * bool(jitter)}": {
            poisson: cases.sag(program, across, poisson, jitter, ORDERS[tets]) for poisson in cases.RATIOS
        }
        for tets, across, jitter in meshes
    }


def sag(program: Path) -> Table:
    truth = {poisson: calculix.continuum_sag(poisson) for poisson in cases.RATIOS}
    table = [["tets", *(f"nu = {poisson}" for poisson in truth)]]
    table.append(["the continuum's sag", *(f"{value:.4f}" for value in truth.values())])
    for name, row in sags(program).items():
        table.append([name, *(judged(found.down / truth[nu], found.result) for nu, found in row.items())])
    return table


def sideways(program: Path) -> Table:
    rows = [
        [name, *(f"{100 * found.sideways:.2f}" for found in row.values())]
        for name, row in sags(program).items()
    ]
    return [["tets", *(f"nu = {poisson}" for poisson in cases.RATIOS)], *rows]


def bonded_pad(program: Path) -> Table:
    truth = {poisson: calculix.continuum_pad(poisson) for poisson in (0.3, 0.45, 0.499, 0.4999)}
    table = [["tets", *(f"nu = {poisson}" for poisson in truth)]]
    table.append(["the continuum's modulus over E", *(f"{value:.3f}" for value in truth.values())])
    for tets, across in [("quadratic", 1), ("quadratic", 2), ("quadratic", 3), ("linear", 3), ("linear", 6)]:
        table.append([f"{tets}, n = {across}"])
        for poisson, expected in truth.items():
            modulus, result = cases.bonded_pad(program, across, poisson, ORDERS[tets])
            table[-1].append(judged(modulus / expected, result))
    return table


def cantilever(program: Path) -> Table:
    meshes = {"n = 1": (1, None), "n = 2": (2, None), "linear, n = 4": (4, 1), "linear, n = 8": (8, 1)}
    tips = [cases.cantilever(program, across, order=order) for across, order in meshes.values()]
    table = [["PL²/EI", "over L", "elastica", *meshes]]
    for load in (1, 2, 5, 10):
        for column, expected in enumerate(cases.elastica(load)):
            errors = [percent(tip[load - 1, column] / expected) for tip in tips]
            table.append([str(load), ("shortening", "drop")[column], f"{expected:.5f}", *errors])
    return table


def by_order(title: str, meshes: Sequence[int], ratio: Callable[[int, int | None], float]) -> Table:
    rows = [[str(cells), *(percent(ratio(cells, order)) for order in ORDERS.values())] for cells in meshes]
    return [[title, *ORDERS], *rows]


def cook(program: Path) -> Table:
    return by_order(
        "cells along an edge",
        (4, 8, 16, 32),
        lambda n, order: cases.cook(program, n, order) / cases.COOK_RISE,
    )


def le10(program: Path) -> Table:
    return by_order("n", (2, 4, 6), lambda n, order: cases.le10(program, n, order) / cases.LE10_STRESS)


def hanging_bar(program: Path) -> Table:
    table = [["E (Pa)", "n", "error of the stretch", "error of the reaction"]]
    for young in ("1e6", "1e9"):
        for across in (1, 2, 4):
            table.append(
                [young, str(across), *map(percent, cases.hanging_bar(program, across, float(young)))]
            )
    return table


def frequency(program: Path) -> Table:
    return by_order("n", (1, 2, 4), functools.partial(cases.first_frequency, program))


def hertz(program: Path) -> Table:
    table = [["cells at the pole", "force", "pressure", "linear: force", "pressure"]]
    for cells in (2, 4, 8):
        found = [cases.dome(program, cells, order) for order in ORDERS.values()]
        ratios = [ratio for force, error in found for ratio in (force, 1 + error)]
        table.append([str(cells), *map(percent, ratios)])
    return table


def incline(program: Path) -> Table:
    table = [["slope", "Coulomb's acceleration (m/s²)", "Lissom's", "travel in the last 2 s (µm)"]]
    threshold = math.degrees(math.atan(cases.INCLINE_FRICTION))
    for degrees in (20, threshold - 0.5, threshold + 0.5, 30):
        travel = cases.incline(program, degrees, seconds=4)
        accelerations = (cases.sliding_acceleration(degrees), abs(cases.acceleration_of(travel)))
        slid = 1e6 * abs(travel[-1] - travel[len(travel) // 2])
        table.append([f"{degrees:.2f}°", *(f"{value:.5f}" for value in accelerations), f"{slid:,.3f}"])
    return table


def hung_strip(program: Path) -> Table:
    table = [["load (g)", "dt (s)", "stretch", "pins' force", "with the limiter: stretch", "pins' force"]]
    for strip in map(film_cases.Strip, (0.002, 0.05, 0.5)):
        for rate in (60, 600):
            plain, limited = (
                cases.run(program, strip.scene(1 / rate, rate, **keys)).arrays
                for keys in ({}, {"limiter": {"cap": 0.037}})
            )
            table.append([f"{1e3 * strip.load:g}", f"1/{rate}"])
            for arrays, slack in ((plain, 0), (limited, 0.037 * strip.LENGTH)):
                stretch = strip.stretch(arrays["rest_positions"], arrays["positions"])[-1]
                table[-1] += [
                    percent(stretch / (slack + strip.formula)),
                    percent(-arrays["force/pins"][-1, 2] / strip.weight),
                ]
    return table


def paper(program: Path) -> Table:
    table = [["Gamma", "the elastica's drop over reach", "error"]]
    for gamma in (1, 3, 10, 30, 100):
        expected = film_cases.master_curve(gamma)
        table.append(
            [str(gamma), f"{expected:.4f}", percent(film_cases.paper_cantilever(program, gamma) / expected)]
        )
    return table


def capstan(program: Path) -> Table:
    rows = [
        [str(friction), *(percent(film_cases.capstan(program, friction, wrap)) for wrap in (90, 180))]
        for friction in (0.1, 0.3, 0.5)
    ]
    return [["mu", "error at 90°", "error at 180°"], *rows]


def fitting(program: Path) -> Table:
    table = [["the data's mesh", "noise", "error of E", "of the friction", "of the toughness"]]
    starts = [(fitting_cases.INDENTATION, (3, 1 / 3)), (fitting_cases.PEEL, (3,))]
    for fineness, mesh in ((1, "the same"), (2, "twice as fine")):
        records = [fitting_cases.measure(program, experiment, fineness) for experiment, _ in starts]
        for noise in (0, 0.02):
            table.append([mesh, f"{100 * noise:g} %"])
            for (experiment, start), record in zip(starts, records, strict=True):
                rows = fitting_cases.with_noise(record, noise)
                table[-1] += map(percent, fitting_cases.recover(program, experiment, rows, start))
    return table


TABLES: list[Callable[[Path], Table]] = [sag, sideways, bonded_pad, cantilever, cook, le10, hanging_bar]
TABLES += [frequency, hertz, incline, hung_strip, paper, capstan, fitting]


def markdown(table: Table) -> str:
    header, *rows = (f"| {' | '.join(row)} |" for row in table)
    return "\n".join([header, "|---" * len(table[0]) + "|", *rows]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Remakes the tables of docs/validation.md.")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "lissom")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "validation.md")
    makers = {make.__name__: make for make in TABLES}
    parser.add_argument("--only", nargs="+", choices=makers, default=makers, help="the tables to remake")
    arguments = parser.parse_args()
    page = arguments.page.read_text(encoding="utf-8")
    for make in (makers[name] for name in arguments.only):
        mark = f"<!-- table: {make.__name__} -->\n"
        if mark not in page:
            parser.error(f"{arguments.page} lacks the line {mark.strip()}")
        table = markdown(make(arguments.program))
        print(f"{make.__name__}\n\n{table}", flush=True)
        page = re.sub(re.escape(mark) + r"(\|.*\n)*", mark + table, page)
        arguments.page.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
