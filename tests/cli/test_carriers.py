"""Solids on carriers: against the plain tets, and the drift of their corners with its cures."""

import json

import numpy as np
import pytest
import scipy.linalg
from contact_scenes import WEIGHTLESS, block, scene_of, solid
from physics import DOWN, MASS, METHODS, beam, full, gap, heavy, motion, of_order, solved_by, timed

from carrier_cases import EXAMPLES, cantilever, embedding, irregular, motion_error, worst
from validation_cases import run, slab


def carried(scene, **carrier):
    return scene | {"bodies": [scene["bodies"][0] | {"carrier": carrier}]}


def embedding_in(arrays, body):
    return embedding(
        arrays["tet_positions"], arrays[f"carrier/{body}/rest_positions"], arrays[f"carrier/{body}/cells"]
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("is_static", [False, True])
def test_a_lattice_is_the_plain_mesh(program, method, is_static):
    scene = of_order(heavy(beam((8, 2, 2), damping=30)), 1)
    scene["loads"] = [
        {"selector": "tip", "mass": 0.5, "force": [0, 3, 0]},
        {"selector": "tip", "pressure": 2e3},
    ]
    scene = scene if is_static else timed(scene, 0.01, 8)
    plain = run(program, solved_by(scene, "newton", tolerance=1e-9))
    sweeps = {"num_iterations": 300} if method == "vbd" else {}
    lattice = run(program, solved_by(carried(scene, cells=32, weight=0), method, tolerance=1e-8, **sweeps))
    assert gap(motion(lattice), motion(plain)) < 1e-6
    for name in ("force/clamp", "torque/clamp", "elastic_energy"):
        assert gap(lattice.arrays[name], plain.arrays[name]) < 1e-6


@pytest.mark.parametrize("energy", ["tets", "voxels", "hex_at_tets"])
def test_a_clamp_reads_the_weight(program, energy):
    result = run(program, carried(heavy(beam((12, 4, 4))), grid=[7, 3, 2], energy=energy))
    assert gap(result.arrays["force/clamp"][0], MASS * DOWN) < 1e-4
    assert (
        gap(
            embedding_in(result.arrays, "body") @ result.arrays["carrier/body/rest_positions"],
            result.arrays["tet_positions"],
        )
        < 1e-11
    )


@pytest.mark.parametrize("energy", ["voxels", "hex_at_tets"])
def test_a_hex_energy_bends_as_a_beam_does(program, energy):
    """Timoshenko's sag under a load at the tip."""
    length, side, young, force = 0.4, 0.04, 1e7, 0.01
    scene = beam(
        (80, 12, 12) if energy == "hex_at_tets" else (4, 4, 4), young, poisson=0, size=(length, side, side)
    )
    scene["loads"] = [{"body": "body", "selector": "tip", "force": [0, 0, force]}]
    sag = run(program, carried(scene, grid=[40, 4, 4], energy=energy, weight=0)).of_end()[0, 2]
    assert sag == pytest.approx(force * length / young * (4 * length**2 / side**4 + 2.4 / side**2), rel=0.04)


def test_a_coarse_carrier_follows_an_irregular_beam(program):
    mesh = irregular((20, 5, 5), (0.2, 0.05, 0.05))
    plain, coarse = (
        run(program, of_order(cantilever(mesh, carrier, steps=30), 1)).arrays
        for carrier in (None, {"cells": 150})
    )
    assert motion_error(coarse, plain) < 0.2
    assert len(coarse["carrier/beam/rest_positions"]) < 0.5 * len(plain["tet_positions"])


def test_a_fixture_moves_its_vertices_exactly(program):
    scene = timed(carried(beam((9, 3, 3)), grid=[4, 2, 2], reset=True), 0.01, 5)
    scene["selectors"]["tip"] = slab(0, 0.4 * 8 / 9)
    scene["dirichlet"].append({"selector": "tip", "components": ["0.1*t", None, 0]})
    result = run(program, scene)
    held = np.isclose(result.arrays["rest_positions"][:, 0], 0.4 * 8 / 9)
    assert np.abs(motion(result)[-1, held][:, [0, 2]] - [0.005, 0]).max() < 1e-14
    assert result.arrays["force/tip"][-1, 0] < 0


def test_check_gives_the_dimension_of_the_null_space(lissom, program, tmp_path):
    scene = scene_of([solid("plate", EXAMPLES / "plate.msh", carrier=200)], [], steps=1)
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    described = json.loads(lissom("check", "scene.json", "--json").stdout)["bodies"][0]["carrier"]
    matrix = embedding_in(run(program, scene).arrays, "plate")
    assert described["corners"] == matrix.shape[1]
    assert described["null_space"] == 3 * (matrix.shape[1] - np.linalg.matrix_rank(matrix)) > 0


@pytest.fixture(scope="module", params=["plate", "pebble"])
def drifting(request, program):
    """Runs a spinning body whose corners start with a velocity that moves no vertex."""

    def scene(steps, **carrier):
        body = solid(
            "body",
            EXAMPLES / f"{request.param}.msh",
            young=1e5,
            angular_velocity=[1, 2, 0],
            carrier={"cells": 200} | carrier,
        )
        return scene_of([body], [], dt=1 / 300, steps=steps, enabled=False) | WEIGHTLESS

    arrays = run(program, scene(1)).arrays
    matrix = embedding_in(arrays, "body")
    null = scipy.linalg.null_space(matrix)
    velocity = null @ np.random.default_rng(0).normal(size=(null.shape[1], 3))
    cell = np.ptp(arrays["carrier/body/rest_positions"][arrays["carrier/body/cells"][0]], axis=0).min()
    velocity *= 0.02 * cell * 300 / np.abs(velocity).max()
    return lambda steps, **carrier: (
        run(program, scene(steps, velocity=velocity.tolist(), **carrier)).arrays,
        matrix,
        null,
    )


def test_without_a_fix_the_carrier_drifts_and_inverts_while_the_tets_do_not(drifting):
    arrays, *_ = drifting(450, weight=0)
    assert worst(arrays, "carrier_edge_ratio") > 5
    assert arrays["inverted_cells/body"][-1] > 10
    assert worst(arrays, "inverted_tets") == 0
    assert worst(arrays, "tet_edge_ratio") < 1.1


def test_with_the_weight_nothing_inverts(drifting):
    arrays, *_ = drifting(450, weight=0.05)
    assert worst(arrays, "inverted_tets") == worst(arrays, "inverted_cells") == 0
    assert worst(arrays, "carrier_edge_ratio") < 1.1


@pytest.mark.parametrize("reconstruction", ["smooth", full("minimal")])
def test_with_the_reset_no_tet_inverts(drifting, reconstruction):
    arrays, matrix, _ = drifting(450, reset=True, reconstruction=reconstruction)
    assert worst(arrays, "inverted_tets") == 0
    assert worst(arrays, "carrier_edge_ratio") < 1.5
    assert (
        gap(matrix[arrays["surface_vertex_indices"]] @ arrays["carrier/body/positions"], arrays["positions"])
        < 1e-11
    )


def test_the_reset_keeps_the_vertices_and_leaves_no_part_in_the_null_space(drifting):
    before, matrix, null = drifting(1, weight=0)
    after, *_ = drifting(1, reset=True, reconstruction="minimal")
    assert gap(after["positions"], before["positions"]) < 1e-12

    rest, corners = after["tet_positions"], after["carrier/body/positions"][0]
    edges = rest[after["tets"][:, 1:]] - rest[after["tets"][:, :1]]
    masses = np.bincount(after["tets"].ravel(), np.repeat(np.linalg.det(edges), 4))
    centres = [np.average(points, axis=0, weights=masses) for points in (rest, matrix @ corners)]
    left, _, right = np.linalg.svd(
        (masses[:, None] * (matrix @ corners - centres[1])).T @ (rest - centres[0])
    )
    rigid = (after["carrier/body/rest_positions"] - centres[0]) @ (left @ right).T + centres[1]
    drift = np.abs(null.T @ (before["carrier/body/positions"][0] - rigid)).max()
    assert np.abs(null.T @ (corners - rigid)).max() < 1e-6 * drift


def test_carriers_work_beside_other_bodies(program):
    """A carried block is glued to the floor, and bears a rigid one and a plain one."""
    bodies = [
        block("base", (0, 0, 1e-4), cells=(5, 5, 5), carrier=27),
        {
            "name": "slab",
            "kind": "rigid",
            "mesh": {"box": {"size": [0.08, 0.08, 0.02], "cells": [12, 12, 2]}},
            "mass": 0.5,
            "translate": [0.01, 0.01, 0.1003],
        },
        block("top", (0.03, 0.03, 0.1205), size=(0.04,) * 3),
    ]
    scene = scene_of(bodies, steps=30, friction_mu=0.5) | {
        "selectors": {"sole": slab(2, 1e-4)},
        "bonds": [{"name": "glue", "selector": "sole", "to": "floor", "toughness": 1e3, "strength": 1e5}],
    }
    arrays = run(program, scene).arrays
    assert gap(arrays["force/floor"][-1] + arrays["force/glue"][-1], (1 + 0.5 + 0.064) * DOWN) < 2e-3
