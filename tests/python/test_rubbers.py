"""Mooney-Rivlin, Yeoh and Ogden as scenes give them. The C++ tests hold every law to its derivatives."""

import json
import subprocess

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from small_scenes import beam, box, loaded_beam
from test_package_gradients import check, tight

import lissom
from lissom.__main__ import main

C10, C01 = 2e5, 5e4
MU = 2 * (C10 + C01)
RUBBER = {"model": "mooney_rivlin", "c10": C10, "c01": C01, "poisson": 0.45, "density": 1000}
MATERIAL = "bodies.beam.material"
REGION = "bodies.beam.regions.0.material"
STEPS = 8
TIMES = np.arange(1, STEPS + 1) / STEPS
SIDE = 0.1

TERMS = [{"mu": 0.9 * MU, "alpha": 1.3}, {"mu": 0.04 * MU, "alpha": 5}, {"mu": 0.06 * MU, "alpha": -2}]
LAWS = {  # all of one shear modulus
    "mooney_rivlin": {"c10": C10, "c01": C01},
    "yeoh": {"c10": MU / 2, "c20": -8e3, "c30": 900},
    "ogden": {"terms": TERMS},
}
every_law = pytest.mark.parametrize("law", LAWS)


def rubber(**changes):
    return {key: value for key, value in (RUBBER | changes).items() if value is not None}


def material_of(law, **changes):
    return rubber(**{"model": law, "c10": None, "c01": None} | LAWS[law] | changes)


def energy(law, stretches):
    """That of the change of shape, as data sheets give it."""
    constants, isochoric = LAWS[law], stretches / stretches.prod(axis=0) ** (1 / 3)

    def powers(alpha):
        return (isochoric**alpha).sum(axis=0) - 3

    if law == "ogden":
        return sum(2 * term["mu"] / term["alpha"] ** 2 * powers(term["alpha"]) for term in TERMS)
    if law == "yeoh":
        return sum(constants[f"c{power}0"] * powers(2) ** power for power in (1, 2, 3))
    return C10 * powers(2) + C01 * powers(-2)


def slope(function, at):
    """By a complex step, which is exact."""
    return function(at + 1e-30j).imag / 1e-30


def face(axis, at):
    low, high = [-1, -1, -1], [1, 1, 1]
    low[axis] = high[axis] = at
    return {"box": {"min": low, "max": high}}


def cube(selectors, dirichlet, law="mooney_rivlin", bulk_modulus=1e5 * MU, order="auto"):
    material = material_of(law, poisson=None, bulk_modulus=bulk_modulus)
    mesh = box([SIDE] * 3, [1, 1, 1])
    return {
        "bodies": [{"name": "beam", "mesh": mesh, "material": material, "order": order}],
        "selectors": selectors,
        "dirichlet": dirichlet,
        "body_force": [0, 0, 0],
        "contact": {"enabled": False},
        "solver": {"tolerance": 1e-7},
        "simulation": {"static": True, "steps": STEPS},
    }


def stretched_cube(axes, stretch, **options):
    """On three planes of symmetry, and pulled along the first `axes` of them."""
    selectors, dirichlet = {}, []
    for name, axis, at, travel in [
        *((f"wall{axis}", axis, 0, 0) for axis in range(3)),
        *((f"grip{axis}", axis, SIDE, f"{SIDE * (stretch - 1)}*t") for axis in range(axes)),
    ]:
        selectors[name] = face(axis, at)
        dirichlet.append({"selector": name, "components": [travel if i == axis else None for i in range(3)]})
    return cube(selectors, dirichlet, **options)


def incompressible(law, axes, stretch):
    """The nominal stress along each of one or two axes that are pulled."""
    powers = np.array([[1], [-0.5], [-0.5]] if axes == 1 else [[1], [1], [-2]])
    return slope(lambda at: energy(law, at**powers), stretch) / axes


@every_law
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("axes", "stretch"), [(1, 3), (1, 0.4), (2, 2)])
def test_a_nearly_incompressible_cube_has_the_closed_forms_curve(axes, stretch, order, law):
    result = lissom.run(stretched_cube(axes, stretch, law=law, order=order))
    assert result["converged"].all()
    expected = incompressible(law, axes, 1 + (stretch - 1) * TIMES)
    assert_allclose(-result["force/grip0"][:, 0] / SIDE**2, expected, rtol=5e-4)


