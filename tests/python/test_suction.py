"""Suction cups, against vacuum times area, weights, momentum and the theory of plates."""

import numpy as np
import pytest
from small_scenes import box

import lissom

pytestmark = pytest.mark.filterwarnings("ignore:mesh:lissom.LissomWarning")

G, VACUUM, RADIUS = 9.81, 2e4, 0.015
AREA = 3 * RADIUS**2  # of twelve sides


def cone(height=0.004, rings=3, sides=12):
    """Its rim is at z = 0, and its first ring is flat."""
    ring, side = np.divmod(np.arange(rings * sides), sides)
    radii, angles = RADIUS * (ring + 1) / rings, 2 * np.pi * side / sides
    points = np.c_[radii * np.cos(angles), radii * np.sin(angles), height * (1 - ring / (rings - 1))]
    own, beside = 1 + ring * sides + side, 1 + ring * sides + (side + 1) % sides
    outer = np.r_[
        np.c_[own, own + sides, beside + sides][:-sides], np.c_[own, beside + sides, beside][:-sides]
    ]
    return np.r_[[[0, 0, height]], points], np.r_[np.c_[0 * own, own, beside][:sides], outer]


def thick(points, faces, wall=0.002):
    a, b, c = np.sort(faces, axis=1).T
    n, vertices = len(points), np.r_[points, points + np.array([0, 0, wall])]
    tets = np.r_[np.c_[a, b, c, c + n], np.c_[a, b, b + n, c + n], np.c_[a, a + n, b + n, c + n]]
    is_turned = np.linalg.det(vertices[tets[:, 1:]] - vertices[tets[:, :1]]) < 0
    tets[is_turned] = tets[is_turned][:, [1, 0, 2, 3]]
    return {"vertices": vertices, "elements": tets}


RUBBER = {"young": 3e6, "poisson": 0.4, "density": 1100, "damping": 3000}
SHELL = dict(zip(("vertices", "elements"), cone(), strict=True))
CUPS = {
    "rigid": {"kind": "rigid", "mesh": thick(*cone()), "mass": 0.01},
    "solid": {"order": 1, "mesh": thick(*cone()), "material": RUBBER},
    "quadratic": {"order": 2, "mesh": thick(*cone()), "material": RUBBER | {"young": 1e7, "damping": 1e4}},
    "film": {"kind": "film", "mesh": SHELL, "material": RUBBER | {"young": 2e7, "thickness": 1e-3}},
}
SIZE = [0.08, 0.06, 0.04]
CARD = {"young": 3e9, "poisson": 0.3, "density": 700, "thickness": 5e-4}
FOAM = {"young": 1e6, "poisson": 0.3, "density": 500, "damping": 100}
CARTONS = {
    "rigid": {"kind": "rigid", "mesh": box(SIZE, [1, 1, 1]), "mass": 0.1},
    "solid": {"order": 1, "mesh": box(SIZE, [6, 5, 2]), "material": FOAM},
    "film": {"kind": "film", "mesh": box(SIZE, [8, 6, 2]), "material": CARD},
}


def skin_of(body):
    return body["material"]["thickness"] / 2 if body.get("kind") == "film" else 0


def cup_over(cup="rigid", carton="rigid", x=0.0, gap=2e-5, suction=(), **changes):
    """The carton's top is at z = 0, and the cup is held by its stem."""
    cup, carton = CUPS.get(str(cup), cup), CARTONS.get(str(carton), carton)
    z = gap + skin_of(cup)
    return {
        "bodies": [
            {"name": "cup", "translate": [x, 0, z]} | cup,
            {"name": "carton", "translate": [-0.04, -0.03, -0.04 - skin_of(carton)]} | carton,
        ],
        "selectors": {
            "lip": {"body": "cup", "box": {"min": [-1, -1, z], "max": [1, 1, z]}},
            "stem": {"body": "cup", "side": "+z"},
        },
        "dirichlet": [{"name": "stem", "selector": "stem"}],
        "suction": [{"name": "air", "body": "cup", "selector": "lip", "vacuum": VACUUM} | dict(suction)],
        "contact": {"friction_mu": 0.5},
        "solver": {"dt": 0.01},
        "simulation": {"steps": 10},
    } | changes


