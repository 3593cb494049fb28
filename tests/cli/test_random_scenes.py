"""Scenes from the whole range of use end, stay finite, cross nothing, and nearly always converge."""

import numpy as np
import pytest
from contact_scenes import crossed_frames
from physics import full, kinds, timed
from random_scenes import STEPS, RandomScene
from survey import outcome_of

from validation_cases import run


@pytest.mark.parametrize("seeds", [range(7), full(range(7, 8)), range(8, 18), full(range(18, 53))], ids=str)
def test_random_scenes(program, seeds):
    """Seed 7 is left to the full tests because its cut steps take ten seconds."""
    outcomes = [outcome_of(program, seed) for seed in seeds]
    assert [one for one in outcomes if one.fault or one.stop] == []
    assert np.mean([one.converged for one in outcomes]) >= 0.99 * STEPS


def shortened(seed, steps, law="stable_neo_hookean", **solver):
    """The seeds' hard cases need whole steps, linear tets and a law that lets them be crushed."""
    scene = RandomScene(seed, order=1, law=law).scene
    return scene | {
        "simulation": {"steps": steps},
        "solver": scene["solver"] | {"integrator": "euler"} | solver,
    }


@pytest.mark.parametrize("kernels", ["scalar", "baseline"])
def test_stiff_bodies_topple_within_one_whole_step(program, monkeypatch, kernels):
    """Millimetre bodies under a step in which they could fall fifty times their size.

    Rounding alone may treble the count, so it is a median, with the kernels that every processor has.
    """
    monkeypatch.setenv("LISSOM_SIMD", kernels)
    steps = RandomScene(107).dt * (1 + 1e-12 * np.arange(5))
    scenes = [shortened(107, 1, "neo_hookean", dt=dt, max_iterations=1000) for dt in steps]
    assert np.median([run(program, scene).arrays["iterations"][0] for scene in scenes]) < 220


def test_the_barrier_ends_a_step_that_the_exact_law_cannot_and_says_so(program):
    """A film of 4 µm and a gel crash at 20 m/s."""
    result = run(program, timed(RandomScene(87).scene, RandomScene(87).dt, 2))
    assert "barrier" in [warning["kind"] for warning in result.warnings] and crossed_frames(result) == []


def test_a_pouch_that_crumples_is_soon_cut_into_shorter_steps(program, monkeypatch):
    """Rounding alone may treble the count, so it is a median."""
    monkeypatch.setenv("LISSOM_SIMD", "baseline")
    results = [run(program, shortened(1, 3, dt=dt)) for dt in RandomScene(1).dt * (1 + 1e-6 * np.arange(11))]
    assert all("cut" in kinds(result) for result in results)
    assert np.median([result.arrays["iterations"].max() for result in results]) < 900


@pytest.mark.parametrize("seed", [480, full(338)])
def test_a_body_that_lies_on_a_shaken_sheet_is_no_obstacle(program, seed):
    assert crossed_frames(run(program, shortened(seed, STEPS))) == []


@pytest.mark.full
@pytest.mark.parametrize(("seed", "steps"), [(112, 16), (850, 10)])
def test_a_carried_body_that_is_crushed_does_not_cross_itself(program, seed, steps):
    assert crossed_frames(run(program, shortened(seed, steps), converged=False)) == []
