"""Motion under inertia, gravity and damping, against closed forms."""

import numpy as np
import pytest
from contact_scenes import centres_of_mass
from physics import (
    CONVERGING,
    DOWN,
    MASS,
    METHODS,
    SIZE,
    beam,
    gap,
    heavy,
    loose,
    meshed,
    motion,
    on_rollers,
    solved_by,
    timed,
)

from validation_cases import DENSITY, GRAVITY, grid, run


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("damping", [0, 1e3])
@pytest.mark.parametrize("young", [1e3, 1e5, 1e7, 1e9])
def test_free_fall_is_exact(program, young, damping, method):
    result = run(program, timed(heavy(loose(beam(young=young, damping=damping))), 0.005, 20, method=method))
    steps = np.arange(1, 21)
    assert gap(motion(result), np.outer(steps * (steps + 1) / 2, DOWN * 0.005**2)[:, None]) < 1e-10
    assert result.arrays["kinetic_energy"] == pytest.approx(MASS / 2 * (GRAVITY * 0.005 * steps) ** 2)


@pytest.mark.parametrize("method", METHODS)
def test_a_placed_body_keeps_its_initial_velocity(program, method):
    scene = timed(loose(beam()), 0.01, 10, method=method) | {"selectors": {}}
    quarter_turn = {"axis": [0, 0, 1], "degrees": 90}
    scene["bodies"][0] |= {"scale": 2, "rotate": quarter_turn, "translate": [1, 2, 3], "velocity": [3, 0, -4]}
    result = run(program, scene)
    last = result.arrays["positions"][-1]
    assert last.min(axis=0) == pytest.approx([0.8 + 0.3, 2, 3 - 0.4])
    assert last.max(axis=0) == pytest.approx([1 + 0.3, 2.8, 3.2 - 0.4])
    assert result.arrays["kinetic_energy"] == pytest.approx(8 * MASS * 25 / 2)
    assert np.abs(result.arrays["elastic_energy"]).max() < 1e-9


@pytest.mark.parametrize("method", CONVERGING)
def test_a_force_on_a_free_body_moves_its_centre_by_newtons_law(program, method):
    scene = timed(loose(beam((4, 1, 1), 1e5, damping=30)), 0.01, 30, method=method)
    scene["loads"] = [{"selector": "tip", "force": [0, 20, 5], "until": 0.1}]
    result = run(program, scene)
    centre = centres_of_mass(program, scene)["body"]
    pushed = np.cumsum(np.cumsum(np.arange(1, 31) <= 10)) * 0.01**2
    assert gap(centre - SIZE / 2, np.outer(pushed, [0, 20, 5]) / MASS) < 1e-3
    assert result.of_end()[-1, 1] > 2 * pushed[-1] * 20 / MASS  # it also spins


def hanging(young=1e6, **material):
    return beam((5, 1, 1), young, 0, (0.1, 0.02, 0.02), **material) | {"body_force": [GRAVITY, 0, 0]}


