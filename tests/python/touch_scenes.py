"""Small scenes whose contact is known."""

import numpy as np
from small_scenes import box

G = 9.81
SIZE = np.array([0.04, 0.02, 0.01])
AREA = SIZE[0] * SIZE[1]
GAP = 1e-5
GEL = {"young": 1e5, "poisson": 0.0, "density": 1000, "loss_factor": 0.5, "damping_frequency": 30}


def gel(cells=(4, 2, 1), **changes):
    return {"name": "gel", "mesh": box(SIZE.tolist(), list(cells)), "material": dict(GEL)} | changes


def slab(name, size, at, mass=0.1, cells=(1, 1, 1)):
    return {"name": name, "kind": "rigid", "mesh": box(size, list(cells)), "translate": at, "mass": mass}


def squeezed(cells=(4, 2, 1), **changes):
    """A gel on its base, under a lid that controls move."""
    lid = {"name": "lid", "normal": [0, 0, -1], "offset": -SIZE[2] - GAP, "motion": {}}
    return {
        "bodies": [gel(cells, **changes)],
        "selectors": {"base": {"side": "-z"}, "face": {"side": "+z"}},
        "dirichlet": [{"name": "base", "selector": "base"}],
        "contact": {"friction_mu": 0, "colliders": [lid]},
        "body_force": [0, 0, 0],
        "solver": {"dt": 0.01, "tolerance": 1e-6},
        "simulation": {"steps": 4},
    }


def on_plate(body, gravity=(0, 0, -G), cells=(1, 1, 1)):
    """A body lies on the middle of a held rigid plate, twice as long and as wide as the gel."""
    plate = slab("plate", [0.08, 0.04, 0.01], [-0.02, -0.01, -0.01 - GAP], cells=cells)
    return {
        "bodies": [plate, body],
        "selectors": {"stand": {"body": "plate"}, "face": {"body": "plate", "side": "+z"}},
        "dirichlet": [{"name": "stand", "selector": "stand"}],
        "contact": {"friction_mu": 0.8},
        "body_force": list(gravity),
        "solver": {"dt": 0.01, "tolerance": 1e-6},
        "simulation": {"steps": 4},
    }


def after(simulation, steps, controls=None):
    return [simulation.step(controls) for _ in range(steps)][-1]
