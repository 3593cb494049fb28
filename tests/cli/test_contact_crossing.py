"""Nothing crosses anything, in hard scenes and under every method. ipctk is the judge."""

import numpy as np
import pytest
from bar_scene import load, save
from contact_scenes import (
    FLOOR,
    SIDE,
    WEIGHTLESS,
    block,
    centre_of,
    centres_of_mass,
    crossed_frames,
    has_pressed,
    held,
    points_of,
    scene_of,
    solid,
)
from physics import CONVERGING, full, gap, kinds, motion, of_order, solved_by

from validation_cases import GRAVITY, Result, run, slab

POINT_DOWN = {"rotate": {"axis": [0, 0, 1], "degrees": 180}, "translate": [0, 3.01, 0]}
SLIDING = POINT_DOWN | {"velocity": [1, 0, 0]}
CENTRED = {"translate": [-0.5, 0.01, -0.5]}
GROUND = {"scale": 40, "translate": [-20, 0, -20]}
SUNK, LOWERED = {"translate": [0, -3, 0]}, {"translate": [0, -0.5, 0]}
ERLEBEN = {  # the body and the obstacle, which meet at y = 0
    "spike on spike": ("spike", POINT_DOWN, "spike", SUNK),
    "spike on wedge": ("spike", POINT_DOWN, "wedge", SUNK),
    "wedge on wedge": ("wedge", POINT_DOWN, "wedge", SUNK),
    "spike in hole": ("spike", POINT_DOWN, "hole", {}),
    "spike in crack": ("spike", POINT_DOWN, "crack", {}),
    "wedge in crack": ("wedge", POINT_DOWN, "crack", {}),
    "sliding spike": ("spike", SLIDING, "plane", GROUND),
    "sliding wedge": ("wedge", SLIDING, "plane", GROUND),
    "cliff edges": ("cube", CENTRED | {"velocity": [1, 0, 0]}, "cliff", LOWERED),
    "internal edges": ("cube", CENTRED, "internal_edges", LOWERED),
}


def erleben(corpus, body, placed, obstacle, fixed, dt, steps):
    folder = corpus / "ccd" / "erleben"
    collider = {"name": "obstacle", "kind": "mesh", "path": str(folder / f"{obstacle}.obj"), **fixed}
    soft = solid(body, folder / f"{body}.msh", young=1e5, poisson=0.4, **placed)
    return scene_of([soft], [collider], dt, steps) | {"body_force": [0, -GRAVITY, 0]}


def two_cubes(speed=1.0, dt=0.01, steps=15, cells=(1, 1, 1), **contact):
    """One is thrown down, askew, on another that stands on the floor."""
    askew = {"rotate": {"axis": [1, 2, 0], "degrees": 10}, "velocity": [0, 0, -speed]}
    bodies = [
        block("lower", (0, 0, 0.001), cells=cells, young=1e5),
        block("upper", (0.02, 0.01, 0.13), cells=cells, young=1e5, **askew),
    ]
    return scene_of(bodies, dt=dt, steps=steps, **contact)


def test_the_judge_finds_each_kind_of_crossing(program):
    post = {"name": "post", "kind": "box", "min": [0.3, 0.02, 0], "max": [0.33, 0.05, 1]}
    result = run(
        program, scene_of([block(at=(0, 0, 0.1)), block("other", (0, 0.3, 0.1))], [FLOOR, post], steps=4)
    )
    assert crossed_frames(result) == []
    first = result.arrays["fine/vertex_body"] == 0
    for frame, shift in [(1, [0, 0, -0.11]), (2, [0.26, 0, 0]), (3, [0.01, 0.23, 0.02])]:
        result.arrays["fine/positions"][frame, first] += shift
    assert crossed_frames(result) == [1, 2, 3]


