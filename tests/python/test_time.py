"""Motion at default settings, against closed forms: what it keeps, and the energy account."""

import numpy as np
import pytest
from moving_bodies import CUBE, KINDS, RIGID, RUBBER, energy_of, run
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

import lissom
import motion_cases as cases
from motion_cases import DENSITY, FLOOR, GRAVITY, WEIGHTLESS, box, lasting


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("integrator", ["auto", "trbdf2"])
@pytest.mark.parametrize("dt", [1e-4, 0.5])
def test_free_fall_is_exact(kind, integrator, dt):
    result = run({"bodies": [KINDS[kind]]} | lasting(5 * dt, dt, integrator=integrator))
    drop = (result["rest_positions"] - result["positions"])[..., 2].T
    np.testing.assert_allclose(drop / (GRAVITY * result["time"] ** 2 / 2), 1, rtol=1e-6)
    np.testing.assert_allclose(result["kinetic_energy"], result["work"], rtol=1e-6)
    assert (result["substeps"] == 1).all()


@pytest.mark.parametrize("shift", ["0.01*sin(31.416*t)", "0.01*max(t - 0.3, 0)", "0.01*max(0.1 - t, 0)"])
def test_a_turning_point_or_the_end_of_a_ramp_is_no_jump(shift):
    ball = {"kind": "sphere", "center": [5, 0, 0], "radius": 0.1, "motion": {"translate": [shift, 0, 0]}}
    for dt in 0.01, 0.02:
        result = run({"bodies": [RIGID], "contact": {"colliders": [ball]}} | lasting(0.5, dt))
        assert 0.05 - result["position/cube"][-1, 2] == pytest.approx(GRAVITY * 0.5**2 / 2, rel=1e-6)


def test_a_body_that_is_let_go_from_rest_falls_exactly():
    held = {"selectors": {"all": {"body": "cube"}}, "dirichlet": [{"selector": "all", "until": 0.05}]}
    result = run({"bodies": [RIGID]} | held | lasting(0.1, 0.01))
    expected = GRAVITY * np.maximum(result["time"] - 0.05, 0) ** 2 / 2
    np.testing.assert_allclose(0.05 - result["position/cube"][:, 2], expected, atol=1e-9)


def test_half_the_step_leaves_a_quarter_of_the_error():
    """A rigid cube swings down about one of its edges."""
    hinge = {
        "selectors": {"edge": {"box": {"min": [0, -1, 0.1], "max": [0, 1, 0.1]}}},
        "dirichlet": [{"selector": "edge"}],
    }
    arm, inertia = 0.1 / np.sqrt(2), 2 / 3 * 0.1**2
    angle = solve_ivp(
        lambda _, y: [y[1], -GRAVITY * arm / inertia * np.sin(y[0])],
        [0, 0.4],
        [np.pi / 4, 0],
        rtol=1e-11,
        atol=1e-12,
    ).y[0, -1]
    errors = []
    for dt in (0.02, 0.01, 0.005):
        result = run({"bodies": [RIGID]} | hinge | lasting(0.4, dt, integrator="trbdf2", tolerance=1e-8))
        assert (result["substeps"] == 1).all()
        errors.append(abs(result["position/cube"][-1, 0] - arm * np.sin(angle)))
    np.testing.assert_allclose(np.divide(errors[:-1], errors[1:]), 4, rtol=0.15)


def spin_of(result):
    """Of the brick, in the world's axes, and its turn: both in the middle of the last step."""
    rest = result["rest_positions"] - result["rest_positions"].mean(axis=0)
    before, after = (Rotation.align_vectors(at - at.mean(axis=0), rest)[0] for at in result["positions"][-2:])
    step = (after * before.inv()).as_rotvec()
    return step / result["time"][0], Rotation.from_rotvec(step / 2) * before


