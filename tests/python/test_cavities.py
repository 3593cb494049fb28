"""Sealed gas and liquid, against closed forms and against a loop around a plain pressure."""

import itertools
import subprocess
import warnings

import numpy as np
import pytest
import yaml
from small_scenes import RUBBER, box

import lissom
from lissom.__main__ import main
from lissom.quadratic import with_middles

AMBIENT = 101325
PE = {"young": 3e8, "poisson": 0.4, "density": 920, "thickness": 50e-6}
LATEX = {"young": 1e6, "poisson": 0.4, "density": 950, "thickness": 5e-4}


def volume_of(points, faces):
    a, b, c = np.moveaxis(points[..., faces, :], -2, 0)
    return np.einsum("...ij,...ij->...", a, np.cross(b, c)) / 6


def latex_pressure(stretch):
    """In the balloon, by Laplace's law and the tension of a neo-Hookean film that is stretched evenly."""
    squared_thickness = 1 - 0.4 / (1 - 0.4) * (1 - stretch**-4)
    tension = 1e6 / 2.8 * 5e-4 * (1 - squared_thickness / stretch**2)
    return 2 * tension / (0.03 * stretch)


def pillow(columns=16, rows=12):
    """100 x 70 mm, and 24 mm thick in the middle."""
    x, y = np.meshgrid(np.linspace(-1, 1, columns + 1), np.linspace(-1, 1, rows + 1), indexing="ij")
    top = np.stack([0.05 * x, 0.035 * y, 0.012 * np.sqrt((1 - x * x) * (1 - y * y))], -1).reshape(-1, 3)
    faces = []
    for i, j in itertools.product(range(columns), range(rows)):
        quad = np.array([0, rows + 1, rows + 2, 1]) + i * (rows + 1) + j
        quad = quad if (2 * i < columns) == (2 * j < rows) else np.roll(quad, 1)
        faces += [quad[:3], quad[[0, 2, 3]]]
    is_inner = top[:, 2] > 0
    below = np.where(is_inner, len(top) + np.cumsum(is_inner) - 1, np.arange(len(top)))
    return np.r_[top, top[is_inner] * [1, 1, -1]], np.r_[faces, below[np.array(faces)][:, ::-1]]


def ball(splits):
    """The unit sphere, from an octahedron."""
    corners = np.array([np.diag(signs) for signs in itertools.product((1.0, -1.0), repeat=3)])
    corners = np.array([one if np.linalg.det(one) > 0 else one[::-1] for one in corners])
    for _ in range(splits):
        middles = corners + np.roll(corners, -1, axis=1)
        middles /= np.linalg.norm(middles, axis=2, keepdims=True)
        outer = [np.stack([corners[:, i], middles[:, i], middles[:, i - 1]], 1) for i in range(3)]
        corners = np.concatenate([*outer, middles])
    points, faces = np.unique(corners.reshape(-1, 3).round(12) + 0.0, axis=0, return_inverse=True)
    return points, faces.reshape(-1, 3)


def hollow_ball(radii, splits):
    points, faces = ball(splits)
    a, b, c = np.sort(faces, axis=1).T
    n = len(points)
    prisms = np.r_[np.c_[a, b, c, c + n], np.c_[a, b, b + n, c + n], np.c_[a, a + n, b + n, c + n]]
    tets = np.concatenate([prisms + layer * n for layer in range(len(radii) - 1)])
    return {"vertices": np.concatenate([radius * points for radius in radii]), "elements": tets}


def squeezed(mesh, **changes):
    travel = "0.012*min(1, max(0, (t - 0.1)/0.5))"
    plates = [
        {
            "name": name,
            "kind": "box",
            "min": [-0.015, -0.015, low],
            "max": [0.015, 0.015, low + 0.01],
            "motion": {"translate": [0, 0, sign + travel]},
        }
        for name, low, sign in (("upper", 0.02, "-"), ("lower", -0.03, ""))
    ]
    film = {
        "name": "pouch",
        "kind": "film",
        "mesh": {"vertices": mesh[0], "elements": mesh[1]},
        "material": PE,
    }
    return {
        "bodies": [film],
        "body_force": [0, 0, 0],
        "contact": {"friction_mu": 0.5, "colliders": plates},
        "solver": {"dt": 0.02, "integrator": "euler"},
        "simulation": {"steps": 30},
    } | changes


