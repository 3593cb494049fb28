"""Scenes from the whole range of use end, stay finite, cross nothing, and nearly always converge."""

import numpy as np
import pytest
from contact_scenes import crossed_frames
from physics import full
from random_scenes import RandomScene

from validation_cases import run


def converged_steps(program, seed):
    result = run(program, RandomScene(seed).scene, converged=False)
    assert crossed_frames(result) == [], seed
    return result.arrays["converged"]


@pytest.mark.parametrize("seeds", [range(2, 7), range(8, 18), full(range(27, 53))], ids=str)
def test_random_scenes(program, seeds):
    assert np.mean([converged_steps(program, seed) for seed in seeds]) >= 0.99


def shortened(seed, steps, **solver):
    scene = RandomScene(seed).scene
    return scene | {"simulation": {"steps": steps}, "solver": scene["solver"] | solver}


def test_stiff_bodies_topple_within_one_whole_step(program):
    """Millimetre bodies under a step in which they could fall fifty times their size."""
    assert run(program, shortened(107, 1, max_iterations=1000)).arrays["iterations"][0] < 220


@pytest.mark.full
def test_a_carried_body_that_its_weight_crushes_does_not_cross_itself(program):
    assert crossed_frames(run(program, shortened(112, 16), converged=False)) == []
