"""Error against time for every method and the peer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from harness import Array, Beam, Bench, ProgramError, Report, Target, figure, percent, table
from peer import peer_name, peer_on

STEPS = 15  # about one swing
REFERENCE_TOLERANCE = 1e-10
TOLERANCES = {"auto": (1e-1, 1e-2, 1e-4, 1e-6), "newton": (1e-1, 1e-2, 1e-4)}
SWEEPS = (1, 10, 100, 1000)
PEER_SWEEPS = (1, 3, 10, 30, 100)
CONTROL, CONTROL_SWEEPS = Beam((4, 1, 1)), 2000  # coarse enough for the peer to converge

AUTO, NEWTON = "Lissom auto (default)", "Lissom newton"
VBD, CHEBYSHEV, PEER = "Lissom vbd", "Lissom vbd, Chebyshev", "NVIDIA Newton, SolverVBD"
COLOURS = {AUTO: "#0b62d6", NEWTON: "#7a4fc9", VBD: "#12957a", CHEBYSHEV: "#d9930d", PEER: "#d1403f"}
INK, FAINT = "#23272e", "#6b7280"


class Point(NamedTuple):
    milliseconds: float
    error: float


def our_settings() -> dict[tuple[str, str], dict[str, Any]]:
    settings: dict[tuple[str, str], dict[str, Any]] = {}
    for name, method in ((AUTO, "auto"), (NEWTON, "newton")):
        for tolerance in TOLERANCES[method]:
            settings[name, f"1e{np.log10(tolerance):.0f}"] = {"method": method, "tolerance": tolerance}
    for name, keys in ((VBD, {}), (CHEBYSHEV, {"acceleration": {"enabled": True}})):
        for sweeps in SWEEPS:
            settings[name, str(sweeps)] = {"method": "vbd", "num_iterations": sweeps, **keys}
    return settings


class Reference:
    def __init__(self, bench: Bench, beam: Beam, steps: int = STEPS) -> None:
        self.steps = steps
        self.peer = peer_on(bench, beam)
        scene = beam.scene(steps, method="newton", tolerance=REFERENCE_TOLERANCE)
        self.result = bench.run(scene, 0).arrays

    def judge(self, surface: Array, seconds: Array) -> Point:
        exact, rest = self.result["positions"], self.result["rest_positions"]
        error, peak = (np.linalg.norm(exact - other, axis=2).max() for other in (surface, rest))
        return Point(1e3 * seconds.mean(), error / peak)

    def judge_peer(self, sweeps: int) -> Point:
        positions, seconds = self.peer.simulate(self.steps, sweeps)
        return self.judge(positions[:, self.result["surface_vertex_indices"]], seconds)


def measure(bench: Bench, beam: Beam) -> dict[tuple[str, str], Point]:
    """By method and setting."""
    reference = Reference(bench, beam)

    def ours(solver: dict[str, Any]) -> Point:
        scene = beam.scene(STEPS, **solver)
        try:
            result = bench.run(scene, must_converge=solver["method"] != "vbd").arrays
        except ProgramError as error:
            if solver["method"] != "vbd" or error.status != 3:
                raise
            return Point(np.nan, np.nan)
        return reference.judge(result["positions"], result["step_seconds"])

    jobs: dict[tuple[str, str], Callable[[], Point]] = {
        **{key: partial(ours, solver) for key, solver in our_settings().items()},
        **{(PEER, str(sweeps)): partial(reference.judge_peer, sweeps) for sweeps in PEER_SWEEPS},
    }
    return {key: min(rounds) for key, rounds in bench.interleave(jobs, repeats_within=1.0).items()}


def draw(points: dict[tuple[str, str], Point], beam: Beam, path: Path) -> None:
    canvas = Figure(figsize=(8.6, 5.2), dpi=110, layout="constrained")
    axes = canvas.subplots()
    for method, colour in COLOURS.items():
        curve = {setting: point for (name, setting), point in points.items() if name == method}
        width = 2.6 if method == AUTO else 1.6
        axes.loglog(
            *zip(*curve.values(), strict=True), "o-", color=colour, lw=width, mec="white", label=method
        )
        labels: dict[float, tuple[Point, list[str]]] = {}  # settings that made the same steps share one
        for setting, point in curve.items():
            labels.setdefault(point.error, (point, []))[1].append(setting)
        for point, settings in labels.values():
            below = method == CHEBYSHEV
            axes.annotate(
                ", ".join(settings),
                point,
                xytext=(-4, -11) if below else (5, 5),
                textcoords="offset points",
                ha="right" if below else "left",
                color=colour,
                size=8.5,
            )
    axes.set_xlabel("time per step on one thread (ms)", color=INK)
    axes.set_ylabel("largest error over the peak displacement", color=INK)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.margins(0.07)
    axes.grid(color="#e8eaee")
    axes.tick_params(which="both", length=0, colors=FAINT)
    for spine in axes.spines.values():
        spine.set_visible(False)
    axes.legend(loc="lower left", fontsize=9, frameon=False, labelcolor=INK)
    canvas.suptitle("Error against time: lower and further left is better", x=0.01, ha="left", color=INK)
    subtitle = f"A clamped beam of {beam}, {STEPS} steps. Labels give the tolerance or the sweeps per step."
    axes.set_title(subtitle, loc="left", size=9, color=FAINT)
    canvas.savefig(path, metadata={"Software": None}, pil_kwargs={"optimize": True})


def accuracy(bench: Bench) -> Report:
    beam = bench.beams[0]
    points = measure(bench, beam)
    draw(points, beam, bench.images / "error_against_time.png")
    rows = [
        [*key, figure(milliseconds), f"{error:.1e}"] if np.isfinite(error) else [*key, "", "diverged"]
        for key, (milliseconds, error) in points.items()
    ]
    control = Reference(bench, CONTROL, steps=5).judge_peer(CONTROL_SWEEPS).error
    return Report(
        table(["method", "tolerance or sweeps", "ms a step", "error"], rows)
        + f"\n\nBoth programs solve the same problem: on a beam of {CONTROL}, with {CONTROL_SWEEPS:,} sweeps "
        f"a step, Newton's error is {percent(control)}.",
        f"At the default tolerance the solver leaves {percent(points[AUTO, '1e-4'].error)} of the peak "
        f"motion; ten sweeps of {peer_name()} leave {percent(points[PEER, '10'].error)}.",
        [Target("the converged peer is within 1 % of the reference", control < 0.01)],
    )
