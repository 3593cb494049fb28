"""A picture of the fit: the curves, and below them what is left."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from lissom.fit.matching import Match
from lissom.fit.search import Search

MOST_PANELS = 6
MOST_DOTS = 5000


def plot(search: Search, title: str, file: Path) -> None:
    misfit = search.misfit
    rows, along = misfit.rows, misfit.abscissa.values
    sizes = [-np.abs(curve.values / curve.factor).max() for curve in misfit.curves]
    shown = sorted(np.argsort(sizes, kind="stable")[:MOST_PANELS])
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(2.5 + 4.5 * len(shown), 5.5), layout="constrained")
        panels = figure.subplots(2, len(shown), sharex=True, squeeze=False, height_ratios=[3, 1])
        for (above, below), i in zip(panels.T, shown, strict=True):
            curve, fitted = misfit.curves[i], search.best.fitted[i]
            dots = {"color": "0.45", "markersize": 3, "rasterized": len(along) > MOST_DOTS}
            above.plot(along, curve.values, ".", label="measured", **dots)
            above.plot(along[rows], fitted, color="C3", label="fitted")
            above.set_ylim(above.get_ylim())  # a start that is far off may leave the picture
            above.plot(along[rows], search.first.fitted[i], "--", color="C0", linewidth=1, label="start")
            above.set_ylabel(_label_of(curve))
            below.axhline(0, color="C3", linewidth=1)
            below.plot(along[rows], curve.values[rows] - fitted, ".", **dots)
            below.set(xlabel=_label_of(misfit.abscissa), ylabel="measured - fitted")
        panels[0, 0].legend(frameon=False)
        figure.suptitle(title, fontsize="medium")
        figure.savefig(file, dpi=110)


def _label_of(match: Match) -> str:
    return (match.column.name or str(match.signal)) + (f" ({match.column.unit})" if match.column.unit else "")
