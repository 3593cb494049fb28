"""The Mooney-Rivlin law as scenes give it. The C++ tests hold every law to its derivatives."""

import json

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

pytestmark = pytest.mark.filterwarnings("ignore:locking")


def rubber(**changes):
    return {key: value for key, value in (RUBBER | changes).items() if value is not None}


def face(axis, at):
    low, high = [-1, -1, -1], [1, 1, 1]
    low[axis] = high[axis] = at
    return {"box": {"min": low, "max": high}}


def cube(selectors, dirichlet, cells=2, bulk_modulus=1e5 * MU):
    material = rubber(poisson=None, bulk_modulus=bulk_modulus)
    return {
        "bodies": [{"name": "beam", "mesh": box([SIDE] * 3, [cells] * 3), "material": material}],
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


def uniaxial(stretch):
    """The nominal stress of the incompressible solid, as is the next."""
    return 2 * (stretch - stretch**-2) * (C10 + C01 / stretch)


def equibiaxial(stretch):
    return 2 * (stretch - stretch**-5) * (C10 + C01 * stretch**2)


@pytest.mark.parametrize(
    ("axes", "stretch", "expected"), [(1, 3, uniaxial), (1, 0.4, uniaxial), (2, 2, equibiaxial)]
)
def test_a_nearly_incompressible_cube_has_the_closed_forms_curve(axes, stretch, expected):
    result = lissom.run(stretched_cube(axes, stretch))
    assert result["converged"].all()
    assert_allclose(-result["force/grip0"][:, 0] / SIDE**2, expected(1 + (stretch - 1) * TIMES), rtol=5e-4)


def test_auto_stretches_one_nearly_incompressible_cell_evenly():
    result = lissom.run(stretched_cube(1, 3, cells=1))
    assert_allclose(-result["force/grip0"][:, 0] / SIDE**2, uniaxial(1 + 2 * TIMES), rtol=5e-4)


def test_simple_shear_has_both_differences_of_normal_stress():
    shear = 1.5
    held = [{"selector": "low"}, {"selector": "high", "components": [f"{shear * SIDE}*t", 0, 0]}]
    result = lissom.run(cube({"low": face(1, 0), "high": face(1, SIDE)}, held, cells=1))
    xx, yy, zz, xy, yz, xz = result["stress"].reshape(-1, 6).T
    assert_allclose([xy, yz, xz], np.outer([MU * shear, 0, 0], np.ones(6)), atol=1e-8 * MU)
    assert_allclose(xx - yy, MU * shear**2, rtol=1e-8)
    assert_allclose(yy - zz, -2 * C01 * shear**2, rtol=1e-8)
    assert_allclose(-result["force/high"][:, 0] / SIDE**2, MU * shear * TIMES, rtol=1e-8)


@pytest.mark.parametrize("given", [{"poisson": 0.25, "bulk_modulus": None}, {"bulk_modulus": 5 / 3 * MU}])
def test_small_strain_has_the_stated_moduli(given):
    strain = 1e-5
    changes = {f"{MATERIAL}.{key}": value for key, value in given.items()}
    result = lissom.run(stretched_cube(1, 1 + strain), changes)
    assert -result["force/grip0"][-1, 0] / SIDE**2 / strain == pytest.approx(2 * MU * 1.25, rel=1e-4)
    assert (1 - result["positions"][-1, :, 1].max() / SIDE) / strain == pytest.approx(0.25, rel=1e-4)


def motion(scene, **solver):
    result = lissom.run(scene, {f"solver.{key}": value for key, value in solver.items()})
    return result["positions"] - result["rest_positions"]


def test_without_c01_it_is_neo_hookean():
    plain = {"mu": 2 * C10, "lam": 3 * C10, "density": 1000}
    expected = motion(tight(loaded_beam(), **{MATERIAL: plain}))
    found = motion(tight(loaded_beam(), **{MATERIAL: rubber(c01=0, poisson=0.3)}))
    assert_allclose(found, expected, atol=1e-8 * np.abs(expected).max())


@pytest.mark.parametrize("carrier", [None, {"grid": [3, 1, 1], "energy": "voxels"}])
def test_the_methods_agree_on_a_beam_that_swings_far(carrier):
    soft = {MATERIAL: rubber(c10=2e3, c01=3e3, poisson=0.4), "bodies.beam.carrier": carrier}
    scene = lissom.load(beam(simulation={"steps": 15}), soft)
    expected = motion(scene, method="newton")
    assert np.abs(expected).max() > 0.08
    others = [
        {"method": "auto"},
        {"method": "learned"} if carrier else {"method": "vbd", "num_iterations": 1000},
    ]
    for solver in others:
        assert_allclose(motion(scene, **solver), expected, atol=1e-6, err_msg=solver["method"])


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    ("material", "key", "step"),
    [
        *((rubber(), key, step) for key, step in [("c10", 100), ("c01", 100), ("poisson", 1e-5)]),
        *(
            (rubber(poisson=None, bulk_modulus=1e7), key, step)
            for key, step in [("c01", 100), ("bulk_modulus", 3e3)]
        ),
    ],
)
def test_a_gradient(material, key, step, as_array):
    check(tight(loaded_beam(), **{MATERIAL: material}), f"{MATERIAL}.{key}", step, as_array=as_array)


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
    scene = stretched_cube(1, 0.4, cells=1, bulk_modulus=1e4 * MU)
    scene["bodies"][0]["material"] |= {"c10": 7e4, "c01": 2e5}
    (tmp_path / "cube.yaml").write_text(yaml.safe_dump(scene))
    curve = np.transpose([-0.6 * SIDE * TIMES, -(SIDE**2) * uniaxial(1 - 0.6 * TIMES)])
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


FILM = {"bodies.beam.kind": "film", "bodies.beam.mesh": {"sheet": {"size": [0.2, 0.1], "cells": [2, 2]}}}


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
        (rubber(c10=C01, poisson=-0.6), {}, "needs one above -0.5"),
        (rubber(thickness=1e-3), FILM, "'mooney_rivlin' is for solids"),
        (rubber(thickness=1e-3, model=None), FILM, "'c10' is for solids"),
    ],
)
def test_what_the_law_cannot_do_is_refused(material, others, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(beam(), {MATERIAL: material} | others)


@pytest.mark.parametrize(
    ("material", "changes", "message"),
    [
        (rubber(), {"young": 1e9}, "give model: neo_hookean or smith"),
        (PLAIN, {"bulk_modulus": 1e9}, "give model: mooney_rivlin"),
        (PLAIN, {"model": "mooney_rivlin", "c10": C10}, "'c01' is missing"),
    ],
)
def test_a_region_is_held_to_its_law(material, changes, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(with_region(material, changes))
