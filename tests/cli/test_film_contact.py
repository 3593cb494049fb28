"""Films on colliders, solids, rigid bodies and themselves: they press with a force, and none crosses."""

import ipctk
import numpy as np
import pytest
from bar_scene import load, save
from contact_scenes import FLOOR, WEIGHTLESS, block, crossed_frames, has_pressed, held, points_of, scene_of
from physics import full
from rigid_scenes import brick, on_slide

from film_cases import PAPER, POLYETHYLENE, capstan, film, strap_on_drum, vertex_masses
from validation_cases import FAR, GRAVITY, run, slab

CLOTH = {"young": 1e6, "poisson": 0.3, "density": 400, "thickness": 5e-4}
UPRIGHT = {"rotate": {"axis": [0, 1, 0], "degrees": -90}}  # a sheet's x becomes z


def mass_of(material, width, length):
    return material["density"] * material["thickness"] * width * length


def pinch(weight, pads="rigid", steps=100, **keys):
    """Two geared fingers press on a strap with 1 N each. Its hem is loaded, and its top let go at t = 0.3."""
    gap, depth = 2e-4, 0.004
    bodies = [film("strap", ((0.06, 0.02), (12, 4)), POLYETHYLENE, **UPRIGHT, **keys)]
    selectors = {"hem": slab(2, 0) | {"body": "strap"}, "top": slab(2, 0.06) | {"body": "strap"}}
    for name, x in (("left", -gap - depth), ("right", gap)):
        place = {"at": (x, -0.003, 0.034), "size": (depth, 0.026, 0.017)}
        if pads == "rigid":
            bodies.append(brick(name, mass=0.02, **place))
            continue
        back = x if x < 0 else x + depth
        selectors[name + "_back"] = slab(0, back) | {"body": name + "_pad"}
        finger = brick(name, (x + np.sign(x) * (depth + gap), -0.003, 0.034), place["size"], mass=0.02)
        bodies += [
            finger | {"attach": [name + "_back"]},
            block(name + "_pad", cells=(1, 3, 2), density=1, **place),
        ]
    scene = scene_of(bodies, [], steps=steps, friction_mu=0.5) | {"selectors": selectors}
    scene["dirichlet"] = [{"selector": "top", "until": 0.3}]
    drive = {"body": "left", "mirror": "right", "direction": [1, 0, 0], "distance": "0.005*t", "max_force": 1}
    return on_slide(on_slide(scene, "left"), "right") | {
        "drives": [drive],
        "loads": [{"selector": "hem", "mass": weight / GRAVITY}],
        "sensors": [{"name": "wrist", "sum": ["left", "right"]}],
    }


@pytest.mark.parametrize(
    ("pads", "keys"),
    [("rigid", {}), ("rigid", {"limiter": "stress"}), ("soft", {}), full("soft", {"limiter": "stress"})],
)
def test_a_pinched_straps_weight_is_on_the_pads_and_it_does_not_creep(program, pads, keys):
    result = run(program, pinch(0.9, pads, **keys))
    arrays, weight = result.arrays, 0.9 + GRAVITY * mass_of(POLYETHYLENE, 0.02, 0.06)
    assert arrays["force/wrist"][-1] == pytest.approx([0, 0, -weight], abs=0.01 * weight)
    assert arrays["force/left"][-1, 0] == pytest.approx(-1, rel=0.01)
    height = points_of(result, "strap")[:, 9 * 5 + 2, 2]  # between the pads
    assert abs(height[-1] - height[-21]) < 0.2e-6  # 1 um/s
    assert crossed_frames(result) == [] and result.warnings == []


def test_a_pinch_holds_under_the_projection_but_feels_only_the_squeeze(program):
    result = run(program, pinch(0.9, limiter="projection"))
    assert np.ptp(points_of(result, "strap")[-60:, 9 * 5 + 2, 2]) < 0.6e-6  # 1 um/s
    assert result.arrays["force/left"][-1] == pytest.approx([-1, 0, 0], abs=0.01)


@pytest.mark.parametrize("keys", [{}, {"limiter": "stress"}, {"limiter": "projection"}])
def test_a_pinched_strap_slips_under_more_than_its_friction(program, keys):
    result = run(program, pinch(1.1, steps=38, **keys))
    if keys != {"limiter": "projection"}:
        assert -result.arrays["force/wrist"][-1, 2] == pytest.approx(1, rel=0.01)
    fall = -np.diff(points_of(result, "strap")[-5:, 2, 2], 2).mean() / 0.01**2
    assert fall == pytest.approx(GRAVITY * 0.1 / 1.1, rel=0.05)


