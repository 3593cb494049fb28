"""`lissom fit` without a scene."""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lissom._core import unit_size
from lissom.fit.material.columns import area_size
from lissom.fit.material.fitting import fit_material
from lissom.fit.material.laws import KINDS, MODELS
from lissom.fit.plot import PICTURES
from lissom.flags import Parser, check_output, count

USAGE = "%(prog)s --model LAW --tension CSV [--equibiaxial CSV ...] [options]"


def add_flags(parser: Parser) -> list[argparse.Action]:
    """Those that only a fit without a scene takes."""
    add = parser.add_argument_group("without a scene").add_argument
    return [
        add("--model", metavar="LAW", help=f"{', '.join(MODELS)}; by default yeoh"),
        *(
            add(f"--{kind}", type=Path, nargs="+", action="extend", metavar="CSV", help="tables of that test")
            for kind in KINDS
        ),
        add("--strain", action="append", metavar="COLUMN[=HOW]", help="as in 1=stretch or Strain=true,%%"),
        add("--stress", action="append", metavar="COLUMN[=HOW]", help="as in 2=kPa or Stress=true,MPa"),
        add("--length", type=_length, metavar="SIZE", help="the gauge of a displacement, as in 33mm"),
        add("--area", type=_area, metavar="SIZE", help="the section that bears a force, as in 18mm2"),
        add("--max-stretch", type=float, metavar="X", help="fit only the stretches from 1/X to X"),
        add("--terms", type=count, metavar="N", help="the most terms of ogden (3)"),
        add("--density", type=float, metavar="X", help="for the printed material, in kg/m3 (1100)"),
    ]


def run(options: argparse.Namespace) -> None:
    tests: dict[str, Any] = {kind: getattr(options, kind) or [] for kind in (*KINDS, "data")}
    files, model = [file for group in tests.values() for file in group], options.model or "yeoh"
    picture = options.plot or Path(f"{files[0].stem}.{model}.png")
    check_output(picture, PICTURES, files)
    sizes = {name: getattr(options, name) for name in ("length", "area", "max_stretch", "terms", "density")}
    fit = fit_material(model, **tests, **sizes, strain=options.strain or (), stress=options.stress or ())
    for note in () if options.quiet else fit.notes:
        print(f"note: {note}", file=sys.stderr)
    for doubt in fit.warnings:
        print(f"warning ({doubt['kind']}): {doubt['message']}", file=sys.stderr)
    fit.plot(picture)
    print(f"{fit}\nplot: {picture}")
    if kinds := [doubt["kind"] for doubt in fit.warnings]:
        print(f"warnings: {len(kinds)} ({', '.join(dict.fromkeys(kinds))})")


def _length(text: str) -> float:
    return _quantity(text, lambda unit: unit_size(unit, "length"), "33mm")


def _area(text: str) -> float:
    return _quantity(text, area_size, "18mm2")


def _quantity(text: str, size_of: Callable[[str], float], example: str) -> float:
    found = re.fullmatch(r"\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*", text)
    if not found or not size_of(found[2]):
        raise argparse.ArgumentTypeError(f"expected a number with its unit, as in {example}, found '{text}'")
    return float(found[1]) * size_of(found[2])
