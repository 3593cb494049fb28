"""Every kind of load, fixture, drive, bond and read-out on every kind of body.

Each cell of the table meets a law of mechanics, or `lissom check` refuses it and says why. All bodies are
one box, or its flat base, away from the origin.
"""

import meshio
import numpy as np
import pytest
from kinds import (
    ADDED,
    AREA,
    FORCE,
    GAP,
    GLUE,
    GRAVITY,
    KINDS,
    LOADS,
    LOW,
    MARK,
    MASS,
    PRESSURE,
    SEAM,
    SIZE,
    THICKNESS,
    UP,
    Kind,
    accelerations,
    at_rest,
    box,
    cells,
    every_kind,
    every_load,
    every_method,
    expect_near,
    faces_of,
    full,
    inside_out_surface,
    kinds_that,
    mean_in,
    mean_on,
    mean_over,
    moment_of,
    node_velocities,
    plate,
    rigid,
    run,
    scene_of,
    selector,
)
from scipy.spatial.transform import Rotation

import lissom
from validation_cases import grid

pytestmark = pytest.mark.filterwarnings("error::lissom.LissomWarning", "ignore:mesh")

# Loads


def expect_newtons_law(kind, load, scene, acceleration):
    inertia = moment_of(scene, acceleration)
    if "mass" in load.entry:
        place = load.entry.get("selector")
        # An added mass is lumped, by the rule of Hinton, Rock and Zienkiewicz.
        mean = mean_on(scene, place, acceleration) if place else mean_in(scene, "it", acceleration, 1 / 9)
        inertia += ADDED * mean
    expect_near(inertia, load.resultant(kind)[0] + kind.mass * GRAVITY, scale=MASS * 9.81)


@every_method
@every_load
def test_a_load_accelerates_a_free_body(kind, load, method):
    result = run(scene_of(kind, method, loads=[load.entry]))
    expect_newtons_law(kind, load, result.scene, accelerations(result)[0])


@pytest.mark.full
@pytest.mark.parametrize("load", cells(LOADS, unless=lambda load: load.entry.get("selector") == "mark"))
@kinds_that(lambda kind: "carrier" in kind.body)
def test_a_load_accelerates_a_free_body_under_the_learned_method(kind, load):
    result = run(scene_of(kind, "learned", loads=[load.entry]))
    expect_newtons_law(kind, load, result.scene, accelerations(result)[0])


@every_load
def test_a_load_accelerates_a_body_that_a_program_steps(kind, load):
    """A Simulation keeps the idle vertices that a run leaves out."""
    scene = lissom.load(scene_of(kind, loads=[load.entry]))
    simulation = lissom.Simulation(scene)
    simulation.step()
    expect_newtons_law(kind, load, scene, node_velocities(simulation) / scene.dt)


@every_method
@pytest.mark.parametrize("load", cells(LOADS, unless=lambda load: "mass" in load.entry))
@kinds_that(lambda kind: kind.is_rigid)
def test_a_load_turns_a_rigid_body_by_eulers_law(kind, load, method):
    dt = 1e-3
    result = run(scene_of(kind, method, dt, loads=[load.entry]))
    force, place = load.resultant(kind)
    inertia = MASS / 12 * (kind.size @ kind.size - kind.size**2)
    turn = Rotation.from_quat(np.roll(result["orientation/it"][0], -1)).as_rotvec()
    expect_near(inertia * turn / dt**2, np.cross(place - kind.centre, force), scale=0.01, share=5e-3)
    expect_near((result["position/it"][0] - kind.centre) / dt**2, force / MASS + GRAVITY, scale=9.81)


@at_rest
@every_load
def test_a_clamp_and_its_sensor_bear_a_load(kind, load, method, dt):
    point = np.array([0.01, 0.02, 0.03])
    sensor = {"name": "wrist", "sum": ["clamp"], "at": point.tolist()}
    result = run(
        scene_of(kind, method, dt, loads=[load.entry], dirichlet=[{"selector": "clamp"}], sensors=[sensor])
    )
    (force, place), weight = load.resultant(kind), kind.mass * GRAVITY
    for name, about in (("clamp", 0), ("wrist", point)):
        torque = np.cross(place - about, force) + np.cross(kind.centre - about, weight)
        expect_near(result[f"force/{name}"][0], force + weight, scale=MASS * 9.81)
        expect_near(result[f"torque/{name}"][0], torque, scale=MASS * 9.81 * SIZE[0])


