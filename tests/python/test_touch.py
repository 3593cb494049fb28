"""What pads feel, against closed forms and the read-outs."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from touch_scenes import AREA, GAP, GEL, SIZE, G, after, gel, on_plate, slab, squeezed

import lissom
from lissom import Pad

LID = "contact.colliders.lid.motion.translate.2"
WEIGHT = GEL["density"] * SIZE.prod() * G


def simulate(scene, overrides=None, **pads):
    return lissom.Simulation(scene, overrides, threads=1, pads=pads)


def centres_of(touch):
    rows, columns = touch.pressure.shape
    x, y = ((np.arange(count) + 0.5) / count - 0.5 for count in (columns, rows))
    return np.stack(np.meshgrid(x, y), axis=-1) * touch.size


def squeezing_pressure(depth):
    """Without Poisson's effect a neo-Hookean bar has the nominal stress mu (1 / s - s)."""
    stretch = 1 - depth / SIZE[2]
    return GEL["young"] / 2 * (1 / stretch - stretch)


@pytest.mark.parametrize("order", [1, 2])
def test_an_even_squeeze_reads_evenly(order):
    simulation = simulate(squeezed(order=order), {"simulation.static": True}, tip=Pad("face", (5, 7)))
    touch = simulation.step({LID: -5e-4 - GAP}).touch["tip"]
    assert_allclose(touch.pressure, np.full((5, 7), squeezing_pressure(5e-4)), rtol=0.02)
    assert np.ptp(touch.pressure) < 0.002 * touch.pressure.mean()
    assert_allclose(touch.vertex_pressure, np.full(15, touch.pressure.mean()), rtol=0.002)
    assert np.abs(touch.shear).max() < 1e-3 * touch.pressure.mean()
    assert_allclose(touch.size, SIZE[:2])
    assert_allclose(touch.origin, [0.02, 0.01, 0.0095], atol=2e-5)
    assert_allclose(touch.places[:, 2], np.full(touch.count, 0.0095), atol=2e-5)
    assert_allclose(touch.normals, np.tile([0, 0, -1], (touch.count, 1)), atol=1e-9)
    assert set(touch.others) == {"lid"}


@pytest.mark.parametrize("order", [1, 2])
def test_a_pad_within_a_face_reads_only_its_own_part(order):
    part = {"selectors.part": {"box": {"min": [0.01, 0, 0.01], "max": [0.03, 0.01, 0.01]}}}
    simulation = simulate(squeezed(order=order), part | {"simulation.static": True}, tip="part")
    report = simulation.step({LID: -5e-4})
    touch = report.touch["tip"]
    assert_allclose(touch.pressure, np.full((8, 8), report["force/lid"][2] / AREA), rtol=0.002)
    assert touch.forces[:, 2].sum() == pytest.approx(-report["force/lid"][2] / 4, rel=0.002)


def test_a_rigid_pad_reads_the_outline_of_a_soft_block():
    simulation = simulate(on_plate(gel()), tip=Pad("face", (4, 8)))
    expected = np.zeros((4, 8))
    expected[1:3, 2:6] = WEIGHT / AREA
    touch = after(simulation, 20).touch["tip"]
    assert_allclose(touch.pressure, expected, atol=0.02 * expected.max())


@pytest.mark.parametrize("is_soft", [True, False])
def test_shear_is_the_load_along_a_slope(is_soft):
    """The weight acts at half of the block's height, which moves the centre of pressure downhill."""
    slope = np.array([0.3, -0.2])
    block = gel() if is_soft else slab("gel", SIZE.tolist(), [0, 0, 0], WEIGHT / G)
    simulation = simulate(on_plate(block, [*(G * slope), -G]), tip=Pad("face", (16, 32)))
    touch = after(simulation, 20).touch["tip"]
    assert_allclose(touch.force, [*(WEIGHT * slope), -WEIGHT], rtol=0.005)
    assert_allclose(touch.shear.mean(axis=(0, 1)) * 4 * AREA, WEIGHT * slope, rtol=0.005)
    arm = slope * SIZE[2] / 2
    assert_allclose(touch.torque[:2], WEIGHT * np.array([-arm[1], arm[0]]), rtol=0.03)
    centre = np.average(centres_of(touch).reshape(-1, 2), axis=0, weights=touch.pressure.ravel())
    # A vertex's load lies on its faces, which on a coarse soft block's rim are all inward of it.
    assert_allclose(centre, arm, rtol=0.35 if is_soft else 0.03)
    if not is_soft:  # by beam theory, N / A + M x / I
        x = centres_of(touch)[4:12, 8:24]
        expected = WEIGHT / AREA * (1 + 12 * x @ (arm / SIZE[:2] ** 2))
        assert_allclose(touch.pressure[4:12, 8:24], expected, atol=0.02 * WEIGHT / AREA)


