"""SolverVBD of NVIDIA's Newton engine on the CPU, in whichever release this interpreter has. peer.py runs it.

Usage: peer_worker.py PROBLEM.npz RESULT.npz

It answers its set-up with a line of JSON, and each line "STEPS SWEEPS" with one more, once RESULT is written.
"""

import json
import os
import sys
import time
from typing import Any

import numpy as np


def build(problem: Any) -> tuple[Any, Any, float]:
    """The model, its solver, and the seconds that they took."""
    import newton
    import warp

    began = time.perf_counter()
    builder = newton.ModelBuilder()
    builder.add_soft_mesh(
        vertices=problem["points"].tolist(),
        indices=problem["tets"].flatten().tolist(),
        density=float(problem["density"]),
        k_mu=float(problem["mu"]),
        k_lambda=float(problem["lam"]),
        k_damp=0.0,
        add_surface_mesh_edges=False,
        scale=1.0,
        pos=warp.vec3(0.0),
        vel=warp.vec3(0.0),
        rot=warp.quat_identity(),
    )
    # A particle without mass stays where it is.
    builder.particle_mass[:] = np.where(problem["held"], 0.0, builder.particle_mass).tolist()
    builder.color()
    model = builder.finalize(device="cpu")
    solver = newton.solvers.SolverVBD(model, iterations=1)
    return model, solver, time.perf_counter() - began


def main() -> None:
    # Warp reports on standard output, which would garble the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    problem = dict(np.load(sys.argv[1]))
    model, solver, setup_seconds = build(problem)
    print(json.dumps(setup_seconds), file=answers, flush=True)
    for line in sys.stdin:
        steps, solver.iterations = map(int, line.split())
        states, control = [model.state(), model.state()], model.control()
        positions, seconds = [], []
        for _ in range(steps):
            began = time.perf_counter()
            solver.step(*states, control, None, float(problem["dt"]))
            seconds.append(time.perf_counter() - began)
            states.reverse()
            positions.append(states[0].particle_q.numpy().astype(float))
        np.savez(sys.argv[2], positions=positions)
        print(json.dumps(seconds), file=answers, flush=True)


if __name__ == "__main__":
    main()
