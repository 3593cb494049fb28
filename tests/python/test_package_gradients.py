"""`Result.backward`, against central differences of whole runs."""

import gc
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_scenes import RUBBER, beam, block_on_belt, box, falling_tet, loaded_beam, pushed_puck

import lissom


def check(source, path, step, *, reads="positions", as_array=False, rtol=1e-5, **options):
    """Of a random linear loss, along a random direction."""
    random, scene = np.random.default_rng(0), lissom.load(source)
    if as_array and path.startswith(("loads", "dirichlet", "contact")):
        scene = scene.with_overrides({path: scene.array(path)})  # between its rows it differs from a formula
    result = lissom.run(scene, differentiable=True, all_vertices=True, **options)
    weights = random.normal(size=result[reads].shape)
    gradient = result.backward({reads: weights})
    value, slopes = (scene.array(path), gradient.array(path)) if as_array else (scene[path], gradient[path])
    assert np.shape(slopes) == np.shape(value)
    direction = random.uniform(0.5, 1, np.shape(value))

    def loss(share):
        return np.vdot(
            weights, lissom.run(scene, {path: value + share * step * direction}, all_vertices=True)[reads]
        )

    at_bound = path.endswith("damping") and not np.any(value)
    expected = (4 * loss(1) - loss(2) - 3 * loss(0) if at_bound else loss(1) - loss(-1)) / (2 * step)
    assert expected != 0
    assert np.vdot(slopes, direction) == pytest.approx(expected, rel=rtol)


def tight(scene, **overrides):
    """Without substeps, whose number may differ between the runs of a difference."""
    return lissom.load(scene, {"solver.tolerance": 1e-11, "solver.integrator": "trbdf2"} | overrides)


MATERIAL = {"young": 300, "poisson": 1e-4, "mu": 100, "lam": 300, "density": 0.3, "damping": 0.03}


@pytest.mark.parametrize(
    ("path", "step"),
    [
        *((f"bodies.beam.material.{key}", step) for key, step in MATERIAL.items()),
        ("body_force", 1e-2),
        ("body_force.0", 1e-2),
        ("bodies.beam.velocity", 1e-3),
        ("bodies.beam.angular_velocity", 1e-2),
        ("bodies.beam.translate.1", 1e-4),
        ("bodies.beam.mesh.box.size.2", 1e-5),
        ("loads.pull.force.2", 1e-2),
        ("dirichlet.clamp.rotate.center", 1e-3),
    ],
)
def test_a_number_or_a_vector(path, step):
    check(tight(loaded_beam()), path, step)


@pytest.mark.parametrize(
    ("path", "step"),
    [
        *((f"bodies.beam.material.{key}", step) for key, step in MATERIAL.items()),
        ("bodies.beam.rest_positions", 1e-5),
        ("bodies.beam.positions", 1e-5),
        ("bodies.beam.velocity", 1e-3),
        ("dirichlet.clamp.components", 1e-5),
        ("dirichlet.clamp.components.2", 1e-5),
        ("dirichlet.clamp.rotate.degrees", 1e-2),
        ("loads.pull.force", 1e-2),
        ("loads.air.pressure", 10),
    ],
)
def test_an_array(path, step):
    check(tight(loaded_beam()), path, step, as_array=True)


@pytest.mark.parametrize("given", [["positions"], ["velocity"], ["positions", "velocity"]])
@pytest.mark.parametrize(
    ("key", "step"), [("rest_positions", 1e-5), ("translate.1", 1e-5), ("angular_velocity", 1e-2)]
)
def test_beside_a_start_that_is_given(given, key, step):
    scene = tight(loaded_beam())
    noise = np.random.default_rng(1).normal(size=(12, 3)) * 1e-4
    start = {f"bodies.beam.{name}": scene.array(f"bodies.beam.{name}") + noise for name in given}
    check(scene.with_overrides(start), f"bodies.beam.{key}", step)


def test_the_vertices_of_a_placed_mesh():
    placed = {"bodies.tet.scale": 2, "bodies.tet.rotate": {"axis": [1, 2, 3], "degrees": 40}}
    check(lissom.load(falling_tet(), placed), "bodies.tet.mesh.vertices", 1e-4)