def test_a_soft_pad_reads_the_shear_of_a_block_on_it():
    scene = squeezed() | {"body_force": [0.25 * G, 0, -G], "contact": {"friction_mu": 0.8}}
    scene["bodies"].append(slab("block", [0.05, 0.03, 0.002], [-0.005, -0.005, SIZE[2] + GAP], 0.02))
    scene["selectors"] = {name: keys | {"body": "gel"} for name, keys in scene["selectors"].items()}
    touch = after(simulate(scene, tip=Pad("face", mount="base")), 20).touch["tip"]
    assert_allclose(touch.force, 0.02 * G * np.array([0.25, 0, -1]), atol=0.002 * G * 0.02)
    assert (touch.shear[..., 0] > 0).all() and (touch.vertex_shear[:, 0] > 0).all()
    assert set(touch.others) == {"block"}


def test_a_hard_seat_shows_the_torque_that_twists_it():
    scene = on_plate(slab("block", SIZE.tolist(), [0, 0, 0]))
    scene["selectors"] |= {end: {"body": "block", "side": end} for end in ("+x", "-x")}
    scene["loads"] = [{"selector": "+x", "force": [0, 0.05, 0]}, {"selector": "-x", "force": [0, -0.05, 0]}]
    touch = after(simulate(scene, tip=Pad("face", (16, 32))), 12).touch["tip"]
    (x, y), (along_x, along_y, _) = np.moveaxis(centres_of(touch), -1, 0), np.moveaxis(touch.taxels, -1, 0)
    assert touch.torque[2] == pytest.approx(0.05 * SIZE[0], rel=0.01)
    assert (x * along_y - y * along_x).sum() == pytest.approx(0.05 * SIZE[0], rel=0.01)


def test_a_block_that_nearly_tips_presses_near_its_edge_and_pulls_nowhere():
    """The weight acts 0.4 of the foot's width from its middle, where a linear pressure would pull."""
    scene = on_plate(slab("block", [0.01, 0.01, 0.04], [0.015, 0.005, 0]), [0.2 * G, 0, -G])
    touch = after(simulate(scene, tip=Pad("face", (32, 64))), 12).touch["tip"]
    centre = np.average(centres_of(touch).reshape(-1, 2), axis=0, weights=touch.pressure.ravel())
    assert_allclose(centre, [0.004, 0], atol=1e-4)
    assert touch.pressure.min() == 0 and not touch.pressure[:, 37:].any()


def test_a_point_of_hard_contact_is_where_the_ball_presses():
    scene = on_plate(gel()) | {"loads": [{"body": "plate", "force": [0, 0, 2]}], "body_force": [0, 0, 0]}
    scene["bodies"].pop()
    scene["dirichlet"][0]["components"] = [0, 0, None]
    scene["contact"]["colliders"] = [{"kind": "sphere", "center": [0.033, 0.004, 0.01], "radius": 0.01}]
    touch = after(simulate(scene, tip="face"), 12).touch["tip"]
    centre = np.average(centres_of(touch).reshape(-1, 2), axis=0, weights=touch.pressure.ravel())
    assert_allclose(centre, [0.013, -0.006], atol=1e-6)
    assert_allclose(touch.places, [[0.033, 0.004, 0]], atol=2 * GAP)
    assert np.count_nonzero(touch.pressure) == 4 and touch.force[2] == pytest.approx(-2, rel=0.01)


