"""A run that is broken off after every step, and resumed, gives the bytes of one that is not."""

import copy
import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from test_cut_steps import blow

import lissom

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FLOOR = {"name": "floor", "kind": "plane"}
TIMINGS = {"resumed_from_step", "threads", "setup_seconds", "solver_seconds"}


class BrokenOff(Exception):
    pass


def break_off(_step):
    raise BrokenOff


def slab(body, low=-9, high=9):
    return {"body": body, "box": {"min": [low, -9, -9], "max": [high, 9, 9]}}


def block(name, at=(0, 0, 1e-4), size=(0.1, 0.1, 0.1), cells=(2, 2, 1), young=1e5, poisson=0.3, **keys):
    material = {"young": young, "poisson": poisson, "density": 1000, "damping": 10}
    mesh = {"box": {"size": list(size), "cells": list(cells)}}
    return {"name": name, "mesh": mesh, "material": material, "translate": list(at), **keys}


def film(size, cells, at, young, thickness, **keys):
    material = {"young": young, "poisson": 0.3, "density": 1400, "thickness": thickness}
    mesh = {"sheet": {"size": list(size), "cells": list(cells)}}
    return {"name": "film", "kind": "film", "mesh": mesh, "material": material, "translate": list(at), **keys}


def scene_of(*bodies, steps=12, dt=0.01, colliders=(FLOOR,), **keys):
    contact = {"friction_mu": 0.4, "colliders": list(colliders)}
    return {
        "bodies": list(bodies),
        "contact": contact,
        "solver": {"dt": dt},
        "simulation": {"steps": steps},
    } | keys


def changed(scene, **parts):
    return scene | {key: scene.get(key, {}) | part for key, part in parts.items()}


def beam(poisson=0.3, **fixture):
    body = block("beam", (0, 0, 1), (0.6, 0.1, 0.1), (9, 2, 1), 1e6, poisson)
    grip = {"selector": "tip", "mode": "velocity", "components": [None, "cos(9*t)", None], "until": 0.065}
    return scene_of(
        body,
        selectors={"clamp": slab("beam", high=0), "tip": slab("beam", low=0.6)},
        dirichlet=[{"selector": "clamp", **fixture}, grip],
        contact={"enabled": False},
    )


def stack(**keys):
    """The upper block lands in the course of the run, and slides."""
    return scene_of(
        block("lower", velocity=[0.3, 0, 0], **keys),
        block("upper", (0.02, 0.01, 0.11), velocity=[-0.1, 0.2, 0], **keys),
    )


def gripper():
    def pad(name, x):
        shape = {"mesh": {"box": {"size": [0.01, 0.12, 0.08]}}, "translate": [x, -0.01, 0.01]}
        return {"name": name, "kind": "rigid", "mass": 0.1, **shape}

    drive = {"body": "left", "mirror": "right", "direction": [1, 0, 0], "distance": "0.1*t", "max_force": 30}
    return scene_of(
        block("cube"),
        pad("left", -0.011),
        pad("right", 0.101),
        selectors={"left_rail": {"body": "left"}, "right_rail": {"body": "right"}},
        dirichlet=[
            {"selector": f"{side}_rail", "components": [None, 0, "t**2"]} for side in ("left", "right")
        ],
        drives=[{"name": "grip", **drive}],
        sensors=[{"name": "wrist", "sum": ["left", "right"]}],
    )


def peel():
    return scene_of(
        film((0.02, 0.005), (20, 1), (0, 0, 1e-4), 2e9, 8e-5),
        selectors={"glued": slab("film", high=0.014), "grip": slab("film", low=0.02)},
        bonds=[{"name": "glue", "selector": "glued", "to": "floor", "toughness": 20, "strength": 2e4}],
        dirichlet=[{"selector": "grip", "components": ["-0.25*t**2", 0, "0.06*t"]}],
    )


def cloth(young, thickness, **keys):
    ball = {"name": "ball", "kind": "sphere", "center": [0.1, 0.1, -0.052], "radius": 0.05}
    ball["motion"] = {"translate": ["0.1*t", 0, 0]}
    return scene_of(film((0.2, 0.2), (8, 8), (0, 0, 0), young, thickness, **keys), colliders=[ball])


CARRIED = stack(cells=(3, 3, 3), carrier={"cells": 8})
SCENES = {
    "kept coarse factor": beam(),
    "kept full factor": beam(0.4999),
    "eased pressures": stack(poisson=0.497),
    "static": changed(beam(components=[0, 0, "0.5*t"]), simulation={"static": True}),
    "friction": stack(),
    "linear tets": stack(cells=(3, 3, 3), order=1),
    "static friction": changed(stack(), simulation={"static": True, "steps": 3}),
    "cut steps and ballast": changed(blow(30, 2), simulation={"steps": 5}),
    "newton": changed(stack(), solver={"method": "newton"}),
    "planes": changed(stack(), contact={"law": "planes", "guard": "planes"}),
    "sparse frames": changed(stack(), simulation={"save_every": 5, "element_frames": "all"}),
    "rigids and a drive": gripper(),
    "unconverged vbd": changed(
        gripper(), solver={"method": "vbd", "num_iterations": 3, "precision": "float32"}
    ),
    "bond": peel(),
    "cloth": cloth(1e5, 3e-4),
    "plate": cloth(2e9, 2e-3),
    "projection": cloth(1e4, 3e-4, limiter={"kind": "projection", "cap": 0.002}),
    "carriers": stack(cells=(3, 3, 3), carrier={"cells": 8, "reset": True}),
    "voxel": changed(CARRIED, contact={"law": "voxel"}),
    "learned": changed(CARRIED, solver={"method": "learned"}),
    "learned queries": changed(CARRIED, solver={"method": "learned", "num_iterations": 3}),
}


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def content_of(result):
    arrays = {
        name: result[name].tobytes() for name in result if name not in ("step_seconds", "metadata_json")
    }
    metadata = json.loads(result["metadata_json"].item())
    return arrays | {key: value for key, value in metadata.items() if key not in TIMINGS}