def balloon(cavity, material=LATEX, splits=2, **changes):
    points, faces = ball(splits)
    mesh = {"vertices": 0.03 * points, "elements": faces}
    return {
        "bodies": [{"name": "skin", "kind": "film", "mesh": mesh, "material": material}],
        "cavities": [{"name": "inside", "body": "skin"} | cavity],
        "solver": {"dt": 0.01, "integrator": "euler"},
        "simulation": {"steps": 10},
    } | changes


def forces_by_a_loop(mesh):
    """Seals the pouch after five steps, and finds each later step's pressure by the secant rule."""
    simulation = lissom.Simulation(squeezed(mesh, loads=[{"name": "air", "body": "pouch", "pressure": -500}]))
    forces = [simulation.step()["force/upper"][2] for _ in range(5)]
    pressure, amount = 500, (AMBIENT + 500) * volume_of(simulation.positions, mesh[1])
    for _ in range(25):
        start, tried = simulation.state, []
        for _ in range(20):
            simulation.state = start
            report = simulation.step({"loads.air.pressure": -pressure})
            miss = (AMBIENT + pressure) * volume_of(simulation.positions, mesh[1]) / amount - 1
            if abs(miss) < 1e-4:
                break
            slope = (miss - tried[-1][1]) / (pressure - tried[-1][0]) if tried else miss / (0.1 * pressure)
            tried.append((pressure, miss))
            pressure = np.clip(pressure - miss / abs(slope), pressure / 2, 2 * pressure)
        assert abs(miss) < 1e-4
        forces.append(report["force/upper"][2])
    return np.array(forces)


@pytest.mark.parametrize("cells", [(8, 6), pytest.param((16, 12), marks=pytest.mark.full)], ids=str)
def test_a_squeezed_pouch_keeps_p_v_and_pushes_back_as_under_a_loop(cells):
    mesh = pillow(*cells)
    air = {"name": "air", "body": "pouch", "fluid": "gas", "pressure": 500, "sealed_at": 0.1}
    result = lissom.run(squeezed(mesh, cavities=[air]))
    volumes = volume_of(result["positions"], result["faces"])
    assert result["converged"].all() and volumes[-1] < 0.9 * volumes[4]
    np.testing.assert_allclose(result["volume/air"], volumes, rtol=1e-9)
    np.testing.assert_allclose(result["pressure/air"][:5], 500)
    np.testing.assert_allclose(
        (AMBIENT + result["pressure/air"][5:]) * volumes[5:], (AMBIENT + 500) * volumes[4], rtol=1e-3
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lissom.LissomWarning)
        expected = forces_by_a_loop(mesh)
    assert result["peak_force/upper"][-1] == pytest.approx(expected[-1], rel=0.03)
    whole = result["substeps"] == 1  # a cut step reads the mean of a rising force
    np.testing.assert_allclose(result["force/upper"][whole, 2], expected[whole], atol=0.03 * expected[-1])
    # The same amount of gas, sealed in the rest shape.
    air |= {"pressure": (AMBIENT + 500) * volumes[4] / volume_of(*mesh) - AMBIENT, "sealed_at": 0}
    assert lissom.run(squeezed(mesh, cavities=[air]))["peak_force/upper"][-1] == pytest.approx(
        expected[-1], rel=0.03
    )


def test_a_squeezed_liquid_keeps_its_volume():
    mesh = pillow(8, 6)
    result = lissom.run(squeezed(mesh, cavities=[{"name": "sauce", "body": "pouch", "fluid": "liquid"}]))
    assert result["converged"].all() and result["pressure/sauce"][-1] > 2e3
    np.testing.assert_allclose(volume_of(result["positions"], result["faces"]), volume_of(*mesh), rtol=1e-4)