def test_a_film_reads_the_weight_that_it_lies_with():
    vertices = np.array([[x, y, 1e-4 + GAP] for y in (0, 0.01, 0.02) for x in (0, 0.02, 0.04)])
    faces = [face for i in (0, 1, 3, 4) for face in ([i, i + 4, i + 1], [i, i + 3, i + 4])]  # they look down
    material = {"young": 1e8, "poisson": 0.3, "density": 1000, "thickness": 2e-4}
    sheet = {"name": "sheet", "kind": "film", "mesh": {"vertices": vertices, "elements": faces}}
    scene = on_plate(sheet | {"material": material})
    touch = after(simulate(scene, tip="sheet"), 10).touch["tip"]
    assert_allclose(touch.axes[:, 2], [0, 0, -1], atol=1e-3)
    assert touch.pressure.mean() == pytest.approx(1000 * 2e-4 * G, rel=0.01)
    assert np.abs(touch.places[:, 2]).max() < 2 * GAP


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"solver.integrator": "euler"},
        {"contact.law": "barrier"},
        {"bodies.gel.carrier": {"grid": [1, 1, 1]}},
    ],
)
def test_the_sum_is_the_read_out_in_every_step_of_a_bounce(changes):
    """The block that lies aside is an island of its own, and counts first."""
    scene = on_plate(gel((2, 1, 1), translate=[0, 0, 1e-3], velocity=[0.1, 0, -0.3]))
    scene["bodies"].insert(0, slab("aside", [0.01] * 3, [1, 0, 0]))
    simulation = simulate(
        scene, changes | {"solver.tolerance": 1e-4}, under="face", over=Pad("gel", normal=[0, 0, -1])
    )
    reports = [simulation.step() for _ in range(6)]
    scale = max(np.abs(report["force/plate"]).max() for report in reports)
    assert scale > 2 * WEIGHT and (changes or max(report["substeps"] for report in reports) > 1)
    for report in reports:
        under, over = report.touch["under"], report.touch["over"]
        assert_allclose(under.axes @ under.taxels.sum(axis=(0, 1)), report["force/plate"], atol=1e-9 * scale)
        assert_allclose(under.forces.sum(axis=0), report["force/plate"], atol=1e-9 * scale)
        assert_allclose(over.forces.sum(axis=0), -report["force/plate"], atol=1e-9 * scale)
        assert_allclose(over.taxels.sum(axis=(0, 1)), over.force, atol=1e-9 * scale)


def test_a_pad_that_turns_keeps_its_image():
    """A lid without friction turns with the gel, by 6 degrees a step. The mean force of a step lags by 3."""
    scene = squeezed((2, 1, 1), material=GEL | {"density": 1})
    turn = {"axis": [0, 1, 0], "center": [0, 0, 0], "degrees": "600*max(t - 0.05, 0)"}
    scene["dirichlet"][0]["rotate"] = turn
    scene["dirichlet"][0]["components"] = [0, 0, 0]
    scene["contact"]["colliders"][0]["motion"] = {"rotate": turn}
    scene["contact"]["colliders"][0]["offset"] = -SIZE[2] + 5e-4
    scene["bodies"][0]["positions"] = lissom.load(squeezed((2, 1, 1))).rest_positions * [1, 1, 0.9499]
    simulation = simulate(scene, {"solver.tolerance": 1e-5}, tip=Pad("face", (3, 4)))
    still = after(simulation, 5).touch["tip"]
    report = after(simulation, 15)
    turned = report.touch["tip"]
    assert_allclose(turned.axes, [[0, 0, 1], [0, 1, 0], [-1, 0, 0]], atol=1e-3)
    assert_allclose(turned.origin, [0.0095, 0.01, -0.02], atol=5e-5)
    assert_allclose(still.pressure, np.full((3, 4), squeezing_pressure(5e-4)), rtol=0.02)
    assert_allclose(turned.pressure, still.pressure, rtol=0.01)
    assert np.abs(turned.shear).max() < 0.005 * still.pressure.mean()
    assert_allclose(turned.forces.sum(axis=0), -report["force/lid"], atol=1e-9)
    assert abs(report["force/lid"][2]) > 0.03 * report["force/lid"][0]


def test_rows_and_columns_follow_the_axes_of_the_pad():
    """The block lies on the corner of the plate at +x and -y."""
    scene = on_plate(slab("block", [0.01] * 3, [0.045, -0.009, 0]))
    pads = {"plain": Pad("face", (2, 4)), "turned": Pad("face", (4, 2), up=[-1, 0, 0])}
    touch = after(simulate(scene, **pads), 5).touch
    assert np.argwhere(touch["plain"].pressure > 0).tolist() == [[0, 3]]
    assert np.argwhere(touch["turned"].pressure > 0).tolist() == [[0, 0]]
    assert_allclose(touch["turned"].size, [0.04, 0.08])


