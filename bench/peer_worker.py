"""SolverVBD of NVIDIA's Newton engine on the CPU. peer.py runs it.

Usage: peer_worker.py PROBLEM.npz RESULT.npz

It answers its set-up with a line of JSON, and each line "STEPS SWEEPS DT" with one more, once RESULT is
written.
"""

import json
import os
import sys
import time
from typing import Any

import numpy as np


def add_solid(builder: Any, problem: Any, placement: dict[str, Any]) -> None:
    builder.add_soft_mesh(
        indices=problem["tets"].flatten().tolist(),
        density=float(problem["density"]),
        k_mu=float(problem["mu"]),
        k_lambda=float(problem["lam"]),
        k_damp=0.0,
        add_surface_mesh_edges=False,
        **placement,
    )
    # A particle without mass stays where it is.
    builder.particle_mass[:] = np.where(problem["held"], 0.0, builder.particle_mass).tolist()
    builder.color()


def add_film(builder: Any, problem: Any, placement: dict[str, Any]) -> None:
    builder.add_cloth_mesh(
        indices=problem["triangles"].flatten().tolist(),
        density=1.0,
        tri_ke=float(problem["mu"]),
        tri_ka=float(problem["lam"]),
        tri_kd=0.0,
        edge_ke=float(problem["hinge"]),
        edge_kd=0.0,
        **placement,
    )
    builder.particle_mass[:] = problem["masses"].tolist()
    builder.color()  # without the hinges' far corners: fewer colours, and so its faster sweep


def build(problem: Any) -> tuple[Any, Any, float]:
    """The model, its solver, and the seconds that they took."""
    import newton
    import warp

    began = time.perf_counter()
    builder = newton.ModelBuilder()
    placement = {"scale": 1.0, "pos": warp.vec3(0.0), "vel": warp.vec3(0.0), "rot": warp.quat_identity()}
    add = add_solid if "tets" in problem else add_film
    add(builder, problem, placement | {"vertices": problem["points"].tolist()})
    model, contact = builder.finalize(device="cpu"), {}
    if reach := float(problem.get("reach", 0)):
        model.soft_contact_mu = float(problem["friction"])
        contact = {
            "particle_enable_self_contact": True,
            "particle_self_contact_margin": reach,
            "particle_self_contact_gap": 0.6 * reach,
        }
    solver = newton.solvers.SolverVBD(model, iterations=1, **contact)
    return model, solver, time.perf_counter() - began


def main() -> None:
    # Warp reports on standard output, which would garble the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    problem = dict(np.load(sys.argv[1]))
    model, solver, setup_seconds = build(problem)
    print(json.dumps(setup_seconds), file=answers, flush=True)
    for line in sys.stdin:
        steps, sweeps, dt = line.split()
        solver.iterations = int(sweeps)
        states, control = [model.state(), model.state()], model.control()
        positions, seconds = [], []
        for _ in range(int(steps)):
            began = time.perf_counter()
            solver.step(*states, control, None, float(dt))
            seconds.append(time.perf_counter() - began)
            states.reverse()
            positions.append(states[0].particle_q.numpy().astype(float))
        np.savez(sys.argv[2], positions=positions)
        print(json.dumps(seconds), file=answers, flush=True)


if __name__ == "__main__":
    main()