def check_step_by_step(source, folder, overrides=None):
    scene = lissom.load(source, overrides)
    options = {"all_vertices": True, "threads": 1}
    whole = lissom.run(scene, out=folder / "whole.npz", **options)
    steps = whole["step"][-1]
    for step in range(steps):
        with pytest.raises(BrokenOff):
            lissom.run(
                scene,
                out=folder / "broken.npz",
                resume=True,
                progress=break_off,
                all_vertices=True,
                threads=1 + step % 2,
            )
    resumed = lissom.run(scene, out=folder / "broken.npz", resume=True, **options)
    assert resumed.metadata["resumed_from_step"] == steps
    for first, second in [(whole, resumed), (np.load(folder / "whole.npz"), np.load(folder / "broken.npz"))]:
        expected, found = content_of(first), content_of(second)
        assert list(found) == list(expected)
        assert [name for name in expected if found[name] != expected[name]] == []
    assert not (folder / "broken.npz.partial").exists()
    return whole


@pytest.mark.parametrize("name", SCENES)
def test_every_step_may_be_the_last(tmp_path, name):
    result = check_step_by_step(SCENES[name], tmp_path)
    if name == "bond":
        assert 0 < result["bonded_area/glue"][-1] < result["bonded_area/glue"][0]
    if name == "friction":
        assert not result["force/lower/upper"][0].any() and result["friction_force/lower/upper"].any()
    if name == "unconverged vbd":
        assert "12 steps did not converge" in result.metadata["warnings"][0]["message"]


def test_a_network_that_remembers_across_steps(tmp_path):
    networks = pytest.importorskip("networks")
    networks.weights_of(networks.random_network(0.01, head="published"), tmp_path / "published.safetensors")
    solver = {"method": "learned", "num_iterations": 2, "weights": str(tmp_path / "published.safetensors")}
    check_step_by_step(changed(CARRIED, solver=solver), tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("example", sorted(path.stem for path in EXAMPLES.glob("*.yaml")))
def test_every_step_of_an_example_may_be_the_last(tmp_path, example):
    scene = lissom.load(EXAMPLES / f"{example}.yaml")
    check_step_by_step(scene, tmp_path, {"simulation.steps": min(scene.steps, 40)})


def test_a_stop_right_after_the_resume_stores_the_frame_that_was_due(tmp_path):
    wall = {"name": "wall", "kind": "plane", "normal": [-1, 0, 0], "offset": -0.2}
    scene = scene_of(
        block("cube", (0, 0, 1)),
        colliders=[wall],
        selectors={"all": slab("cube")},
        dirichlet=[{"selector": "all", "components": ["4*t", 0, 0]}],
        simulation={"steps": 9, "save_every": 5},
    )

    def after_two(step):
        if step == 2:
            raise BrokenOff

    with pytest.raises(lissom.RunError) as whole:
        lissom.run(scene)
    with pytest.raises(BrokenOff):
        lissom.run(scene, out=tmp_path / "out.csv", progress=after_two)
    with pytest.raises(lissom.RunError) as resumed:
        lissom.run(scene, out=tmp_path / "out.csv", resume=True)
    assert resumed.value.result["step"].tolist() == [2]
    assert resumed.value.result.metadata["resumed_from_step"] == 2
    assert content_of(resumed.value.result) == content_of(whole.value.result)


def test_other_arrays_or_arguments_are_refused(tmp_path):
    scene, out = copy.deepcopy(beam()), tmp_path / "out.npz"
    young = np.full(6 * 9 * 2, 1e6)
    with pytest.raises(BrokenOff):
        lissom.run(scene, {"bodies.beam.material.young": young}, out=out, progress=break_off)
    with pytest.raises(lissom.InputError, match="all_vertices"):
        lissom.run(scene, {"bodies.beam.material.young": young}, out=out, resume=True, all_vertices=True)
    young[7] += 1
    with pytest.raises(lissom.InputError, match=r"bodies\.beam\.material\.young was an array"):
        lissom.run(scene, {"bodies.beam.material.young": young}, out=out, resume=True)
    with pytest.raises(lissom.InputError, match="give out"):
        lissom.run(scene, resume=True)
    with pytest.raises(lissom.InputError, match="differentiable"):
        lissom.run(scene, out=out, resume=True, differentiable=True)