@every_method
@pytest.mark.parametrize("key", ["force", "pressure"])
@every_kind
def test_a_load_follows_its_formula_until_its_release(kind, key, method):
    dt = kind.short_step
    ramp = {"force": [0, 0, f"{-PRESSURE * AREA / dt}*t"], "pressure": f"{PRESSURE / dt}*t"}
    load = {"selector": "top", key: ramp[key], "until": 2 * dt}
    result = run(scene_of(kind, method, steps=3, loads=[load], body_force=[0, 0, 0]))
    expect_near(moment_of(result.scene, accelerations(result)), -PRESSURE * AREA * np.outer([1, 2, 0], UP))


@pytest.mark.parametrize("load", cells({name: LOADS[name] for name in ("force_on_face", "suction")}))
@kinds_that(lambda kind: kind.is_rigid or kind.region == "all")
def test_a_rigids_own_loads_are_no_force_of_other_bodies(kind, load):
    result = run(scene_of(kind, loads=[load.entry]))
    expect_near(result[f"force/{kind.mover}"], 0, scale=MASS * 9.81)


@pytest.mark.parametrize("method", ["auto", "newton", "vbd"])
def test_a_suction_cup_lifts_a_finely_curved_rigid_body(method):
    """A drum on its side, whose coarse surface for contact has none of the faces that the cup holds."""
    radius, length, count, suction = 0.02, 0.05, 720, 800
    angles = 2 * np.pi * np.arange(count) / count
    rim = np.c_[0 * angles, radius * np.cos(angles), radius * np.sin(angles)]
    vertices = np.r_[rim, rim + np.array([length, 0, 0]), [[0, 0, 0], [length, 0, 0]]]
    a, b, hub = np.arange(count), np.roll(np.arange(count), -1), np.full(count, 2 * count)
    faces = np.hstack(
        [(a, b, b + count), (a, b + count, a + count), (b, a, hub), (a + count, b + count, hub + 1)]
    )
    scene = {
        "bodies": [{"name": "drum", **rigid({"vertices": vertices, "elements": faces.T.copy()})}],
        "selectors": {"cup": {"box": {"min": [-1, -1, 0.499 * radius], "max": [1, 1, 1]}}},
        "loads": [{"selector": "cup", "pressure": -suction}],
        "solver": {"dt": 0.01, "integrator": "euler", "method": method},
        "simulation": {"steps": 2},
    }
    lift = suction * length * radius * np.sqrt(3)
    expect_near(accelerations(run(scene))[1].mean(axis=0), lift / MASS * UP + GRAVITY)


def test_a_pressure_pushes_on_a_leaky_rigid_body_that_is_wound_inside_out():
    mesh = inside_out_surface()
    heights = np.array(mesh["vertices"])[mesh["elements"], 2].sum(axis=1)
    del mesh["elements"][heights.argmin()]
    result = run(scene_of(Kind(rigid(mesh)), loads=[LOADS["suction"].entry], body_force=[0, 0, 0]))
    expect_near(MASS * accelerations(result)[0].mean(axis=0), PRESSURE * AREA * UP)


@pytest.mark.parametrize("source", ["volume", "surface"])
@kinds_that(lambda kind: "box" in kind.body["mesh"] and kind is not KINDS["lattice"])
def test_a_pressure_acts_on_a_group_of_the_mesh_file(tmp_path, kind, source):
    points, tets = grid((4, 2, 2))
    faces = faces_of(points, tets)
    tags = 1 + (points[faces] >= [0.5, 0, 1]).all(axis=(1, 2))
    blocks, labels = [("triangle", faces)], [tags]
    if source == "volume" or "kind" not in kind.body:
        blocks, labels = [*blocks, ("tetra", tets)], [tags, np.full(len(tets), 3)]
    data = {"gmsh:physical": labels, "gmsh:geometrical": labels}
    mesh = meshio.Mesh(points * SIZE, blocks, cell_data=data, field_data={"cup": [2, 2]})
    mesh.write(tmp_path / "part.msh", "gmsh22", binary=False)
    scene = scene_of(kind, loads=[{"selector": "cup", "pressure": PRESSURE}])
    scene["bodies"][0]["mesh"], scene["selectors"]["cup"] = str(tmp_path / "part.msh"), {"group": "cup"}
    result = run(scene)
    expect_newtons_law(kind, LOADS["pressure_off_centre"], result.scene, accelerations(result)[0])


