"""Impacts and stops at default settings, against closed forms: rebounds, peaks, and no false ringing."""

import numpy as np
import pytest
from moving_bodies import CUBE, KINDS, RIGID, RUBBER, energy_of, full, run

import lissom
import motion_cases as cases
from motion_cases import DENSITY, FLOOR, GRAVITY, WEIGHTLESS, box, lasting


@pytest.mark.parametrize("young", [1e5, full(1e6), 1e8, 2e11])
@pytest.mark.parametrize("dt", [1e-4, full(1e-3), 1 / 60])
def test_a_bar_leaves_with_its_speed_and_pushes_with_its_impedance(young, dt):
    sound = np.sqrt(young / DENSITY)
    result = run(cases.bar(young) | lasting(cases.BAR_GAP + 3 * cases.BAR_LENGTH / sound + 2 * dt, dt))
    assert 0.9 < cases.bar_rebound(result["force/floor"], dt) < 1
    assert result["peak_force/floor"].max() == pytest.approx(DENSITY * sound * cases.BAR_SIDE**2, rel=0.15)
    assert energy_of(result).max() < (1 + 1e-4) * cases.BAR_MASS / 2


def struck_cube(speed=2):
    rod = {
        "name": "rod",
        "kind": "capsule",
        "from": [-0.02, -0.1, 0.025],
        "to": [-0.02, 0.1, 0.025],
        "radius": 0.01,
    }
    return WEIGHTLESS | {
        "bodies": [{"name": "cube", "mesh": box([0.05] * 3, [3, 3, 3]), "material": RUBBER}],
        "contact": {"colliders": [rod | {"motion": {"translate": [f"{speed}*t", 0, 0]}}]},
    }


def test_a_rod_gives_the_impulse_of_a_hundredth_of_the_step():
    long, short = (run(struck_cube() | lasting(1 / 30, dt)) for dt in (1 / 60, 1 / 6000))
    impulses = [-one["force/rod"][:, 0].mean() / 30 for one in (long, short)]
    assert impulses[0] == pytest.approx(impulses[1], rel=0.03)
    assert 1.8 < impulses[0] / (0.125 * 2) < 2  # nearly that of an elastic blow
    assert long["work"][-1] == pytest.approx(2 * impulses[0], rel=1e-6)
    assert long["peak_force/rod"].max() == pytest.approx(short["peak_force/rod"].max(), rel=0.1)


def test_mean_forces_balance_the_momentum_through_substeps():
    body = KINDS["solid"] | {"order": 1, "mesh": box([0.1] * 3, [2, 2, 2]), "translate": [0, 0, 0.01]}
    body |= {"velocity": [0.5, 0, -1], "rotate": {"axis": [1, -2, 0], "degrees": 10}}
    simulation = lissom.Simulation(
        {"bodies": [body], "contact": FLOOR | {"friction_mu": 0.4}} | lasting(1, 0.01)
    )
    masses, substeps = simulation.scene.masses, 0
    for _ in range(6):
        before = masses @ simulation.velocities
        report = simulation.step()
        substeps += report["substeps"]
        expected = -report["force/floor"] - [0, 0, GRAVITY]
        np.testing.assert_allclose(
            (masses @ simulation.velocities - before) / 0.01,
            expected,
            atol=2e-4 * report["peak_force/floor"] + 1e-3,
        )
    assert substeps > 20


def test_peaks_add_up_over_islands_and_last_until_the_next_frame():
    one = cases.bar(1e6) | lasting(0.02, 0.005)
    two = one | {
        "bodies": [*one["bodies"], one["bodies"][0] | {"name": "other", "translate": [1, 0, cases.BAR_GAP]}]
    }
    single, double = run(one), run(two | {"simulation": {"steps": 4, "save_every": 4}})
    assert double["peak_force/floor"] == pytest.approx([2 * single["peak_force/floor"].max()], rel=0.02)
    assert double["substeps"] == pytest.approx([single["substeps"].sum()], rel=0.3)
    assert not double["force/floor"].any()


def settling_cube(*others):
    material = {"young": 1e5, "poisson": 0.3, "density": DENSITY, "damping": 300}
    cube = CUBE | {"order": 1, "material": material, "translate": [0, 0, 1e-4]}
    return {"bodies": [cube, *others], "contact": FLOOR}


def test_a_peak_is_not_below_the_mean_long_after_a_landing():
    pulse = {"loads": [{"body": "cube", "force": [0, 0, "table(0.3, 0.005, 0, -20, 0)"]}]}
    result = run(settling_cube() | pulse | lasting(0.35, 0.005))
    means = -result["force/floor"][58:, 2]
    assert means.max() > 1.5 * GRAVITY and (result["peak_force/floor"][58:] >= means).all()