def test_a_region_beside_values_for_each_tet():
    near = {"box": {"min": [-1, -1, -1], "max": [0.1, 1, 1]}}
    scene = tight(beam()).with_overrides(
        {"selectors.near": near, "bodies.beam.regions": [{"selector": "near", "material": {"poisson": 0.1}}]}
    )
    check(scene, "bodies.beam.regions.0.material.young", 300)
    check(
        scene.with_overrides({"bodies.beam.material.young": np.linspace(1e6, 2e6, 12)}),
        "bodies.beam.material.young",
        300,
    )


def test_a_fixtures_velocity_with_a_free_axis():
    scene = tight(beam()).with_overrides(
        {"dirichlet.clamp.mode": "velocity", "dirichlet.clamp.components": ["t", None, 0.1]}
    )
    check(scene, "dirichlet.clamp.components.0", 1e-3, as_array=True)
    check(scene, "dirichlet.clamp.components.2", 1e-3)
    result = lissom.run(scene, differentiable=True)
    gradient = result.backward({"positions": result["positions"]})
    assert gradient["dirichlet.clamp.components"].shape == (6, 3)
    assert "dirichlet.clamp.components.1" not in gradient


@pytest.mark.parametrize(
    "reads",
    ["velocities", "fine/positions", "all_positions", "all_velocities", "force/clamp", "torque/clamp"],
)
def test_each_loss_with_frames_left_out(reads):
    scene = tight(loaded_beam((2, 2, 2))).with_overrides({"simulation.save_every": 4})
    check(scene, "bodies.beam.material.young", 300, reads=reads)


def test_with_checkpoints():
    scene = tight(loaded_beam()).with_overrides({"simulation.steps": 14})
    check(scene, "bodies.beam.material.young", 100, checkpoints=True)


def test_statics():
    check(tight(loaded_beam()).with_overrides({"simulation.static": True}), "bodies.beam.material.young", 300)


TURNING = {"contact.colliders.belt.motion.rotate": {"axis": [0, 0, 1], "degrees": "100*t"}}


@pytest.mark.parametrize(
    ("path", "step", "as_array"),
    [
        ("contact.friction_mu", 1e-3, False),
        ("contact.colliders.belt.friction_mu", 1e-3, False),
        ("bodies.block.friction_mu", 1e-3, False),
        ("contact.colliders.belt.offset", 1e-8, False),
        ("contact.d_hat", 1e-6, False),
        ("contact.colliders.belt.motion.translate", 1e-6, True),
        ("contact.colliders.belt.motion.rotate.degrees", 1e-2, True),
    ],
)
def test_through_friction(path, step, as_array):
    check(lissom.load(block_on_belt(), TURNING), path, step, reads="force/belt", as_array=as_array, rtol=1e-3)


@pytest.mark.parametrize("reads", ["force/puck", "torque/wrist", "drive_force/ram", "position/puck"])
def test_a_drive_and_its_read_outs(reads):
    scene = lissom.load(pushed_puck(), {"solver.integrator": "trbdf2"})
    check(scene, "drives.ram.distance", 1e-6, reads=reads, as_array=True, rtol=1e-3)


@pytest.mark.filterwarnings("ignore:coarse_bond")
def test_a_bond():
    glued = {
        "selectors.sole": {"box": {"min": [-1, -1, -1], "max": [1, 1, 1e-3]}},
        "bonds": [{"name": "glue", "selector": "sole", "to": "belt", "toughness": 10, "strength": 1e4}],
        "contact.friction_mu": 0,
        "contact.colliders.belt.motion.translate": [0, 0, 0],
        "body_force": [0, 0, 30],
    }
    check(lissom.load(block_on_belt(), glued), "bonds.glue.strength", 10, reads="force/glue", rtol=1e-3)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("solver.dt", "no part of the physics"),
        ("selectors.clamp.box.min", "no part of the physics"),
        ("bodies.beam.mesh.box.cells", "no real number"),
        ("bodies.beam.material.model", "no real number"),
        ("bodies.beam.material", "no real number"),
        ("bodies.beam.material.yung", "did you mean 'young'"),
        ("bodies.beam.mass", "has no 'mass'"),
        ("contact.friction_mu", "no contact"),
        ("bodies.beam.mesh.box.size.0.1", "nothing under it"),
        ("dirichlet.clamp.until", "no gradient"),
    ],
)
def test_what_is_not_offered_is_an_error(path, message):
    result = lissom.run(beam(), {"dirichlet.clamp.until": 0.035}, differentiable=True)
    with pytest.raises(lissom.PathError, match=message):
        result.backward({"positions": result["positions"]})[path]


