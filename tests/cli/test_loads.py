"""Fixtures, loads and statics, against closed forms."""

import numpy as np
import pytest
from bar_scene import load, save
from physics import (
    CONVERGING,
    DOWN,
    EVERYTHING,
    MASS,
    METHODS,
    SIZE,
    beam,
    full,
    gap,
    heavy,
    lame,
    loose,
    meshed,
    motion,
    on_rollers,
    solved_by,
    timed,
    uniaxial,
)
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from validation_cases import FAR, GRAVITY, grid, rigidity, run, slab, strip

AREA = SIZE[1] * SIZE[2]


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize("stretch", [0.8, 1.001, 1.8])
def test_a_bar_on_rollers_is_in_uniaxial_stress(program, stretch, method):
    young, poisson = 1e6, 0.3
    mu, lam = lame(young, poisson)
    volume, nominal = uniaxial(mu, lam, stretch)
    across = np.sqrt(volume / stretch)
    density = mu / 2 * (stretch**2 + 2 * across**2 - 3) - mu * np.log(volume) + lam / 2 * (volume - 1) ** 2

    scene = solved_by(on_rollers(beam(young=young, poisson=poisson)), method)
    scene["dirichlet"].append({"selector": "tip", "components": [(stretch - 1) * SIZE[0], None, None]})
    result = run(program, scene)
    arrays = result.arrays
    assert (
        gap(motion(result)[-1], arrays["rest_positions"] * (np.array([stretch, across, across]) - 1)) < 1e-3
    )
    assert gap(arrays["force/tip"][-1], [-nominal * AREA, 0, 0]) < 1e-3
    assert gap(arrays["force/x"][-1], [nominal * AREA, 0, 0]) < 1e-3
    assert gap(arrays["stress"][-1], [nominal / across**2, 0, 0, 0, 0, 0]) < 1e-3
    assert arrays["elastic_energy"][-1] == pytest.approx(density * SIZE.prod(), rel=1e-3)


def test_a_free_axis_slides_and_carries_nothing(program):
    scene = timed(heavy(beam()), 0.01, 10)
    scene["dirichlet"][0]["components"] = [0, 0, None]
    result = run(program, scene)
    assert gap(motion(result)[-1], DOWN * 0.01**2 * 55) < 1e-9
    assert np.abs(result.arrays["force/clamp"]).max() < 1e-6 * MASS * GRAVITY


@pytest.mark.parametrize("method", CONVERGING)
def test_a_turning_fixture_carries_its_body_round(program, method):
    scene = solved_by(beam(), method)
    axis, center = np.array([1, 2, 2]) / 3, np.array([0.1, -0.2, 0.3])
    turn = {"axis": [1, 2, 2], "center": center.tolist(), "degrees": "400*t"}
    scene["dirichlet"][0] |= {"rotate": turn, "components": ["t", 0, 0]}
    scene["simulation"]["steps"] = 2
    arrays = run(program, scene).arrays
    for time, position in zip(arrays["time"], arrays["positions"], strict=True):
        turned = Rotation.from_rotvec(axis * np.radians(400 * time)).apply(arrays["rest_positions"] - center)
        assert gap(position, turned + center + [time, 0, 0]) < 1e-6