def test_a_peak_lasts_when_islands_join():
    crumb = RIGID | {
        "name": "crumb",
        "mesh": box([0.01] * 3, [1, 1, 1]),
        "mass": 1e-3,
        "translate": [0.03, 0.04, 0.16],
    }
    result = run(settling_cube(crumb) | lasting(0.14, 0.005))
    assert result["force/cube/crumb"].any()
    assert result["peak_force/floor"][18:] == pytest.approx(GRAVITY, rel=0.05)


@pytest.mark.parametrize("integrator", ["auto", "trbdf2"])
def test_a_rigid_body_rebounds_by_its_restitution(integrator):
    body = RIGID | {"translate": [0, 0, 0.5], "restitution": 0.8}
    result = run({"bodies": [body], "contact": FLOOR} | lasting(1.8, 0.01, integrator=integrator))
    height = result["position/cube"][:, 2] - 0.05
    tops = height[1:-1][(height[1:-1] > height[:-2]) & (height[1:-1] >= height[2:])]
    np.testing.assert_allclose(
        tops[:3], 0.5 * 0.64 ** np.arange(1, 4), rtol=0.01 if integrator == "auto" else 0.1
    )
    if integrator == "auto":
        assert result["damping_loss"][-1] + energy_of(result)[-1] == pytest.approx(
            result["work"][-1], rel=0.02
        )
    speed = (height[-1] - height[-2]) / 0.01 - GRAVITY * 0.005
    assert -result["force/floor"][:, 2].sum() * 0.01 == pytest.approx(GRAVITY * 1.8 + speed, rel=1e-3)


@pytest.mark.parametrize("restitution", [0, 0.5, 1])
def test_two_rigid_bodies_take_the_larger_restitution(restitution):
    thrown = RIGID | {
        "name": "thrown",
        "translate": [-0.113, 0, 0],
        "velocity": [1, 0, 0],
        "restitution": restitution,
    }
    result = run(WEIGHTLESS | {"bodies": [thrown, RIGID | {"mass": 3}]} | lasting(0.05, 0.01))
    speeds = [np.diff(result[f"position/{name}"][-2:, 0])[0] / 0.01 for name in ("thrown", "cube")]
    assert speeds == pytest.approx([(1 - 3 * restitution) / 4, (1 + restitution) / 4], abs=5e-3)
    assert result["peak_force/thrown/cube"].max() >= -result["force/thrown/cube"][:, 0].min() > 0


def test_a_driven_rigid_body_reads_the_whole_impulse_of_a_rebound():
    bat = RIGID | {"name": "bat", "translate": [-0.113, 0, 0], "restitution": 0.5}
    driven = {
        "selectors": {"grip": {"body": "bat"}},
        "dirichlet": [{"selector": "grip", "components": ["t", 0, 0]}],
    }
    result = run(
        WEIGHTLESS | {"bodies": [bat | {"velocity": [1, 0, 0]}, RIGID]} | driven | lasting(0.05, 0.01)
    )
    assert np.diff(result["position/cube"][-2:, 0]) / 0.01 == pytest.approx(1.5, rel=5e-3)
    assert result["force/grip"][:, 0].sum() * 0.01 == pytest.approx(-1.5, rel=5e-3)


def test_a_restitution_has_no_gradient():
    with pytest.raises(lissom.InputError, match="restitution"):
        lissom.run({"bodies": [RIGID | {"restitution": 0.5}]} | lasting(0.01, 0.01), differentiable=True)


@pytest.mark.parametrize("kind", ["rigid", "solid"])
def test_friction_takes_the_energy_of_a_slide(kind):
    floor = {"friction_mu": 0.4, "colliders": [{"name": "floor", "touching": True}]}
    body = KINDS[kind] | {"velocity": [1, 0, 0]}
    if kind == "solid":
        body["material"] = RUBBER | {"damping": 500}
    result = run({"bodies": [body], "contact": floor} | lasting(0.6, 0.01))
    way = (result["positions"][-1] - result["rest_positions"])[:, 0].mean()
    assert way == pytest.approx(1 / (2 * 0.4 * GRAVITY), rel=0.01)
    assert result["friction_loss"][-1] == pytest.approx(0.5, rel=0.02)
    assert result["force/floor"][-1] == pytest.approx([0, 0, -GRAVITY], abs=0.01)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.7, 0.8, 0.9])
def test_friction_ends_with_the_slide(share):
    """The block stops after this share of its sixth step. It is small, as is the give on which it recoils."""
    floor = {"friction_mu": 0.4, "colliders": [{"name": "floor", "touching": True}]}
    body = RIGID | {"scale": 0.1, "velocity": [0.4 * GRAVITY * 0.01 * (5 + share), 0, 0]}
    force = run({"bodies": [body], "contact": floor} | lasting(0.09, 0.01))["force/floor"]
    wanted = 0.4 * GRAVITY * np.clip(5 + share - np.arange(9), 0, 1)
    assert force[1:, 0] == pytest.approx(wanted[1:], abs=0.03 * GRAVITY)


