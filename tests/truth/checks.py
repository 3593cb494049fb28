"""Each check gives the relative errors of one seed's run, by name."""

import warnings

import numpy as np
from draft import Form
from jobs import DENSITY, draft_of
from scipy.spatial.transform import Rotation

import lissom

SAME, REFINED, BALANCED, DERIVED = 1e-3, 0.05, 0.01, 0.01  # the bounds
TIGHT, NUDGE = 1e-8, 1e-3  # of differences: the tolerance, and the step as a share of the parameter
FAINT = 1e-3  # of the loss: a change for the whole parameter that those no longer resolve to 1 %


class Run:
    """A run's displacements and its supports' forces, in SI units and the scene's own axes."""

    def __init__(self, seed, form=None, overrides=None, **options):
        self.draft = draft = draft_of(seed, form or Form())
        with warnings.catch_warnings(action="ignore"):
            self.result = lissom.run(draft.scene, overrides, all_vertices=True, threads=1, **options)
        moves = self.result["all_positions"] - self.result.scene.rest_positions
        self.moves = moves[:, draft.tracked] @ draft.form.turn / draft.form.unit
        self.forces = (
            np.stack([self.result[f"force/{name}"] for name in draft.own_supports], 1) @ draft.form.turn
        )
        # A press fit is announced, which says nothing against its answer.
        self.doubts = sorted({doubt["kind"] for doubt in self.result.warnings} - {"initial_overlap"})


def largest(vectors):
    return float(np.linalg.norm(vectors, axis=-1).max())


def forms_of(seed):
    return {
        "moved": Form(shift=1000),
        "turned": Form(turn=Rotation.random(random_state=seed).as_matrix()),
        "millimetres": Form(unit=1000),
        "renumbered": Form(numbering=seed),
        "distant body": Form(has_distant_body=True),
    }


def sameness(seed, run):
    errors = {}
    for name, form in forms_of(seed).items():
        other = Run(seed, form)
        errors[name] = max(
            largest(other.moves - run.moves) / largest(run.moves),
            largest(other.forces - run.forces) / largest(run.forces),
        )
    return errors


def refinement(seed, run):
    """With half the cells' size, half the step and a tenth of the tolerance. An event may be a frame off."""
    fine = Run(seed, Form(fineness=2), {"solver.tolerance": 1e-5})
    forces = low = high = fine.forces[1::2]
    if not run.draft.is_static:
        forces = (fine.forces[::2] + fine.forces[1::2]) / 2
        near = np.pad(forces, ((1, 1), (0, 0), (0, 0)), "edge")
        low, high = (pick([near[:-2], forces, near[2:]], axis=0) for pick in (np.min, np.max))
    return {
        "refined motion": largest(fine.moves[1::2] - run.moves) / largest(fine.moves),
        "refined forces": largest(run.forces - np.clip(run.forces, low, high)) / largest(forces),
    }


def balances(run):
    """The momentum is that of the last frame, by when the corners' velocities speak for the edge nodes."""
    draft, result = run.draft, run.result
    masses, dt = result.scene.masses, result.scene.dt
    if draft.scene["bodies"][0]["kind"] == "rigid":  # a box, whose corners have its mean velocity
        masses = np.full(8, DENSITY * np.ptp(result.scene.rest_positions, axis=0).prod() / 8)
    time = result["time"] - (0 if draft.is_static else dt / 2)
    net = masses.sum() * draft.gravity + sum(load(time) for load in draft.applied) - run.forces.sum(axis=1)
    if draft.is_static:
        return {"momentum": largest(net) / largest(run.forces)}
    first = masses.sum() * np.array(draft.scene["bodies"][0].get("velocity", [0, 0, 0]))
    missing = masses @ result["all_velocities"][-1] - first - dt * net.sum(axis=0)
    energy = result["kinetic_energy"] + result["stored_energy"]
    lost = sum(result[f"{name}_loss"] for name in ("damping", "friction", "damage", "time_step"))
    kept = energy - result["work"]  # which nothing can add to
    scale = max(energy.max(), np.abs(result["work"]).max(), lost.max())
    return {
        "momentum": largest(missing) / (dt * np.linalg.norm(run.forces, axis=2).sum(axis=0).max()),
        "energy": max(np.ptp(kept + lost), (kept - np.minimum.accumulate(kept)).max()) / scale,
    }


class Loss:
    """Weighs the last displacements and the mean forces at random. Each part is about 1 at most."""

    def __init__(self, random, run):
        self.of_moves, self.of_forces = np.zeros_like(run.moves), np.zeros_like(run.forces)
        self.of_moves[-1] = random.normal(size=3) + random.normal(size=run.moves.shape[1:])
        self.of_moves /= run.moves.shape[1] * largest(run.moves)
        self.of_forces[:] = random.normal(size=run.forces.shape[1:]) / (len(run.forces) * largest(run.forces))

    def at(self, run):
        places = run.result["all_positions"][:, run.draft.tracked]  # a parameter may move the rest shape too
        return np.vdot(self.of_moves, places) + np.vdot(self.of_forces, run.forces)

    def slope(self, run, path):
        seeds = {f"force/{name}": self.of_forces[:, i] for i, name in enumerate(run.draft.own_supports)}
        seeds["all_positions"] = np.zeros_like(run.result["all_positions"])
        seeds["all_positions"][:, run.draft.tracked] = self.of_moves
        return run.result.backward(seeds)[path]


def gradients(seed, run):
    """At the default tolerance and at a finer one. Where the differences show a kink, it need only exist."""
    random = np.random.default_rng([seed, 1])
    loss, path = Loss(random, run), str(random.choice(run.draft.parameters))
    value = run.result.scene[path]
    recorded = [
        Run(seed, None, overrides, differentiable=True)
        for overrides in ({}, {"solver.tolerance": 10.0 ** -random.integers(5, 9)})
    ]
    slopes = np.array([value * loss.slope(one, path) for one in recorded])
    losses = [
        loss.at(Run(seed, None, {path: value * (1 + share), "solver.tolerance": TIGHT}))
        for share in (-NUDGE, 0, NUDGE)
    ]
    sides = np.diff(losses) / NUDGE
    scale = max(abs(sides.mean()), FAINT)
    errors = {"recorded": largest(recorded[0].moves - run.moves) / largest(run.moves)}
    if np.ptp(sides) < 2 * DERIVED * scale or not np.isfinite(slopes).all():
        errors["gradient"], errors["finer gradient"] = np.abs(slopes - sides.mean()) / scale
    return errors


CHECKS = {
    "same": sameness,
    "refined": refinement,
    "balanced": lambda _, run: balances(run),
    "derived": gradients,
}
BOUNDS = {
    **dict.fromkeys([*forms_of(0), "recorded"], SAME),
    **dict.fromkeys(["refined motion", "refined forces"], REFINED),
    **dict.fromkeys(["momentum", "energy"], BALANCED),
    **dict.fromkeys(["gradient", "finer gradient"], DERIVED),
}
