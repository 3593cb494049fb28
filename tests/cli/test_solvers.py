"""The methods against each other, on beams, on awkward meshes and on real ones."""

import json
import zipfile
from itertools import product

import numpy as np
import pytest
from bar_scene import load, save
from physics import (
    CONVERGING,
    SIZE,
    beam,
    full,
    gap,
    heavy,
    kinds,
    meshed,
    motion,
    of_order,
    solved_by,
    timed,
)

from validation_cases import DENSITY, FAR, GRAVITY, Result, grid, run, slab


def expect_agreement(program, scene, mesh=None):
    """Holds the default method at its default tolerance to Newton's at a far finer one."""
    found = run(program, scene, mesh)
    expected = run(program, solved_by(scene, "newton", tolerance=1e-7), mesh)
    assert gap(motion(found), motion(expected)) < 1e-3
    assert gap(found.arrays["force/clamp"], expected.arrays["force/clamp"]) < 1e-3
    return found


@pytest.fixture
def cantilever(lissom, corpus, tmp_path):
    """The converged answer for diff-vbd's cantilever, and a function that runs that scene."""
    folder = corpus / "diff-vbd" / "cantilever_beam"

    def run_it(*arguments):
        lissom("run", folder / "cantilever_beam.yaml", "--out", "out.npz", *arguments)
        arrays, metadata = load(tmp_path / "out.npz")
        assert arrays["converged"].all()
        return Result(arrays, metadata["warnings"])

    return json.loads((folder / "converged.json").read_text()), run_it


@pytest.mark.parametrize("arguments", [[], ["--set", "solver.method=newton"]], ids=["unchanged", "newton"])
def test_diff_vbds_cantilever_swings_as_the_converged_one(cantilever, arguments):
    answer, run_it = cantilever
    assert gap(run_it(*arguments).of_end()[:, 2], np.array(answer["tip_uz"][1:])) < 0.005


@pytest.mark.parametrize("method", CONVERGING)
def test_diff_vbds_cantilever_sags_as_the_converged_one(cantilever, method):
    answer, run_it = cantilever
    result = run_it("--steps", 1, "--set", "simulation.static=true", "--set", f"solver.method={method}")
    assert result.of_end()[-1, 2] == pytest.approx(-2.3641, rel=1e-3)
    assert result.arrays["elastic_energy"][-1] == pytest.approx(answer["static_elastic_energy"], rel=1e-3)
    assert result.arrays["force/clamp"][-1, 2] == pytest.approx(-GRAVITY * answer["total_mass"], rel=1e-3)


BEAMS = {
    "soft": {"young": 3e4},
    "stiff": {"young": 1e9},
    "nearly_incompressible": {"young": 1e6, "poisson": 0.499},
    "damped_smith": {"young": 1e6, "poisson": 0.45, "damping": 500, "model": "smith"},
}


@pytest.mark.parametrize(("across", "steps"), [(4, 4), full(6, 20)])
@pytest.mark.parametrize("kind", BEAMS)
def test_auto_agrees_with_newton_on_beams(program, kind, across, steps):
    expect_agreement(program, timed(heavy(beam((4 * across, across, across), **BEAMS[kind])), 1 / 60, steps))


@pytest.mark.parametrize("sides", ["free", "bonded", "confined"])
def test_auto_finds_the_whole_pressure_in_rubber(program, sides):
    """Where the rubber is confined, a wrong pressure leaves no force unbalanced."""
    scene = timed(beam((2, 6, 6), poisson=0.499, size=[0.005, 0.05, 0.05]), 0.01, 4)
    across = 0 if sides == "bonded" else None
    scene["dirichlet"] = [
        {"selector": "clamp", "components": [0, across, across]},
        {"selector": "tip", "components": ["-0.01*t**2", across, across]},
    ]
    for axis, place in product((1, 2), (0, 0.05)) if sides == "confined" else ():
        scene["selectors"][f"wall{axis}{place > 0}"] = slab(axis, place)
        components = [0 if one == axis else None for one in range(3)]
        scene["dirichlet"].append({"selector": f"wall{axis}{place > 0}", "components": components})
    expect_agreement(program, scene)


def test_plain_sweeps_reach_newtons_answer_in_the_end(program):
    scene = timed(heavy(beam((8, 2, 2), young=1e5, damping=20, model="smith")), 0.005, 10)
    scene = of_order(scene, 1)
    expected = motion(run(program, solved_by(scene, "newton")))
    for precision in ["float64", "float32"]:
        swept = solved_by(scene, "vbd", num_iterations=200, precision=precision)
        assert gap(motion(run(program, swept, converged=precision == "float64")), expected) < 1e-3


def test_one_sweep_a_step_stays_bounded_where_tets_invert(program):
    scene = timed(heavy(beam((100, 10, 1), size=[0.1, 0.1, 0.05])), 0.01, 800, method="vbd", num_iterations=1)
    result = run(program, scene, converged=False)
    assert "inverted" in kinds(result) and np.abs(motion(result)).max() < GRAVITY * 8**2


def test_auto_survives_slivers(program):
    unit, tets = grid((12, 3, 4))
    layers = np.round(unit[:, 0] * 12)
    unit[layers % 6 == 3, 0] += (1 - 1e-4) / 12  # layers a ten-thousandth of a cell thick
    unit[(layers % 6 == 0) & (unit[:, 2] == 0.25), 2] += (1 - 1e-4) / 4  # and needles
    expect_agreement(program, timed(heavy(meshed(beam())), 1 / 60, 5), (unit * SIZE, tets))


