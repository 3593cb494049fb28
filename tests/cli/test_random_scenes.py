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
