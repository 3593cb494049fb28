"""The small grasp of which batches are timed."""

from typing import Any

JAWS = {"left": 1, "right": -1}
YOUNG = "bodies.0.material.young"


def small_grasp() -> dict[str, Any]:
    """Two jaws, which controls move, on a block of 343 nodes."""
    material = {"young": 1e5, "poisson": 0.4, "density": 1000, "loss_factor": 0.3, "damping_frequency": 20}
    jaws = [
        {"name": name, "normal": [way, 0, 0], "offset": min(0.04 * way, 0) - 2e-4, "motion": {}}
        for name, way in JAWS.items()
    ]
    return {
        "bodies": [{"mesh": {"box": {"size": [0.04] * 3, "cells": [3] * 3}}, "material": material}],
        "contact": {"friction_mu": 0.6, "colliders": [*jaws, {"name": "table"}]},
        "solver": {"dt": 0.01},
        "simulation": {"steps": 12},
    }


def controls_at(step: int, steps: int) -> dict[str, Any]:
    """The jaws close in the first half, and lift in the second."""
    closed, lifted = 2e-4 * min(step, steps / 2), 2e-4 * max(step - steps / 2, 0) ** 2
    return {
        f"contact.colliders.{name}.motion.translate": [way * closed, 0, lifted] for name, way in JAWS.items()
    }
