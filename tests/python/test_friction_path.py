"""Static steps with friction, whose equilibrium depends on the way to it."""

import numpy as np
import pytest

import lissom

pytestmark = pytest.mark.filterwarnings("ignore::lissom.LissomWarning")

MU, YOUNG, SIDE, HEIGHT, STRAIN = 0.5, 1e6, 0.1, 0.002, 0.01
SHEAR = 2 * MU * STRAIN * HEIGHT  # at which a pad without Poisson's effect slips


def statics(bodies, colliders, steps, **keys):
    contact = {"friction_mu": MU, "colliders": colliders}
    return {"bodies": bodies, "contact": contact, "simulation": {"static": True, "steps": steps}} | keys


def block(size, cells, poisson=0.0):
    material = {"young": YOUNG, "poisson": poisson, "density": 1000}
    return {"name": "block", "mesh": {"box": {"size": size, "cells": cells}}, "material": material}


def dragged_pad(sideways):
    """A floor presses on a thin pad and slides along x. In the second step it slides along y."""
    way = [f"{10 * SHEAR}*min(2*t, 1)", f"{sideways}*max(2*t - 1, 0)", f"{STRAIN * HEIGHT}*min(2*t, 1)"]
    floor = {"name": "floor", "kind": "plane", "motion": {"translate": way}}
    held = {"selectors": {"top": {"side": "+z"}}, "dirichlet": [{"selector": "top"}], "body_force": [0, 0, 0]}
    return statics([block([SIDE, SIDE, HEIGHT], [3, 3, 1])], [floor], 2, **held)


@pytest.mark.parametrize("shears", [1, 2, 4])
def test_friction_turns_along_a_tractrix(shears):
    """A single increment would give 1 / sqrt(1 + shears^2)."""
    x, y, z = lissom.run(dragged_pad(shears * SHEAR))["force/floor"][-1]
    assert np.hypot(x, y) == pytest.approx(MU * abs(z), rel=0.01)
    assert abs(x) / np.hypot(x, y) == pytest.approx(1 / np.cosh(shears), abs=0.035)


def test_a_steady_slide_takes_one_increment():
    scene = dragged_pad(0)
    scene["contact"]["colliders"][0]["motion"]["translate"][0] = f"{20 * SHEAR}*t"
    assert lissom.run(scene)["substeps"][-1] == 1


def lifted_strip(steps):
    """It sinks on to a rod, which rises."""
    material = {"young": 3e9, "poisson": 0.3, "density": 1000, "thickness": 2e-4}
    mesh = {"sheet": {"size": [0.22, 0.03], "cells": [22, 2]}}
    strip = {"name": "strip", "kind": "film", "mesh": mesh, "material": material}
    ends = {"from": [0.08, -1, -0.031], "to": [0.08, 1, -0.031]}
    rod = {"name": "rod", "kind": "capsule", "radius": 0.03, "motion": {"translate": [0, 0, "0.001*t"]}}
    clamp = {"clamp": {"box": {"min": [-1, -1, -1], "max": [0.021, 1, 1]}}}
    return statics([strip], [rod | ends], steps, selectors=clamp, dirichlet=[{"selector": "clamp"}])


def weighed_by_hand(steps):
    """The strip's weight is a force that rises in the first half, and the rod waits for it."""
    scene = lifted_strip(steps) | {"body_force": [0, 0, 0]}
    scene["selectors"]["all"] = {"body": "strip"}
    weight = 1000 * 9.81 * 0.22 * 0.03 * 2e-4
    scene["loads"] = [{"selector": "all", "force": [0, 0, f"-{weight}*min(2*t, 1)"]}]
    scene["contact"]["colliders"][0]["motion"]["translate"][2] = "0.001*max(2*t - 1, 0)"
    return scene


def test_one_step_gives_the_forces_of_a_slow_loading():
    """The strip slips back as it sags behind the rod, which the ends of the way alone do not show."""
    one, slow = (lissom.run(scene)["force/rod"][-1] for scene in (lifted_strip(1), weighed_by_hand(512)))
    assert one == pytest.approx(slow, abs=0.02 * abs(slow[2]))


def test_jaws_may_close_on_a_part_in_mid_air_within_a_step():
    def jaw(name, at, way):
        motion = {"translate": [f"{way * 0.002}*t", 0, 0]}
        return {"name": name, "kind": "plane", "normal": [way, 0, 0], "offset": way * at, "motion": motion}

    jaws = [jaw("left", -0.001, 1), jaw("right", 0.021, -1)]
    result = lissom.run(statics([block([0.02] * 3, [2] * 3, 0.45)], jaws, 1))
    carried = result["force/left"][-1, 2] + result["force/right"][-1, 2]
    assert carried == pytest.approx(-1000 * 0.02**3 * 9.81, rel=0.01)


@pytest.mark.parametrize("path", ["body_force", "loads.0.force"])
def test_gradients_follow_the_path(path):
    scene = lifted_strip(2)
    scene["selectors"]["tip"] = {"side": "+x"}
    values = {"body_force": np.array([0, 0, -9.81]), "loads.0.force": np.outer([2e-4, 3e-4], [0, 0, -1])}
    scene |= {"solver": {"tolerance": 1e-9}, "body_force": values["body_force"]}
    scene["loads"] = [{"selector": "tip", "force": values["loads.0.force"]}]
    result = lissom.run(scene, differentiable=True)
    assert result["substeps"][0] > 2
    seed = np.zeros_like(result["force/rod"])
    seed[0, 0] = 1
    gradient, value = result.backward({"force/rod": seed}), values[path]
    slope = np.vdot(gradient[path] if value.ndim == 1 else gradient.array(path), value)
    low, high = (lissom.run(scene, {path: value * share})["force/rod"][0, 0] for share in (0.9999, 1.0001))
    assert slope == pytest.approx((high - low) / 2e-4, rel=2e-3)
