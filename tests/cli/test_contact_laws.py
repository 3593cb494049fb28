"""The contact laws beside the barrier, and division planes as the guard. ipctk is the judge."""

import json

import numpy as np
import pytest
from contact_scenes import (
    FLOOR,
    WEIGHT,
    WEIGHTLESS,
    block,
    centre_of,
    crossed_frames,
    scene_of,
    solid,
    static,
)
from physics import full, solved_by

from carrier_cases import EXAMPLES, well, worst
from validation_cases import GRAVITY, run

GUARDED = ["barrier", "planes", "coupled"]


@pytest.mark.parametrize("law", GUARDED)
@pytest.mark.parametrize("carrier", [None, 8])
def test_a_resting_stack_reads_its_weight(program, law, carrier):
    keys = {"cells": [3 if carrier else 2] * 3, "carrier": carrier}
    bodies = [block("lower", (0, 0, 0.001), **keys), block("upper", (0.013, 0.007, 0.103), **keys)]
    result = run(program, scene_of(bodies, steps=40, law=law, friction_mu=0.5))
    assert result.arrays["force/floor"][-1, 2] == pytest.approx(-2 * WEIGHT, rel=0.01)
    assert result.arrays["force/lower/upper"][-1, 2] == pytest.approx(-WEIGHT, rel=0.01)
    assert crossed_frames(result) == []


@pytest.mark.parametrize(
    ("law", "power", "area"), [("planes", 2, 0.01), ("coupled", 2, 0.01), ("voxel", 1, 0.01 / 3)]
)
def test_a_stiff_block_sinks_as_far_as_its_law_says(program, law, power, area):
    """The force is kappa x area x (depth / r)^power. A face's sample stands for a third of it."""
    radius, kappa = 0.01, 3e4
    body = block(at=(0, 0, radius), cells=(2, 2, 2), young=1e9, carrier=8)
    arrays = run(program, static(scene_of([body], law=law, d_hat=radius, kappa=kappa))).arrays
    if law != "voxel":  # a vertex stands for a third of its triangles, and the rim has some of the sides'
        area *= 2
    depths = 1 - arrays["positions"][0, arrays["rest_positions"][:, 2] < 2 * radius, 2] / radius
    assert depths.mean() == pytest.approx((WEIGHT / (kappa * area)) ** (1 / power), rel=0.005)
    assert arrays["penetration"][0] == pytest.approx(depths.max(), rel=0.005)


@pytest.mark.parametrize("law", ["planes", "coupled", "voxel"])
def test_a_block_slides_to_a_halt_as_coulomb_says(program, law):
    radius = {"voxel": 0.0125}.get(law, 5e-4)
    body = block(
        at=(0, 0, 0.98 * radius), size=(0.1, 0.1, 0.025), cells=(4, 4, 1), velocity=[0.6, 0, 0], carrier=16
    )
    stiffness = {"kappa": 3.7e4} if law == "voxel" else {}  # at which it starts at rest
    result = run(
        program,
        scene_of(
            [body], dt=0.002, steps=120, law=law, d_hat=radius, friction_mu=0.3, eps_v=0.02, **stiffness
        ),
    )
    assert centre_of(result)[-1, 0] - 0.05 == pytest.approx(0.6**2 / (2 * 0.3 * GRAVITY), rel=0.03)


@pytest.mark.parametrize("law", ["planes", "coupled", "voxel"])
def test_a_collision_keeps_the_momentum(program, law):
    bodies = [
        block("first", young=1e5, cells=(3, 3, 1), velocity=[1, 0, 0], carrier=4),
        block("second", (0.14, 0.02, 0.01), young=1e5, cells=(3, 3, 1), carrier=4),
    ]
    result = run(program, scene_of(bodies, [], dt=0.005, steps=30, law=law, friction_mu=0.3) | WEIGHTLESS)
    first, second = (np.diff(centre_of(result, name)[-2:], axis=0)[0] / 0.005 for name in ("first", "second"))
    assert second[0] > 0.4
    assert first + second == pytest.approx([1, 0, 0], abs=1e-3)


def test_damping_takes_the_bounce_away(program):
    def rebound(damping):
        body = block(at=(0, 0, 0.011), young=1e8, cells=(1, 1, 1), velocity=[0, 0, -0.3])
        scene = scene_of([body], dt=2e-4, steps=400, law="planes", d_hat=0.01, kappa=3e3, damping=damping)
        return np.diff(centre_of(run(program, scene | WEIGHTLESS))[:, 2]).max() / 2e-4

    assert rebound(0) == pytest.approx(0.3, rel=0.05)
    assert rebound(0.01) < 0.7 * 0.3