def test_the_torque_of_a_twisted_square_bar_is_saint_venants(program):
    def torque(across):
        scene = beam((4 * across, across, across), poisson=0)
        turn = {"axis": [1, 0, 0], "center": [0, 0.05, 0.05], "degrees": 0.1}
        scene["dirichlet"] = [
            {"selector": "clamp", "components": [None, 0, 0]},  # the ends are free to warp
            {"selector": "tip", "components": [None, 0, 0], "rotate": turn},
        ]
        arrays = run(program, scene).arrays
        assert arrays["torque/tip"][-1, 0] == pytest.approx(-arrays["torque/clamp"][-1, 0], rel=1e-3)
        return arrays["torque/clamp"][-1, 0] / (0.1406 * 0.1**4 * 5e5 * np.radians(0.1) / SIZE[0])

    coarse, fine = torque(2), torque(4)
    assert coarse > fine > 1 and fine == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_velocity_is_taken_at_each_steps_start_and_release_lets_go(program, method):
    scene = timed(heavy(beam()), 0.1, 6, method=method)
    scene["selectors"]["all"] = EVERYTHING
    scene["dirichlet"] = [{"selector": "all", "mode": "velocity", "components": ["1+t", 0, 0], "until": 0.3}]
    result = run(program, scene)
    speeds = np.array([[1, 0, 0], [1.1, 0, 0], *([1.2, 0, 0] + 0.1 * k * DOWN for k in range(4))])
    assert gap(motion(result), 0.1 * np.cumsum(speeds, axis=0)[:, None]) < 1e-10
    accelerations = np.diff(speeds, axis=0, prepend=0) / 0.1
    assert gap(result.arrays["force/all"], MASS * (DOWN - accelerations)) < 1e-9


def test_a_hung_mass_bounces_on_its_spring_until_it_is_dropped(program):
    mass, spring, dt = 2.0, 1e6 * AREA / SIZE[0], 2e-3
    scene = timed(beam(poisson=0, density=1e-3), dt, 60) | {"body_force": [0.01, 0, 0]}
    scene["loads"] = [{"selector": "tip", "mass": mass, "until": 50 * dt}]
    result = run(program, scene)
    place, speed, expected = 0, 0, []
    for _ in range(50):
        speed = (speed + dt * (0.01 - spring / mass * place)) / (1 + spring / mass * dt**2)
        place += dt * speed
        expected.append((place, mass * speed**2 / 2))
    places, energies = np.array(expected).T
    assert gap(result.of_end()[:50, 0], places) < 1e-3
    assert gap(result.arrays["kinetic_energy"][:50], energies) < 1e-3
    assert abs(result.of_end()[-1, 0]) < 1e-3 * places.max()


@pytest.mark.parametrize("method", CONVERGING)
def test_the_clamp_reads_the_loads_and_their_torque_where_they_now_are(program, method):
    scene = solved_by(beam(young=2e5, density=1e-6), method) | {"body_force": DOWN.tolist()}
    scene["loads"] = [{"selector": "tip", "mass": 1}, {"selector": "tip", "force": [2, "8*t", 0]}]
    scene["simulation"]["steps"] = 2
    result = run(program, scene)
    forces, ends = DOWN + np.array([[2, 4, 0], [2, 8, 0]]), result.of_end() + SIZE / [1, 2, 2]
    assert ends[-1, 2] < 0
    assert gap(result.arrays["force/clamp"], forces) < 1e-3
    assert gap(result.arrays["torque/clamp"], np.cross(ends, forces)) < 1e-3


def test_the_elastic_energy_is_half_the_work_of_a_small_load(program):
    scene = beam(young=1e7, model="smith") | {"loads": [{"selector": "tip", "force": [0, 0, 1]}]}
    result = run(program, scene)
    assert result.arrays["elastic_energy"][-1] == pytest.approx(result.of_end()[-1, 2] / 2, rel=1e-3)


@pytest.mark.parametrize("method", CONVERGING)
def test_pressure_all_round_acts_on_the_area_as_it_is_now(program, method):
    mu, lam, pressure = 4e5, 4e5, 2e5
    scene = solved_by(loose(beam(young=1e6, poisson=0.25)), method)
    result = run(program, scene | {"loads": [{"body": "body", "pressure": pressure}]})
    scale = brentq(lambda s: mu * (s**2 - 1) / s**3 + lam * (s**3 - 1) + pressure, 0.7, 1)
    assert gap(result.arrays["stress"][-1], -pressure * np.array([1, 1, 1, 0, 0, 0])) < 1e-3
    assert gap(result.arrays["strain"][-1], (scale**2 - 1) / 2 * np.array([1, 1, 1, 0, 0, 0])) < 1e-3