def confined_cube(axes, stretch, **options):
    """Pulled along x, and held along the others of the first `axes`."""
    scene = stretched_cube(axes, stretch, **options)
    for grip in scene["dirichlet"][4:]:
        grip["components"] = [part and 0 for part in grip["components"]]
    return scene


@every_law
def test_a_change_of_volume_adds_only_the_bulk_moduluss_pressure(law):
    result = lissom.run(confined_cube(3, 0.5, law=law, bulk_modulus=3 * MU))
    stretch = 1 - 0.5 * TIMES
    of_shape = slope(lambda at: energy(law, at ** np.array([[1], [0], [0]])), stretch)
    pressure = 3 * MU * (1 - stretch)
    assert_allclose(result["force/grip0"][:, 0] / SIDE**2, pressure - of_shape, rtol=1e-7)
    assert_allclose(result["force/grip1"][:, 1] / SIDE**2 / stretch, pressure + of_shape / 2, atol=1e-7 * MU)


def calculix(law, bulk_modulus, stretch, folder):
    """The nominal stress and the thickness's stretch of a unit cube in plane strain. Its units are MPa."""
    constants = [value / 1e6 for value in LAWS[law].values() if law != "ogden"]
    name = {"mooney_rivlin": "MOONEY-RIVLIN", "yeoh": "YEOH", "ogden": "OGDEN, N=3"}[law]
    if law == "ogden":
        constants = [value for term in TERMS for value in (term["mu"] / 1e6, term["alpha"])]
    constants += [2e6 / bulk_modulus] + [1e12, 1e12] * (law != "mooney_rivlin")
    corners = [(x, y, z) for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]
    lines = [
        "*NODE, NSET=ALL",
        *(f"{i}, {x}, {y}, {z}" for i, (x, y, z) in enumerate(corners, 1)),
        "*ELEMENT, TYPE=C3D8, ELSET=CUBE\n1, 1, 2, 3, 4, 5, 6, 7, 8",
        "*NSET, NSET=WALL\n1, 4, 5, 8\n*NSET, NSET=GRIP\n2, 3, 6, 7\n*NSET, NSET=BASE\n1, 2, 3, 4",
        f"*MATERIAL, NAME=RUBBER\n*HYPERELASTIC, {name}",
        *(", ".join(f"{value:.9e}" for value in constants[i : i + 8]) for i in range(0, len(constants), 8)),
        "*SOLID SECTION, ELSET=CUBE, MATERIAL=RUBBER",
        "*BOUNDARY\nWALL, 1, 1\nALL, 2, 2\nBASE, 3, 3",
        "*STEP, NLGEOM\n*CONTROLS, PARAMETERS=FIELD\n1e-7, 1e-7\n*STATIC\n0.1, 1.0",
        f"*BOUNDARY\nGRIP, 1, 1, {stretch - 1}",
        "*NODE PRINT, NSET=GRIP\nU, RF\n*END STEP\n",
    ]
    (folder / "cube.inp").write_text("\n".join(lines))
    subprocess.run(["ccx", "cube"], cwd=folder, capture_output=True, check=True)
    tables = (folder / "cube.dat").read_text().split("and time")[-2:]
    moves, forces = (np.loadtxt(table.splitlines()[2:6])[:, 1:] for table in tables)
    assert moves[0, 0] == pytest.approx(stretch - 1)
    return 1e6 * forces[:, 0].sum(), 1 + moves[-1, 2]


@every_law
def test_a_compressible_rubber_agrees_with_calculix(law, tmp_path):
    poisson, stretch = 0.48, 2.5
    stress, thickness = calculix(law, 2 * MU * (1 + poisson) / (3 - 6 * poisson), stretch, tmp_path)
    assert stretch * thickness > 1.03
    result = lissom.run(confined_cube(2, stretch), {MATERIAL: material_of(law, poisson=poisson)})
    assert -result["force/grip0"][-1, 0] / SIDE**2 == pytest.approx(stress, rel=1e-5)
    assert result["positions"][-1, :, 2].max() / SIDE == pytest.approx(thickness, rel=1e-5)


