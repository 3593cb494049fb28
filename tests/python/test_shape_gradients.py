"""Gradients by the shapes of films, bonded and rigid bodies and colliders, against central differences."""

import numpy as np
import pytest
from small_scenes import RUBBER, box

import lissom

pytestmark = pytest.mark.filterwarnings("ignore::lissom.LissomWarning")
SOLVER = {"dt": 0.004, "tolerance": 1e-10, "integrator": "trbdf2"}


def check(scene, path, step, reads=("all_positions",), rel=1e-4):
    """Of a random linear loss, along a direction of either sign in each number."""
    random, scene = np.random.default_rng(1), lissom.load(scene)
    result = lissom.run(scene, differentiable=True, all_vertices=True)
    weights = {
        name: random.normal(size=result[name].shape) / np.ptp(result[name], axis=0).max() for name in reads
    }
    gradient = result.backward(weights)
    is_array = path.endswith(("positions", "vertices"))
    value, slopes = (scene.array(path), gradient.array(path)) if is_array else (scene[path], gradient[path])
    direction = random.normal(size=np.shape(value))

    def loss(sign):
        moved = lissom.run(scene, {path: value + sign * step * direction}, all_vertices=True)
        return sum(np.vdot(weights[name], moved[name]) for name in reads)

    assert np.vdot(slopes, direction) == pytest.approx((loss(1) - loss(-1)) / (2 * step), rel=rel)


def lump(size, seed=0, cells=(1, 1, 1)):
    """A box's surface, with no two faces in a plane."""
    whole = lissom.load(
        {
            "bodies": [{"kind": "rigid", "mesh": box(size, cells), "mass": 1}],
            "solver": SOLVER,
            "simulation": {"steps": 1},
        }
    )
    noise = np.random.default_rng(seed).uniform(-0.04, 0.04, whole.rest_positions.shape)
    return {"vertices": whole.rest_positions + noise * size, "elements": whole.faces}


def scene_of(*bodies, steps=4, **blocks):
    return {"bodies": list(bodies), "solver": SOLVER, "simulation": {"steps": steps}} | blocks


FILM = {"young": 1e8, "poisson": 0.3, "density": 900, "thickness": 1e-3, "damping": 1e4}
CLAMPED = {
    "selectors": {"clamp": {"indices": list(range(0, 20, 5)) + list(range(1, 20, 5))}},
    "dirichlet": [{"selector": "clamp"}],
}


@pytest.mark.parametrize(
    ("path", "step"),
    [
        ("rest_positions", 1e-7),
        ("mesh.sheet.size", 1e-7),
        ("mesh.sheet.radius", 1e-6),
        ("material.poisson", 1e-4),
    ],
)
def test_a_curved_film_that_bends(path, step):
    mesh = {"sheet": {"size": [0.08, 0.06], "cells": [4, 3], "radius": 0.1}}
    film = {"name": "film", "kind": "film", "mesh": mesh, "material": FILM | {"wrinkling": "never"}}
    scene = scene_of(film, body_force=[90, 20, -10], contact={"enabled": False}, **CLAMPED)
    check(scene, f"bodies.film.{path}", step, ("all_positions", "force/clamp"))


@pytest.mark.parametrize("path", ["rest_positions", "positions"])
@pytest.mark.parametrize("to", ["base", "ball"])
def test_a_bonded_block(path, to):
    block = {"name": "block", "mesh": box([0.02, 0.02, 0.01], (2, 1, 1)), "material": RUBBER}
    base = {
        "name": "base",
        "mesh": box([0.05, 0.05, 0.01], (1, 1, 1)),
        "material": RUBBER,
        "translate": [-0.013, -0.017, -0.0101],
    }
    scene = scene_of(
        block,
        *[base] * (to == "base"),
        selectors={"sole": {"body": "block", "side": "-z"}, "lid": {"body": "block", "side": "+z"}},
        bonds=[{"selector": "sole", "to": to, "toughness": 50, "strength": 1e5}],
        dirichlet=[{"selector": "lid", "components": ["0.02*t", 0, "0.1*t"]}],
        contact={
            "colliders": [{"name": "ball", "kind": "sphere", "center": [0.01, 0.01, -0.101], "radius": 0.1}]
            * (to == "ball")
        },
    )
    check(scene, f"bodies.block.{path}", 1e-8, ("all_positions", "force/lid"), rel=1e-3)


