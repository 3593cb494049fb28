"""Tendons, against beam theory and the mechanics of a weight on a string."""

import numpy as np
import pytest
from small_scenes import box

import lissom

G = 9.81
LENGTH, SIDE, YOUNG, ARM = 0.1, 0.01, 1e7, 0.003
EA, EI = YOUNG * SIDE**2, YOUNG * SIDE**4 / 12
COMPLIANCE = LENGTH * (1 / EA + ARM**2 / EI)  # the tendon's travel per tension
MASS, STRING = 0.1, 0.2


def finger(drive, static=True, steps=1, length=LENGTH, **changes):
    """The tendon runs through the tets, ARM above the axis."""
    points = [
        {"body": "finger", "at": [0, SIDE / 2, SIDE / 2 + ARM]},
        {"body": "finger", "at": [length, SIDE / 2, SIDE / 2 + ARM], "guides": 19},
    ]
    material = {"young": YOUNG, "poisson": 0.3, "density": 1000}
    return {
        "bodies": [{"name": "finger", "mesh": box([length, SIDE, SIDE], [20, 1, 2]), "material": material}],
        "selectors": {"root": {"side": "-x"}},
        "dirichlet": [{"selector": "root"}],
        "tendons": [{"name": "cord", "points": points} | drive],
        "body_force": [0, 0, 0],
        "contact": {"enabled": False},
        "solver": {"dt": 0.01},
        "simulation": {"static": static, "steps": steps},
    } | changes


def cube(name, x=0.0, mass=MASS):
    mesh = box([0.02] * 3, [1] * 3)
    return {"name": name, "kind": "rigid", "mesh": mesh, "translate": [x - 0.01, -0.01, -0.01], "mass": mass}


def hanging(drive, hook=(0, 0, STRING), dt=0.01, **simulation):
    points = [{"at": list(hook)}, {"body": "bob", "at": [0, 0, 0]}]
    return {
        "bodies": [cube("bob")],
        "tendons": [{"name": "cord", "points": points} | drive],
        "solver": {"dt": dt},
        "simulation": simulation,
    }


@pytest.mark.parametrize(("tension", "length"), [(1, 2 * LENGTH), (10, LENGTH), (5, 5 * LENGTH)])
def test_a_tension_bends_a_finger_into_the_arc_of_beam_theory(tension, length):
    result = lissom.run(finger({"tension": tension}, length=length))
    tip = result["positions"][-1, result.scene.rest_positions[:, 0] > 0.999 * length].mean(axis=0)
    angle = tension * ARM * length / EI
    radius = length * (1 - tension / EA) / angle
    expected = np.array([radius * np.sin(angle) - length, 0, radius * (1 - np.cos(angle))])
    assert result["converged"].all()
    assert np.linalg.norm(tip - [length, SIDE / 2, SIDE / 2] - expected) < 0.03 * np.linalg.norm(expected)
    assert length - result["tendon_length/cord"][-1] == pytest.approx(
        tension * COMPLIANCE * length / LENGTH, rel=0.03
    )
    # It is anchored in the finger at both ends.
    assert np.abs(result["force/root"]).max() < 1e-3 * tension


@pytest.mark.parametrize("method", ["auto", "newton"])
@pytest.mark.parametrize("stiffness", [1e2, 1e4, 1e10])
def test_a_pull_is_shared_by_the_tendon_and_the_finger(stiffness, method):
    solver = {"dt": 1, "method": method}
    result = lissom.run(finger({"pull": 0.002, "stiffness": stiffness}, solver=solver))
    tension = result["tension/cord"][-1]
    assert tension == pytest.approx(0.002 / (1 / stiffness + COMPLIANCE), rel=0.03)
    assert result["tendon_length/cord"][-1] == pytest.approx(LENGTH - 0.002 + tension / stiffness, abs=2e-7)


def test_a_slack_tendon_does_nothing():
    weight = {"body_force": [0, 0, -G]}
    slack = lissom.run(finger({"pull": -0.001, "stiffness": 1e6}, **weight))
    bare = lissom.run(finger({}, tendons=[], **weight))
    assert slack["tension/cord"][-1] == 0
    np.testing.assert_allclose(slack["positions"], bare["positions"], atol=2e-7)


@pytest.mark.parametrize("stiffness", [100, 1e9])
def test_a_weight_takes_up_the_slack_and_hangs_below_its_hook(stiffness):
    hook = np.array([0.1, 0.05, STRING])
    result = lissom.run(hanging({"pull": -0.05, "stiffness": stiffness}, hook, static=True, steps=1))
    length = np.linalg.norm(hook) + 0.05 + MASS * G / stiffness
    assert result["tension/cord"][-1] == pytest.approx(MASS * G, rel=1e-3)
    np.testing.assert_allclose(result["position/bob"][-1], hook - [0, 0, length], atol=1e-4)