def test_a_gradient_lists_what_it_has_and_outlives_its_run():
    result = lissom.run(beam(), differentiable=True)
    seeds = {"positions": result["positions"], "force/clamp": result["force/clamp"]}
    gradient = result.backward(seeds)
    result["step"][:] = 0
    parts = [result.backward({name: seed})["body_force"] for name, seed in seeds.items()]
    del result
    gc.collect()
    assert_allclose(gradient["body_force"], sum(parts), rtol=1e-6)
    assert {"body_force", "bodies.beam.material.young"} <= set(gradient) and "solver.dt" not in set(gradient)


def test_bad_seeds_are_refused():
    result = lissom.run(beam(), differentiable=True)
    for seeds, message in [
        ({"elastic_energy": np.ones(6)}, "a loss on 'elastic_energy' has no gradient"),
        ({"force/nothing": np.ones((6, 3))}, "no array"),
        ({"force/clamp": np.ones(3)}, r"must have \(6, 3\)"),
        ({"force/clamp": np.full((6, 3), np.nan)}, "not finite"),
        ({}, "by name"),
    ]:
        with pytest.raises(lissom.InputError, match=message):
            result.backward(seeds)
    for other in (lissom.run(beam()), pickle.loads(pickle.dumps(result))):
        with pytest.raises(lissom.InputError, match="differentiable=True"):
            other.backward({"force/clamp": np.ones((6, 3))})


@pytest.mark.full
def test_a_thousand_steps_of_five_thousand_nodes_fit_in_500_megabytes():
    scene = beam((21, 5, 5), solver={"dt": 0.002}, simulation={"steps": 1000})
    script = f"""
import sys
sys.path[:0] = {sys.path!r}
import lissom
result = lissom.run({scene!r}, differentiable=True, checkpoints=True)
assert len(result.scene._loaded.rest()) == 43 * 11 * 11
gradient = result.backward({{"positions": result["positions"] - result["rest_positions"]}})
assert gradient["bodies.beam.material.young"] < 0
# getrusage would count the peak of the process that started this one.
print(1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
"""
    peak = int(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout)
    print(f"peak: {peak / 1e6:.0f} MB")
    assert peak < 500e6


def on_a_floor(body, steps, dt, mu=0.5, **solver):
    contact = {"friction_mu": mu, "colliders": [{"name": "floor", "touching": "translate" not in body}]}
    scene = {"bodies": [{"name": "b"} | body], "contact": contact, "solver": {"dt": dt} | solver}
    return lissom.run(scene | {"simulation": {"steps": steps}}, differentiable=True, threads=1)


def of_last_x(result):
    seed = np.zeros_like(result["positions"])
    seed[-1, :, 0] = 1 / seed.shape[1]
    return result.backward({"positions": seed})


@pytest.mark.parametrize("tolerance", [1e-4, 1e-8])
@pytest.mark.parametrize("kind", ["rigid", "solid"])
def test_a_body_at_rest_weighs_its_volume(kind, tolerance):
    material = RUBBER if kind == "solid" else {"density": 1000}
    result = on_a_floor(
        {"kind": kind, "mesh": box([0.05] * 3, (1, 1, 1)), "material": material},
        100,
        0.01,
        tolerance=tolerance,
    )
    seed = np.zeros_like(result["force/floor"])
    seed[-1] = [1, 0, 1]
    slope = result.backward({"force/floor": seed})["bodies.b.material.density"]
    assert slope == pytest.approx(-9.81 * 0.05**3, rel=1e-4)


def test_a_block_that_has_long_stopped_keeps_its_gradient():
    block = {"mesh": box([0.1, 0.1, 0.02], (2, 2, 1)), "material": RUBBER, "velocity": [1, 0, 0]}
    slope = of_last_x(on_a_floor(block, 1000, 0.005))["contact.friction_mu"]
    assert slope == pytest.approx(-1 / (2 * 9.81 * 0.5**2), rel=0.01)


@pytest.mark.filterwarnings("ignore:budget")
def test_a_chaotic_run_says_so():
    cube = {
        "mesh": box([0.05] * 3, (2, 2, 2)),
        "material": RUBBER | {"young": 1e5},
        "translate": [0, 0, 0.02],
    }
    result = on_a_floor(cube | {"velocity": [0.3, 0, -1]}, 400, 0.001, mu=0.3)
    with pytest.warns(lissom.LissomWarning, match="chaotic or unstable"):
        assert [doubt["kind"] for doubt in of_last_x(result).warnings] == ["sensitive"]