@pytest.mark.parametrize(
    ("friction", "degrees", "keys"),
    [
        (0.3, 180, {}),
        (0.5, 90, {}),
        (0.3, 180, {"method": "newton"}),
        (0.3, 180, {"limiter": "stress"}),
        full(0.1, 180, {}),
        full(0.5, 180, {}),
    ],
)
def test_a_strap_drawn_over_a_drum_has_the_capstan_ratio(program, friction, degrees, keys):
    assert capstan(program, friction, degrees, **keys) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("share", [0.95, 1.05])
def test_weights_over_a_drum_slip_at_the_capstan_ratio(program, tmp_path, share):
    light, ratio = 0.05, np.exp(0.3 * np.pi)
    scene = strap_on_drum(tmp_path, 0.3, 180) | {
        "loads": [
            {"selector": "slack", "mass": light},
            {
                "selector": "taut",
                "mass": light,
                "force": [0, 0, f"{-light * GRAVITY * (share * ratio - 1)}*min(1, 5*t)"],
            },
        ],
        "solver": {"dt": 0.01, "integrator": "euler"},
        "simulation": {"steps": 32 if share > 1 else 60},
    }
    result = run(program, scene)
    speed = -np.diff(result.arrays["positions"][-2:, -1, 2])[0] / 0.01
    assert speed > 0.01 if share > 1 else abs(speed) < 1e-6
    if share < 1:
        assert -result.arrays["force/drum"][-1, 2] == pytest.approx(
            light * GRAVITY * (1 + share * ratio), rel=0.01
        )


def wrung(cells, steps):
    """One end of a sheet makes a turn and a half, and comes nearer so that the sheet folds."""
    scene = scene_of([film("sheet", ((0.2, 0.08), cells), CLOTH)], [], 1.5 / steps, steps, friction_mu=0.2)
    turn = {"axis": [1, 0, 0], "center": [0, 0.04, 0], "degrees": "540*min(t, 1)"}
    nearer = "-0.08*min(t, 1) - 0.16*max(0, t - 1)"
    return held(held(scene, "near", slab(0, 0)), "far", slab(0, 0.2), rotate=turn, components=[nearer, 0, 0])


@pytest.mark.parametrize(("cells", "steps"), [((12, 5), 75), full((30, 12), 150)])
def test_a_sheet_twisted_and_folded_on_itself_never_intersects(program, cells, steps):
    scene = wrung(cells, steps)
    result = run(program, scene)
    assert has_pressed(result) and crossed_frames(result) == []
    arrays = result.arrays
    mesh = ipctk.CollisionMesh(arrays["rest_positions"], ipctk.edges(arrays["faces"]), arrays["faces"])
    for frame in arrays["positions"]:
        within_the_skin = ipctk.NormalCollisions()
        within_the_skin.build(mesh, frame, 0.999 * CLOTH["thickness"])
        assert len(within_the_skin) == 0
    scene["contact"] = {"enabled": False}
    assert crossed_frames(run(program, scene, converged=False)) != []


@pytest.mark.parametrize("method", ["auto", "newton", "vbd"])
def test_a_folding_sheet_is_the_same_bytes_at_any_number_of_threads(lissom, tmp_path, method):
    """It is dropped on its edge, and piles up."""
    leaning = {
        "rotate": {"axis": [0, 1, 0], "degrees": -88},
        "translate": [0, 0, 0.002],
        "velocity": [0, 0, -1],
    }
    scene = scene_of(
        [film("sheet", ((0.15, 0.05), (30, 10)), CLOTH, **leaning)], dt=0.004, steps=22, friction_mu=0.5
    )
    scene["solver"]["method"] = method
    results = []
    for threads in (1, 2, 8):
        lissom("run", save(tmp_path, scene), "--out", "out.npz", "--threads", threads)
        results.append(load(tmp_path / "out.npz")[0])
    aloft = results[0]["positions"][..., 2] > 4 * CLOTH["thickness"]
    assert results[0]["surface/contact_pressure"][aloft].max() > 0
    for name in results[0].keys() - {"step_seconds", "metadata_json"}:
        assert results[0][name].tobytes() == results[1][name].tobytes() == results[2][name].tobytes(), name


@pytest.mark.parametrize("material", [POLYETHYLENE, CLOTH], ids=["polyethylene", "cloth"])
@pytest.mark.parametrize("kind", ["solid", "rigid"])
def test_a_hammock_carries_a_body(program, kind, material):
    place = {"at": (0.034, 0.009, 1e-3), "size": (0.032, 0.032, 0.02)}
    body = block("load", **place) if kind == "solid" else brick("load", **place)
    scene = scene_of([film("hammock", ((0.1, 0.05), (10, 5)), material), body], [], 0.02, 50, friction_mu=0.5)
    result = run(program, held(held(scene, "near", slab(0, 0)), "far", slab(0, 0.1)))
    arrays, weight = result.arrays, 1000 * np.prod(place["size"]) * GRAVITY
    assert -arrays["force/hammock/load"][-1, 2] == pytest.approx(weight, rel=0.005)
    on_both = arrays["force/near"][-1] + arrays["force/far"][-1]
    assert on_both == pytest.approx(
        [0, 0, -weight - GRAVITY * mass_of(material, 0.1, 0.05)], abs=0.005 * weight
    )
    assert crossed_frames(result) == []


