"""Remakes the tables of docs/validation.md.

Usage: python bench/validation.py [--program build/lissom] [--page docs/validation.md]
"""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path

import film_cases
import fitting_cases
import validation_cases as cases

ROOT = Path(__file__).resolve().parents[1]
Table = list[list[str]]  # the first row is the header


def percent(ratio: float) -> str:
    return f"{round(100 * (ratio - 1), 2) + 0:+.2f} %"


def cantilever(program: Path) -> Table:
    meshes = (2, 4, 8, 16)
    tips = [cases.cantilever(program, across) for across in meshes]
    table = [["PL²/EI", "over L", "elastica", *(f"n = {across}" for across in meshes), "error at the finest"]]
    for load in (1, 2, 5, 10):
        expected = cases.elastica(load)
        for column, name in enumerate(["shortening", "drop"]):
            found = [tip[load - 1, column] for tip in tips]
            numbers = [f"{value:.5f}" for value in [expected[column], *found]]
            table.append([str(load), name, *numbers, percent(found[-1] / expected[column])])
    return table


def cook(program: Path) -> Table:
    table = [["cells along an edge", "rise", "error"]]
    for cells in (4, 8, 16, 32, 64, 128):
        rise = cases.cook(program, cells)
        table.append([str(cells), f"{rise:.2f}", percent(rise / cases.COOK_RISE)])
    return table


def hanging_bar(program: Path) -> Table:
    table = [["E (Pa)", "n", "error of the stretch", "error of the reaction"]]
    for young in ("1e6", "1e9"):
        for across in (1, 2, 4):
            table.append(
                [young, str(across), *map(percent, cases.hanging_bar(program, across, float(young)))]
            )
    return table


def frequency(program: Path) -> Table:
    rows = [[str(across), percent(cases.first_frequency(program, across))] for across in (2, 4, 8, 16)]
    return [["n", "error"], *rows]


def locking(program: Path) -> Table:
    ratios = (0, 0.3, 0.4, 0.45, 0.475, 0.49, 0.499, 0.4999)
    table = [["n", *(f"nu = {poisson}" for poisson in ratios)]]
    for across, jitter in [(1, 0), (2, 0), (4, 0), (4, 0.25), (8, 0), (8, 0.25), (12, 0)]:
        table.append([f"{across}, shaken" if jitter else str(across)])
        for poisson in ratios:
            factor, result = cases.stiffening(program, across, poisson, jitter)
            is_warned = any(warning["kind"] == "locking" for warning in result.warnings)
            table[-1].append(f"**{factor:.2f}**" if is_warned else f"{factor:.2f}")
    return table


def hertz(program: Path) -> Table:
    rows = [[str(cells), *map(percent, cases.hertz(program, cells))] for cells in (8, 12, 16, 24)]
    return [["shells", "error of the force", "error of the peak pressure"], *rows]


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


TABLES: list[Callable[[Path], Table]] = [cantilever, cook, hanging_bar, frequency, locking, hertz, incline]
TABLES += [hung_strip, paper, capstan, fitting]


def markdown(table: Table) -> str:
    header, *rows = (f"| {' | '.join(row)} |" for row in table)
    return "\n".join([header, "|---" * len(table[0]) + "|", *rows]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Remakes the tables of docs/validation.md.")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "lissom")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "validation.md")
    arguments = parser.parse_args()
    page = arguments.page.read_text(encoding="utf-8")
    for make in TABLES:
        mark = f"<!-- table: {make.__name__} -->\n"
        if mark not in page:
            parser.error(f"{arguments.page} lacks the line {mark.strip()}")
        table = markdown(make(arguments.program))
        print(f"{make.__name__}\n\n{table}", flush=True)
        page = re.sub(re.escape(mark) + r"(\|.*\n)*", mark + table, page)
    arguments.page.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
