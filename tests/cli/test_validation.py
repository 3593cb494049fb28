"""The cases of docs/validation.md meet their references, and the estimate of a mesh's error is true."""

import functools

import numpy as np
import pytest
from physics import full, kinds

import calculix
import validation_cases as cases

JITTERS = [0, 0.25]
sag = functools.cache(cases.sag)


def expect_second_order(errors, last):
    """Each halving of the cells takes an error that is already small to under a third."""
    errors = np.abs(errors)
    assert (errors[1:] < errors[:-1] / 3).all() and (errors[-1] < last).all()


def test_calculix_on_hexes_is_the_continuum():
    """The values are those of graded Taylor-Hood hexes, extrapolated."""
    for poisson, expected in {0.3: 1.0015, 0.45: 0.9905, 0.499: 0.9853}.items():
        assert calculix.continuum_sag(poisson) == pytest.approx(expected, rel=5e-4)
    assert calculix.continuum_pad(0.4999) == pytest.approx(3.341, rel=2e-3)


@pytest.mark.parametrize("poisson", cases.RATIOS)
@pytest.mark.parametrize("jitter", JITTERS)
@pytest.mark.parametrize(("across", "within"), [(1, 0.03), (2, 0.01)])
def test_a_coarse_cantilever_sags_as_the_continuum_does(program, across, within, jitter, poisson):
    found = sag(program, across, poisson, jitter)
    assert found.down == pytest.approx(calculix.continuum_sag(poisson), rel=within)
    assert kinds(found.result) == []


# The page has the meshes that move further: one cell from nu = 0.45, and two shaken ones from 0.499.
@pytest.mark.parametrize(
    ("across", "jitter", "most_poisson"), [(1, 0, 0.3), (1, 0.25, 0.3), (2, 0, 0.4999), (2, 0.25, 0.49)]
)
def test_a_coarse_cantilever_hardly_moves_sideways(program, across, jitter, most_poisson):
    for poisson in cases.RATIOS[: cases.RATIOS.index(most_poisson) + 1]:
        assert sag(program, across, poisson, jitter).sideways < 0.005


@pytest.mark.parametrize(
    ("across", "poisson", "order"),
    [(1, 0.45, None), (2, 0.45, None), (2, 0.4999, None), (2, 0.3, 1), (4, 0, 1), (4, 0.45, 1), (8, 0.3, 1)],
)
def test_a_cantilevers_error_is_estimated_within_a_factor_of_two(program, across, poisson, order):
    found = sag(program, across, poisson, order=order)
    error = 1 - found.down / calculix.continuum_sag(poisson)
    assert error / 2 < found.result.mesh_error < 2 * error
    assert kinds(found.result) == (["mesh"] if error > 0.05 else [])


@pytest.mark.parametrize("poisson", [0.3, 0.45, 0.499, 0.4999])
def test_a_bonded_pad_of_three_cells_has_the_continuums_stiffness(program, poisson):
    modulus, _ = cases.bonded_pad(program, 3, poisson)
    assert modulus == pytest.approx(calculix.continuum_pad(poisson), rel=0.05)


@pytest.mark.parametrize("through", [2, 4])
def test_the_thick_plate_has_nafems_stress(program, through):
    assert cases.le10(program, through) == pytest.approx(cases.LE10_STRESS, rel=0.03)


@pytest.mark.parametrize("cells", [2, 3])
def test_a_curved_face_presses_with_hertzs_force(program, cells):
    assert cases.dome(program, cells)[0] == pytest.approx(1, rel=0.03)


def test_a_finer_one_has_hertzs_pressure_too(program):
    force, error = cases.dome(program, 8)
    assert force == pytest.approx(1, rel=0.03) and error < 0.05


def test_the_elastica_is_that_of_the_elliptic_integrals():
    tabulated = {1: (0.05643, 0.30172), 2: (0.16064, 0.49346), 5: (0.38763, 0.71379), 10: (0.55500, 0.81061)}
    for load, expected in tabulated.items():
        assert cases.elastica(load) == pytest.approx(expected, abs=6e-6)


def test_one_cell_through_a_strip_follows_the_elastica(program):
    expected = np.array([cases.elastica(load) for load in range(1, 11)])
    assert cases.cantilever(program, 1) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(("meshes", "loads", "last"), [((4, 8), 2, 0.1), full((4, 8, 16), 10, 0.025)])
def test_linear_tets_converge_to_the_elastica(program, meshes, loads, last):
    expected = np.array([cases.elastica(load) for load in range(1, loads + 1)])
    errors = [cases.cantilever(program, across, loads, order=1) / expected - 1 for across in meshes]
    expect_second_order(errors, last)
    assert np.abs((4 * errors[-1] - errors[-2]) / 3).max() < last / 4  # Richardson's limit


def test_cooks_membrane_converges(program):
    errors = np.abs([cases.cook(program, n) / cases.COOK_RISE - 1 for n in (4, 8, 16)])
    assert (errors < [0.03, 0.01, 0.005]).all() and (np.diff(errors) < 0).all()


def test_cooks_membrane_converges_on_linear_tets(program):
    expect_second_order([cases.cook(program, n, 1) / cases.COOK_RISE - 1 for n in (16, 32, 64, 128)], 0.005)


@pytest.mark.parametrize("young", [1e6, 1e9])
@pytest.mark.parametrize("across", [1, 4])
def test_a_hanging_bar_has_its_stretch_and_its_weight(program, across, young):
    assert cases.hanging_bar(program, across, young) == pytest.approx((1, 1), rel=1e-3)


def test_one_cell_through_a_strip_has_its_first_bending_frequency(program):
    assert cases.first_frequency(program, 1) == pytest.approx(1, rel=2e-3)


def test_the_first_bending_frequency_converges_on_linear_tets(program):
    expect_second_order([cases.first_frequency(program, across, 1) - 1 for across in (2, 4, 8)], 0.03)