def test_a_thick_tube_converges_to_lames_formula(program):
    inner, outer, young, poisson, pressure = 0.01, 0.02, 1e6, 0.3, 100

    def error(cells):
        unit, tets = grid((cells, 2 * cells, 1))
        radius, angle = inner + (outer - inner) * unit[:, 0], np.pi / 2 * unit[:, 1]
        points = np.stack([radius * np.cos(angle), radius * np.sin(angle), 1e-5 * unit[:, 2]], axis=1)
        scene = on_rollers(meshed(beam(young=young, poisson=poisson)) | {"selectors": {"z": EVERYTHING}})
        scene["selectors"] |= {
            "z": EVERYTHING,
            "bore": {"sphere": {"center": [0, 0, 0], "radius": 1.001 * inner}},
        }
        result = run(program, scene | {"loads": [{"selector": "bore", "pressure": pressure}]}, (points, tets))
        rest = result.arrays["rest_positions"] * [1, 1, 0]
        squares = (rest**2).sum(axis=1, keepdims=True)
        factor = (1 + poisson) * pressure * inner**2 / (young * (outer**2 - inner**2))  # in plane strain
        assert result.arrays["force/x"][-1, 0] == pytest.approx(pressure * inner * 1e-5, rel=1e-3)
        return gap(motion(result)[-1], factor * (1 - 2 * poisson + outer**2 / squares) * rest)

    coarse, fine = error(8), error(16)
    assert fine < coarse / 3 and fine < 0.005


def finger(fineness):
    """60 x 12 x 12 mm, with a closed chamber that leaves a wall of 2 mm above it and of 6 mm below."""
    unit, tets = grid((8 * fineness, 4 * fineness, 3 * fineness))
    planes = [[0, *np.linspace(2, 58, 7), 60], [0, 2, 6, 10, 12], [0, 6, 10, 12]]
    points = 1e-3 * np.column_stack(
        [np.interp(shares, np.linspace(0, 1, len(at)), at) for shares, at in zip(unit.T, planes, strict=True)]
    )
    chamber = {"min": [0.002, 0.002, 0.006], "max": [0.058, 0.01, 0.01]}
    centres = points[tets].mean(axis=1)
    hollow = ((centres > chamber["min"]) & (centres < chamber["max"])).all(axis=1)
    scene = meshed(beam(young=2e5, poisson=0.4, size=[0.06, 0.012, 0.012]))
    scene["selectors"]["chamber"] = {"box": chamber}
    scene["loads"] = [{"selector": "chamber", "pressure": "2e4*t"}]
    scene["simulation"]["steps"] = 3
    return scene, (points, tets[~hollow])


@pytest.mark.parametrize("fineness", [1, full(2)])
def test_a_pneumatic_finger_bends_away_from_its_thin_wall_and_pushes_on_nothing(program, fineness):
    scene, mesh = finger(fineness)
    result, by_newton = (run(program, solved_by(scene, method), mesh) for method in CONVERGING)
    drop = -result.of_end()[:, 2]
    assert 0 < drop[0] < drop[1] < drop[2] and drop[2] > 0.1 * 0.06
    assert gap(motion(result), motion(by_newton)) < 1e-3
    # A closed chamber has no net force or torque, however it bends, only if the pressure follows it.
    thrust = 2e4 * 0.008 * 0.004
    assert np.abs(result.arrays["force/clamp"]).max() < 1e-3 * thrust
    assert np.abs(result.arrays["torque/clamp"]).max() < 1e-3 * thrust * 0.06