@pytest.mark.parametrize("kind", cases.BRICKS)
def test_a_brick_keeps_its_spin(kind):
    result = run(cases.brick(kind, [0, 0, 10]) | lasting(2, 0.01))
    assert spin_of(result)[0] == pytest.approx([0, 0, 10], abs=0.05)


@pytest.mark.parametrize("kind", cases.BRICKS)
def test_a_tumbling_brick_keeps_its_momentum_and_its_energy(kind):
    first, inertia = np.array([0.3, 10, 0.3]), cases.brick_inertia()
    result = run(cases.brick(kind, first.tolist()) | lasting(2, 0.01))
    spin, turn = spin_of(result)
    momentum = turn.apply(inertia * turn.inv().apply(spin))
    assert np.linalg.norm(momentum - inertia * first) < 0.01 * np.linalg.norm(inertia * first)
    np.testing.assert_allclose(energy_of(result), inertia @ first**2 / 2, rtol=0.01)
    width = result["positions"][:, -1, 1] - result["positions"][:, 0, 1]
    assert width.min() < -0.9 * cases.BRICK[1]  # it has flipped


def test_a_can_rolls():
    sides, slope = 960, np.radians(10)
    angles = 2 * np.pi * (np.arange(sides) + 0.5) / sides
    rims = [[0.03 * np.sin(angle), y, -0.03 * np.cos(angle)] for y in (-0.02, 0.02) for angle in angles]
    a, b, hub = np.arange(sides), np.roll(np.arange(sides), -1), np.full(sides, 2 * sides)
    faces = np.hstack(
        [[a, b + sides, b], [a, a + sides, b + sides], [hub, a, b], [hub + 1, b + sides, a + sides]]
    ).T
    mesh = {"vertices": np.array([*rims, [0, -0.02, 0], [0, 0.02, 0]]), "elements": faces}
    scene = {
        "bodies": [{"name": "can", "kind": "rigid", "mesh": mesh, "material": {"density": DENSITY}}],
        "body_force": [GRAVITY * np.sin(slope), 0, -GRAVITY * np.cos(slope)],
        "contact": {"friction_mu": 0.6, "colliders": [{"name": "floor", "touching": True}]},
    }
    way = run(scene | lasting(2, 0.01))["position/can"][:, 0]
    assert (way[-1] - way[-2]) / 0.01 == pytest.approx(2 / 3 * GRAVITY * np.sin(slope) * 1.995, rel=0.02)


def swing(result):
    return cases.swing_of(result["time"], result["positions"][:, -1, 2], cases.BEAM_FREQUENCY)


@pytest.mark.parametrize("dt", [0.005, 1 / 60])
def test_the_beam_keeps_its_swing(dt):
    result = run(cases.beam() | lasting(1, dt))
    frequency, decay = swing(result)
    assert frequency == pytest.approx(cases.BEAM_FREQUENCY, rel=0.01) and np.exp(-decay) > 0.95
    assert np.diff(energy_of(result) - result["work"]).max() < 1e-4 * energy_of(result).max()


@pytest.mark.parametrize("damping", [{"damping_ratio": 0.05}, {"loss_factor": 0.1}])
def test_a_damped_beam_decays_at_the_rate_asked_for(damping):
    result = run(
        cases.beam(**damping, damping_frequency=cases.BEAM_FREQUENCY / (2 * np.pi)) | lasting(1, 0.005)
    )
    assert swing(result)[1] == pytest.approx(0.05 * cases.BEAM_FREQUENCY, rel=0.03)
    # By now it is near its sag, where half of the weight's work is stored and the other half is lost.
    sagged = run(cases.beam() | {"simulation": {"static": True}})["elastic_energy"][0]
    assert result["damping_loss"][-1] == pytest.approx(sagged, rel=0.03)