def held(scene, lift=0):
    """Holds the carton's bottom too."""
    scene["selectors"]["base"] = {"body": "carton", "side": "-z"}
    scene["dirichlet"][0]["components"] = [0, 0, lift]
    scene["dirichlet"].append({"selector": "base"})
    return scene


def mass_of(result, name):
    (body,) = (body for body in result.scene.to_dict()["bodies"] if body["name"] == name)
    return body.get("mass") or result.scene.masses[result.scene.bodies[name].vertices].sum()


@pytest.mark.parametrize(
    ("cup", "carton"),
    [
        ("rigid", "rigid"),
        ("solid", "rigid"),
        ("film", "rigid"),
        ("rigid", "solid"),
        pytest.param("solid", "film", marks=pytest.mark.full),
        pytest.param("quadratic", "rigid", marks=pytest.mark.full),
    ],
)
def test_a_cup_lifts_a_carton_reads_its_weight_and_lets_go_at_vacuum_times_area(cup, carton):
    scene = cup_over(cup, carton, gap=1e-3, simulation={"steps": 110})
    press = 0.001 if cup == "rigid" else 0.0015
    lift = f"-{press}*min(1, t/0.05) + 0.01*(1 - cos(pi*min(1, max(0, t - 0.2)/0.2)))"
    scene["dirichlet"][0]["components"] = [0, 0, lift]
    floor = {"name": "floor", "offset": -0.04 - 2 * skin_of(CARTONS[carton])}
    scene["contact"]["colliders"] = [floor | {"motion": {"translate": [0, 0, "-2*max(0, t - 0.5)"]}}]
    scene["loads"] = [{"body": "carton", "force": [0, 0, "-30*max(0, t - 0.6)"], "until": 1.06}]
    result = lissom.run(scene)
    weight = G * mass_of(result, "carton")
    wrist = -result["force/stem"][:, 2] - G * mass_of(result, "cup")
    area, vacuum = result["sealed_area/air"], result["vacuum/air"]
    assert result["converged"].all() and not area[:2].any() and not vacuum[:2].any()
    assert result["positions"][59, -1, 2] - result.scene.rest_positions[-1, 2] > 0.018
    np.testing.assert_allclose(wrist[55:60], weight, rtol=0.01)
    last = np.flatnonzero(area)[-1]
    assert wrist[60:].max() == pytest.approx(VACUUM * area[last], rel=0.05)
    assert 0.8 * AREA < area[last] < 1.001 * AREA
    assert last < 106 and vacuum[-1] == 0 and not result["force/air"][-1].any()


def test_the_vacuum_builds_and_fades_with_its_time_constant():
    pump = np.r_[np.full(10, VACUUM), np.zeros(10)]
    scene = held(cup_over(suction={"vacuum": pump, "build_time": 0.04}, simulation={"steps": 20}))
    result = lissom.run(scene | {"solver": {"dt": 0.01, "integrator": "euler"}})
    time = result["time"]
    expected = (
        VACUUM * (1 - np.exp(-np.minimum(time, 0.1) / 0.04)) * np.exp(-np.maximum(time - 0.1, 0) / 0.04)
    )
    np.testing.assert_allclose(result["vacuum/air"], expected, rtol=1e-9)
    np.testing.assert_allclose(result["force/air"], np.outer(expected, [0, 0, -AREA]), atol=1e-6)


def sheet(points, faces):
    mesh = {"vertices": points, "elements": faces}
    return {"kind": "film", "mesh": mesh, "material": CARD, "translate": [0, 0, -CARD["thickness"] / 2]}


DISC, DISC_FACES = cone(height=0, rings=6)
WASHER = (2 * DISC[1:], DISC_FACES[12:] - 1)