@pytest.mark.parametrize(("dt", "steps"), [(0.025, 40), full(0.005, 2000)])
@pytest.mark.parametrize("pairing", ERLEBEN)
def test_erlebens_degenerate_pairings(program, corpus, pairing, dt, steps):
    result = run(program, erleben(corpus, *ERLEBEN[pairing], dt, steps))
    assert has_pressed(result) and crossed_frames(result) == []


def test_frictionless_sliding_over_internal_edges_keeps_its_speed(program, corpus):
    placed = {"scale": 0.3, "translate": [-0.9, 0, 0.1], "velocity": [1, 0, 0]}
    scene = erleben(corpus, "cube", placed, "internal_edges", LOWERED, 0.01, 140)
    result = run(program, scene)
    velocity = np.diff(centres_of_mass(program, scene)["cube"], axis=0) / 0.01
    assert has_pressed(result) and crossed_frames(result) == []
    assert velocity[:, 0] == pytest.approx(1, abs=0.01) and velocity[:, 2] == pytest.approx(0, abs=0.01)


def twisted(mat, ends, centre, degrees, steps):
    scene = scene_of([mat], [], dt=0.04, steps=steps) | WEIGHTLESS
    for name, end, sign in [("left", ends[0], -1), ("right", ends[1], 1)]:
        turn = {"axis": [1, 0, 0], "center": centre, "degrees": f"{sign * degrees / (0.04 * steps)}*t"}
        scene = held(scene, name, slab(0, end), rotate=turn)
    return scene


def test_a_twisted_mat(program):
    mat = block("mat", size=(1, 0.02, 0.6), cells=(6, 1, 4), young=2e4, poisson=0.4)
    result = run(program, twisted(mat, (0, 1), [0, 0.01, 0.3], 360, 40))
    assert has_pressed(result) and crossed_frames(result) == []


@pytest.mark.full
def test_the_twisted_mat_of_the_corpus(program, corpus):
    mat = solid("mat", corpus / "meshes" / "mat40x40_41_ascii.msh", young=2e4, poisson=0.4, order=1)
    result = run(program, twisted(mat, (-0.5, 0.5), [0, 0, 0], 270, 50))
    assert has_pressed(result) and crossed_frames(result) == []


SMALL_MESHES = [("bubble_finger.vtk", 1), ("pepper.vtk", 1), ("bubble_finger.vtk", 1)]
LARGER_MESHES = [*SMALL_MESHES, ("armadillo_4k.node", 0.035), ("shark_22_binary.msh", 0.6)]


@pytest.mark.parametrize(("meshes", "steps", "order"), [(SMALL_MESHES, 25, 2), full(LARGER_MESHES, 60, 1)])
def test_a_pile_of_real_meshes(program, corpus, meshes, steps, order):
    heights = [0.04, 0.045, 0.17, 0.22, 0.32]
    bodies = [
        solid(
            f"part{i}", corpus / "meshes" / name, young=1e5, scale=scale, translate=[0.005 * i, 0, heights[i]]
        )
        for i, (name, scale) in enumerate(meshes)
    ]
    result = run(program, of_order(scene_of(bodies, steps=steps, friction_mu=0.3), order))
    assert "force/part0/part1" in result.arrays and "force/part1/part2" in result.arrays
    assert crossed_frames(result) == []


@pytest.mark.parametrize("order", [1, full(2)])
def test_the_shark_with_its_pinched_edge_runs_with_self_contact(program, corpus, order):
    shark = solid("shark", corpus / "meshes" / "shark_22_binary.msh", young=1e5, translate=[0, 0, 0.087])
    result = run(program, of_order(scene_of([shark], steps=15, self_collision=True), order))
    assert result.arrays["force/floor"][:, 2].min() < 0 and crossed_frames(result) == []


