"""Gradients by loads on every kind of body."""

import numpy as np
import pytest
from kinds import LOADS, SEAM, every_kind, full, kinds_that, scene_of

import lissom

pytestmark = pytest.mark.filterwarnings("error::lissom.LissomWarning", "ignore:mesh")


def expect_gradient(scene, path, reads):
    result, random = lissom.run(scene, differentiable=True, threads=1), np.random.default_rng(0)
    weights = {read: random.normal(size=result[read].shape) for read in reads}

    def loss(factor):
        other = lissom.run(scene, {path: factor * scene[path]}, threads=1)
        return sum(np.vdot(weights[read], other[read]) for read in reads)

    expected = (loss(1.01) - loss(0.99)) / (0.02 * scene[path])
    assert result.backward(weights)[path] == pytest.approx(expected, rel=2e-3)


PARAMETERS = {"force_on_corner": "force.2", "mass_on_face": "mass", "pressure_off_centre": "pressure"}


@pytest.mark.parametrize("dt", [0.01, full("static")])
@pytest.mark.parametrize("name", [full("force_on_corner"), full("mass_on_face"), "pressure_off_centre"])
@every_kind
def test_a_gradient_by_a_load_is_that_of_differences(kind, name, dt):
    """In time the body swings on a hinge, so that the load turns it."""
    hold, steps = ("clamp", 1) if dt == "static" else ("hinge", 3)
    source = scene_of(kind, "auto", dt, steps, loads=[LOADS[name].entry], dirichlet=[{"selector": hold}])
    scene, path = lissom.load(source, {"solver.tolerance": 1e-9}), f"loads.0.{PARAMETERS[name]}"
    names = [hold, *[kind.mover] * kind.has_rigid]
    reads = ["positions", *(f"{read}/{name}" for read in ("force", "torque") for name in names)]
    expect_gradient(scene, path, reads)


@kinds_that(lambda kind: kind.is_rigid)
def test_a_gradient_of_a_flaps_equilibrium_is_that_of_differences(kind):
    blocks = {"dirichlet": [{"selector": "hinge"}], "loads": [{"selector": "top", "pressure": -80}]}
    scene = lissom.load(scene_of(kind, dt="static", body_force=[9.81, 0, 0], **blocks))
    expect_gradient(scene, "loads.0.pressure", ["positions"])


@kinds_that(lambda kind: kind.is_film and not kind.region)
def test_a_gradient_of_a_seams_load_is_that_of_differences(kind):
    blocks = {"loads": [LOADS["force_on_corner"].entry], "dirichlet": [{"selector": "clamp"}]}
    scene = lissom.load(scene_of(kind, dt="static", bonds=[SEAM], **blocks), {"solver.tolerance": 1e-9})
    expect_gradient(scene, "loads.0.force.2", ["force/seam", "torque/seam"])
