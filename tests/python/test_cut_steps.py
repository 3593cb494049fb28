"""Steps whose contacts will not settle are taken in pieces."""

import warnings

import numpy as np
import pytest

import lissom

DT, DENSITY = 0.01, 1000


def blow(speed, friction, **solver):
    """A hard cube strikes a soft one at over the soft one's speed of sound."""

    def cube(name, side, cells, young, **keys):
        material = {"young": young, "poisson": 0.3, "density": DENSITY}
        return {
            "name": name,
            "mesh": {"box": {"size": [side] * 3, "cells": [cells] * 3}},
            "material": material,
            "order": 1,  # so that the vertices tell the momentum
            **keys,
        }

    thrown = {"velocity": [speed / 5, 0, -speed], "rotate": {"axis": [1, 2, 0], "degrees": 30}}
    return {
        "bodies": [
            cube("soft", 0.1, 2, 1e5, translate=[0, 0, 0.01]),
            cube("hard", 0.05, 1, 1e9, translate=[0.02, 0.03, 0.2], **thrown),
        ],
        "contact": {
            "colliders": [{"name": "floor", "kind": "plane"}],
            "friction_mu": friction,
            "law": "barrier",
        },
        "solver": {"dt": DT, "integrator": "euler", **solver},
        "simulation": {"steps": 2},
    }


def quiet_run(keys):
    with warnings.catch_warnings(action="ignore", category=lissom.LissomWarning):
        result = lissom.run(keys, all_vertices=True)
    return result, [warning["kind"] for warning in result.warnings]


def test_cut_steps_converge_and_their_forces_balance_the_momentum():
    cuts = 0
    for speed, friction in [(30, 1), (20, 2), (30, 2)]:
        result, kinds = quiet_run(blow(speed, friction))
        cuts += "cut" in kinds
        assert result["converged"].all()
        assert list(result["time"]) == [DT, 2 * DT] and list(result["step"]) == [1, 2]
        corners = result["tet_positions"][result["tets"]]
        volumes = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])) / 6
        masses = np.bincount(result["tets"].ravel(), np.repeat(DENSITY * volumes / 4, 4))
        first = DENSITY * 0.05**3 * np.array([speed / 5, 0, -speed])
        impulses = DT * np.cumsum([0, 0, -9.81 * masses.sum()] - result["force/floor"], axis=0)
        assert masses @ result["all_velocities"] == pytest.approx(first + impulses, abs=1e-3 * abs(first[2]))
    assert cuts >= 2


def test_with_a_limit_on_the_iterations_no_step_is_cut_to_converge():
    result, kinds = quiet_run(blow(30, 2, max_iterations=250))
    assert "unconverged" in kinds and "cut" not in kinds
    assert result["iterations"].max() >= 250  # a step that would pass through has that limit in each substep