@pytest.mark.parametrize("method", ["auto", "vbd"])
def test_a_tension_lifts_a_weight_as_newton_says(method):
    scene = hanging({"tension": 1.5 * MASS * G}, steps=10)
    scene["solver"] |= {"method": method, "integrator": "trbdf2"}
    if method == "vbd":
        scene["bodies"][0] = cube("bob") | {"kind": "solid", "mass": None}
        scene["bodies"][0]["material"] = {"young": 1e5, "poisson": 0.3, "density": MASS / 0.02**3}
    result = lissom.run(scene)
    shares = result.scene.masses / MASS if method == "vbd" else np.full(8, 1 / 8)
    np.testing.assert_allclose(result["velocities"][..., 2] @ shares, 0.5 * G * result["time"], rtol=0.02)


def test_a_weight_bobs_on_a_soft_tendon_which_stores_the_energy():
    result = lissom.run(hanging({"pull": 0, "stiffness": 100}, dt=0.002, steps=80))
    stretch = MASS * G / 100 * (1 - np.cos(np.sqrt(100 / MASS) * result["time"]))
    np.testing.assert_allclose(-result["position/bob"][:, 2], stretch, atol=0.01 * stretch.max())
    np.testing.assert_allclose(result["stored_energy"], 50 * stretch**2, atol=0.5 * stretch.max() ** 2)
    assert np.abs(result["time_step_loss"]).max() < 2e-3 * result["work"].max()


def test_the_reel_does_the_work():
    result = lissom.run(finger({"pull": "0.02*t", "stiffness": 5e3}, static=False, steps=10))
    expected = 0.002**2 / (2 * (1 / 5e3 + COMPLIANCE))
    assert result["work"][-1] == pytest.approx(expected, rel=0.03)
    assert result["stored_energy"][-1] + result["kinetic_energy"][-1] == pytest.approx(
        result["work"][-1], rel=2e-3
    )
    assert result["elastic_energy"][-1] < 0.6 * expected


def test_two_weights_over_two_eyelets_are_atwoods_machine():
    points = [{"body": "heavy", "at": [0, 0, 0]}, {"at": [0, 0, 0.5]}, {"at": [0.1, 0, 0.5]}]
    points.append({"body": "light", "at": [0.1, 0, 0]})
    result = lissom.run(
        {
            "bodies": [cube("heavy", mass=0.3), cube("light", 0.1, mass=0.1)],
            "tendons": [{"name": "cord", "points": points, "pull": 0, "stiffness": 1e9}],
            "solver": {"dt": 0.01},
            "simulation": {"steps": 20},
        }
    )
    assert result["position/light"][-1, 2] == pytest.approx(G / 4 * 0.2**2, rel=2e-3)
    np.testing.assert_allclose(result["tension/cord"], 0.15 * G, rtol=2e-3)


def test_a_tendon_between_a_film_a_solid_and_a_rigid_keeps_their_momentum():
    material = {"young": 1e6, "poisson": 0.3, "density": 1000}
    bodies = [
        {"name": "block", "order": 1, "mesh": box([0.03, 0.03, 0.03], [2, 2, 2]), "material": material},
        {
            "name": "sheet",
            "kind": "film",
            "mesh": {"sheet": {"size": [0.05, 0.05], "cells": [3, 3]}},
            "translate": [0.1, 0.1, 0],
            "material": material | {"young": 1e8, "thickness": 2e-3},
        },
        cube("bob", 0.2, mass=0.02),
    ]
    places = {"block": [0.021, 0.013, 0.008], "sheet": [0.12, 0.13, 0.001], "bob": [0.2, 0.02, 0]}
    points = [{"body": name, "at": at} for name, at in places.items()]
    result = lissom.run(
        {
            "bodies": bodies,
            "tendons": [{"name": "cord", "points": points, "pull": "t*t", "stiffness": 1e4}],
            "body_force": [0, 0, 0],
            "solver": {"dt": 0.01},
            "simulation": {"steps": 10},
        },
        all_vertices=True,
    )
    soft = result.scene.masses[:-8] @ (result["all_positions"][-1] - result.scene.rest_positions)[:-8]
    rigid = 0.02 * (result["position/bob"][-1] - [0.2, 0, 0])
    assert np.linalg.norm(rigid) > 1e-5 and np.linalg.norm(soft + rigid) < 1e-3 * np.linalg.norm(rigid)


def test_a_guide_in_a_curved_tet_is_where_it_was_put():
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1.0]])
    middles = corners[[[0, 1], [1, 2], [0, 2], [0, 3], [1, 3], [2, 3]]].mean(axis=1)
    middles[[1, 4, 5]] *= 1.3
    mesh = {"vertices": np.r_[corners, middles], "elements": [list(range(10))]}
    points = [{"body": "tet", "at": [0.4, 0.4, 0.35]}, {"at": [0.4, 0.4, 2]}]
    scene = {
        "bodies": [{"name": "tet", "mesh": mesh, "material": {"young": 1e6, "poisson": 0.3, "density": 1}}],
        "tendons": [{"name": "cord", "points": points, "tension": 0}],
        "body_force": [0, 0, 0],
        "solver": {"dt": 0.01},
        "simulation": {"steps": 1},
    }
    assert lissom.run(scene)["tendon_length/cord"][0] == pytest.approx(1.65, rel=1e-9)


