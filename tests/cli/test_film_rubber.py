"""Films in large stretch, against the closed forms of incompressible rubber."""

import json

import numpy as np
import pytest
from bar_scene import save
from contact_scenes import WEIGHTLESS, held, scene_of, static
from physics import METHODS, kinds, solved_by
from scipy.optimize import brentq
from scipy.spatial import ConvexHull

from film_cases import film
from validation_cases import run, slab

THICKNESS, RADIUS = 2e-4, 0.05
TRELOAR = [(4.1e5, 1.3), (3e3, 5), (1e4, -2)]


def invariant(stretches, power=2):
    return sum(stretch**power for stretch in stretches) - 3


# Each material's keys, and its energy in the three stretches.
RUBBERS = {
    "default": ({"young": 1.5e6, "poisson": 0.5}, lambda s: 2.5e5 * invariant(s)),
    "mooney_rivlin": (
        {"model": "mooney_rivlin", "c10": 2e5, "c01": 3e4, "poisson": 0.499},
        lambda s: 2e5 * invariant(s) + 3e4 * invariant(s, -2),
    ),
    "yeoh": (
        {"model": "yeoh", "c10": 2e5, "c20": -4e3, "c30": 3e2},
        lambda s: np.polyval([3e2, -4e3, 2e5, 0], invariant(s)),
    ),
    "ogden": (
        {"model": "ogden", "terms": [{"mu": mu, "alpha": alpha} for mu, alpha in TRELOAR]},
        lambda s: sum(2 * mu / alpha**2 * invariant(s, alpha) for mu, alpha in TRELOAR),
    ),
}


def material(law):
    return RUBBERS[law][0] | {"density": 950, "thickness": THICKNESS}


def slope(law, stretches_at, stretch):
    return RUBBERS[law][1](stretches_at(stretch + 1e-20j)).imag * 1e20


def pressure_at(law, stretch):
    return THICKNESS / (RADIUS * stretch**2) * slope(law, lambda s: (s, s, s**-2), stretch)


def balloon(law, pressure, count=400):
    height, turn = np.linspace(-1, 1, 2 * count + 1)[1::2], np.pi * (1 + np.sqrt(5)) * np.arange(count)
    ring = np.sqrt(1 - height**2)
    points = np.column_stack([ring * np.cos(turn), ring * np.sin(turn), height])
    mesh = {"vertices": (RADIUS * points).tolist(), "elements": ConvexHull(points).simplices.tolist()}
    body = {"name": "ball", "kind": "film", "mesh": mesh, "material": material(law)}
    loads = [{"body": "ball", "pressure": f"-{pressure}*min(t,1)"}]
    return scene_of([body], [], 0.02, 60) | WEIGHTLESS | {"loads": loads}


def stretch_of(result):
    points = result.arrays["positions"][-1]
    return np.linalg.norm(points - points.mean(axis=0), axis=1).mean() / RADIUS


@pytest.mark.parametrize("law", RUBBERS)
def test_a_balloon_swells_as_its_law_says(program, law):
    result = run(program, balloon(law, pressure_at(law, 1.2)))
    assert result.warnings == []
    assert stretch_of(result) == pytest.approx(1.2, abs=0.005)


def test_a_balloon_bursts_past_its_limit_pressure(program):
    scene = balloon("default", 1.1 * pressure_at("default", 7 ** (1 / 6)), 100)
    with pytest.raises(RuntimeError, match=r"film 'ball' bursts in the step to t = 0\.9"):
        run(program, scene)
    with pytest.raises(RuntimeError, match=r"no equilibrium was found for body 'ball' beyond 9\d"):
        run(program, static(scene))


def test_a_balloon_that_stiffens_snaps_through_to_its_second_branch(program):
    pressure = 1.1 * max(pressure_at("yeoh", stretch) for stretch in np.linspace(1, 2))
    result = run(program, balloon("yeoh", pressure, 200))
    assert result.warnings == []
    assert stretch_of(result) == pytest.approx(
        brentq(lambda s: pressure_at("yeoh", s) - pressure, 2, 9), rel=0.01
    )


def pulled(law, stretch, steps):
    """A strip of 100 x 20 mm, whose ends are free to narrow."""
    scene = scene_of([film("strip", ((0.1, 0.02), (6, 2)), material(law))], [], 1 / steps, steps) | WEIGHTLESS
    scene = held(scene, "near", slab(0, 0), components=[0, None, 0])
    return held(scene, "far", slab(0, 0.1), components=[f"{0.1 * (stretch - 1)}*t", None, 0])


@pytest.mark.parametrize("method", [*METHODS, "static"])
@pytest.mark.parametrize("law", RUBBERS)
def test_a_strip_has_the_force_and_the_stress_of_simple_tension(program, law, method):
    stretch = 2.9 if law == "default" else 5
    scene = pulled(law, stretch, 10)
    if method == "vbd":
        result = run(program, solved_by(scene, method, num_iterations=1000), converged=False)
    else:
        result = run(program, static(scene) if method == "static" else solved_by(scene, method))
    nominal = slope(law, lambda s: (s, s**-0.5, s**-0.5), stretch)
    assert result.arrays["force/near"][-1, 0] == pytest.approx(nominal * 0.02 * THICKNESS, rel=1e-3)
    assert result.arrays["surface/von_mises"][-1] == pytest.approx(nominal * stretch, rel=1e-3)
    assert "overstretched" not in kinds(result)


@pytest.mark.parametrize(("law", "stretch"), [("default", 3.1), ("mooney_rivlin", 10.1)])
def test_a_rubber_warns_beyond_its_law(program, law, stretch):
    assert kinds(run(program, pulled(law, stretch, 10))) == ["overstretched"]


def test_check_gives_the_law_and_notes_a_poissons_ratio_that_is_not_used(lissom, tmp_path):
    scene = pulled("ogden", 2, 1)
    found = json.loads(lissom("check", save(tmp_path, scene), "--json").stdout)
    assert found["bodies"][0]["material"]["terms"] == RUBBERS["ogden"][0]["terms"]
    assert found["bodies"][0]["material"]["young"] == pytest.approx(3 * sum(mu for mu, _ in TRELOAR))
    assert found["notes"] == []
    scene["bodies"][0]["material"]["poisson"] = 0.4
    assert "ratio is 0.5, not 0.4" in lissom("check", save(tmp_path, scene)).stdout