@pytest.mark.parametrize(("method", "dt"), [("auto", "static"), ("auto", 1), full("newton", "static")])
@pytest.mark.parametrize("has_contact", [True, False])
@kinds_that(lambda kind: kind.is_rigid or kind.region == "all")
def test_a_pressure_follows_the_flap_that_it_opens(kind, has_contact, method, dt):
    """It hangs along x from a hinge at its edge. The pressure's moment is the same at any angle."""
    blocks = {"dirichlet": [{"selector": "hinge"}], "loads": [{"selector": "top", "pressure": -80}]}
    blocks |= {"body_force": [9.81, 0, 0], "contact": {"enabled": has_contact}}
    result = run(scene_of(kind, method, dt, steps=1 if dt == "static" else 8, **blocks))
    arm = kind.centre - LOW
    sine = 80 * AREA * arm[0] / (MASS * 9.81 * np.hypot(arm[0], arm[2]))
    found = result[f"position/{kind.mover}"][-1] - LOW
    expect_near(found[2] / np.hypot(found[0], found[2]), sine)


def test_a_flap_that_no_weight_holds_back_has_no_equilibrium():
    blocks = {"dirichlet": [{"selector": "hinge"}], "loads": [{"selector": "top", "pressure": -400}]}
    with pytest.raises(lissom.RunError, match="no equilibrium"):
        run(scene_of(KINDS["rigid"], dt="static", body_force=[9.81, 0, 0], **blocks))


# Fixtures

AXIS, RATE = np.array([1, 2, 2]) / 3, np.array([1.0, -2.0, 3.0])


def fixture_of(name, dt):
    """Its keys, and where it has the rest positions after a number of steps. NaN is a free axis."""
    shift, degrees = RATE * dt**2, 3e3 * dt**2
    ramp = [f"{rate * dt}*t" for rate in RATE]

    def turned(rest, steps):
        return LOW + Rotation.from_rotvec(steps * degrees * AXIS, degrees=True).apply(rest - LOW)

    return {
        "still": ({}, lambda rest, steps: rest),
        "position": ({"components": ramp}, lambda rest, steps: rest + steps * shift),
        "velocity": (
            {"mode": "velocity", "components": (shift / dt).tolist()},
            lambda rest, steps: rest + steps * shift,
        ),
        "slide": (
            {"components": [None, *ramp[1:]]},
            lambda rest, steps: rest + steps * shift * [np.nan, 1, 1],
        ),
        "turn": (
            {"rotate": {"axis": AXIS.tolist(), "center": LOW.tolist(), "degrees": f"{degrees / dt}*t"}},
            turned,
        ),
        "release": ({"until": dt}, lambda rest, steps: rest * (1 if steps == 1 else np.nan)),
    }[name]


@every_method
@pytest.mark.parametrize("name", ["still", "position", "velocity", "slide", "turn", "release"])
@pytest.mark.parametrize("place", ["clamp", full("all"), full("top"), full("corner")])
@every_kind
def test_a_fixture_moves_as_told_and_bears_weight_and_inertia(kind, place, name, method):
    dt, gravity = kind.short_step, np.array([3, 0, -9.81])
    keys, motion = fixture_of(name, dt)
    result = run(scene_of(kind, method, steps=2, dirichlet=[{"selector": place, **keys}], body_force=gravity))
    scene = result.scene
    rest, found = (
        scene.rest_positions[scene.selectors[place]],
        result["all_positions"][:, scene.selectors[place]],
    )
    told = np.array([motion(rest, steps) for steps in (1, 2)])
    expect_near(found, np.where(np.isnan(told), found, told), scale=dt**2)
    expect_near(result[f"displacement/{place}"], (found - rest).mean(axis=1), scale=dt**2)
    reaction = kind.mass * gravity - moment_of(scene, accelerations(result))
    expect_near(result[f"force/{place}"], reaction, scale=MASS * 9.81)
    assert not result[f"force/{place}"][np.isnan(told[:, 0])].any()


@every_method
@kinds_that(lambda kind: kind.is_rigid)
def test_a_rigid_body_swings_about_a_hinge_of_two_points(kind, method):
    dt, scene = 1e-3, scene_of(kind, method, 1e-3, dirichlet=[{"selector": "hinge"}])
    scene["selectors"]["hinge"] = {"body": "it", "points": [MARK.tolist(), (MARK + np.eye(3)[1]).tolist()]}
    arm = (kind.centre - MARK) * [1, 0, 1]
    inertia = MASS * (arm @ arm + (kind.size[0] ** 2 + kind.size[2] ** 2) / 12)
    acceleration = np.cross(np.cross(arm, MASS * GRAVITY) / inertia, arm)
    result = run(scene)
    expect_near((result["position/it"][0] - kind.centre) / dt**2, acceleration)
    expect_near(result["force/hinge"][0], MASS * (GRAVITY - acceleration))