def test_a_damped_film_decays_at_the_rate_asked_for():
    """A weight bounces on a strip."""
    omega = np.sqrt(1e8 * 1e-4 * 0.02 / 0.2 / 0.5)
    material = {"young": 1e8, "poisson": 0, "density": 900, "thickness": 1e-4, "wrinkling": "never"}
    material |= {"damping_ratio": 0.04, "damping_frequency": omega / (2 * np.pi)}
    scene = {
        "bodies": [
            {"kind": "film", "mesh": {"sheet": {"size": [0.2, 0.02], "cells": [4, 1]}}, "material": material}
        ],
        "selectors": {"top": {"side": "-x"}, "end": {"side": "+x"}},
        "dirichlet": [{"selector": "top"}],
        "loads": [{"selector": "end", "mass": 0.5}],
        "body_force": [0.5, 0, 0],
    }
    result = run(scene | lasting(1, 0.005))
    frequency, decay = cases.swing_of(result["time"], -result["positions"][:, -1, 0], omega)
    assert (frequency, decay) == pytest.approx((omega, 0.04 * omega), rel=0.03)


@pytest.mark.parametrize(
    ("material", "message"),
    [
        ({"loss_factor": 0.1}, "give that of the motion"),
        ({"damping_frequency": 10}, "needs a loss_factor"),
        ({"damping": 1, "damping_ratio": 0.1, "damping_frequency": 10}, "only one of"),
    ],
)
def test_a_damping_that_is_not_whole_is_refused(material, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(cases.beam(**material) | lasting(1, 0.1))


def test_a_bond_takes_its_toughness_and_a_fixture_does_the_work():
    scene = WEIGHTLESS | {
        "bodies": [CUBE | {"material": RUBBER | {"poisson": 0, "damping": 300}, "translate": [0, 0, 1e-4]}],
        "selectors": {"foot": {"side": "-z"}, "top": {"side": "+z"}},
        "bonds": [{"name": "glue", "selector": "foot", "to": "floor", "toughness": 20, "strength": 4e3}],
        "dirichlet": [{"selector": "top", "components": [0, 0, "0.006*(1 - cos(pi*t))"]}],
        "contact": FLOOR,
    }
    result = run(scene | lasting(1, 0.01))
    assert result["damage_loss"][-1] == pytest.approx(20 * 0.1**2, rel=1e-6)
    assert result["work"][-1] == pytest.approx(20 * 0.1**2, rel=0.01)


def test_a_falling_liquid_has_its_kinetic_energy():
    scene = {"bodies": [KINDS["film"]], "cavities": [{"name": "water", "body": "cube", "fluid": "liquid"}]}
    result = run(scene | lasting(0.1, 0.01))
    expected = (1 + DENSITY * 0.06 * 1e-3) * (GRAVITY * result["time"]) ** 2 / 2
    np.testing.assert_allclose(result["kinetic_energy"], expected, rtol=1e-3)
    np.testing.assert_allclose(result["work"], expected, rtol=1e-3)


def test_work_is_bounded_and_the_run_says_what_that_cost():
    """Steel rings at kilohertz, and is asked for frames of 10 ms."""
    scene = cases.beam() | WEIGHTLESS | lasting(0.3, 0.01)
    scene["bodies"][0] |= {"mesh": box([0.2, 0.02, 0.02], [5, 1, 1]), "velocity": [0, 0, 1]}
    scene["bodies"][0]["material"]["young"] = 2e11
    with pytest.warns(lissom.LissomWarning) as caught:
        result = lissom.run(scene)
    assert sum(str(one.message).startswith("budget") for one in caught) == 1
    [warning] = (one for one in result.metadata["warnings"] if one["kind"] == "budget")
    lost = float(warning["message"].split("an energy of ")[1].split()[0])
    assert 0.3 * result["time_step_loss"][-1] < lost < result["time_step_loss"][-1]
    assert 100 < result["substeps"].sum() <= 500 + 8 * 30 and result["substeps"][-1] == 1


def test_ringing_that_is_too_small_to_matter_dies_and_the_body_rests():
    body = KINDS["solid"] | {"material": RUBBER | {"young": 1e9}}
    result = run(
        {"bodies": [body], "contact": {"colliders": [{"name": "floor", "touching": True}]}}
        | lasting(0.5, 0.01)
    )
    assert (result["substeps"][2:] == 1).all() and not result["iterations"][-10:].any()
    np.testing.assert_allclose(result["force/floor"][5:, 2], -GRAVITY, rtol=1e-3)


@pytest.mark.parametrize("shift", ["0.02", "min(0.02, max(0, 1e12*(t - 0.015)))"])
def test_a_fixture_that_jumps_takes_its_whole_step_for_that(shift):
    held = {
        "selectors": {"top": {"side": "+z"}},
        "dirichlet": [{"selector": "top", "components": [shift, 0, 0]}],
    }
    body = CUBE | {"material": RUBBER | {"damping": 1000}}
    result = run(WEIGHTLESS | {"bodies": [body]} | held | lasting(0.2, 0.01))
    step = np.argmax(result["displacement/top"][:, 0] > 0)
    assert result["substeps"][step] == 1 and result["kinetic_energy"][step] < (0.02 / 0.01) ** 2 / 2
    np.testing.assert_allclose((result["positions"][-1] - result["rest_positions"])[:, 0], 0.02, rtol=0.01)


def test_arrays_mean_the_same_under_any_integrator():
    speeds = np.array([1.0, 3, -2, 0.5])
    scene = WEIGHTLESS | {
        "bodies": [RIGID, RIGID | {"name": "pushed", "translate": [0, 1, 0]}],
        "selectors": {"all": {"body": "cube"}},
        "dirichlet": [{"selector": "all", "mode": "velocity", "components": [speeds, 0, 0]}],
        "loads": [{"body": "pushed", "force": [np.full(4, 2.0), 0, 0]}],
    }
    result = run(scene | lasting(0.04, 0.01))
    np.testing.assert_allclose(result["position/cube"][:, 0] - 0.05, 0.01 * np.cumsum(speeds), atol=1e-12)
    np.testing.assert_allclose(result["position/pushed"][:, 0] - 0.05, result["time"] ** 2, rtol=1e-6)


def test_a_state_in_the_middle_of_an_impact_goes_on_alike():
    simulation = lissom.Simulation(cases.bar(1e6) | lasting(1, 0.004))
    simulation.step()
    state = simulation.state
    first = simulation.step()
    simulation.state = state
    again = simulation.step()
    assert first["substeps"] == again["substeps"] > 10
    for name in ("force/floor", "peak_force/floor", "kinetic_energy", "time_step_loss"):
        assert again[name] == pytest.approx(first[name], rel=1e-3, abs=1e-6)


@pytest.mark.parametrize(
    ("path", "step"),
    [
        ("bodies.bar.material.young", 0.1),
        ("bodies.bar.velocity.2", 1e-7),
        ("bodies.bar.material.loss_factor", 1e-7),
    ],
)
def test_gradients_go_through_the_substeps_of_an_impact(path, step):
    scene = cases.bar(1e6) | lasting(0.012, 0.004, tolerance=1e-9)
    scene["bodies"][0] |= {"mesh": box([0.01, 0.01, 0.1], [1, 1, 3]), "translate": [0, 0, 0.00213]}
    scene["bodies"][0]["material"] |= {"loss_factor": 0.1, "damping_frequency": 150}
    scene = lissom.load(scene)
    result = run(scene, differentiable=True)
    assert result["substeps"].sum() > 20
    random = np.random.default_rng(0)
    weights = {
        name: scale * random.normal(size=result[name].shape)
        for name, scale in (("positions", 1e3), ("force/floor", 1))
    }

    def loss(change):
        other = run(scene.with_overrides({path: scene[path] + change}))
        assert (other["substeps"] == result["substeps"]).all()
        return sum(np.vdot(weight, other[name]) for name, weight in weights.items())

    assert result.backward(weights)[path] == pytest.approx((loss(step) - loss(-step)) / (2 * step), rel=2e-3)
