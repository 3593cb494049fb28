"""Seeded scenes of grippers and of rigid bodies run to their end, converge, and cross nothing."""

import numpy as np
import pytest
from contact_scenes import crossed_frames
from physics import full, kinds
from random_rigs import Grasp, Rig

from validation_cases import run


@pytest.mark.parametrize("seed", [*range(4), *map(full, range(4, 100))])
def test_a_random_grasp(program, seed):
    result = run(program, Grasp(seed).scene)
    assert set(kinds(result)) <= {"cut", "mesh"}
    assert crossed_frames(result) == []
    assert np.abs(result.arrays["force/left"][:, 0]).max() > 0.01


@pytest.mark.parametrize("seeds", [range(7, 9), range(14, 15), full(range(60))], ids=str)
def test_random_rigs(program, seeds):
    """Blows at metres a second and steps of up to 0.05 s, so a rare step may fall short."""
    converged = []
    for seed in seeds:
        result = run(program, Rig(seed).scene, converged=False)
        assert crossed_frames(result) == [] and "strained" not in kinds(result), seed
        converged += list(result.arrays["converged"])
    assert np.mean(converged) > 0.998