def test_simple_shear_has_both_differences_of_normal_stress():
    shear = 1.5
    held = [{"selector": "low"}, {"selector": "high", "components": [f"{shear * SIDE}*t", 0, 0]}]
    result = lissom.run(cube({"low": face(1, 0), "high": face(1, SIDE)}, held, order=1))
    xx, yy, zz, xy, yz, xz = result["stress"].reshape(-1, 6).T
    assert_allclose([xy, yz, xz], np.outer([MU * shear, 0, 0], np.ones(6)), atol=1e-8 * MU)
    assert_allclose(xx - yy, MU * shear**2, rtol=1e-8)
    assert_allclose(yy - zz, -2 * C01 * shear**2, rtol=1e-8)
    assert_allclose(-result["force/high"][:, 0] / SIDE**2, MU * shear * TIMES, rtol=1e-8)


@every_law
@pytest.mark.parametrize("given", [{"poisson": 0.25, "bulk_modulus": None}, {"bulk_modulus": 5 / 3 * MU}])
def test_small_strain_has_the_stated_moduli(given, law):
    strain = 1e-5
    changes = {f"{MATERIAL}.{key}": value for key, value in given.items()}
    result = lissom.run(stretched_cube(1, 1 + strain, law=law), changes)
    assert -result["force/grip0"][-1, 0] / SIDE**2 / strain == pytest.approx(2 * MU * 1.25, rel=1e-4)
    assert (1 - result["positions"][-1, :, 1].max() / SIDE) / strain == pytest.approx(0.25, rel=1e-4)


def motion(scene, **solver):
    result = lissom.run(scene, {f"solver.{key}": value for key, value in solver.items()})
    return result["positions"] - result["rest_positions"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (rubber(c01=0), material_of("yeoh", c10=C10, c20=None, c30=None)),
        (rubber(), material_of("ogden", terms=[{"mu": 2 * C10, "alpha": 2}, {"mu": 2 * C01, "alpha": -2}])),
    ],
)
def test_the_laws_agree_where_their_forms_do(one, other):
    expected, found = (motion(tight(loaded_beam(), **{MATERIAL: material})) for material in (one, other))
    assert_allclose(found, expected, atol=1e-8 * np.abs(expected).max())


@pytest.mark.parametrize("carrier", [None, {"grid": [3, 1, 1], "energy": "voxels"}])
def test_the_methods_agree_on_a_beam_that_swings_far(carrier):
    soft = {MATERIAL: rubber(c10=2e3, c01=3e3, poisson=0.4), "bodies.beam.carrier": carrier}
    scene = lissom.load(
        beam((4, 2, 2), simulation={"steps": 15}),
        soft | {"bodies.beam.order": 1, "solver.integrator": "euler"},
    )
    expected = motion(scene, method="newton")
    assert np.abs(expected).max() > 0.08
    others = [
        {"method": "auto"},
        {"method": "learned"} if carrier else {"method": "vbd", "num_iterations": 1000},
    ]
    for solver in others:
        assert_allclose(motion(scene, **solver), expected, atol=1e-6, err_msg=solver["method"])


SOFT_YEOH = material_of("yeoh", c10=1e4, c20=-300, c30=200)


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    ("material", "key", "step"),
    [
        *((rubber(), key, step) for key, step in [("c10", 100), ("c01", 100), ("poisson", 1e-5)]),
        *((SOFT_YEOH, key, step) for key, step in [("c10", 1), ("c20", 1), ("c30", 10)]),
        (material_of("ogden"), "poisson", 1e-5),
        *(
            (rubber(poisson=None, bulk_modulus=1e7), key, step)
            for key, step in [("c01", 100), ("bulk_modulus", 3e3)]
        ),
    ],
)
def test_a_gradient(material, key, step, as_array):
    check(tight(loaded_beam(), **{MATERIAL: material}), f"{MATERIAL}.{key}", step, as_array=as_array)


SHEET = {"kind": "film", "mesh": {"sheet": {"size": [0.2, 0.04], "cells": [2, 1]}}}
IDLE_TERM = [TERMS[0], {"mu": 0, "alpha": 4}]


