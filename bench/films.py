"""Films beside the peer: a loaded strip's time to its answer, a cloth's step, and the plain sweep."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from film_cases import POLYETHYLENE, Strip, film, sheet, vertex_masses, write_surface
from harness import (
    Array,
    Bench,
    Report,
    Target,
    fastest,
    figure,
    table,
    table_of_columns,
)
from peer import Peer, peer_name
from validation_cases import FAR, Result, Scene

STRIP, STRIP_DT, STRIP_STEPS = Strip(0.05), 1 / 60, 30
OUR_BAND, THEIR_BAND = 0.01, 0.05
PEER_RATES = (60, 200, 600, 2000, 6000, 20)  # steps a second
PEER_SWEEPS = tuple(2**power for power in range(13, 2, -1))
SPARE = 1.25  # on a setting's steps, since their cost is only estimated

# Both of the peer's moduli are then 1,000 N/m, and its hinges have 0.001 N at 64 vertices a side.
CLOTH = {"young": 2e6 / 3, "poisson": 1 / 3, "density": 50, "thickness": 0.004, "bending": 1e-3 / 63}
CLOTH_DT, HANGING_STEPS, FOLDED_STEPS = 1 / 600, 600, 120
REACH, LAYER_GAP, FRICTION = 0.005, 0.00499, 0.5  # the first two are between the layers' middles


def peer_for(bench: Bench, scene: Scene, loads: Callable[[Array], Array] | None = None) -> Peer:
    """With the mesh, the masses and the fixtures of our scene. `loads` gives added masses."""
    brief = scene | {"solver": scene["solver"] | {"method": "vbd"}, "simulation": {"steps": 1}}
    arrays, material = bench.run(brief, must_converge=False).arrays, scene["bodies"][0]["material"]
    points, faces = arrays["rest_positions"], arrays["faces"]
    masses = vertex_masses(Result(arrays, []), material) + (loads(points) if loads else 0)
    for fixture in scene["dirichlet"]:
        masses[arrays[f"fixture/{fixture['selector']}"]] = 0
    poisson, thickness = material["poisson"], material["thickness"]
    stiffness = material["young"] * thickness / (1 - poisson**2)
    cell = np.median(np.linalg.norm(points[faces[:, 0]] - points[faces[:, 1]], axis=1))
    problem = {
        "points": points,
        "triangles": faces,
        "masses": masses,
        "mu": stiffness * (1 - poisson) / 2,
        "lam": stiffness * poisson,
        "hinge": material.get("bending", stiffness * thickness**2 / 12) / cell,
        "reach": REACH if "friction_mu" in scene.get("contact", {}) else 0,
        "friction": FRICTION,
        "dt": scene["solver"]["dt"],
    }
    return Peer(bench.scratch, problem)


def steps_to_settle(ratios: Array, band: float) -> int | None:
    """The steps after which a ratio is near 1 to the end, if that is for at least as many again."""
    outside = np.flatnonzero(~(np.abs(ratios - 1) <= band))
    steps = int(outside[-1]) + 2 if len(outside) else 1
    return steps if 2 * steps <= len(ratios) else None


def search(peer: Peer, rest: Array, converged: float, cap: float, quick: bool) -> tuple[float, str]:
    """The peer's least seconds to settle, and its setting. None is given longer than the best so far."""
    best, setting = cap, "no setting settles sooner"
    for rate in PEER_RATES[:1] if quick else PEER_RATES:
        for sweeps in PEER_SWEEPS[5:7] if quick else PEER_SWEEPS:
            count = int(best / (sweeps * peer.simulate(3, 100)[1].min() / 100) * SPARE)
            if count == 0:
                continue
            ratios = STRIP.stretch(rest, peer.simulate(count, sweeps, 1 / rate)[0]) / converged
            if count > rate / 20 and ratios[count // 2 :].min() > 1 + THEIR_BAND:
                break  # it stays too long for over a period, and fewer sweeps leave it longer still
            if not abs(ratios[-1] - 1) <= THEIR_BAND:
                continue
            frames, seconds = peer.simulate(2 * count, sweeps, 1 / rate)
            steps = steps_to_settle(STRIP.stretch(rest, frames) / converged, THEIR_BAND)
            if steps is not None and steps * seconds.min() < best:
                best, setting = steps * seconds.min(), f"{steps} steps of 1/{rate} s, {sweeps:,} sweeps each"
    return best, setting


def strip(bench: Bench) -> Report:
    scene = STRIP.scene(STRIP_DT, STRIP_STEPS)
    exact = {"solver": {"method": "newton", "tolerance": 1e-7}, "simulation": {"static": True}}
    at_rest = bench.run(scene | exact).arrays
    rest = at_rest["rest_positions"]
    converged = float(STRIP.stretch(rest, at_rest["positions"])[-1])
    runs = [bench.run(scene).arrays for _ in range(bench.rounds)]
    steps = steps_to_settle(STRIP.stretch(rest, runs[0]["positions"]) / converged, OUR_BAND)
    if steps is None:
        raise RuntimeError("the strip does not settle at its static stretch")
    ours = min(run["step_seconds"][:steps].sum() for run in runs)
    cap = 0.2 if bench.quick else 10
    peer = peer_for(bench, scene, lambda points: STRIP.load * STRIP.shares(points))
    theirs, setting = search(peer, rest, converged, cap, bench.quick)
    gain = f"{'over ' if theirs == cap else ''}{figure(theirs / ours, 2)}"
    rows = [
        ["Lissom, to 1 %", f"{steps} steps of 1/60 s, by default", figure(1e3 * ours), ""],
        [f"{peer_name()}, to 5 %", setting, figure(1e3 * theirs), f"**{gain}**"],
    ]
    targets = [Target(f"the strip 100 times sooner than {peer_name()}", theirs >= 100 * ours)]
    figures = table(["", "setting", "time (ms)", "over Lissom's"], rows)
    figures += f"\n\nThe mesh's converged stretch is {figure(1e6 * converged, 4)} µm."
    headline = (
        f"A loaded strip of {figure(1e6 * POLYETHYLENE['thickness'], 2)} µm is within 1 % of its stretch "
        f"after {figure(1e3 * ours, 2)} ms: {gain} times sooner than {peer_name()} is within 5 %."
    )
    return Report(figures, headline, targets)


def hanging(side: int, steps: int) -> Scene:
    """Falls from the level, held by two corners."""
    corners = {
        name: {"sphere": {"center": [x, 0, 0], "radius": 1e-3}} for x, name in enumerate(["left", "right"])
    }
    return {
        "bodies": [film("cloth", ((1, 1), (side - 1, side - 1)), CLOTH)],
        "selectors": corners,
        "dirichlet": [{"selector": name} for name in corners],
        "contact": {"enabled": False},
        "solver": {"dt": CLOTH_DT},
        "simulation": {"steps": steps},
    }


def folded(folder: Path, side: int, steps: int) -> Scene:
    """Folded in half. The lower layer is held at both ends, and sags under the upper one."""
    points, triangles = sheet((1, 1), (side - 1, side - 1))
    is_upper = points[:, 0] > 0.5
    points[is_upper] = points[is_upper] * [-1, 1, 1] + [1, 0, LAYER_GAP]
    ends = {
        name: {"box": {"min": [x, -FAR, 0], "max": [x, FAR, 0]}}
        for name, x in (("hem", 0), ("fold", points[:, 0].max()))
    }
    return {
        "bodies": [film("cloth", write_surface(folder / "folded.obj", points, triangles), CLOTH)],
        "selectors": ends,
        "dirichlet": [{"selector": name} for name in ends],
        "contact": {"friction_mu": FRICTION, "d_hat": REACH - CLOTH["thickness"]},
        "solver": {"dt": CLOTH_DT},
        "simulation": {"steps": steps},
    }


def mean_of_ten_sweeps(peer: Peer, steps: int) -> float:
    return float(peer.simulate(steps, 10)[1].mean())


def cloth(bench: Bench) -> Report:
    side, hung, lying = (12, 10, 10) if bench.quick else (64, HANGING_STEPS, FOLDED_STEPS)
    # Without contact the peer's time does not depend on the state.
    cases = {"hanging": (hanging(side, hung), 10), "folded": (folded(bench.scratch, side, lying), lying)}
    columns, targets, gains = {}, [], []
    for case, (scene, peer_steps) in cases.items():
        jobs: dict[str, Callable[[], Any]] = {
            "ours": partial(bench.run, scene),
            "peer": partial(mean_of_ten_sweeps, peer_for(bench, scene), peer_steps),
        }
        rounds = bench.interleave(jobs, repeats_within=60)
        run, theirs, name = fastest(rounds["ours"]), min(rounds["peer"]), peer_name()
        gain = theirs / run.mean_seconds
        columns[case] = {
            "Lissom, mean step (ms)": figure(1e3 * run.mean_seconds),
            "Lissom, slowest step (ms)": figure(1e3 * run.arrays["step_seconds"].max()),
            "Lissom, mean iterations": figure(run.arrays["iterations"].mean(), 2),
            f"{name}, ten sweeps (ms)": figure(1e3 * theirs),
            f"{name} over Lissom's mean": f"**{figure(gain)}**",
        }
        targets.append(Target(f"{case}: a converged step twice as fast as ten sweeps of {name}", gain >= 2))
        gains.append(figure(gain, 2))
    headline = (
        f"A converged step of a {side} x {side} cloth is {gains[0]} times as fast as Newton's ten sweeps "
        f"when it hangs, and {gains[1]} times when it lies folded on itself."
    )
    return Report(table_of_columns("", columns), headline, targets)


def film_sweep(bench: Bench) -> Report:
    side, sweeps = 12 if bench.quick else 64, 100
    scene = hanging(side, 30)
    scene["solver"] |= {"method": "vbd", "num_iterations": sweeps}

    def with_bending(precision: str) -> float:
        run = bench.run(scene, must_converge=False, flags=["--precision", precision])
        return 1e9 * float(np.median(run.arrays["step_seconds"])) / (sweeps * side**2)

    def membrane(precision: str) -> float:
        return next(cost for key, cost in bench.sweep(scene).items() if key.endswith(precision))

    def of_peer(peer: Peer) -> float:
        return 1e9 * peer.ten_sweeps() / (10 * side**2)

    jobs: dict[str, Callable[[], float]] = {}
    for precision in ("float64", "float32"):
        jobs[f"Lissom, {precision}"] = partial(with_bending, precision)
        jobs[f"Lissom, {precision}, the membrane alone"] = partial(membrane, precision)
    peer = peer_name()
    jobs[peer] = partial(of_peer, peer_for(bench, scene))
    costs = {name: min(rounds) for name, rounds in bench.interleave(jobs).items()}
    gain = costs[peer] / costs["Lissom, float64"]
    rows = [
        [name, figure(cost), f"**{figure(gain)}**" if name == peer else ""] for name, cost in costs.items()
    ]
    targets = [Target(f"a film's sweep 50 times as fast as that of {peer}", gain >= 50)]
    return Report(table(["", "ns per vertex and sweep", "over Lissom's in float64"], rows), "", targets)