@pytest.mark.parametrize("method", CONVERGING)
def test_pressure_on_one_face_turns_with_it(program, method):
    scene = solved_by(beam((8, 1, 1), size=(0.4, 0.02, 0.02)), method)
    scene["selectors"]["top"] = slab(2, 0.02)
    result = run(program, scene | {"loads": [{"selector": "top", "pressure": 60}]})
    corners = result.arrays["fine/faces"]
    top = corners[(result.arrays["fine/rest_positions"][corners, 2] == 0.02).all(axis=1)]
    a, b, c = result.arrays["fine/positions"][-1, top.T]
    force = -60 * np.cross(b - a, c - a).sum(axis=0) / 2
    assert force[0] < 0.2 * force[2] < 0
    assert gap(result.arrays["force/clamp"][-1], force) < 1e-3


@pytest.mark.parametrize("method", CONVERGING)
def test_statics_cut_back_a_load_that_one_solve_cannot_take(program, method):
    scene = strip(20, 2)
    scene["loads"] = [{"selector": "tip", "force": [0, 0, f"{-10 * rigidity(scene)}*t"]}]
    gradual = run(program, scene | {"simulation": {"static": True, "steps": 20}})
    limit = 8
    sudden = run(program, solved_by(scene, method, max_iterations=limit))
    assert sudden.arrays["iterations"][-1] > limit
    assert gap(motion(sudden)[-1], motion(gradual)[-1]) < 1e-3


def test_statics_stop_with_the_earlier_frames_when_no_cut_is_enough(lissom, tmp_path):
    scene = solved_by(beam((4, 1, 1)), "newton", max_iterations=1)
    scene["loads"] = [{"selector": "tip", "force": [0, 0, "-1e6*max(t-0.5, 0)"]}]
    scene["simulation"]["steps"] = 2
    done = lissom("run", save(tmp_path, scene), "--out", "out.npz", status=3)
    assert "no equilibrium was found for body 'body'" in done.stderr
    assert load(tmp_path / "out.npz")[0]["time"].tolist() == [0.5]


def test_statics_name_the_body_and_the_axis_that_nothing_holds(lissom, tmp_path):
    scene = heavy(beam())
    scene["bodies"].append(scene["bodies"][0] | {"name": "adrift", "translate": [1, 0, 0]})
    assert "nothing holds body 'adrift' along z" in lissom("run", save(tmp_path, scene), status=2).stderr
    scene = heavy(beam())
    scene["dirichlet"][0]["components"] = [0, 0, None]
    assert "nothing holds body 'body' along z" in lissom("run", save(tmp_path, scene), status=2).stderr


@pytest.mark.parametrize("method", CONVERGING)
@pytest.mark.parametrize(
    ("abuse", "model", "left"),
    [("twist", "neo_hookean", -1), ("flatten", "neo_hookean", 0.1), ("flatten", "stable_neo_hookean", 0)],
)
def test_a_beam_recovers_once_its_fixture_lets_go(program, abuse, model, left, method):
    scene = timed(beam((6, 2, 2), poisson=0.4), 0.05, 50, method=method)
    scene["bodies"][0]["material"]["model"] = model
    if abuse == "twist":
        turn = {"axis": [1, 0, 0], "center": [0, 0.05, 0.05], "degrees": "360*t"}
        scene["dirichlet"].append({"selector": "tip", "rotate": turn, "until": 0.5})
    else:
        for layer in range(3):
            height = SIZE[2] * layer / 2
            scene["selectors"][f"layer{layer}"] = {
                "box": {"min": [0.01, -FAR, height], "max": [FAR, FAR, height]}
            }
            pressed = [0, 0, f"{2 * (1 - left) * (0.05 - height)}*t"]
            scene["dirichlet"].append({"selector": f"layer{layer}", "components": pressed, "until": 0.5})
    result = run(program, scene)
    rest, worst = result.arrays["rest_positions"], result.arrays["positions"][9]
    tip = rest[:, 0] == SIZE[0]
    assert worst[tip, 2] == pytest.approx(0.05 + left * (rest[tip, 2] - 0.05), abs=1e-9)
    assert np.abs(motion(result)[-1]).max() < 1e-4 * SIZE[2]