def antagonists(**changes):
    scene = finger({"pull": np.linspace(5e-4, 1.5e-3, 3), "stiffness": 2e4}, steps=3, **changes)
    scene["bodies"][0]["mesh"] = box([LENGTH, SIDE, SIDE], [5, 1, 1])
    points = [{"at": [-0.02, 0.005, 0.001]}, {"body": "finger", "at": [0.09, 0.004, 0.002]}]
    scene["tendons"].insert(0, {"name": "back", "points": points, "tension": np.linspace(0.2, 0.6, 3)})
    return scene


@pytest.mark.parametrize("static", [True, False])
@pytest.mark.parametrize("read_out", ["tension/cord", "tendon_length/back"])
def test_read_outs_have_gradients_at_the_default_tolerance(read_out, static):
    scene = lissom.load(antagonists(static=static, solver={"dt": 0.01, "integrator": "trbdf2"}))
    result = lissom.run(scene, differentiable=True)
    gradient = result.backward({read_out: np.ones_like(result[read_out])})
    paths = ["tendons.cord.pull", "tendons.cord.stiffness", "tendons.back.tension"]
    for path in [*paths, "tendons.cord.points.1.at.2", "bodies.finger.material.young"]:
        value = np.asarray(scene[path])
        low, high = (
            lissom.run(scene, {path: value * factor, "solver.tolerance": 1e-9})[read_out].sum()
            for factor in (0.9999, 1.0001)
        )
        assert np.sum(gradient[path] * value) == pytest.approx((high - low) / 2e-4, rel=0.01), path


def test_a_control_loop_sets_each_tendon_by_its_own_key():
    simulation = lissom.Simulation(antagonists(static=True))
    first = simulation.step({"tendons.cord.pull": 0, "tendons.back.tension": 0})["tendon_length/cord"]
    report = simulation.step({"tendons.cord.pull": 0.001, "tendons.back.tension": 0.3})
    assert report["tension/back"] == pytest.approx(0.3)
    assert report["tension/cord"] == pytest.approx(
        2e4 * (report["tendon_length/cord"] - first + 0.001), rel=1e-3
    )
    with pytest.raises(lissom.PathError):
        simulation.set("tendons.cord.tension", 1)


def test_a_run_with_another_island_resumes_to_the_same_bytes_on_other_threads(tmp_path):
    scene = finger({"pull": "0.03*t", "stiffness": 1e7}, static=False, steps=8)
    alone = lissom.run(scene)
    scene["bodies"].insert(0, cube("bob", 1.0))
    points = [{"body": "bob", "at": [1, 0, 0]}, {"at": [1, 0, 1]}]
    scene["tendons"].insert(0, {"name": "hoist", "points": points, "pull": "t*t", "stiffness": 1e5})

    def stop(step):
        if step == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lissom.run(scene, out=tmp_path / "out.npz", progress=stop, threads=1)
    resumed = lissom.run(scene, out=tmp_path / "out.npz", resume=True, threads=2)
    whole = lissom.run(scene, threads=1)
    assert resumed.metadata["resumed_from_step"] == 4
    for name in ("positions", "tension/cord", "tension/hoist"):
        np.testing.assert_array_equal(resumed[name], whole[name])
    np.testing.assert_allclose(whole["tension/cord"], alone["tension/cord"], rtol=1e-3)


INSIDE = {"body": "finger", "at": [0.05, 0.005, 0.005]}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"points": [INSIDE, INSIDE | {"at": [0.05, 0.005, 0.02]}]}, r"points\.1.*outside body 'finger'"),
        ({"points": [{"at": [0, 0, 0.1]}, INSIDE | {"guides": 1}]}, "outside body 'finger'"),
        ({"points": [INSIDE | {"guides": 2}, {"at": [0, 0, 1]}]}, "the first has none"),
        ({"points": [INSIDE, INSIDE]}, "no direction"),
        ({"points": [INSIDE]}, "points"),
        ({"points": [{"at": [0, 0, 0]}, {"at": [0, 0, 1]}]}, "pulls on nothing"),
        ({"points": [INSIDE | {"body": "thumb"}, {"at": [0, 0, 1]}]}, "no body 'thumb'"),
        ({"pull": 0, "stiffness": 1}, "tension"),
        ({"tension": None, "pull": 0}, "stiffness"),
        ({"tension": -1}, "cannot push"),
    ],
)
def test_what_is_no_tendon_is_refused(entry, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.run(finger({"tension": 1} | entry))