@pytest.mark.parametrize(
    ("damping", "dt", "solver"),
    [
        (0, 0.01, {}),
        (0, 1, {}),
        (100, 0.005, {}),
        (1e4, 0.01, {}),
        (1e5, 0.1, {"method": "newton"}),
        (100, 0.005, {"method": "vbd", "num_iterations": 1000}),
        (1e3, 0.005, {"method": "vbd", "num_iterations": 2000, "line_search": {"enabled": True}}),
    ],
)
def test_no_setting_changes_where_a_hanging_bar_settles(program, damping, dt, solver):
    result = run(program, timed(hanging(damping=damping), dt, 25, **solver), converged=False)
    assert result.arrays["converged"][-1]
    assert result.of_end()[-1, 0] == pytest.approx(4.905e-5, rel=1e-3)
    assert result.arrays["force/clamp"][-1, 0] == pytest.approx(DENSITY * 4e-5 * GRAVITY, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_stiff_hanging_bar_is_right_or_says_that_it_is_not(program, method):
    result = run(program, timed(hanging(1e9), 0.01, 5, method=method), converged=False)
    is_right = result.of_end()[-1, 0] == pytest.approx(4.905e-8, rel=1e-3)
    assert is_right == (method != "vbd") == result.arrays["converged"].all() == (not result.warnings)


def test_damping_changes_no_large_sag(program):
    scene = heavy(beam(young=2e5))
    expected = motion(run(program, scene))[-1]
    assert expected[:, 2].min() < -0.2 * SIZE[0]
    for damping in [0, 1e3, 1e5]:
        scene["bodies"][0]["material"]["damping"] = damping
        assert gap(motion(run(program, timed(scene, 0.5, 40)))[-1], expected) < 1e-4


@pytest.mark.parametrize("damping", [0, 100, 400])
def test_a_bar_rings_and_decays_as_a_kelvin_voigt_rod(program, damping):
    # With nu = 0 the first mode obeys x'' + (2 damping / E) omega^2 x' + omega^2 x = 0.
    omega, dt = np.pi / 2 * np.sqrt(1e6 / DENSITY) / SIZE[0], 1e-3
    scene = timed(on_rollers(beam((20, 1, 1), 1e6, 0, (SIZE[0], 0.01, 0.01), damping=damping)), dt, 300)
    scene["bodies"][0]["velocity"] = [1e-3, 0, 0]
    tip = run(program, scene).of_end()[150:, 0]
    terms = np.stack([np.diff(tip)[1:] / dt, tip[2:]], axis=1)
    (friction, stiffness), *_ = np.linalg.lstsq(terms, -np.diff(tip, 2) / dt**2, rcond=None)
    assert stiffness == pytest.approx(omega**2, rel=1e-3)
    assert friction == pytest.approx(2 * damping / 1e6 * omega**2, rel=1e-3, abs=1e-4 * omega)


@pytest.mark.parametrize("young", [1e3, 1e4, 1e5, 1e7, 1e9])
def test_a_cube_that_is_stopped_dead_never_gains_energy(program, young):
    scene = timed(beam((2, 2, 2), young, size=(0.1, 0.1, 0.1)), 0.01, 30)
    scene["bodies"][0]["velocity"] = [-0.3, 0, 0.3]
    arrays = run(program, scene).arrays
    energy = np.r_[0.09, arrays["kinetic_energy"] + arrays["elastic_energy"]]
    assert energy[1] > 0 and (np.diff(energy) < 1e-6 * energy[0]).all()


@pytest.mark.parametrize("cells", [1, 2, 4])
def test_a_cube_weighs_the_same_at_every_resolution(program, cells):
    result = run(program, heavy(beam([cells] * 3, size=[0.1] * 3)))
    assert gap(result.arrays["force/clamp"][-1], DOWN) < 1e-3


def test_sideways_drift_falls_with_refinement_and_is_nil_on_a_mirrored_mesh(program):
    def drift(scene, mesh=None):
        _, sideways, down = run(program, heavy(scene), mesh).of_end()[-1]
        return abs(sideways / down)

    coarse, medium, fine = (drift(beam((4 * n, n, n), 1e8)) for n in (1, 2, 4))
    assert coarse > 2 * medium > 6 * fine

    points, tets = grid((8, 1, 2))
    both = np.vstack([points, points * [1, -1, 1]]) * SIZE / [1, 2, 1] + 0.0
    points, welded = np.unique(both, axis=0, return_inverse=True)
    tets = welded.ravel()[np.vstack([tets, tets[:, [0, 2, 1, 3]] + len(both) // 2])]
    assert drift(solved_by(meshed(beam(young=1e8)), "auto", tolerance=1e-8), (points, tets)) < 1e-7


@pytest.mark.parametrize("method", CONVERGING)
def test_numbering_winding_and_a_stray_vertex_change_nothing(program, method):
    scene = solved_by(heavy(meshed(beam(young=2e5))), method, tolerance=1e-9)
    points, tets = grid((4, 2, 2))
    points *= SIZE

    def sorted_motion(mesh):
        result = run(program, scene, mesh)
        return motion(result)[-1, np.lexsort(result.arrays["rest_positions"].T)]

    random = np.random.default_rng(1)
    order = random.permutation(len(points) + 1)
    shuffled = np.argsort(order)[random.permuted(random.permutation(tets), axis=1)]
    with_stray = np.vstack([points, [0.2, 0.5, 0.5]])[order]
    assert gap(sorted_motion((with_stray, shuffled)), sorted_motion((points, tets))) < 1e-7


@pytest.mark.parametrize("method", METHODS)
def test_metres_and_millimetres_give_the_same_motion(program, method):
    def in_units(metre, kilogram):  # with seconds
        pascal, newton = kilogram / metre, kilogram * metre
        material = {"density": DENSITY * kilogram / metre**3, "damping": 50 * pascal}
        scene = timed(beam((8, 2, 2), 1e6 * pascal, 0.4, SIZE * metre, **material), 0.01, 15)
        scene = solved_by(scene, method, tolerance=1e-5)
        scene["body_force"] = (DOWN * metre).tolist()
        scene["dirichlet"][0]["components"] = [0, f"{0.02 * metre}*sin(20*t)", 0]
        scene["loads"] = [
            {"selector": "tip", "mass": 0.5 * kilogram, "force": [3 * newton, 0, 0]},
            {"body": "body", "pressure": f"{1e4 * pascal}*t"},
        ]
        result = run(program, scene, converged=method != "vbd")
        return motion(result) / metre, result.arrays["force/clamp"] / newton

    # Powers of two round nothing. Other factors do, which moves an iterate within the tolerance.
    metres, millimetres, binary = in_units(1, 1), in_units(1e3, 1e-3), in_units(2**10, 2**-10)
    for expected, near, same in zip(metres, millimetres, binary, strict=True):
        assert np.array_equal(same, expected) and gap(near, expected) < 1e-5