@pytest.mark.parametrize(
    ("law", "count", "steps"), [*((law, 2, 70) for law in GUARDED), *(full(law, 5, 250) for law in GUARDED)]
)
def test_a_well_of_bodies_has_no_intersection(program, law, count, steps):
    result = run(program, well(1, {"cells": 40}, law, count, steps), converged=False)
    assert crossed_frames(result) == []
    assert any(name.count("/") == 2 and name.startswith("force/") for name in result.arrays)
    assert 0 < result.arrays["penetration"].max() < 1
    assert worst(result.arrays, "inverted_tets") == 0
    assert result.arrays["converged"].mean() >= 0.98


@pytest.mark.parametrize("law", GUARDED)
@pytest.mark.parametrize("method", ["auto", "newton", "vbd"])
def test_division_planes_stop_a_shot_at_a_thin_wall(program, law, method):
    wall = {"name": "wall", "kind": "box", "min": [0.5, -1, -1], "max": [0.501, 1, 1]}
    body = block(velocity=[30, 0, 0], young=1e8, rotate={"axis": [1, 2, 3], "degrees": 20})
    scene = solved_by(scene_of([body], [wall], steps=4, law=law, guard="planes") | WEIGHTLESS, method)
    result = run(program, scene, converged=False)
    assert crossed_frames(result) == []
    assert 0.45 < result.arrays["positions"][..., 0].max() < 0.5
    assert result.arrays["truncation_fraction"].max() > 0.05


@pytest.mark.parametrize("law", ["planes", "coupled"])
def test_a_folded_bar_meets_itself(program, law):
    """Its ends are brought together, and the loop sags shut."""
    bar = block(
        "bar",
        size=(0.4, 0.02, 0.01),
        cells=(30, 1, 1),
        young=2e4,
        carrier={"grid": [30, 1, 1], "energy": "voxels"},
    )
    turn = {"axis": [0, 1, 0], "center": [0.2, 0, 0.012], "degrees": "-180*min(t/0.4, 1)"}
    scene = scene_of([bar], [FLOOR | {"offset": -0.001}], steps=70, law=law, friction_mu=0.2) | {
        "selectors": {
            "near": {"box": {"min": [0, -1, -1], "max": [0, 1, 1]}},
            "far": {"box": {"min": [0.4, -1, -1], "max": [1, 1, 1]}},
        },
        "dirichlet": [{"selector": "near"}, {"selector": "far", "rotate": turn}],
    }
    result = run(program, scene, converged=False)
    assert crossed_frames(result) == []
    on_top = result.arrays["positions"][-1, :, 2] > 0.009
    assert result.arrays["surface/contact_pressure"][-1, on_top].max() > 0


@pytest.mark.parametrize("law", ["planes", "coupled"])
def test_moving_and_round_colliders_are_not_crossed(program, law):
    colliders = [
        {"name": "bowl", "kind": "sphere", "center": [0, 0, 0.08], "radius": 0.15, "outside": False},
        {
            "name": "ram",
            "kind": "capsule",
            "from": [-0.1, -0.2, -0.03],
            "to": [-0.1, 0.2, -0.03],
            "radius": 0.01,
            "motion": {"translate": ["0.3*t", 0, 0]},
        },
    ]
    result = run(
        program,
        scene_of(
            [solid("pebble", EXAMPLES / "pebble.msh", young=2e5, carrier=30)], colliders, steps=40, law=law
        ),
    )
    assert np.linalg.norm(result.arrays["positions"] - [0, 0, 0.08], axis=2).max() < 0.15
    assert np.abs(result.arrays["force/ram"]).max() > 0
    result.arrays["collider_names"], result.arrays["collider_kinds"] = ["ram"], ["capsule"]
    assert crossed_frames(result) == []


def test_the_voxel_law_says_that_it_guards_nothing(lissom, tmp_path):
    (tmp_path / "scene.json").write_text(
        json.dumps(scene_of([block(at=(0, 0, 0.03), cells=(2, 2, 2), carrier=8)], law="voxel"))
    )
    assert "does not keep surfaces from crossing" in lissom("run", "scene.json", "--out", "out.npz").stderr


@pytest.mark.parametrize(
    ("law", "carrier"), [("planes", {"cells": 150, "reset": True}), ("voxel", {"cells": 150})]
)
def test_the_bytes_do_not_depend_on_the_threads(lissom, tmp_path, law, carrier):
    scene = well(2, carrier, law, steps=35)
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    for threads in (1, 2):
        lissom("run", "scene.json", "--out", f"{threads}.npz", "--threads", threads)
    with np.load(tmp_path / "1.npz") as one, np.load(tmp_path / "2.npz") as two:
        assert one["penetration"].max() > 0
        assert one["positions"].tobytes() == two["positions"].tobytes()
