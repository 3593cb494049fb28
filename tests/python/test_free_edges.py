"""The warning that a strip has too few cells across."""

import re

import numpy as np
import pytest

import lissom

pytestmark = pytest.mark.filterwarnings("ignore::lissom.LissomWarning")


def sag_of(across, poisson=0.45, gamma=3):
    """The tip's sag and the run's estimates. Gamma is density g h L^3 / D."""
    thickness = 2e-4
    young = 12 * (1 - poisson**2) * 1000 * 9.81 / (thickness**2 * gamma)
    strip = {
        "kind": "film",
        "mesh": {"sheet": {"size": [1.05, 0.15], "cells": [21, across]}},
        "material": {"young": young, "poisson": poisson, "density": 1000, "thickness": thickness},
    }
    result = lissom.run(
        {
            "bodies": [strip],
            "selectors": {"clamp": {"box": {"min": [-1, -1, -1], "max": [0.051, 1, 1]}}},
            "dirichlet": [{"selector": "clamp"}],
            "simulation": {"static": True, "steps": 1},
        }
    )
    messages = [one["message"] for one in result.warnings if one["kind"] == "mesh"]
    return -result["positions"][-1, :, 2].min(), [
        int(re.search(r"(\d+) %", text)[1]) / 100 for text in messages
    ]


def test_a_strip_of_one_cell_is_told_how_much_too_soft_it_is():
    (coarse, estimates), (fine, none) = sag_of(1), sag_of(12)
    assert none == []
    assert estimates == pytest.approx([coarse / fine - 1], rel=0.4) and estimates[0] > 0.1


@pytest.mark.parametrize("keys", [{"poisson": 0}, {"gamma": 1e-3}])
def test_one_cell_will_do_where_the_strip_bends_as_a_beam(keys):
    (coarse, estimates), (fine, _) = sag_of(1, **keys), sag_of(12, **keys)
    assert estimates == [] and np.isclose(coarse, fine, rtol=0.05, atol=0)