def test_auto_survives_nearly_empty_coarse_cells(program):
    unit, tets = grid((16, 16, 1))
    x, y, _ = np.floor(unit[tets].mean(axis=1) * 16).T
    comb = (x == 0) | (y % 5 == 0) | (np.abs(x - y) <= 1)  # thin teeth and a slanted brace
    expect_agreement(program, timed(heavy(meshed(beam())), 1 / 60, 5), (unit * [0.4, 0.4, 0.03], tets[comb]))


@pytest.mark.parametrize("young", [1e6, 1e9])
def test_auto_follows_large_rotations(program, young):
    scene = timed(heavy(beam((8, 2, 2), young)), 0.1, 12)
    scene["dirichlet"][0]["rotate"] = {"axis": [0, 1, 1], "degrees": "300*t*t"}  # up to 69 degrees a step
    assert "inverted" not in [warning["kind"] for warning in expect_agreement(program, scene).warnings]


def test_a_light_body_converges_beside_a_heavy_one(program):
    alone = timed(heavy(beam(young=1, density=1e-3)), 0.02, 5)
    other = beam(young=1e11, density=1e4)["bodies"][0] | {"name": "heavy", "translate": [0, 1, 0]}
    both = run(program, alone | {"bodies": [*alone["bodies"], other]})
    expected = motion(run(program, solved_by(alone, "newton")))
    assert gap(motion(both)[:, both.arrays["vertex_body"] == 0], expected) < 1e-3


SOLVERS = {
    "auto": {},
    "newton": {"method": "newton"},
    "vbd": {"method": "vbd", "acceleration": {"enabled": True, "rho": 0.8}, "line_search": {"enabled": True}},
    "vbd_float32": {"method": "vbd", "precision": "float32"},
}


@pytest.mark.parametrize("cells", [(170, 4, 4), full((100, 14, 14))], ids=["slender", "large"])
@pytest.mark.parametrize("solver", SOLVERS)
def test_each_method_gives_the_same_bytes_on_1_2_and_5_threads(lissom, tmp_path, solver, cells):
    order = 1 if "vbd" in solver else 2
    scene = beam([count // order for count in cells], size=np.array(cells) / 100, damping=10, model="smith")
    scene["loads"] = [{"selector": "tip", "pressure": 100}]
    save(tmp_path, timed(heavy(scene), 0.005, 2, **SOLVERS[solver]))

    def content(threads):
        lissom("run", "scene.json", "--out", "out.npz", "--threads", threads)
        with zipfile.ZipFile(tmp_path / "out.npz") as archive:
            names = set(archive.namelist()) - {"step_seconds.npy", "metadata_json.npy"}
            return {name: archive.read(name) for name in names}

    assert content(1) == content(2) == content(5)


SMALL_SOLIDS = [
    "beams_22_ascii_named.msh",
    "hybrid_lshape_41_ascii.msh",
    "pepper.vtk",
    "bubble_finger.vtk",
]
MIDDLING_SOLIDS = ["shark_22_binary.msh", "armadillo_4k.node", "bar_41_binary_mixed.msh"]
LARGE_SOLIDS = [
    "bunny_22_ascii.msh",
    "table_22_binary.msh",
    "mat40x40_41_ascii.msh",
    "bimetal_41_binary_named.msh",
    "lattice_41_binary_tet10.msh",
    "elbow_all_negative.mesh",
    "wheelset_vtk51.vtk",
    "box_lzma.vtu",
    "tyre_c3d10.inp",
]


def sagging(lissom, path, order):
    """Ten steps of a mesh that is held by a tenth of its longest side, and soft enough to move visibly."""
    bounds = json.loads(lissom("check", path, "--json").stdout)["bounds"]
    sides = np.subtract(bounds["max"], bounds["min"])
    axis, length = sides.argmax(), sides.max()
    high = [FAR] * 3
    high[axis] = bounds["min"][axis] + 0.1 * length
    scene = meshed(beam(young=300 * DENSITY * GRAVITY * length, poisson=0.4), path)
    scene["selectors"] = {"clamp": {"box": {"min": [-FAR] * 3, "max": high}}}
    scene["body_force"] = np.roll([0, GRAVITY, 0], axis).tolist()
    return timed(of_order(scene, order), 0.05 * np.sqrt(length), 10)


@pytest.mark.parametrize(
    ("name", "order"),
    [
        *product(SMALL_SOLIDS, [2]),
        *product(MIDDLING_SOLIDS + LARGE_SOLIDS, [1]),
        *(full(name, 2) for name in LARGE_SOLIDS),
    ],
)
def test_each_real_solid_runs_ten_converged_steps(lissom, program, corpus, name, order):
    result = run(program, sagging(lissom, corpus / "meshes" / name, order))
    assert len(result.arrays["converged"]) == 10 and (result.arrays["elastic_energy"] > 0).all()


@pytest.mark.parametrize(
    ("name", "order"),
    [
        *product(SMALL_SOLIDS, [2]),
        *product(MIDDLING_SOLIDS, [1]),
        *(full(name, 2) for name in MIDDLING_SOLIDS),
        *(full(name, 1) for name in LARGE_SOLIDS),
    ],
)
def test_auto_agrees_with_newton_on_real_solids(lissom, program, corpus, name, order):
    expect_agreement(program, sagging(lissom, corpus / "meshes" / name, order))
