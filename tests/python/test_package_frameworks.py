"""The run inside PyTorch and JAX."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
import torch
from jax.test_util import check_grads
from small_scenes import beam, block_on_belt, loaded_beam, pushed_puck

import lissom
import lissom.jax
import lissom.torch
from lissom.autodiff import RunFunction

jax.config.update("jax_enable_x64", True)

YOUNG = "bodies.beam.material.young"


def shaken_beam(run):
    """A number, a vector, and arrays for each tet and step, all of order one, as are the outputs."""
    scene = lissom.load(loaded_beam(), {"simulation.steps": 3, "solver.tolerance": 1e-11})
    tets = np.arange(len(scene.tets)) % 2

    def function(stiffness, gravity, densities, shake):
        overrides = {
            YOUNG: 1e6 * stiffness,
            "body_force": 10 * gravity,
            "bodies.beam.material.density": 1000 * densities[tets],
            "dirichlet.clamp.components.2": 1e-3 * shake,
            "bodies.beam.material.damping": 20,
        }
        result = run(scene, overrides, ["positions", "force/clamp"], threads=1)
        return 1e3 * result["positions"][-1, -1], result["force/clamp"][:, 2]

    return function, [np.array(value) for value in (1.3, [0.1, 0.2, -1], [0.8, 1.1], [0.5, -0.2, 0.3])]


def dragged_block(run):
    def function(friction):
        overrides = {"contact.friction_mu": friction, "solver.tolerance": 1e-10}
        return run(block_on_belt(), overrides, "force/belt", checkpoints=True, threads=1)["force/belt"][-1]

    return function, [np.array(0.4)]


CASES = pytest.mark.parametrize(("case", "tolerance"), [(shaken_beam, 1e-5), (dragged_block, 1e-3)])


@CASES
def test_gradcheck_passes(case, tolerance):
    function, values = case(lissom.torch.run)
    tensors = [torch.tensor(value, requires_grad=True) for value in values]
    assert torch.autograd.gradcheck(function, tensors, eps=1e-4, atol=1e-6, rtol=tolerance)


@CASES
def test_check_grads_passes(case, tolerance):
    function, values = case(lissom.jax.run)
    check_grads(function, values, order=1, modes=["rev"], eps=1e-4, atol=1e-6, rtol=tolerance)


def sag_and_slope(young):
    result = lissom.run(beam(), {YOUNG: young}, differentiable=True)
    seed = np.zeros_like(result["positions"])
    seed[-1, -1, 2] = 1
    return result["positions"][-1, -1, 2], result.backward({"positions": seed})[YOUNG]


def test_jax_compiles_and_maps_the_run():
    def sag(young, step):
        return lissom.jax.run(beam(), {YOUNG: young, "solver.dt": step})["positions"][-1, -1, 2]

    moduli = np.array([1e6, 3e6])
    found = jax.jit(jax.vmap(jax.value_and_grad(sag), (0, None)))(moduli, 0.01)
    np.testing.assert_allclose(np.transpose(found), [sag_and_slope(young) for young in moduli], rtol=1e-9)


def test_single_precision_stays_single():
    young = torch.tensor(1e6, requires_grad=True)
    sag = lissom.torch.run(beam(), {YOUNG: young})["positions"][-1, -1, 2]
    sag.backward()
    assert sag.dtype == young.grad.dtype == torch.float32
    assert (sag.item(), young.grad.item()) == pytest.approx(sag_and_slope(1e6), rel=1e-6, abs=0)
    with jax.enable_x64(False):
        slope = jax.grad(lambda young: lissom.jax.run(beam(), {YOUNG: young})["positions"][-1, -1, 2])(1e6)
    assert slope.dtype == np.float32 and slope == pytest.approx(young.grad.item(), rel=1e-6, abs=0)


def test_the_shapes_are_known_before_the_run():
    scene = lissom.load(pushed_puck((2, 2, 2)), {"simulation.save_every": 4})
    names = [
        "positions",
        "fine/positions",
        "all_velocities",
        "torque/wrist",
        "position/puck",
        "drive_force/ram",
    ]
    function = RunFunction(scene, [], names, False, False, 1)
    result = function.forward([], False)
    assert function.shapes() == [result[name].shape for name in names]


def test_jax_compiles_a_loss_on_a_carriers_corners():
    scene = lissom.load(beam((4, 2, 2)), {"bodies.beam.carrier": {"grid": [3, 1, 1]}})
    name = "carrier/beam/positions"

    def sag(young):
        return lissom.jax.run(scene, {YOUNG: young}, name)[name][-1, -1, 2]

    result = lissom.run(scene, {YOUNG: 1e6}, differentiable=True)
    seed = np.zeros_like(result[name])
    seed[-1, -1, 2] = 1
    wanted = result[name][-1, -1, 2], result.backward({name: seed})[YOUNG]
    np.testing.assert_allclose(jax.jit(jax.value_and_grad(sag))(1e6), wanted, rtol=1e-9)


def test_what_has_no_gradient_is_refused():
    step = torch.tensor(0.01, dtype=torch.float64, requires_grad=True)
    with pytest.raises(lissom.PathError, match=r"no gradient by solver\.dt"):
        lissom.torch.run(beam(), {"solver.dt": step})["positions"].sum().backward()
    with pytest.raises(lissom.PathError, match=r"no gradient by solver\.dt"):
        jax.grad(lambda step: lissom.jax.run(beam(), {"solver.dt": step})["positions"].sum())(0.01)
    with pytest.raises(lissom.PathError, match="'elastic_energy' is no array that has a gradient"):
        lissom.torch.run(beam(), {}, ["elastic_energy"])
    young = torch.tensor(1e6, requires_grad=True)
    with pytest.raises(RuntimeError, match="first derivatives only"):
        torch.autograd.grad(
            lissom.torch.run(beam(), {YOUNG: young})["positions"].sum(), young, create_graph=True
        )


@pytest.mark.parametrize(
    "other", ["bodies.0.material.young", "bodies.beam.material.mu", "bodies.beam.material"]
)
def test_inputs_that_displace_each_other_are_refused(other):
    with pytest.raises(lissom.InputError, match="set the same thing"):
        lissom.torch.run(beam(), {YOUNG: torch.tensor(1e6), other: torch.tensor(1e5)})


def test_the_core_imports_no_extra_and_a_missing_one_is_named():
    script = """import sys, lissom