# Drives


def driven(kind, method, dt, **keys):
    drive = {"name": "ram", "body": kind.mover, "direction": [1, 0, 0], **keys}
    return scene_of(kind, method, dt, drives=[drive], body_force=[0, 0, 0])


@every_method
@kinds_that(lambda kind: kind.has_rigid)
def test_a_stalled_drive_pushes_with_its_limit(kind, method):
    result = run(driven(kind, method, None, distance=0.01, max_force=0.4))
    expect_near(result["drive_force/ram"], 0.4)
    expect_near(moment_of(result.scene, accelerations(result))[0], [0.4, 0, 0])


@at_rest
@kinds_that(lambda kind: kind.has_rigid)
def test_a_drive_goes_where_it_is_told_against_a_load(kind, method, dt):
    scene = driven(kind, method, dt, distance=0.01, max_force=5)
    scene["selectors"]["rail"] = selector(kind, "clamp")
    scene["dirichlet"] = [{"selector": "rail", "components": [None, 0, 0]}]
    result = run(scene | {"loads": [{"body": "it", "force": [-0.4, 0, 0]}]})
    expect_near(result["drive_force/ram"], 0.4)
    expect_near(result["drive_distance/ram"], 0.01)
    expect_near(result["displacement/rail"][0], [0.01, 0, 0])


@every_method
@kinds_that(lambda kind: kind.has_rigid)
def test_a_geared_twin_moves_the_other_way(kind, method):
    scene = driven(kind, method, None, distance=0.01, max_force=0.4, mirror="twin")
    scene["bodies"].append({"name": "twin", "translate": [0.2, 0, 0], **rigid(box(1, 1, 1))})
    result = run(scene)
    acceleration, bodies = accelerations(result)[0], result.scene.bodies
    riders = result.scene.selectors["region"] if kind.region else bodies[kind.mover].vertices
    twin = acceleration[bodies["twin"].vertices, 0].mean()
    expect_near(acceleration[riders, 0].mean(), -twin, share=0.01)
    expect_near(result["drive_distance/ram"], -twin * kind.short_step**2)
    # The gear bears the difference of the two bodies' forces, and the drive their mean.
    of_twin = MASS * twin
    expect_near(moment_of(result.scene, acceleration)[0] - 2 * of_twin, 2 * 0.4)


# Bonds

LIFT = {"body": "it", "force": (FORCE + UP).tolist()}


def floor_under(kind, gap=GAP, **keys):
    return {"colliders": [{"name": "floor", "offset": LOW[2] - kind.skin - gap, **keys}]}


def on_top_of(under, kind, scene, gap=GAP):
    """Adds a body of another kind below, with its own clamp. Returns how far that is from the usual place."""
    shift = -(under.size[2] + under.skin + kind.skin + gap) * UP
    scene["bodies"].append({"name": "under", "translate": (LOW + shift).tolist(), **under.body})
    scene["selectors"]["stand"] = selector(under, "clamp", "under", shift)
    scene["dirichlet"] = [{"selector": "stand"}]
    if under.region:
        scene["selectors"]["block"] = selector(under, under.region, "under", shift)
        scene["rigid"] = [*scene.get("rigid", []), "block"]
    return shift


def expect_glue_to_bear_the_lift(kind, result, name="glue", extra=((0, 0, 0), (0, 0, 0))):
    force, weight = np.array(LIFT["force"]), kind.mass * GRAVITY
    torque = np.cross(kind.at(0.5, 0.5, 0.5), force) + np.cross(kind.centre, weight) + np.cross(*extra)
    expect_near(result[f"force/{name}"][0], force + weight + extra[1], scale=1)
    expect_near(result[f"torque/{name}"][0], torque, scale=SIZE[0])
    expect_near(result["bonded_area/glue"], AREA, share=1e-9)


@at_rest
@pytest.mark.parametrize("place", ["base", "all"])
@every_kind
def test_glue_holds_a_body_to_a_collider_by_the_faces_that_lie_on_it(kind, place, method, dt):
    bond, sensor = {"selector": place, "to": "floor", **GLUE}, {"name": "scale", "sum": ["floor", "glue"]}
    blocks = {"bonds": [bond], "loads": [LIFT], "sensors": [sensor | {"at": [0, 0, 0]}]}
    result = run(scene_of(kind, method, dt, contact=floor_under(kind), **blocks))
    expect_glue_to_bear_the_lift(kind, result)
    expect_glue_to_bear_the_lift(kind, result, "scale")


