"""Whether irregular bodies survive a fall into a well, by contact law and by fix of the carriers' drift."""

from dataclasses import replace
from typing import Any

import numpy as np

from lissom.learn.evaluate.sets import USUAL, Plan, cells_of
from lissom.learn.evaluate.tables import Table
from lissom.learn.settings import Carriers, Contact
from lissom.learn.trajectories import follow

WELL = Contact(bodies=(2, 2), sides=(3, 4), irregular=1, pinned=0, resting=0, walls=1, obstacles=(0, 0))
FIXES = {
    "default": Carriers(),
    "none": Carriers(weight=0),
    "weight_0.02": Carriers(weight=0.02),
    "weight_0.05": Carriers(weight=0.05),
    "weight_0.2": Carriers(weight=0.2),
    "reset": Carriers(weight=0, reset=True),
    "both": Carriers(weight=0.05, reset=True),
    "hex_at_tets": Carriers(energy="hex_at_tets"),
}


def table(plan: Plan) -> Table:
    rows: list[dict[str, Any]] = []
    for law in plan.laws:
        for fix in plan.fixes:
            cases = plan.draw(law, replace(USUAL, contact=WELL, carriers=FIXES[fix]))
            for solver, weights in plan.networks.items():
                runs = [follow(case, weights, plan.steps, plan.queries) for case in cases]
                rows.append(
                    {
                        "law": law,
                        "fix": fix,
                        "cells": cells_of(cases),
                        "solver": solver,
                        "survivors": sum(run.has_survived for run in runs),
                        "intact": sum(run.has_survived and run.worst("inverted_cells") == 0 for run in runs),
                        "residual": float(np.median([run.residual for run in runs])),
                        "truncation": float(np.median([run.mean("truncation") for run in runs])),
                        "rejected": float(np.mean([np.mean(run.rejected or 1) for run in runs])),
                        **{
                            name: float(np.median([run.worst(name) for run in runs]))
                            for name in ("penetration", "carrier_edge_ratio", "tet_edge_ratio")
                        },
                    }
                )
    caption = (
        f"Wells: {plan.scenes} scenes of two bodies, for {plan.steps} steps of {plan.queries} queries.\n"
        "A survivor takes every step, never sinks in by three radii, and ends with no inverted tet.\n"
        "An intact one never inverts a cell either. Penetration and edge ratios: medians of the worst."
    )
    columns = {
        "law": ("law", ""),
        "fix": ("fix", ""),
        "solver": ("solver", ""),
        "survivors": ("survivors", "d"),
        "intact": ("intact", "d"),
        "residual": ("residual", ".1e"),
        "penetration": ("penetration", ".2f"),
        "carrier_edge_ratio": ("carrier edge", ".2f"),
        "tet_edge_ratio": ("tet edge", ".2f"),
        "truncation": ("truncation", ".1%"),
        "rejected": ("rejected", ".1%"),
    }
    return Table(caption, columns, rows)