@pytest.mark.parametrize("dt", [1e-4, 0.01])
@pytest.mark.parametrize("target", ["plane", "foil", "body"])
def test_an_impact_at_100_metres_a_second(program, target, dt):
    bullet = block(
        at=(0, 0, 0.03), young=1e8, velocity=[0, 0, -100], rotate={"axis": [1, 2, 0], "degrees": 5}
    )
    foil = {"name": "foil", "kind": "box", "min": [-9, -9, -1e-4], "max": [9, 9, 0]}
    scene = scene_of([bullet], {"plane": [FLOOR], "foil": [foil], "body": []}[target], dt, 15) | WEIGHTLESS
    if target == "body":
        scene["bodies"].append(block("wall", (-2, -2, -0.05), (4, 4, 0.05), (2, 2, 1), young=1e8))
    result = run(program, scene)
    # It may rebound within a step, so that no frame has a pressure.
    impulse = max(
        abs(dt * force[:, 2].sum()) for name, force in result.arrays.items() if name[:6] == "force/"
    )
    assert impulse > 0.5 * 100 * 1000 * SIDE**3 and crossed_frames(result) == []
    assert "detour" not in kinds(result)
    # It has not passed through between two frames either.
    assert np.diff(centre_of(result)[:, 2])[-1] / dt > -50


@pytest.mark.parametrize("dt", [0.01, 1e-4])
@pytest.mark.parametrize("law", ["exact", "barrier"])
@pytest.mark.parametrize("target", ["body", "collider"])
def test_a_body_does_not_go_round_a_small_obstacle_within_a_step(program, target, law, dt):
    askew = {"axis": [1, 2, 0], "degrees": 5}
    scene = scene_of(
        [block(at=(0, 0, 0.03), young=1e8, velocity=[0, 0, -100], rotate=askew)], [], dt, 10, law=law
    )
    if target == "body":
        scene["bodies"].append(block("wall", (-0.1, -0.1, -0.05), (0.3, 0.3, 0.05), (2, 2, 1), young=1e8))
    else:
        scene["contact"]["colliders"] = [
            {"name": "wall", "kind": "sphere", "center": [0, 0, -0.1], "radius": 0.1}
        ]
    result = run(program, scene | WEIGHTLESS)
    force = result.arrays["force/cube/wall" if target == "body" else "force/wall"]
    assert dt * abs(force[:, 2].sum()) > 0.3 * 100 and crossed_frames(result) == []  # of its momentum


def test_a_card_lands_when_free_fall_says_and_rests(program):
    card = block("card", (0, 0, 0.001), (0.085, 0.055, 0.0005), (4, 3, 1), young=1e9)
    table = {"name": "table", "kind": "box", "min": [-1, -1, -1], "max": [1, 1, 0]}
    result = run(program, scene_of([card], [table], dt=5e-4, steps=100, d_hat=1e-5))
    force = result.arrays["force/table"][:, 2]
    assert result.arrays["time"][force < 0][0] == pytest.approx(np.sqrt(2e-3 / GRAVITY), abs=5e-4)
    assert force[-1] == pytest.approx(-1000 * 0.085 * 0.055 * 0.0005 * GRAVITY, rel=1e-3)
    assert crossed_frames(result) == []


CHEBYSHEV = {"acceleration": {"enabled": True}}
SWEEPS = {
    "plain": {},
    "one sweep": {"num_iterations": 1},
    "chebyshev": CHEBYSHEV,
    "line search": {"line_search": {"enabled": True}},
    "float32": CHEBYSHEV | {"precision": "float32"},
}


@pytest.mark.parametrize("speed", [1, 100])
@pytest.mark.parametrize("settings", SWEEPS)
def test_sweeps_that_do_not_converge_still_cross_nothing(program, settings, speed):
    scene = two_cubes(speed, dt=0.005, steps=30, cells=(2, 2, 2), friction_mu=0.3)
    result = run(program, solved_by(scene, "vbd", **SWEEPS[settings]), converged=False)
    assert "force/lower/upper" in result.arrays and crossed_frames(result) == []


