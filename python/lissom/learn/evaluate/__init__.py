"""`lissom evaluate`: measures networks on held-out scenes, beside other solvers. It needs no PyTorch."""

import json
import os
from pathlib import Path
from typing import Any

from lissom import _core
from lissom.flags import Parser, count
from lissom.learn.evaluate import accuracy, costs, wells
from lissom.learn.evaluate.sets import SETS, Plan
from lissom.learn.evaluate.tables import finite, text_of
from lissom.learn.scenes import LAWS
from lissom.learn.trajectories import Proposer, Unchecked

SECTIONS = {"beams": accuracy.table, "wells": wells.table, "costs": costs.table}
VERSION = 1  # of the JSON


def main(arguments: list[str]) -> int:
    parser = Parser("evaluate", description="Measures networks on held-out scenes.")
    add = parser.add_argument
    add(
        "weights",
        nargs="*",
        metavar="WEIGHTS",
        help="files to compare; 'default' is the one that Lissom ships",
    )
    add("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="by default all")
    add("--sets", nargs="+", choices=SETS, help="of contact-free scenes, for beams and costs")
    add(
        "--laws",
        nargs="+",
        choices=LAWS,
        default=["planes", "coupled"],
        help="for wells; by default the plane laws",
    )
    add(
        "--fixes", nargs="+", choices=wells.FIXES, default=list(wells.FIXES), help="for wells; by default all"
    )
    add("--library", metavar="FILE", help="take irregular bodies from this asset library's test split")
    add("--scenes", type=count, default=16, metavar="N", help="in each row (16)")
    add("--steps", type=count, default=128, metavar="N", help="of each run (128)")
    add("--queries", type=count, default=8, metavar="N", help="in each step (8)")
    add("--seed", type=count, default=1, metavar="N", help="of the scenes (1)")
    add("--no-fallback", action="store_false", dest="falls_back", help="take proposals that lead uphill too")
    add("--json", action="store_true", help="print JSON in place of the tables")
    options = parser.parse_args(arguments)
    files = list(dict.fromkeys(options.weights or ["default"]))
    stems = [Path(file).stem for file in files]
    is_clear = len({*stems, "analytic", "lbfgs", "vbd", "auto"}) == len(files) + 4
    networks = {
        stem if is_clear else os.path.join(".", file): _core.Weights(
            None if file == "default" else os.fsencode(file)
        )
        for stem, file in zip(stems, files, strict=True)
    }
    proposers: dict[str, Proposer] = {
        name: one if options.falls_back else Unchecked(one) for name, one in networks.items()
    }
    flags = {key: getattr(options, key) for key in Plan._fields[1:]}
    plan = Plan(proposers, **flags)
    report: dict[str, Any] = {
        "version": VERSION,
        "plan": flags,
        "weights": {
            name: {
                key: json.loads(weights.metadata().get(key, "null"))
                for key in ("configuration", "provenance")
            }
            for name, weights in networks.items()
        },
    }
    for section in dict.fromkeys(options.sections):
        table = SECTIONS[section](plan)
        report[section] = table.rows
        if not options.json:
            print(text_of(table), flush=True)
    if options.json:
        print(json.dumps(finite(report), indent=1, allow_nan=False))
    return 0