@pytest.mark.parametrize(
    "where",
    [
        {"gap": 0.001},
        {"x": 0.0252},
        {
            "x": 0.03,
            "carton": {
                "kind": "rigid",
                "mesh": box([0.08, 0.06, 1e-5], [1, 1, 1]),
                "mass": 1,
                "translate": [-0.04, -0.03, -1e-5],
            },
        },
        {"x": 0.2},
        {"carton": sheet(*WASHER)},
        {"carton": {"kind": "rigid", "mesh": thick(*WASHER), "mass": 1, "translate": [0, 0, -0.002]}},
    ],
    ids=["in the air", "over an edge", "over a blade's edge", "beside it", "on a torn film", "on a bore"],
)
def test_without_a_seal_there_is_no_force(where):
    result = lissom.run(held(cup_over(**where, body_force=[0, 0, 0])))
    for name in ("vacuum/air", "sealed_area/air", "force/air"):
        assert not result[name].any()
    assert np.abs(result["force/base"]).max() < 1e-6


@pytest.mark.parametrize(
    "where",
    [
        {"x": 0.0248},
        {"x": 0.025},
        {"carton": sheet(2 * DISC, DISC_FACES)},
        {"carton": sheet(2 * DISC, DISC_FACES[:, ::-1])},
    ],
    ids=["near an edge", "flush with it", "on a film's front", "on its back"],
)
def test_a_lip_that_is_all_on_one_surface_seals(where):
    scene = held(cup_over(**where, body_force=[0, 0, 0], simulation={"static": True, "steps": 1}))
    result = lissom.run(scene)
    assert result["force/base"][0, 2] == pytest.approx(VACUUM * AREA, rel=1e-6)
    assert result["torque/base"][0, 1] == pytest.approx(-where.get("x", 0) * VACUUM * AREA, abs=1e-7)


def test_the_gap_is_read_as_the_mean_round_the_lip():
    scene = held(cup_over("film", "film", gap=0.002, body_force=[0, 0, 0], simulation={"steps": 1}))
    assert lissom.run(scene)["lip_gap/air"][0] == pytest.approx(0.002)
    scene["bodies"][0]["rotate"] = {"axis": [1, 0, 0], "degrees": 5}
    scene["selectors"]["lip"] = {"body": "cup", "indices": list(range(25, 37))}
    assert lissom.run(scene)["lip_gap/air"][0] == pytest.approx(
        0.0025 / np.cos(np.radians(5)) + 0.00025 * (1 / np.cos(np.radians(5)) - 1) - 0.0005
    )
    scene["bodies"][0]["translate"][0] = 0.03
    assert lissom.run(scene)["lip_gap/air"][0] == pytest.approx(np.sqrt(AREA / np.pi))


def test_in_statics_too_heavy_a_carton_falls():
    def hanging(share):
        carton = CARTONS["rigid"] | {"mass": share * VACUUM * AREA / G}
        return lissom.run(cup_over(carton=carton, simulation={"static": True, "steps": 1}))

    assert hanging(0.99)["force/carton"][0, 2] == pytest.approx(-0.01 * VACUUM * AREA, rel=0.02)
    with pytest.raises(lissom.RunError, match="'carton'"):
        hanging(1.01)


def test_in_statics_it_seals_and_lets_go_within_the_step():
    lift = np.array([0, -0.001, 0, 0.003, 0.006])
    scene = held(cup_over("solid", gap=0.001, simulation={"static": True, "steps": 5}), lift)
    scene["contact"]["friction_mu"] = 0.2
    result = lissom.run(scene | {"body_force": [0, 0, 0]})
    np.testing.assert_array_equal(result["vacuum/air"], [0, VACUUM, VACUUM, 0, 0])
    assert result["force/base"][2, 2] > 1 and np.abs(result["force/base"][3:]).max() < 1e-3


def test_a_cup_that_slides_off_the_edge_lets_go():
    scene = held(cup_over(x=0.0205, suction={"build_time": 0}))
    scene["dirichlet"][0]["components"] = ["0.1*t", 0, 0]
    np.testing.assert_array_equal(lissom.run(scene)["vacuum/air"], VACUUM * (np.arange(10) < 4))