@pytest.mark.parametrize("static", [True, False])
def test_a_hanging_liquid_weighs_on_its_hook_and_draws_on_its_top(static):
    scene = balloon(
        {"fluid": "liquid", "density": 1200},
        selectors={"cap": {"box": {"min": [-1, -1, 0.02], "max": [1, 1, 1]}}},
        dirichlet=[{"selector": "cap"}],
        solver={"dt": 0.1, "integrator": "euler"},
        simulation={"static": static, "steps": 1 if static else 10},
    )
    result, loaded = lissom.run(scene), lissom.load(scene)
    volume = volume_of(loaded.rest_positions, loaded.faces)
    assert result["converged"].all()
    assert result["force/cap"][-1, 2] == pytest.approx(
        -9.81 * (1200 * volume + loaded.masses.sum()), rel=1e-3
    )
    np.testing.assert_allclose(result["volume/inside"], volume, rtol=1e-4)


def test_a_liquid_falls_freely_without_pressure_and_has_its_mass():
    result = lissom.run(balloon({"fluid": "liquid"}))
    loaded, speeds = result.scene, 9.81 * result["time"]
    np.testing.assert_allclose(result["velocities"][..., 2], -speeds[:, None] + 0 * loaded.masses, rtol=1e-3)
    assert np.abs(result["pressure/inside"]).max() < 1e-3 * 1000 * 9.81 * 0.06
    mass = loaded.masses.sum() + 1000 * volume_of(loaded.rest_positions, loaded.faces)
    np.testing.assert_allclose(result["kinetic_energy"], mass * speeds**2 / 2, rtol=1e-3)


def test_a_dropped_liquid_gives_the_floor_its_momentum():
    scene = balloon(
        {"fluid": "liquid"},
        contact={"colliders": [{"name": "floor", "offset": -0.04}]},
        solver={"dt": 0.02, "integrator": "euler"},
        simulation={"steps": 40},
    )
    result = lissom.run(scene)
    loaded = result.scene
    mass = loaded.masses.sum() + 1000 * volume_of(loaded.rest_positions, loaded.faces)
    assert result["converged"].all()
    assert -result["force/floor"][:, 2].mean() == pytest.approx(9.81 * mass, rel=0.01)


def thick_sphere(fluid, steps=12):
    shell = hollow_ball([0.01, 0.0125], 2)
    points, nodes, ends = with_middles(shell["vertices"], shell["elements"])
    middles = points[-len(ends) :]
    middles *= (np.linalg.norm(points[ends], axis=2).mean(axis=1) / np.linalg.norm(middles, axis=1))[:, None]
    planes = {f"plane_{axis}": np.eye(3)[i] for i, axis in enumerate("xyz")}
    return {
        "bodies": [
            {
                "mesh": {"vertices": points, "elements": nodes},
                "material": {"mu": 1e5, "lam": 1.5e7, "density": 1000},
            }
        ],
        "selectors": {"chamber": {"cavity": [0, 0, 0]}}
        | {
            name: {"box": {"min": (normal - 1).tolist(), "max": (1 - normal).tolist()}}
            for name, normal in planes.items()
        },
        "dirichlet": [
            {"selector": name, "components": [0 if one else None for one in normal]}
            for name, normal in planes.items()
        ],
        "cavities": [{"name": "oil", "selector": "chamber", "fluid": fluid, "added_volume": "3e-5*t*t"}],
        "body_force": [0, 0, 0],
        "contact": {"enabled": False},
        "simulation": {"static": True, "steps": steps},
    }


def test_a_thick_sphere_that_a_syringe_fills_passes_the_peak_of_its_pressure():
    result = lissom.run(thick_sphere("liquid"))
    first = result["volume/oil"][0] - 3e-5 * result["time"][0] ** 2
    np.testing.assert_allclose(result["volume/oil"], first + 3e-5 * result["time"] ** 2, rtol=1e-4)
    # A shell of incompressible neo-Hookean rubber, by the stretches of its two faces.
    inner = np.cbrt(result["volume/oil"] / first)
    outer = np.cbrt(1 + (inner**3 - 1) * 0.8**3)
    expected = 2e5 * (1 / outer + 1 / (4 * outer**4) - 1 / inner - 1 / (4 * inner**4))
    assert 2 < expected.argmax() < len(expected) - 3 and expected[-1] < 0.9 * expected.max()
    np.testing.assert_allclose(result["pressure/oil"], expected, rtol=0.03)