def test_glue_leaves_out_the_far_side_of_a_rigid_body_that_is_thinner_than_its_faces_are_long():
    kind = Kind(rigid(box(1, 1, 1)))
    scene = scene_of(kind, bonds=[{"selector": "all", "to": "floor", **GLUE}], contact=floor_under(kind))
    expect_near(run(scene)["bonded_area/glue"], AREA, share=1e-9)


@pytest.mark.parametrize("shape", ["box", "mesh", "sphere", "capsule"])
@every_kind
def test_glue_holds_a_body_to_a_collider_of_any_shape(kind, shape):
    top, radius = kind.at(0.5, 0.5, 0) - (kind.skin + GAP) * UP, 2.0
    below, along = top - radius * UP, np.array([1, 0, 0])
    keys = {
        "box": {"min": (top - 0.1).tolist(), "max": (top + 0.1 * (1 - UP)).tolist()},
        "mesh": {**plate(), "scale": 2, "translate": (top - SIZE * (1 - UP)).tolist()},
        "sphere": {"center": below.tolist(), "radius": radius},
        "capsule": {"from": (below - along).tolist(), "to": (below + along).tolist(), "radius": radius},
    }
    contact = {"colliders": [{"name": "floor", "kind": shape, **keys[shape]}]}
    bond = {"selector": "base", "to": "floor", **GLUE}
    expect_glue_to_bear_the_lift(
        kind, run(scene_of(kind, dt=10, bonds=[bond], loads=[LIFT], contact=contact))
    )


def pairs():
    """All but those with a plain solid are left to the full tests."""
    return [
        pytest.param(*cell.values, id=cell.id, marks=[pytest.mark.full] * (KINDS["solid"] not in cell.values))
        for cell in cells(KINDS, KINDS, unless=lambda _, under: under.has_cap)
    ]


@at_rest
@pytest.mark.parametrize(("kind", "under"), pairs())
def test_glue_passes_a_load_on_to_another_body(kind, under, method, dt):
    scene = scene_of(kind, method, dt, bonds=[{"selector": "base", "to": "under", **GLUE}], loads=[LIFT])
    shift = on_top_of(under, kind, scene)
    result = run(scene)
    expect_glue_to_bear_the_lift(kind, result)
    expect_glue_to_bear_the_lift(kind, result, "stand", (under.centre + shift, MASS * GRAVITY))


@every_method
@every_kind
def test_glue_takes_a_body_along_with_its_collider(kind, method):
    dt = kind.short_step
    contact = floor_under(kind, motion={"translate": [f"{rate * dt}*t" for rate in RATE]})
    result = run(scene_of(kind, method, bonds=[{"selector": "base", "to": "floor", **GLUE}], contact=contact))
    inertia = moment_of(result.scene, accelerations(result))
    expect_near(result["force/glue"], kind.mass * GRAVITY - inertia, scale=MASS * 9.81)
    assert (np.sign(inertia[0, :2]) == np.sign(RATE[:2])).all()


@pytest.mark.parametrize("dt", [1, full("static")])
@every_kind
def test_glue_breaks_for_its_toughness(kind, dt):
    bond = {"selector": "base", "to": "floor", **GLUE}
    grip = {"selector": "top", "components": [0, 0, 0.02]}
    result = run(scene_of(kind, "auto", dt, bonds=[bond], dirichlet=[grip], contact=floor_under(kind)))
    assert result["bonded_area/glue"] == 0 and not result["force/glue"].any()
    expect_near(result["dissipated/glue"], GLUE["toughness"] * AREA)
    expect_near(result["force/top"][0], kind.mass * GRAVITY, share=0.01)


@at_rest
@kinds_that(lambda kind: kind.is_film and not kind.region)
def test_a_seam_bears_what_pulls_on_its_far_side(kind, method, dt):
    force = np.array([2, 0.3, -0.2])
    blocks = {"loads": [{"selector": "end", "force": force.tolist()}], "dirichlet": [{"selector": "clamp"}]}
    result = run(scene_of(kind, method, dt, bonds=[SEAM], body_force=[0, 0, 0], **blocks))
    length = SIZE[1] if kind.is_flat else 2 * (SIZE[1] + SIZE[2])
    expect_near(result["bonded_area/seam"], length * THICKNESS)
    expect_near(result["force/clamp"][0], force)
    # The substrate is the far side, which the seam holds against the load.
    place = mean_over(result.scene, "end", result["all_positions"][0])
    expect_near(result["force/seam"][0], -force)
    expect_near(result["torque/seam"][0], -np.cross(place, force))


