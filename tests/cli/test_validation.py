"""The cases of docs/validation.md converge to their references, and the warning of locking is true."""

import json
import re

import numpy as np
import pytest
from bar_scene import save
from physics import beam, full, kinds

import validation_cases as cases


def expect_second_order(errors, last):
    """Each halving of the cells takes an error that is already small to under a third."""
    errors = np.abs(errors)
    assert (errors[1:] < errors[:-1] / 3).all() and (errors[-1] < last).all()


def test_the_elastica_is_that_of_the_elliptic_integrals():
    tabulated = {1: (0.05643, 0.30172), 2: (0.16064, 0.49346), 5: (0.38763, 0.71379), 10: (0.55500, 0.81061)}
    for load, expected in tabulated.items():
        assert cases.elastica(load) == pytest.approx(expected, abs=6e-6)


@pytest.mark.parametrize(("meshes", "loads", "last"), [((4, 8), 2, 0.1), full((4, 8, 16), 10, 0.025)])
def test_the_cantilever_converges_to_the_elastica(program, meshes, loads, last):
    expected = np.array([cases.elastica(load) for load in range(1, loads + 1)])
    errors = [cases.cantilever(program, across, loads) / expected - 1 for across in meshes]
    expect_second_order(errors, last)
    assert np.abs((4 * errors[-1] - errors[-2]) / 3).max() < last / 4  # Richardson's limit


def test_cooks_membrane_converges(program):
    expect_second_order([cases.cook(program, n) / cases.COOK_RISE - 1 for n in (16, 32, 64, 128)], 0.005)


@pytest.mark.parametrize("young", [1e6, 1e9])
@pytest.mark.parametrize("across", [1, 4])
def test_a_hanging_bar_has_its_stretch_and_its_weight(program, across, young):
    assert cases.hanging_bar(program, across, young) == pytest.approx((1, 1), rel=1e-3)


def test_the_first_bending_frequency_converges(program):
    expect_second_order([cases.first_frequency(program, across) - 1 for across in (2, 4, 8)], 0.03)


@pytest.mark.parametrize("across", [1, 2, 4, full(8)])
@pytest.mark.parametrize("poisson", [0.4, 0.45, 0.49, 0.499, 0.4999])
def test_locking_is_warned_of_where_it_is_measured_and_by_about_as_much(program, across, poisson):
    measured, result = cases.stiffening(program, across, poisson)
    ordinary, quiet = cases.stiffening(program, across, 0.3)
    assert kinds(quiet) == []
    assert kinds(result) == (["locking"] if poisson > 0.4 and measured > 4 / 3 * ordinary else [])
    for warning in result.warnings:
        said = float(re.search(r"up to ([\d.]+) times too stiff", warning["message"])[1])
        assert said == pytest.approx(measured, rel=0.2)


def test_the_mends_for_locking_leave_what_the_warning_says(program):
    [warning] = cases.stiffening(program, 2, 0.45)[1].warnings
    cells, left = map(int, re.search(r"to (\d+) cells, which leaves (\d+) %", warning["message"]).groups())
    assert cases.stiffening(program, cells, 0.45)[0] == pytest.approx(1 + left / 100, rel=0.05)
    poisson, left = map(
        float, re.search(r"to ([\d.]+), which leaves ([\d.]+) t", warning["message"]).groups()
    )
    assert cases.stiffening(program, 2, poisson)[0] == pytest.approx(left, rel=0.1)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_check_names_the_body_whose_region_locks_at_any_scale(lissom, tmp_path, scale):
    scene = beam((16, 4, 4), size=np.array([0.04, 0.01, 0.01]) * scale, density=1)
    scene["selectors"]["root"] = {"box": {"min": [0, 0, 0], "max": [0.02 * scale, scale, scale]}}
    rubber = [{"selector": "root", "material": {"poisson": 0.49}}]
    scene["bodies"].append(scene["bodies"][0] | {"name": "hinge", "regions": rubber})
    [warning] = json.loads(lissom("check", save(tmp_path, scene), "--json").stdout)["warnings"]
    assert (warning["kind"], warning["body"]) == ("locking", "hinge") and "ratio 0.49 " in warning["message"]