@pytest.mark.parametrize("method", ["auto", "newton"])
def test_a_syringe_adds_gas_at_ambient_pressure(method):
    scene = balloon(
        {"fluid": "gas", "pressure": 300, "added_volume": "4e-4*t"},
        solver={"dt": 0.01, "integrator": "euler", "method": method},
    )
    result = lissom.run(scene)
    first = volume_of(result.scene.rest_positions, result.scene.faces)
    amounts = (AMBIENT + 300) * first + AMBIENT * 4e-4 * result["time"]
    np.testing.assert_allclose(
        (AMBIENT + result["pressure/inside"]) * result["volume/inside"], amounts, rtol=1e-4
    )
    stretch = np.cbrt(result["volume/inside"][-1] / first)
    assert result["pressure/inside"][-1] == pytest.approx(latex_pressure(stretch), rel=0.05)


def test_a_modulus_is_fitted_to_the_curve_of_a_syringe(tmp_path):
    points, faces = ball(2)
    scene = balloon(
        {"fluid": "liquid", "added_volume": "5e-5*t/0.05"},
        LATEX | {"young": 3e5},
        body_force=[0, 0, 0],
        simulation={"steps": 5},
    )
    scene["bodies"][0]["mesh"] = {"vertices": (0.03 * points).tolist(), "elements": faces.tolist()}
    (tmp_path / "balloon.yaml").write_text(yaml.safe_dump(scene))
    first = volume_of(0.03 * points, faces)
    volumes = first + np.linspace(1.1e-5, 4.9e-5, 9)
    pressures = latex_pressure(np.cbrt(volumes / first))
    rows = "".join(
        f"{1e6 * volume},{pressure / 1e3}\n" for volume, pressure in zip(volumes, pressures, strict=True)
    )
    (tmp_path / "curve.csv").write_text("Volume (mL),Pressure (kPa)\n" + rows)
    paths = [str(tmp_path / name) for name in ("balloon.yaml", "curve.csv", "fitted.yaml")]
    flags = ["--against", "Volume=volume/inside", "--match", "Pressure=pressure/inside"]
    assert (
        main(
            [
                "fit",
                paths[0],
                "--data",
                paths[1],
                "--out",
                paths[2],
                "--free",
                "bodies.skin.material.young",
                *flags,
            ]
        )
        == 0
    )
    assert lissom.load(paths[2])["bodies.skin.material.young"] == pytest.approx(1e6, rel=0.05)


def test_a_control_loop_works_the_syringe():
    simulation = lissom.Simulation(balloon({"fluid": "liquid"}))
    first = simulation.step()["volume/inside"]
    assert simulation.step({"cavities.inside.added_volume": 1e-5})["volume/inside"] == pytest.approx(
        first + 1e-5, rel=1e-4
    )


@pytest.mark.parametrize("static", [True, False])
@pytest.mark.parametrize("fluid", ["gas", "liquid"])
@pytest.mark.parametrize("read_out", ["pressure/inside", "volume/inside", "force/cap"])
def test_read_outs_have_gradients_at_the_default_tolerance(read_out, fluid, static):
    scene = lissom.load(
        balloon(
            {"fluid": fluid, "added_volume": np.linspace(1e-5, 3e-5, 3)},
            splits=1,
            selectors={"cap": {"box": {"min": [-1, -1, 0.02], "max": [1, 1, 1]}}},
            dirichlet=[{"selector": "cap"}],
            simulation={"steps": 3, "static": static},
        )
    )
    result = lissom.run(scene, differentiable=True)
    gradient = result.backward({read_out: np.ones_like(result[read_out])})
    for path in ("cavities.inside.added_volume", "bodies.skin.material.thickness"):
        value = np.asarray(scene[path])
        low, high = (
            lissom.run(scene, {path: value * factor, "solver.tolerance": 1e-9})[read_out].sum()
            for factor in (0.999, 1.001)
        )
        assert np.sum(gradient[path] * value) == pytest.approx(
            (high - low) / 0.002, rel=0.01, abs=1e-4 * abs(high)
        )