# Read-outs of contact and of motion


@pytest.mark.parametrize(("method", "dt"), [("auto", 1), full("newton", 1), full("auto", "static")])
@pytest.mark.parametrize("law", ["barrier", full("planes"), full("coupled")])
@every_kind
def test_a_floor_reads_a_weight_and_a_pressure(kind, law, method, dt):
    load, contact = LOADS["pressure_off_centre"], floor_under(kind, 1e-4) | {"friction_mu": 0.5, "law": law}
    result = run(scene_of(kind, method, dt, steps=2, loads=[load.entry], contact=contact))
    (force, place), weight = load.resultant(kind), kind.mass * GRAVITY
    expect_near(result["force/floor"][-1], force + weight)
    expect_near(
        result["torque/floor"][-1], np.cross(place, force) + np.cross(kind.centre, weight), share=0.01
    )
    expect_near(result["normal_force/floor"] + result["friction_force/floor"], result["force/floor"])
    if kind.is_rigid or kind.region == "all":
        expect_near(result[f"collider_force/{kind.mover}"][-1], -force - weight)


@pytest.mark.filterwarnings("ignore:cut")  # the first step is a drop of several sizes
@pytest.mark.parametrize(("kind", "under"), pairs())
def test_a_body_reads_the_weight_of_another(kind, under):
    scene = scene_of(kind, dt=0.1, steps=4, contact={"friction_mu": 0.5})
    on_top_of(under, kind, scene, 1e-4)
    result = run(scene)
    expect_near(result["force/it/under"][-1], -kind.mass * GRAVITY)
    expect_near(result["force/stand"][-1], (kind.mass + MASS) * GRAVITY)
    if under.is_rigid:
        expect_near(result["force/under"][-1], kind.mass * GRAVITY)


@every_method
@every_kind
def test_a_body_coasts_with_its_kinetic_energy(kind, method):
    load = {"selector": "top", "mass": ADDED}
    result = run(
        scene_of(kind, method, start={"velocity": RATE.tolist()}, loads=[load], body_force=[0, 0, 0])
    )
    expect_near(result["all_velocities"][0] - RATE, 0, scale=1)
    expect_near(result["kinetic_energy"], (kind.mass + ADDED) * RATE @ RATE / 2)
    expect_near(result["elastic_energy"], 0, scale=result["kinetic_energy"][0])


@pytest.mark.parametrize("mount", ["fixture", "rigid"])
@every_kind
def test_a_sensor_turns_with_what_it_is_on(kind, mount):
    turn = {"axis": AXIS.tolist(), "center": LOW.tolist(), "degrees": 25}
    on = kind.mover if mount == "rigid" and kind.has_rigid else "clamp"
    sensor = {"name": "wrist", "sum": ["clamp"], "on": on, "at": MARK.tolist(), "axes": "own"}
    fixture = {"selector": "clamp", "rotate": turn}
    result = run(scene_of(kind, dt="static", dirichlet=[fixture], sensors=[sensor]))
    rotation = Rotation.from_rotvec(25 * AXIS, degrees=True)
    weight = rotation.inv().apply(kind.mass * GRAVITY)
    expect_near(result["position/wrist"][0], LOW + rotation.apply(MARK - LOW))
    expect_near(result["force/wrist"][0], weight, share=5e-3)
    expect_near(result["torque/wrist"][0], np.cross(kind.centre - MARK, weight), share=5e-3)


@kinds_that(lambda kind: not kind.has_cap)
def test_a_sensor_on_a_turntable_stays_on_its_axis(kind):
    blocks = {"dirichlet": [{"selector": "top", "components": [None, None, 0]}], "body_force": [0, 0, 0]}
    blocks["loads"] = [{"selector": "far_top", "pressure": 1}]
    blocks["sensors"] = [{"name": "hub", "sum": ["top"], "on": "top"}]
    result = run(scene_of(kind, dt=0.01, steps=3, start={"angular_velocity": [0, 0, 10]}, **blocks))
    expect_near(result["position/hub"] - kind.at(0.5, 0.5, 1), 0, scale=SIZE[0], share=1e-4)