def sliding_block(kind="rigid", **contact):
    """It comes to rest after 0.05 s."""
    steel = {"young": 2e11, "poisson": 0.3, "density": DENSITY}
    body = (RIGID if kind == "rigid" else CUBE | {"material": steel}) | {"velocity": [0.2, 0, 0]}
    floor = {"name": "floor", "offset": -0.9 * contact.get("d_hat", 0)}
    return {"bodies": [body], "contact": {"friction_mu": 0.4, "colliders": [floor]} | contact}


@pytest.mark.parametrize("dt", [1e-4, 1e-3, 3e-3])
@pytest.mark.parametrize(("kind", "contact"), [("rigid", {}), ("steel", {}), ("rigid", {"d_hat": 1e-4})])
def test_a_hard_body_does_not_ring_on_its_contacts(kind, contact, dt):
    result = run(sliding_block(kind, **contact) | lasting(0.15, dt))
    assert np.abs(result["force/floor"][result["time"] > 0.12] - [0, 0, -GRAVITY]).max() < 0.01 * GRAVITY


@pytest.mark.parametrize("path", ["bodies.cube.velocity.0", "contact.friction_mu", "body_force.2"])
@pytest.mark.parametrize("contact", [{}, {"d_hat": 1e-4}])
def test_gradients_go_through_the_dashpots_of_contacts(contact, path):
    scene = sliding_block(**contact) | {"body_force": [0, 0, -GRAVITY]}
    scene["bodies"][0]["velocity"] = [0.004, 0, 0]
    scene = lissom.load(scene | lasting(0.004, 2e-4, tolerance=1e-9, integrator="trbdf2"))
    weights = np.random.default_rng(0).normal(size=(20, 3))
    step = 4e-3 if path == "contact.friction_mu" else 1e-3  # its slope is small, and rounding leaves 1e-6
    low, high = (run(scene, overrides={path: (1 + share) * scene[path]}) for share in (-step, step))
    difference = np.vdot(weights, high["force/floor"] - low["force/floor"]) / (2 * step * scene[path])
    slope = run(scene, differentiable=True).backward({"force/floor": weights})[path]
    assert slope == pytest.approx(difference, rel=2e-3)


@pytest.mark.parametrize("dt", [1e-4, 1e-3])
def test_a_weight_does_not_ring_on_the_paper_under_it(dt):
    paper = {
        "kind": "film",
        "mesh": {"sheet": {"size": [0.2, 0.2], "cells": [2, 2]}},
        "material": {"young": 3e9, "poisson": 0.3, "density": 800, "thickness": 1e-4},
    }
    scene = {
        "bodies": [paper, RIGID | {"translate": [0.04, 0.05, 5e-5]}],
        "contact": {"friction_mu": 0.5, "colliders": [{"name": "floor", "touching": True}]},
    }
    forces = run(scene | lasting(0.06, dt))["force/floor"]
    assert forces[-len(forces) // 4 :, 2] == pytest.approx(-1.0032 * GRAVITY, rel=0.01)


def driven(distance):
    return {
        "bodies": [RIGID],
        "selectors": {"rail": {"body": "cube"}},
        "dirichlet": [{"selector": "rail", "components": [0, 0, None]}],
        "drives": [
            {"name": "lift", "body": "cube", "direction": [0, 0, 1], "distance": distance, "max_force": 100}
        ],
    }


@pytest.mark.parametrize("dt", [1e-4, 1e-3, 1e-2])
@pytest.mark.parametrize(("distance", "end"), [("0.05*t", 0.01), (1e-3, 1e-3)])
def test_a_drive_does_not_ring_about_its_target(distance, end, dt):
    result = run(driven(distance) | lasting(0.2, dt))
    assert result["drive_force/lift"][result["time"] > 0.1] == pytest.approx(GRAVITY, rel=0.01)
    assert result["drive_distance/lift"][-1] == pytest.approx(end, abs=1e-6)


def test_ringing_with_little_energy_is_followed_where_a_force_shows_it():
    """A weight is hung on a light, stiff rod, and has four frames a period."""
    omega, dt = 1000, 1.5e-3
    rod = {"young": omega**2 * 0.1 / 1e-4, "poisson": 0, "density": 100}
    scene = {
        "bodies": [{"mesh": box([0.01, 0.01, 0.1], [1, 1, 2]), "material": rod, "order": 1}],
        "selectors": {"hook": {"side": "+z"}, "end": {"side": "-z"}},
        "dirichlet": [{"selector": "hook"}, {"selector": "end", "components": [0, 0, None]}],
        "loads": [{"selector": "end", "mass": 1}],
    }
    result = run(scene | lasting(5 * dt, dt))
    means = 1 - np.diff(np.sin(omega * dt * np.arange(6))) / (omega * dt)
    assert -result["force/hook"][:, 2] / GRAVITY == pytest.approx(means, abs=0.1)