def test_only_the_top_sheet_of_a_stack_is_drawn():
    scene = cup_over(carton=sheet(2 * DISC, DISC_FACES), suction={"build_time": 0.01}, gap=1e-4)
    scene["bodies"].append(sheet(2 * DISC, DISC_FACES) | {"name": "next", "translate": [0, 0, -8e-4]})
    scene["contact"]["colliders"] = [{"offset": -1.1e-3}]
    scene["dirichlet"][0]["components"] = [0, 0, "max(0, t - 0.05)**2"]
    heights = lissom.run(scene)["positions"][-1, -2 * len(DISC) :, 2].reshape(2, -1)
    assert heights[0].mean() > 0.002 and heights[1].max() < -7e-4


def test_a_plate_bulges_into_the_cup_as_its_theory_says():
    points, faces = cone(height=0, rings=14, sides=48)
    cup = CUPS["rigid"] | {"mesh": thick(*cone(sides=48))}
    scene = cup_over(cup, sheet(points * 14 / 12, faces), suction={"vacuum": 500}, body_force=[0, 0, 0])
    radii = np.linalg.norm(points, axis=1) * 14 / 12
    scene["selectors"]["clamp"] = {
        "body": "carton",
        "indices": np.flatnonzero(radii > 0.999 * RADIUS).tolist(),
    }
    scene["dirichlet"].append({"selector": "clamp"})
    result = lissom.run(scene | {"simulation": {"static": True, "steps": 1}})
    rise = (result["positions"][0] - result.scene.rest_positions)[-len(points), 2]
    rigidity = CARD["young"] * CARD["thickness"] ** 3 / (12 * (1 - 0.3**2))
    assert rise == pytest.approx(500 * RADIUS**4 / (64 * rigidity), rel=0.03)


def test_a_free_cup_and_a_free_block_keep_their_momentum():
    scene = cup_over("solid", "solid", x=0.011, gap=2e-4, suction={"gap": 1e-3, "build_time": 0.01})
    scene["bodies"][1] |= {
        "rotate": {"axis": [1, 0, 0], "degrees": 0.3},
        "translate": [-0.04, -0.03, -0.0404],
    }
    scene["bodies"][0]["velocity"] = [0.02, 0, 0]
    del scene["selectors"]["stem"]
    result = lissom.run(
        scene | {"dirichlet": [], "body_force": [0, 0, 0], "solver": {"dt": 0.002}}, all_vertices=True
    )
    masses, rest = result.scene.masses, result.scene.rest_positions
    first = np.where(np.arange(len(masses))[:, None] < 2 * len(SHELL["vertices"]), [0.02, 0, 0], 0)
    impulse = -0.002 * result["force/air"][:, 2].sum()
    assert impulse > 0.1
    assert np.abs(masses @ (result["all_velocities"] - first)).max() < 1e-5 * impulse
    spin = masses @ (np.cross(result["all_positions"], result["all_velocities"]) - np.cross(rest, first))
    assert np.abs(spin).max() < 1e-5 * impulse * RADIUS


def test_the_vacuum_on_a_tilted_lip_has_no_net_force_or_torque():
    cup = CUPS["rigid"] | {"rotate": {"axis": [1, 2, 0], "degrees": 6}}
    scene = held(
        cup_over(cup, x=0.007, gap=0.002, suction={"gap": 0.003, "build_time": 0}, body_force=[0, 0, 0])
    )
    scene["selectors"] |= {"lip": {"body": "cup", "indices": list(range(25, 37))}, "stem": {"body": "cup"}}
    result = lissom.run(scene)
    assert result["force/base"][-1, 2] == pytest.approx(VACUUM * AREA, rel=0.02)
    for name, scale in (("force", VACUUM * AREA), ("torque", VACUUM * AREA * RADIUS)):
        np.testing.assert_allclose(result[f"{name}/stem"], -result[f"{name}/base"], atol=1e-6 * scale)
        np.testing.assert_allclose(result[f"{name}/stem"], result[f"{name}/air"], atol=1e-6 * scale)