def swinging(**keys):
    """A rigid body on a ball joint, with a soft pad and a sensor."""
    rigid = {"name": "arm", "kind": "rigid", "mesh": lump([0.08, 0.04, 0.03]), "material": {"density": 800}}
    rigid |= {"attach": ["root"], "rotate": {"axis": [1, 2, 3], "degrees": 10}} | keys
    pad = {
        "name": "pad",
        "mesh": box([0.03, 0.02, 0.02], (1, 1, 1)),
        "material": RUBBER,
        "translate": [0.09, 0, 0],
    }
    return scene_of(
        rigid,
        pad,
        selectors={"pin": {"body": "arm", "indices": [0]}, "root": {"body": "pad", "side": "-x"}},
        dirichlet=[{"selector": "pin"}],
        loads=[{"body": "arm", "force": [1, 2, 0]}],
        sensors=[{"name": "wrist", "sum": ["arm"], "at": [0.01, 0, 0], "axes": "own"}],
        contact={"enabled": False},
        steps=6,
    )


GIVEN = {"mass": 0.1, "center_of_mass": [0.03, 0.02, 0.01], "inertia": [2e-5, 5e-5, 6e-5]}


@pytest.mark.parametrize(
    ("keys", "path", "step"),
    [
        ({}, "arm.mesh.vertices", 1e-6),
        ({"mass": 0.1, "scale": 0.9}, "arm.mesh.vertices", 1e-6),
        ({"center_of_mass": GIVEN["center_of_mass"]}, "arm.mesh.vertices", 1e-6),
        (GIVEN, "arm.mesh.vertices", 1e-6),
        (GIVEN, "arm.inertia", 1e-8),
        (GIVEN, "arm.center_of_mass", 1e-5),
        ({}, "arm.rotate.degrees", 1e-2),
        ({"mesh": box([0.05, 0.05, 0.05], (1, 1, 1))}, "arm.mesh.box.size", 1e-5),
        ({}, "pad.rest_positions", 1e-6),
    ],
)
def test_a_rigid_body_on_a_joint(keys, path, step):
    reads = "all_positions", "force/pin", "torque/wrist", "position/arm"
    check(swinging(**keys), f"bodies.{path}", step, reads, rel=1e-3)


def test_a_rigid_body_that_spins():
    top = {
        "name": "top",
        "kind": "rigid",
        "mesh": lump([0.08, 0.04, 0.03]),
        "mass": 1,
        "angular_velocity": [5, 20, 9],
    }
    check(scene_of(top, steps=8), "bodies.top.mesh.vertices", 1e-6, rel=1e-3)


def pressed(mesh, as_body):
    """A soft block is dragged over a hard mesh."""
    block = {
        "name": "block",
        "mesh": box([0.02, 0.02, 0.02], (1, 1, 1)),
        "material": RUBBER,
        "translate": [0.013, 0.057, 0.0115],
    }
    scene = scene_of(
        block,
        selectors={"lid": {"body": "block", "side": "+z"}},
        dirichlet=[{"selector": "lid", "components": ["0.05*t", 0, "-0.2*t"]}],
        contact={"friction_mu": 0.2},
    )
    if as_body:
        scene["bodies"].append({"name": "anvil", "kind": "rigid", "mesh": mesh, "mass": 3})
        scene["body_force"] = [0, 0, 0]
    else:
        scene["contact"]["colliders"] = [{"name": "anvil", "kind": "mesh", **mesh}]
    return scene


@pytest.mark.parametrize("path", ["contact.colliders.anvil.vertices", "bodies.anvil.mesh.vertices"])
def test_a_hard_mesh_under_a_soft_block(path):
    as_body = path.startswith("bodies")
    check(pressed(lump([0.1, 0.1, 0.01]), as_body), path, 1e-8, ("all_positions", "force/lid"), rel=2e-3)


def test_a_flat_mesh_must_be_met_whole():
    mesh, path = lump([0.1, 0.1, 0.01], cells=(2, 2, 1)), "contact.colliders.anvil.vertices"
    mesh["vertices"][:, 2] = np.round(mesh["vertices"][:, 2], 2)
    result = lissom.run(pressed(mesh, False), differentiable=True)
    with pytest.raises(lissom.PathError, match=r"set contact\.simplify to false"):
        result.backward({"positions": result["positions"]})[path]
    check(
        lissom.load(pressed(mesh, False), {"contact.simplify": False}), path, 1e-8, ("force/lid",), rel=2e-3
    )