@pytest.mark.parametrize("kind", ["solid", "rigid"])
def test_a_cloth_rests_on_a_body(program, kind):
    place = {"at": (0.012, 0.012, 1e-4), "size": (0.036, 0.036, 0.03)}
    body = block("table", **place) if kind == "solid" else brick("table", **place)
    cloth = film("cloth", ((0.06, 0.06), (8, 8)), CLOTH, translate=[0, 0, 0.031])
    result = run(program, scene_of([body, cloth], dt=0.02, steps=40, friction_mu=0.5))
    weight = GRAVITY * mass_of(CLOTH, 0.06, 0.06)
    assert -result.arrays["force/table/cloth"][-1, 2] == pytest.approx(weight, rel=0.01)
    assert crossed_frames(result) == []


def test_a_card_dropped_a_millimetre_lands_on_time_and_rests(program):
    dt, height = 2e-4, 1e-3 + PAPER["thickness"] / 2
    card = film("card", ((0.06, 0.09), (4, 6)), PAPER, translate=[0, 0, height])
    arrays = run(program, scene_of([card], dt=dt, steps=200, d_hat=1e-5)).arrays
    on_floor = -arrays["force/floor"][:, 2]
    assert arrays["time"][np.argmax(on_floor > 0)] == pytest.approx(np.sqrt(2e-3 / GRAVITY), abs=1.5 * dt)
    assert on_floor[-1] == pytest.approx(GRAVITY * mass_of(PAPER, 0.06, 0.09), rel=1e-3)
    assert np.abs(arrays["positions"][-1] - arrays["positions"][-20]).max() < 1e-8


@pytest.mark.parametrize("cells", [12, full(99)])
def test_a_sheet_that_hits_a_free_body_keeps_the_momentum(program, cells):
    sheet = film("sheet", ((0.1, 0.1), (cells, cells)), CLOTH, velocity=[0.1, 0, -0.5])
    body = brick(at=(0.031, 0.028, -0.012), size=(0.04, 0.04, 0.01), mass=0.004)
    result = run(program, scene_of([sheet, body], [], 0.002, 12, friction_mu=0.3) | WEIGHTLESS)
    arrays = result.arrays
    masses = vertex_masses(result, CLOTH)[arrays["vertex_body"] == 0]
    of_body = 0.004 * np.diff(arrays["position/brick"], axis=0) / 0.002
    total = masses @ np.diff(points_of(result, "sheet"), axis=0) / 0.002 + of_body
    before = masses.sum() * np.array([0.1, 0, -0.5])
    assert np.abs(total - before).max() < 1e-3 * np.linalg.norm(before)
    assert of_body[-1, 2] < 0.2 * before[2] and crossed_frames(result) == []


@pytest.mark.parametrize("gap", [-1e-4, 0, 1e-4])
def test_layers_that_start_touching_are_parted_and_pressed_no_closer_than_their_thickness(program, gap):
    thickness = CLOTH["thickness"]
    lower = film("lower", ((0.04, 0.04), (4, 4)), CLOTH, translate=[0, 0, thickness / 2 + 1e-4])
    upper = film(
        "upper", ((0.03, 0.03), (4, 4)), CLOTH, translate=[0.004, 0.005, 1.5 * thickness + 1e-4 + gap]
    )
    scene = scene_of([lower, upper], [FLOOR], friction_mu=0.3) | {
        "loads": [{"body": "upper", "pressure": "5e3*t"}]
    }
    result = run(program, scene)
    assert result.warnings == []
    assert -result.arrays["force/lower/upper"][-1, 2] == pytest.approx(1000 * 0.03**2, rel=0.01)
    assert points_of(result, "lower")[..., 2].min() > thickness / 2
    assert points_of(result, "upper")[..., 2].min() > 1.5 * thickness


def test_a_sheet_driven_through_the_floor_stops_the_run_and_names_both(lissom, tmp_path):
    scene = scene_of([film("sheet", ((0.04, 0.04), (4, 4)), PAPER, translate=[0, 0, 0.0035])])
    scene = held(
        scene, "grip", {"box": {"min": [0, 0, 0], "max": [0, FAR, FAR]}}, components=[0, 0, "-0.1*t"]
    )
    message = lissom("run", save(tmp_path, scene), "--out", "out.npz", status=3).stderr
    assert "'sheet'" in message and "'floor'" in message and "t = 0.04" in message
    assert len(load(tmp_path / "out.npz")[0]["time"]) == 3