def test_the_account_has_the_vacuums_work():
    scene = cup_over(carton=sheet(2 * DISC, DISC_FACES), body_force=[0, 0, 0], simulation={"steps": 20})
    scene["bodies"][1]["material"] = CARD | {"young": 3e8}
    result = lissom.run(scene)
    assert result["stored_energy"][-1] > 1e-4
    assert abs(result["time_step_loss"][-1]) < 0.05 * result["work"][-1]


def test_a_sensor_sums_a_rigid_cup_and_its_vacuum_to_the_weight():
    scene = cup_over(
        x=0.01,
        suction={"build_time": 0},
        sensors=[{"name": "wrist", "sum": ["cup", "air"], "at": [0.01, 0, 0.1]}],
    )
    result = lissom.run(scene)
    np.testing.assert_allclose(result["force/wrist"][-1], [0, 0, -0.1 * G], atol=1e-3)
    np.testing.assert_allclose(result["torque/wrist"][-1], [0, -0.1 * G * 0.01, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("cup", "selector", "area"),
    [
        (CUPS["film"], None, AREA),
        (CUPS["film"] | {"mesh": SHELL | {"elements": SHELL["elements"][:, ::-1]}}, None, AREA),
        (CUPS["film"], {"indices": list(range(13, 25))}, AREA * 4 / 9),
        (CUPS["solid"], {"indices": list(range(37))}, AREA),
        (CUPS["quadratic"], {"indices": list(range(13, 37))}, AREA * 4 / 9),
        (CUPS["rigid"] | {"mesh": box([0.02, 0.01, 0.01], [1, 1, 1])}, {"side": "-z"}, 2e-4),
    ],
    ids=["a shell", "wound the other way", "with a flange", "its inside", "a band", "a flat pad"],
)
def test_the_lip_is_found(cup, selector, area):
    scene = held(cup_over(cup, suction={"selector": selector and "lip", "vacuum": 1, "gap": 0.005}))
    scene["selectors"]["lip"] = {"body": "cup"} | (selector or {})
    result = lissom.run(scene | {"body_force": [0, 0, 0], "simulation": {"static": True, "steps": 1}})
    assert result["sealed_area/air"][0] == pytest.approx(area, rel=1e-4)
    np.testing.assert_allclose(result["force/air"][0], [0, 0, -area], atol=1e-4 * area)


def test_a_bore_in_the_stem_counts_as_closed():
    points, faces = cone()
    scene = cup_over(CUPS["film"] | {"mesh": {"vertices": points[1:], "elements": faces[12:] - 1}})
    scene["suction"][0] |= {"selector": None, "vacuum": 100, "build_time": 0}
    result = lissom.run(held(scene))
    assert any("closed by a lid" in note for note in result.scene.notes)
    assert result["force/air"][-1, 2] == pytest.approx(-100 * AREA, rel=0.01)


@pytest.mark.parametrize("static", [True, False])
@pytest.mark.parametrize("read_out", ["force/stem", "force/air", "sealed_area/air"])
def test_read_outs_have_gradients_at_the_default_tolerance(read_out, static):
    suction = {"vacuum": np.linspace(2e3, 5e3, 3), "build_time": 0.01}
    scene = held(cup_over("solid", "solid", x=0.003, suction=suction), "0.002*t")
    scene["contact"]["friction_mu"] = 0
    scene |= {"solver": {"dt": 0.01, "integrator": "trbdf2"}, "simulation": {"steps": 3, "static": static}}
    scene = lissom.load(scene)
    result = lissom.run(scene, differentiable=True)
    gradient = result.backward({read_out: np.ones_like(result[read_out])})
    paths = ["suction.air.vacuum", "bodies.cup.material.young"]
    for path in paths if static else [*paths, "suction.air.build_time"]:
        value = np.asarray(scene[path])
        low, high = (
            lissom.run(scene, {path: value * factor, "solver.tolerance": 1e-8})[read_out].sum()
            for factor in (0.999, 1.001)
        )
        assert np.sum(gradient[path] * value) == pytest.approx((high - low) / 0.002, rel=0.01), path


@pytest.mark.parametrize("carton", ["solid", "film"])
def test_a_lip_along_the_edges_of_a_mesh_has_gradients(carton):
    pad = CUPS["rigid"] | {"mesh": box([0.04, 0.02, 0.01], [2, 1, 1]), "translate": [-0.02, -0.01, 5e-4]}
    scene = held(
        cup_over(pad, CARTONS[carton] | {"mesh": box(SIZE, [4, 6, 1])}, suction={"vacuum": 50, "gap": 1e-3})
    )
    scene["selectors"]["lip"] = {"body": "cup", "side": "-z"}
    scene |= {"solver": {"dt": 0.01, "tolerance": 1e-9}, "simulation": {"static": True, "steps": 1}}
    result = lissom.run(scene, differentiable=True)
    seed = np.zeros_like(result["positions"])
    seed[..., 2] = 1 + 20 * result["positions"][..., 0]
    gradient = result.backward({"positions": seed})
    for path, value in (("suction.air.vacuum", 50), ("bodies.cup.translate.0", -0.02)):
        low, high = (
            np.sum(seed * lissom.run(scene, {path: value * one})["positions"]) for one in (0.9999, 1.0001)
        )
        assert np.sum(gradient[path]) * value == pytest.approx((high - low) / 2e-4, rel=0.01), path


def test_a_control_loop_switches_the_pump():
    simulation = lissom.Simulation(cup_over(suction={"build_time": 0}))
    assert simulation.step()["position/carton"][2] > -0.02
    for _ in range(5):
        report = simulation.step({"suction.air.vacuum": 0})
    assert report["position/carton"][2] < -0.025 and report["sealed_area/air"] == 0


def test_a_run_with_another_island_resumes_to_the_same_bytes_on_other_threads(tmp_path):
    scene = cup_over("solid", suction={"objects": ["carton"], "build_time": 0.005})
    alone = lissom.run(scene)
    scene["bodies"].insert(0, CARTONS["solid"] | {"name": "other", "translate": [1, 0, 0]})

    def stop(step):
        if step == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lissom.run(scene, out=tmp_path / "out.npz", progress=stop, threads=1)
    resumed = lissom.run(scene, out=tmp_path / "out.npz", resume=True, threads=2)
    whole = lissom.run(scene, threads=1)
    assert resumed.metadata["resumed_from_step"] == 2 and whole["vacuum/air"].all()
    for name in ("positions", "vacuum/air", "force/air"):
        np.testing.assert_array_equal(resumed[name], whole[name])
    np.testing.assert_allclose(whole["force/air"][:, 2], alone["force/air"][:, 2], rtol=1e-3)


@pytest.mark.parametrize(
    ("suction", "changes", "message"),
    [
        ({"selector": None}, {}, "pick the lip with a 'selector'"),
        ({"body": "carton"}, {}, "finds no lip on body 'carton'"),
        ({"objects": ["cup"]}, {}, "the cup itself"),
        ({"objects": ["floor"]}, {}, "no body 'floor'"),
        ({"vacuum": -1}, {}, "must not be negative"),
        ({"name": "carton"}, {}, "'carton'"),
        ({}, {"contact": {"enabled": False}}, "without contact"),
        ({}, {"bodies": cup_over()["bodies"][:1]}, "does not seal on colliders"),
    ],
)
def test_what_is_no_cup_is_refused(suction, changes, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.run(cup_over(suction=suction, **changes))


@pytest.mark.parametrize(
    ("mesh", "indices", "message"),
    [
        (thick(*cone()), range(25, 36), "finds no lip"),
        (box([0.01] * 3, [1, 1, 2]), [0, 1, 3, 4, 6, 7, 9, 10], "bulge out of body 'cup'"),
        (
            box([0.03, 0.03, 0.01], [6, 6, 1]),
            [2 * (7 * i + j) for i in range(7) for j in range(7) if min(i, j) < 2],
            "turns back",
        ),
    ],
    ids=["a broken ring", "half of a box", "an L"],
)
def test_a_selector_that_picks_no_lip_is_refused(mesh, indices, message):
    scene = cup_over(CUPS["solid"] | {"mesh": mesh})
    scene["selectors"]["lip"] = {"body": "cup", "indices": list(indices)}
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(scene)
