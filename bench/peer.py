"""SolverVBD of NVIDIA's Newton engine, on the CPU, with the very mesh that Lissom generates."""

import functools
import time
from importlib.metadata import version
from typing import Any

import numpy as np

from harness import DENSITY, DT, POISSON, YOUNG, Array, Beam, Bench


def describe() -> str:
    return f"Newton {version('newton')}, Warp {version('warp-lang')}"


class Peer:
    def __init__(self, points: Array, tets: Array) -> None:
        # Imported late: sections without the peer run where it is not installed.
        import warp

        warp.config.log_level = warp.LOG_WARNING
        import newton

        began = time.perf_counter()
        builder = newton.ModelBuilder()
        builder.add_soft_mesh(
            vertices=points.tolist(),
            indices=tets.flatten().tolist(),
            density=DENSITY,
            k_mu=YOUNG / (2 * (1 + POISSON)),
            k_lambda=YOUNG * POISSON / ((1 + POISSON) * (1 - 2 * POISSON)),
            k_damp=0.0,
            add_surface_mesh_edges=False,
            scale=1.0,
            pos=warp.vec3(0.0),
            vel=warp.vec3(0.0),
            rot=warp.quat_identity(),
        )
        # A particle without mass stays where it is.
        builder.particle_mass[:] = np.where(points[:, 0] > 0, builder.particle_mass, 0.0).tolist()
        builder.color()
        self.model = builder.finalize(device="cpu")
        self.solver: Any = newton.solvers.SolverVBD(self.model, iterations=1)
        self.setup_seconds = time.perf_counter() - began
        self.simulate(steps=1, sweeps=1)  # compiles its kernels

    def simulate(self, steps: int, sweeps: int) -> tuple[Array, Array]:
        """From rest: the positions after each step, and each step's seconds."""
        self.solver.iterations = sweeps
        states, control = [self.model.state(), self.model.state()], self.model.control()
        positions, seconds = [], []
        for _ in range(steps):
            began = time.perf_counter()
            self.solver.step(*states, control, None, DT)
            seconds.append(time.perf_counter() - began)
            states.reverse()
            positions.append(states[0].particle_q.numpy().astype(float))
        return np.array(positions), np.array(seconds)

    def ten_sweeps(self) -> float:
        """The seconds of such a step. They do not depend on the state, so two steps do."""
        return float(self.simulate(steps=2, sweeps=10)[1].min())


@functools.cache
def peer_on(bench: Bench, beam: Beam) -> Peer:
    mesh = bench.run(beam.scene(steps=1)).arrays
    return Peer(mesh["tet_positions"], mesh["tets"])
