"""`lissom fit` finds known parameters from starts that are three times off."""

import runpy
from dataclasses import replace

import numpy as np
import pytest

from fitting_cases import EXAMPLES, INDENTATION, PEEL, measure, recover, with_noise

full = pytest.mark.full


@pytest.mark.parametrize(
    ("cells", "order", "starts"),
    [
        ((4, 2, 1), 2, (3, 1 / 3)),
        *(pytest.param((10, 8, 3), 1, pair, marks=full) for pair in ((3, 3), (1 / 3, 3), (1 / 3, 1 / 3))),
    ],
)
def test_an_indentation_and_a_slide_give_the_modulus_and_the_friction(program, cells, order, starts):
    experiment = replace(INDENTATION, cells=cells, settings={"bodies.pad.order": order})
    assert recover(program, experiment, measure(program, experiment), starts) == pytest.approx(
        [1, 1], rel=0.01
    )


@pytest.mark.parametrize("start", [1 / 3, pytest.param(3, marks=full)])
def test_a_peel_gives_the_toughness(program, start):
    assert recover(program, PEEL, measure(program, PEEL), [start]) == pytest.approx([1], rel=0.01)


@full
def test_kendalls_force_gives_the_toughness(program):
    rows = np.column_stack([np.linspace(1.6, 2.4, 50), np.full(50, 9.489)])
    assert recover(program, PEEL, rows, [3]) == pytest.approx([1], rel=0.03)


@full
def test_a_noisy_peel_on_a_finer_mesh_gives_the_toughness(program):
    rows = with_noise(measure(program, PEEL, fineness=2), 0.02)
    assert recover(program, PEEL, rows, [3]) == pytest.approx([1], rel=0.03)


@full
def test_the_example_is_near_the_finer_mesh_that_made_its_data(program):
    texts = (
        (EXAMPLES / "indent.csv").read_text(),
        runpy.run_path(str(EXAMPLES / "make_indent.py"))["record"](),
    )
    kept, made = (np.loadtxt(text.replace(",", ".").splitlines()[4:], delimiter=";") for text in texts)
    np.testing.assert_allclose(kept, made, atol=0.01)
    modulus, friction = recover(program, INDENTATION, kept, (3, 1 / 3))
    assert 0.8 < modulus < 1, "a coarse mesh is too stiff"
    assert friction == pytest.approx(1, rel=0.03)