@pytest.mark.parametrize("body", [{}, {"order": 1}, SHEET], ids=["quadratic", "linear", "film"])
@pytest.mark.parametrize(
    ("material", "key", "step"),
    [
        (material_of("ogden"), "terms.0.alpha", 1e-3),
        (material_of("ogden"), "terms.0.mu", 100),
        (material_of("ogden"), "terms.2.alpha", 1e-3),
        (material_of("ogden", terms=IDLE_TERM), "terms.1.mu", 100),
        (material_of("yeoh"), "c20", 10),
        (material_of("yeoh", c30=None), "c30", 10),
    ],
)
def test_a_gradient_of_a_stretched_strips_force(material, key, step, body):
    scene = loaded_beam() | {"loads": [], "body_force": [0, 0, 0], "simulation": {"static": True, "steps": 2}}
    scene["dirichlet"] = [{"selector": "clamp"}, {"selector": "tip", "components": ["0.05*t", 0, 0]}]
    scene["solver"] = {"tolerance": 1e-10}
    of_film = {"poisson": 0.5, "thickness": 1e-3} if body is SHEET else {}
    scene["bodies"][0] |= body | {"material": material | of_film}
    check(scene, f"{MATERIAL}.{key}", step, reads="force/tip")


def test_terms_have_paths():
    scene = lissom.load(beam(), {MATERIAL: material_of("ogden")})
    assert scene[f"{MATERIAL}.terms"] == TERMS and f"{MATERIAL}.terms.2.alpha" in scene.parameters()
    changed = scene.with_overrides({f"{MATERIAL}.terms.1.alpha": 3})
    assert changed[f"{MATERIAL}.terms"] == [TERMS[0], TERMS[1] | {"alpha": 3}, TERMS[2]]
    assert lissom.load(changed.to_dict())[f"{MATERIAL}.terms.1.alpha"] == 3
    assert f"{MATERIAL}.c20" not in scene and f"{MATERIAL}.mu" not in scene
    with pytest.raises(lissom.PathError, match="takes no array"):
        scene.array(f"{MATERIAL}.terms.0.mu")


def test_a_gradient_by_the_rest_shape_and_by_a_regions_constant():
    scene = tight(with_region(rubber(), {"c10": 1e5}, loaded_beam()))
    check(scene, "bodies.beam.rest_positions", 1e-5, as_array=True)
    check(scene, f"{REGION}.c01", 100)


def test_c01_has_a_gradient_at_zero():
    scene = tight(loaded_beam(), **{MATERIAL: rubber(c01=0)})
    result = lissom.run(scene, differentiable=True)
    gradient = result.backward({"positions": np.ones_like(result["positions"])})
    rise = (lissom.run(scene, {f"{MATERIAL}.c01": 2})["positions"] - result["positions"]).sum()
    assert rise != 0 and gradient[f"{MATERIAL}.c01"] == pytest.approx(rise / 2, rel=1e-4)
    assert gradient.array(f"{MATERIAL}.c01").sum() == pytest.approx(rise / 2, rel=1e-4)


def test_fit_finds_both_constants_from_a_compression_curve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lissom.fit.plot", lambda search, title, file: file.touch())
    scene = stretched_cube(1, 0.4, bulk_modulus=1e4 * MU)
    scene["bodies"][0]["material"] |= {"c10": 7e4, "c01": 2e5}
    (tmp_path / "cube.yaml").write_text(yaml.safe_dump(scene))
    curve = np.transpose(
        [-0.6 * SIDE * TIMES, -(SIDE**2) * incompressible("mooney_rivlin", 1, 1 - 0.6 * TIMES)]
    )
    np.savetxt("test.csv", curve, delimiter=",", header="travel,load", comments="")
    flags = "--data test.csv --against travel=displacement/grip0/x --match load=force/grip0/x --threads 1"
    paths = [f"{MATERIAL}.c10", f"{MATERIAL}.c01"]
    assert main(["fit", "cube.yaml", *flags.split(), "--free", *paths]) == 0
    fitted = lissom.load("cube.fitted.yaml")
    assert [fitted[path] for path in paths] == pytest.approx([C10, C01], rel=5e-3)


def with_region(material, changes, scene=None):
    scene = scene or beam()
    scene["selectors"]["near"] = {"box": {"min": [-1, -1, -1], "max": [0.1, 1, 1]}}
    scene["bodies"][0] |= {"material": material, "regions": [{"selector": "near", "material": changes}]}
    return scene