assert not {"torch", "jax", "ray", "scipy", "matplotlib", "yaml"} & set(sys.modules)
for name in ("torch", "jax"):
    sys.modules[name] = None
    try:
        __import__(f"lissom.{name}")
    except ImportError as error:
        print(error)
"""
    environment = os.environ | {"PYTHONPATH": str(Path(lissom.__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "its extra, lissom[torch]" in done.stdout and "its extra, lissom[jax]" in done.stdout, done.stderr


def test_torch_frees_a_recording_unless_the_graph_is_retained():
    def recordings():
        gc.collect()
        return sum(type(one) is lissom.Result for one in gc.get_objects())

    young, before = torch.tensor(1e6, dtype=torch.float64, requires_grad=True), recordings()
    loss = lissom.torch.run(beam(), {YOUNG: young})["positions"].sum()
    (first,) = torch.autograd.grad(loss, young, retain_graph=True)
    assert recordings() == before + 1
    loss.backward()
    assert recordings() == before and young.grad == first != 0
    with torch.autograd.graph.saved_tensors_hooks(torch.clone, torch.clone):
        loss = lissom.torch.run(beam(), {YOUNG: young})["positions"].sum()
    assert torch.autograd.grad(loss, young)[0] == first


def test_torch_lets_an_input_change_after_its_run():
    young, gravity = torch.tensor(1e6, dtype=torch.float64, requires_grad=True), torch.tensor([0, 0, -9.0])
    losses = [
        lissom.torch.run(beam(), {YOUNG: young, "body_force": gravity})["positions"].sum() for _ in range(2)
    ]
    (expected,) = torch.autograd.grad(losses[0], young)
    gravity[2] = -1
    assert torch.autograd.grad(losses[1], young)[0] == expected != 0


def test_a_tensor_may_stand_in_a_list():
    def height(run, gravity):
        return run(beam(), {"body_force": [0, 1, gravity]})["positions"][-1, -1, 2]

    result = lissom.run(beam(), {"body_force": [0, 1, -5]}, differentiable=True)
    seed = np.zeros_like(result["positions"])
    seed[-1, -1, 2] = 1
    expected = pytest.approx(result.backward({"positions": seed})["body_force.2"])
    gravity = torch.tensor(-5.0, dtype=torch.float64, requires_grad=True)
    height(lissom.torch.run, gravity).backward()
    assert gravity.grad.item() == expected
    assert jax.jit(jax.grad(lambda gravity: height(lissom.jax.run, gravity)))(-5.0) == expected