@pytest.mark.parametrize("friction", [0, 0.3])
def test_newton_and_auto_agree(program, friction):
    scene = two_cubes(friction_mu=friction)
    auto, newton = (run(program, solved_by(scene, method, tolerance=1e-6)) for method in CONVERGING)
    assert crossed_frames(auto) == crossed_frames(newton) == []
    assert gap(motion(auto), motion(newton)) < 1e-3
    for name in ("force/floor", "force/lower/upper"):
        assert gap(auto.arrays[name], newton.arrays[name]) < 1e-3


# Each is too small for any vertex of a linear one-cell cube to meet it.
SMALL_COLLIDERS = {
    "sphere under a face": {"kind": "sphere", "center": [0.06, 0.045, -0.01], "radius": 0.01},
    "capsule across edges": {
        "kind": "capsule",
        "from": [0.05, -1, -0.01],
        "to": [0.05, 1, -0.01],
        "radius": 0.01,
    },
    "capsule's end": {
        "kind": "capsule",
        "from": [0.06, 0.045, -1],
        "to": [0.06, 0.045, -0.01],
        "radius": 0.01,
    },
    "box under a face": {"kind": "box", "min": [0.06, 0.02, -1], "max": [0.07, 0.03, 0]},
    "box across edges": {"kind": "box", "min": [0.045, -1, -1], "max": [0.055, 1, 0]},
}


@pytest.mark.parametrize("collider", SMALL_COLLIDERS)
@pytest.mark.parametrize("order", [1, 2])
def test_colliders_act_on_edges_and_faces(program, collider, order):
    cube = block(at=(0, 0, 0.002), order=order)
    result = run(program, scene_of([cube], [SMALL_COLLIDERS[collider] | {"name": "prop"}], steps=6))
    assert result.arrays["force/prop"][-1, 2] < 0 and crossed_frames(result) == []
    assert centre_of(result)[-1, 2] > SIDE / 2 - 0.005  # free fall would take it 0.019 lower


@pytest.mark.parametrize("kind", ["sphere", "box"])
def test_a_container_keeps_a_fast_body_in(program, kind):
    shape = {"radius": 0.2} if kind == "sphere" else {"min": [-0.2] * 3, "max": [0.2] * 3}
    container = {"kind": kind, "outside": False, **shape}
    result = run(program, scene_of([block(velocity=[30, 10, -20])], [container]))
    reach = np.linalg.norm(points_of(result, "cube"), axis=2, ord=2 if kind == "sphere" else np.inf)
    assert "detour" not in kinds(result)
    assert 0.199 < reach.max() < 0.2


@pytest.mark.parametrize(("name", "steps"), [("block_on_plane", 200), ("two_blocks", 40)])
def test_diff_vbds_contact_scenes_run_unchanged(lissom, corpus, tmp_path, name, steps):
    scene = corpus / "diff-vbd" / name / f"{name}.yaml"
    lissom("--config", scene, "--platform", "cpu", "--precision", "float64", "--out", "out.npz")
    result = Result(load(tmp_path / "out.npz")[0], [])
    assert len(result.arrays["time"]) == steps and result.arrays["converged"].all()
    assert has_pressed(result) and crossed_frames(result) == []


@pytest.mark.parametrize("method", ["auto", "newton", "vbd"])
def test_contact_gives_the_same_bytes_on_any_number_of_threads(lissom, tmp_path, method):
    scene = solved_by(two_cubes(steps=5, friction_mu=0.3), method)
    for body in scene["bodies"]:
        body["mesh"]["box"]["cells"] = [9, 9, 3] if method == "vbd" else [4, 4, 2]
    results = []
    for threads in (1, 2, 5):
        lissom("run", save(tmp_path, scene), "--out", "out.npz", "--threads", threads)
        arrays, _ = load(tmp_path / "out.npz")
        del arrays["step_seconds"], arrays["metadata_json"]
        results.append({name: array.tobytes() for name, array in arrays.items()})
    assert "force/lower/upper" in results[0] and results[0] == results[1] == results[2]
