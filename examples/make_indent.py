"""Makes indent.csv. No machine measured it: it is indent.yaml on a finer mesh, with noise."""

import argparse
from pathlib import Path

import numpy as np

import lissom

FOLDER = Path(__file__).parent
TRUTH = {"bodies.pad.material.young": 2e5, "contact.friction_mu": 0.45}


def record(fineness: int = 2, noise: float = 0.02) -> str:
    """The mesh is `fineness` times as fine along each axis, and `noise` is a share of the largest force."""
    scene = lissom.load(FOLDER / "indent.yaml", TRUTH)
    cells = [fineness * count for count in scene["bodies.pad.mesh.box.cells"]]
    # Implicit Euler gives the force of each frame's instant, as a load cell does.
    result = lissom.run(scene, {"bodies.pad.mesh.box.cells": cells, "solver.integrator": "euler"})
    times = np.arange(10, 201) / 100
    forces = np.stack([np.interp(times, result["time"], result["force/ball"][:, axis]) for axis in (0, 2)], 1)
    forces += noise * np.abs(forces).max() * np.random.default_rng(0).standard_normal(forces.shape)
    rows = [f"{time:.2f};{-along:.4f};{up:.4f}" for time, (along, up) in zip(times, forces, strict=True)]
    head = ["Indentation and slide (simulated)", "", "Time;Fx;Fz", "s;N;N"]
    return "\n".join(head + rows).replace(".", ",") + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fineness", type=int, default=2)
    parser.add_argument("--noise", type=float, default=0.02)
    parser.add_argument("--out", type=Path, default=FOLDER / "indent.csv")
    options = parser.parse_args()
    options.out.write_text(record(options.fineness, options.noise))