@pytest.mark.parametrize("fluid", ["gas", "liquid"])
def test_a_run_resumes_to_the_same_bytes_on_other_threads(fluid, tmp_path):
    scene = balloon(
        {"fluid": fluid, "pressure": 900, "sealed_at": 0.02, "added_volume": "1e-4*t"},
        contact={"colliders": [{"offset": -0.035}]},
    )

    def stop(step):
        if step == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lissom.run(scene, out=tmp_path / "out.npz", progress=stop, threads=1)
    resumed, whole = (
        lissom.run(scene, out=tmp_path / "out.npz", resume=True, threads=2),
        lissom.run(scene, threads=1),
    )
    assert resumed.metadata["resumed_from_step"] == 4
    for name in ("positions", "pressure/inside", "volume/inside"):
        np.testing.assert_array_equal(resumed[name], whole[name])


BLOCK = {"name": "skin", "mesh": box([0.1, 0.1, 0.1], [2, 2, 2]), "material": RUBBER}
SHEET = {"name": "skin", "kind": "film", "mesh": {"sheet": {"size": [1, 1], "cells": [2, 2]}}, "material": PE}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bodies": [SHEET]}, "open along 8 edges"),
        ({"bodies": [BLOCK]}, "outside of a solid"),
        ({"bodies": [BLOCK | {"kind": "rigid"}]}, "wall is rigid"),
        (
            {"bodies": [BLOCK], "selectors": {"chamber": {"cavity": [0.05, 0.05, 0.05]}}},
            "lies in no closed chamber",
        ),
        ({"cavities": [{"name": "air", "fluid": "gas"}]}, "needs a selector or a body"),
        ({"cavities": [{"name": "air", "body": "skin", "fluid": "gas", "pressure": -2e5}]}, "vacuum or less"),
        ({"cavities": 2 * [{"name": "air", "body": "skin", "fluid": "gas"}]}, "'air'"),
    ],
)
def test_what_can_hold_no_fluid_is_refused(changes, message):
    with pytest.raises(lissom.InputError, match=message):
        lissom.load(balloon({"fluid": "gas"}) | changes)


def test_a_cavity_that_is_emptied_stops_the_run():
    with pytest.raises(lissom.RunError, match=r"has no fluid left at t = 0\.02"):
        lissom.run(balloon({"fluid": "liquid", "added_volume": "-max(0, t - 0.01)"}))


def test_keys_of_the_other_fluid_are_noted():
    assert "density has no effect on a gas" in " ".join(
        lissom.load(balloon({"fluid": "gas", "density": 2})).notes
    )
    notes = " ".join(lissom.load(balloon({"fluid": "liquid", "ambient": 0, "pressure": 5})).notes)
    assert "ambient has no effect" in notes and "pressure has no effect" in notes


def test_the_command_prints_the_read_outs_and_a_trace(program, tmp_path):
    scene = balloon({"fluid": "gas", "pressure": 500}, simulation={"steps": 2})
    scene["bodies"][0]["mesh"] = box([0.1, 0.1, 0.1], [3, 3, 3])
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump(scene))
    command = [program, "run", "scene.yaml", "--out", "out.npz", "--trace", "--quiet"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    result = lissom.read_result(tmp_path / "out.npz")
    assert f"pressure/inside: {result['pressure/inside'][-1]:.6g}" in done.stdout
    header, *rows = (line.split() for line in done.stderr.splitlines())
    assert header[:6] == ["time", "method", "iteration", "residual", "step_length", "pairs"]
    assert len(rows) == result["iterations"].sum() and {len(row) for row in rows} == {len(header)}
    assert float(rows[-1][3]) == pytest.approx(result["residual"][-1], rel=0.01)
    np.testing.assert_array_equal(lissom.run(scene)["positions"], result["positions"])