PLAIN = {"young": 1e6, "poisson": 0.3, "density": 1000}
BY_BULK = rubber(poisson=None, bulk_modulus=1e7)


@pytest.mark.parametrize(
    ("material", "changes", "expected"),
    [
        (rubber(), {"c01": 1e5}, {"c10": C10, "c01": 1e5, "poisson": 0.45}),
        (BY_BULK, {"c10": 1e5}, {"c10": 1e5, "c01": C01, "bulk_modulus": 1e7}),
        (BY_BULK, {"poisson": 0.3}, {"c10": C10, "young": 2.6 * MU}),
        (PLAIN, {"model": "mooney_rivlin", "c10": C10, "c01": C01}, {"c01": C01, "young": 2.6 * MU}),
        (rubber(), {"model": "neo_hookean", "young": 2e9}, {"young": 2e9, "poisson": 0.45}),
    ],
)
def test_a_region_keeps_what_it_leaves_out(lissom, tmp_path, material, changes, expected):
    (tmp_path / "scene.json").write_text(json.dumps(with_region(material, changes)))
    region = json.loads(lissom("check", "scene.json", "--json").stdout)["bodies"][0]["regions"][1]
    assert {key: region[key] for key in expected} == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("plain", [PLAIN, {"mu": 1e6, "lam": 1.5e6, "density": 1000}])
def test_overrides_turn_a_material_to_the_law_and_back(plain):
    def changed(scene, **keys):
        return lissom.load(scene, {f"{MATERIAL}.{key}": value for key, value in keys.items()})

    scene = changed(lissom.load(beam(), {MATERIAL: plain}), model="mooney_rivlin", c10=C10, c01=C01)
    assert scene.to_dict()["bodies"][0]["material"] == pytest.approx(rubber(poisson=0.3))
    assert changed(scene, bulk_modulus=1e7).to_dict()["bodies"][0]["material"] == BY_BULK
    assert f"{MATERIAL}.young" not in scene
    assert changed(scene, model="smith", young=3e6)[f"{MATERIAL}.mu"] == pytest.approx(3e6 / 2.6)


@pytest.mark.parametrize(
    ("material", "others", "message"),
    [
        (rubber(model=None), {}, "for 'c10', give model: mooney_rivlin"),
        (
            PLAIN | {"model": "mooney_rivlin"},
            {},
            "mooney_rivlin takes c10 and c01, with poisson or bulk_modulus",
        ),
        (rubber(), {f"{MATERIAL}.young": 1e6}, "mooney_rivlin takes c10 and c01"),
        (rubber(young=1e6), {}, "cannot stand beside 'c10'"),
        (rubber(bulk_modulus=1e9), {}, "cannot stand beside 'poisson'"),
        (rubber(c01=None), {}, "'c01' is missing"),
        (rubber(poisson=None), {}, "'poisson' is missing"),
        (rubber(c10=None, C10=C10), {}, "did you mean 'c10'"),
        (rubber(c01=-1), {}, "c01: '-1' is out of range"),
        (rubber(c10=0), {}, "c10: '0' is out of range"),
        (material_of("yeoh", c01=C01), {}, "c01"),
        (material_of("yeoh", c20=-MU), {}, "unstable from a stretch of"),
        (material_of("ogden", terms=[{"mu": MU, "alpha": 0}]), {}, "must not be zero"),
        (material_of("ogden", terms=[{"mu": -MU, "alpha": 2}]), {}, "shear modulus must be positive"),
        (material_of("ogden", terms=2 * TERMS), {}, "terms"),
    ],
)
def test_what_the_law_cannot_do_is_refused(material, others, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(beam(), {MATERIAL: material} | others)


@pytest.mark.parametrize(
    ("material", "changes", "message"),
    [
        (rubber(), {"young": 1e9}, "give model: neo_hookean, stable_neo_hookean or smith"),
        (PLAIN, {"bulk_modulus": 1e9}, "give model: mooney_rivlin"),
        (PLAIN, {"model": "mooney_rivlin", "c10": C10}, "'c01' is missing"),
    ],
)
def test_a_region_is_held_to_its_law(material, changes, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(with_region(material, changes))