@pytest.mark.parametrize("body", [gel(), slab("gel", SIZE.tolist(), [0, 0, 0])], ids=["soft", "rigid"])
def test_a_face_does_not_feel_what_presses_round_its_corner(body):
    end, sole = (Pad({"body": "gel", "side": side}) for side in ("+x", "-z"))
    touch = after(simulate(on_plate(body), end=end, sole=sole), 5).touch
    assert touch["end"].count == 0 and not touch["end"].taxels.any()
    assert touch["end"].places.shape == (0, 3) and touch["sole"].force[2] < 0
    assert_allclose(touch["end"].axes[:, 1], [0, 0, 1], atol=0.01)


def test_a_finely_meshed_rigid_pad_may_be_part_of_a_face():
    scene = on_plate(slab("block", [0.01] * 3, [0.005, 0.005, 0]), cells=(4, 4, 1))
    for name, start in (("under", 0), ("beside", 0.02)):
        scene["selectors"][name] = {
            "body": "plate",
            "box": {"min": [start, 0, -1e-3], "max": [start + 0.02, 0.02, 0]},
        }
    touch = after(simulate(scene, under="under", beside="beside"), 8).touch
    assert touch["under"].force[2] == pytest.approx(-0.1 * G, rel=0.01)
    assert touch["beside"].count == 0


def test_contact_points_are_the_corners_of_a_box_and_join_without_loss():
    scene = on_plate(slab("block", SIZE.tolist(), [0, 0, 0]))
    scene["bodies"].append(slab("crumb", [0.002] * 3, [0.041, 0, 0], 0.01))
    touch = after(simulate(scene, many=Pad("face", points=64), two=Pad("face", points=2)), 10).touch
    many, two = touch["many"], touch["two"]
    for corner in ([0, 0, 0], [0.04, 0, 0], [0, 0.02, 0], [0.04, 0.02, 0]):
        assert np.linalg.norm(many.places[many.others == "block"] - corner, axis=1).min() < 3 * GAP
    assert two.others.tolist() == ["block", "crumb"]
    assert_allclose(two.forces[:, 2], [-0.1 * G, -0.01 * G], rtol=0.01)
    assert_allclose(two.places, [[0.02, 0.01, 0], [0.042, 0.001, 0]], atol=1e-4)


def test_the_values_at_vertices_are_those_of_a_result():
    scene = on_plate(gel(), [0.3 * G, 0, -G], cells=(8, 4, 1))
    pads = {"hard": "face", "soft": Pad("gel", normal=[0, 0, 1])}
    simulation = lissom.Simulation(scene, threads=1, record=True, pads=pads)
    report, result = after(simulation, 3), simulation.result()
    for touch in report.touch.values():
        rows = np.searchsorted(result["surface_vertex_indices"], touch.vertices)
        assert touch.vertex_pressure.max() > 0 and touch.vertex_shear.any()
        assert_allclose(touch.vertex_pressure, result["surface/contact_pressure"][-1, rows], rtol=1e-6)
        assert_allclose(touch.vertex_shear @ touch.axes.T, result["contact_shear"][-1, rows], atol=1e-4)


def test_pads_change_nothing_and_repeat_at_any_number_of_threads():
    scene = on_plate(gel((2, 1, 1), velocity=[0.1, 0, -0.1]))
    plain = lissom.Simulation(scene, threads=1)
    one, two = (lissom.Simulation(scene, threads=threads, pads={"tip": "face"}) for threads in (1, 2))
    _, first, second = (after(simulation, 2) for simulation in (plain, one, two))
    assert_array_equal(one.positions, plain.positions)
    for name, values in vars(first.touch["tip"]).items():
        assert_array_equal(values, getattr(second.touch["tip"], name))


@pytest.mark.parametrize("pads", [{"tip": "face"}, None], ids=["own", "of one without pads"])
def test_the_sum_is_the_read_out_after_going_back_to_a_state(pads):
    scene = squeezed((2, 1, 1))
    scene["contact"]["colliders"][0]["motion"] = {"translate": [0, 0, "-0.01*t"]}
    first = lissom.Simulation(scene, {"solver.integrator": "trbdf2"}, threads=1, pads=pads)
    after(first, 6)
    second = simulate(first.scene, tip="face")
    second.state = pickle.loads(pickle.dumps(first.state))
    report = second.step()
    assert_allclose(report.touch["tip"].forces.sum(axis=0), -report["force/lid"], atol=1e-9)
    assert report["force/lid"][2] == pytest.approx(first.step()["force/lid"][2], rel=0.01)


def test_a_batch_stacks_the_touch_of_its_worlds():
    scene, pads = squeezed((2, 1, 1)), {"tip": Pad("face", (2, 3), points=40)}
    scene["dirichlet"][0]["components"] = [0, 0, 0]
    batch = lissom.Batch(scene, 3, threads=1, pads=pads)
    with pytest.warns(lissom.LissomWarning, match="failed"):
        report = batch.step({LID: [-2e-4, 1e-3, -1.0]})
    touch, alone = report.touch["tip"], simulate(scene, **pads).step({LID: -2e-4}).touch["tip"]
    count = alone.count
    assert report.failed.tolist() == [False, False, True]
    assert touch.count.tolist() == [count, 0, 0] and 0 < count < 40
    assert_array_equal(touch.pressure[0], alone.pressure)
    assert_array_equal(touch.shear[0], alone.shear)
    assert_array_equal(touch.forces[0, :count], alone.forces)
    assert touch.others[0].tolist() == ["lid"] * count + [""] * (40 - count)
    assert touch.places.shape == (3, 40, 3) and not touch.places[0, count:].any()
    assert not touch.taxels[1].any() and np.isnan(touch.pressure[2]).all()


def test_a_batch_refuses_a_world_whose_pad_has_other_vertices():
    part = {"selectors.part": {"box": {"min": [-1, -1, 0.01], "max": [0.02, 1, 1]}}}
    with pytest.raises(lissom.InputError, match="world 1: pad 'tip' has 6 vertices, where the scene's has 9"):
        lissom.Batch(
            squeezed(), 2, {"bodies.gel.translate.0": [0, 0.005]}, overrides=part, pads={"tip": "part"}
        )
    pads = {"tip": Pad(part["selectors.part"])}
    touch = lissom.Batch(squeezed(), 2, {"bodies.gel.translate.0": [0, 0.005]}, pads=pads).step().touch["tip"]
    assert_allclose(touch.origin[:, 0], [0.01, 0.015])


@pytest.mark.parametrize(
    ("pad", "message"),
    [
        ("fcae", "no selector or body 'fcae'"),
        (3, "give a lissom.Pad"),
        ("gel", "faces every way; give the pad a normal"),
        (Pad([0, 1, 999]), "picks no vertices"),
        (Pad({"sdie": "+x"}), "sdie"),
        (Pad({"body": "plate", "points": [[0, 0, 0]]}), "are on no face"),
        ("edge", "holds no whole face"),
        ("both", "faces of 'plate' and of 'gel'"),
        (Pad("face", 8), "shape is 8"),
        (Pad("face", (0, 2)), r"shape is \(0, 2\)"),
        (Pad("face", points=0), "points is 0"),
        (Pad("face", normal=[0, 0, 0]), "normal is zero"),
        (Pad("face", normal=[1, 0]), "normal has the shape"),
        (Pad("face", normal=[1, 0, 0]), "no area when seen along its normal"),
        (Pad("face", up=[0, 0, 2]), "across the normal"),
        (Pad("face", mount="edge"), "lie on a line"),
    ],
)
def test_a_bad_pad_is_refused(pad, message):
    scene = on_plate(gel())
    scene["selectors"] |= {
        "edge": {"body": "gel", "box": {"min": [0, 0, 0], "max": [1, 0, 0]}},
        "both": {"box": {"min": [-1, -1, -1e-3], "max": [1, 1, 1e-3]}},
    }
    with pytest.raises(lissom.InputError, match=f"pad 'tip': .*{message}"):
        simulate(scene, tip=pad)


def test_touch_needs_contact_and_pads():
    with pytest.raises(lissom.InputError, match=r"set contact\.enabled"):
        simulate(on_plate(gel()), {"contact.enabled": False}, tip="face")
    with pytest.raises(lissom.InputError, match="pads must be a dict"):
        lissom.Simulation(squeezed(), pads=["face"])
    with pytest.raises(lissom.PathError, match="give the simulation or the batch its `pads`"):
        simulate(squeezed()).step().touch["tip"]
