"""What each result format holds, as independent readers see it."""

import csv
import json
import zipfile
from xml.etree import ElementTree

import meshio
import numpy as np
import pytest
from bar_scene import DENSITY, POISSON, SIZE, YOUNG, bar, load, save, snapshot
from physics import but_for_mesh, of_order

MU = YOUNG / (2 * (1 + POISSON))
LAM = YOUNG * POISSON / ((1 + POISSON) * (1 - 2 * POISSON))

ACCOUNT = ["stored_energy", "work", "damping_loss", "friction_loss", "damage_loss", "time_step_loss"]


def frames_of(series):
    """The time and the path of each frame of a ParaView series."""
    listed = ElementTree.parse(series).iter("DataSet")
    return [(float(frame.get("timestep")), series.parent / frame.get("file")) for frame in listed]


def columns_of(table):
    with table.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, np.array(rows, dtype=float).T, strict=True))


def two_bars(cells=(4, 2, 2)):
    """A bar that is shaken by its clamp, and another that falls."""
    scene = bar(cells)
    scene["dirichlet"][0]["components"] = [0, "0.01*sin(20*t)", 0]
    scene["bodies"].append(bar(name="falling")["bodies"][0] | {"translate": [0, 1, 0]})
    scene["simulation"]["element_frames"] = "all"
    return scene


def test_the_layout_is_that_of_diff_vbd(lissom, corpus, tmp_path):
    folder = corpus / "diff-vbd" / "cantilever_beam"
    lissom("--config", folder / "cantilever_beam.yaml", "--steps", 3, "--out", "out")
    ours, our_metadata = load(tmp_path / "out.npz")
    theirs, their_metadata = load(folder / "diffvbd_3steps.npz")
    assert list(ours)[: len(theirs)] == list(theirs)
    for name in ["time", "faces", "rest_positions", "surface_vertex_indices", "tet_positions", "tets"]:
        assert ours[name].dtype == theirs[name].dtype and np.array_equal(ours[name], theirs[name]), name
    assert (ours["positions"].shape, ours["positions"].dtype) == (theirs["positions"].shape, np.float64)
    assert json.dumps(list(our_metadata.items())[: len(their_metadata)]) == json.dumps(
        [*their_metadata.items()]
    )


@pytest.mark.parametrize("order", [1, 2])
def test_the_arrays_and_the_metadata(lissom, tmp_path, order):
    lissom("run", save(tmp_path, of_order(two_bars(), order)), "--out", "out.npz")
    arrays, metadata = load(tmp_path / "out.npz")
    frames, surface, tets, nodes = 5, 84, 192, 2 * (9 * 5 * 5 - 7 * 3 * 3)
    fields = ["surface/von_mises", "surface/strain", "surface/speed"]
    fine = {
        "fine/positions": ((frames, nodes, 3), "f8"),
        "fine/rest_positions": ((nodes, 3), "f8"),
        "fine/faces": ((4 * len(arrays["faces"]), 3), "i4"),
        "fine/vertex_body": ((nodes,), "i4"),
        "fine/rows": ((surface,), "i4"),
        **{f"fine/{name}": ((frames, nodes), "f4") for name in fields},
    }
    assert {name: (array.shape, array.dtype.str[1:]) for name, array in list(arrays.items())[8:]} == {
        "body_names": ((2,), "U7"),
        "body_kinds": ((2,), "U5"),
        "vertex_body": ((surface,), "i4"),
        "fixture/clamp": ((9,), "i4"),
        "converged": ((frames,), "b1"),
        **dict.fromkeys(["step", "iterations", "substeps", "element_frames"], ((frames,), "i4")),
        **dict.fromkeys(["residual", "kinetic_energy", "elastic_energy", "step_seconds"], ((frames,), "f8")),
        **dict.fromkeys(["peak_force/clamp", *ACCOUNT], ((frames,), "f8")),
        **dict.fromkeys(["force/clamp", "torque/clamp", "displacement/clamp"], ((frames, 3), "f8")),
        **dict.fromkeys(fields, ((frames, surface), "f4")),
        **dict.fromkeys(["stress", "strain"], ((frames, tets, 6), "f8")),
        "von_mises": ((frames, tets), "f8"),
        "vertex_stress": ((frames, 90, 6), "f8"),
        **(fine if order == 2 else {}),
    }
    expected = {"lissom_format": 1, "scene": "scene.json", "method": "auto", "static": False}
    assert but_for_mesh(metadata["warnings"]) == []
    assert metadata | expected | {"resumed_from_step": 0, "stopped": None, "num_frames": frames} == metadata
    assert arrays["body_names"].tolist() == ["bar", "falling"]
    assert np.array_equal(arrays["vertex_body"], arrays["rest_positions"][:, 1] >= 1)
    assert (arrays["tet_positions"][arrays["fixture/clamp"], 0] == 0).all()
    assert arrays["displacement/clamp"][:, 1] == pytest.approx(0.01 * np.sin(20 * arrays["time"]))

    falling = arrays["vertex_body"] == 1
    step = arrays["step"][:, None] + np.zeros(falling.sum())
    drop = (arrays["rest_positions"] - arrays["positions"])[:, falling, 2]
    assert drop == pytest.approx(9.81 * (0.01 * step) ** 2 / 2)
    assert arrays["surface/speed"][:, falling] == pytest.approx(9.81 * 0.01 * step)

    with zipfile.ZipFile(tmp_path / "out.npz") as archive:
        stamps = {(member.date_time, member.compress_type) for member in archive.infolist()}
    assert stamps == {((1980, 1, 1, 0, 0, 0), zipfile.ZIP_STORED)}


def test_a_fixture_at_rest_reads_the_weight_and_its_torque(lissom, tmp_path):
    scene = bar()
    scene["bodies"][0]["material"]["young"] = 1e9
    scene["simulation"] = {"steps": 1, "static": True}
    lissom("run", save(tmp_path, scene), "--out", "out.npz")
    arrays, metadata = load(tmp_path / "out.npz")
    weight = np.array([0, 0, -9.81 * DENSITY * np.prod(SIZE)])
    error = 1e-3 * abs(weight[2])
    assert metadata["static"]
    assert arrays["force/clamp"][-1] == pytest.approx(weight, abs=error)
    assert arrays["torque/clamp"][-1] == pytest.approx(np.cross(SIZE, weight) / 2, abs=error * SIZE[0])


def test_element_frames_picks_the_frames_with_stress(lissom, tmp_path):
    save(tmp_path, two_bars())
    results = {}
    for choice in ["all", "last", "none"]:
        lissom("run", "scene.json", "--out", choice, "--set", f"simulation.element_frames={choice}")
        results[choice], _ = load(tmp_path / f"{choice}.npz")
    for name in ["element_frames", "stress", "strain", "von_mises"]:
        assert np.array_equal(results["last"][name], results["all"][name][4:])
        assert np.array_equal(results["none"][name], results["all"][name][:0])


def full(symmetric):
    return symmetric[..., [[0, 3, 5], [3, 1, 4], [5, 4, 2]]]


def edges_of(points, tets):
    return (points[tets[:, 1:]] - points[tets[:, :1]]).transpose(0, 2, 1)


def test_the_fields_of_linear_tets_follow_from_the_positions(lissom, tmp_path):
    # Enough tets to be written in several pieces, all corners on the surface, and a load in the linear range.
    scene = bar(cells=(40, 20, 1)) | {"body_force": [1e-3, 2e-3, -3e-3]}
    scene["bodies"].append(bar(name="coarse")["bodies"][0] | {"translate": [0, 1, 0]})
    scene["bodies"][1]["mesh"]["box"]["cells"] = [2, 1, 1]
    lissom("run", save(tmp_path, of_order(scene, 1)), "--out", "out.npz", "--steps", 2)
    arrays, _ = load(tmp_path / "out.npz")
    tets = arrays["tets"]
    rest = edges_of(arrays["tet_positions"], tets)
    gradient = edges_of(arrays["positions"][-1], tets) @ np.linalg.inv(rest)
    strain = (gradient.transpose(0, 2, 1) @ gradient - np.eye(3)) / 2
    stress = 2 * MU * strain + LAM * np.trace(strain, axis1=1, axis2=2)[:, None, None] * np.eye(3)
    principal = np.linalg.eigvalsh(stress)
    von_mises = np.sqrt(((principal - np.roll(principal, 1, axis=1)) ** 2).sum(axis=1) / 2)
    principal = np.linalg.eigvalsh(strain)
    largest = np.where(principal[:, 2] >= -principal[:, 0], principal[:, 2], principal[:, 0])

    def at_vertices(values):
        volume = np.linalg.det(rest)
        return np.bincount(tets.ravel(), np.repeat(volume * values, 4)) / np.bincount(
            tets.ravel(), volume.repeat(4)
        )

    for stored, expected in [
        (full(arrays["strain"][0]), strain),
        (full(arrays["stress"][0]), stress),
        (arrays["von_mises"][0], von_mises),
        (arrays["surface/von_mises"][-1], at_vertices(von_mises)),
        (arrays["surface/strain"][-1], at_vertices(largest)),
    ]:
        assert np.abs(stored - expected).max() < 1e-3 * np.abs(expected).max()


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(("order", "kind", "cells"), [(1, "tetra", (20, 6, 6)), (2, "tetra10", (10, 3, 3))])
def test_the_three_formats_agree(lissom, tmp_path, precision, order, kind, cells):
    save(tmp_path, of_order(two_bars(cells), order))
    for output in ["out.npz", "out.pvd", "out.csv"]:
        lissom("run", "scene.json", "--out", output, "--steps", 3, "--precision", precision)
    arrays, _ = load(tmp_path / "out.npz")
    surface, given = arrays["surface_vertex_indices"], slice(len(arrays["tet_positions"]))
    numbers = ["step", "converged", "residual", "iterations", "kinetic_energy", "elastic_energy"]
    vectors = ["force/clamp", "torque/clamp", "displacement/clamp"]

    columns = columns_of(tmp_path / "out.csv")
    later = ["peak_force/clamp", "substeps", *ACCOUNT]
    assert list(columns) == [
        "time",
        *numbers,
        *(f"{name}/{axis}" for name in vectors for axis in "xyz"),
        *later,
    ]
    assert np.array_equal(
        np.column_stack(list(columns.values())[1:]),
        np.column_stack([arrays[name] for name in numbers + vectors + later]),
    )

    frames = frames_of(tmp_path / "out.pvd")
    assert [time for time, _ in frames] == columns["time"].tolist() == pytest.approx(arrays["time"])
    for frame, (_, path) in enumerate(frames):
        mesh = meshio.read(path)
        assert np.array_equal(mesh.cells_dict[kind][:, :4], arrays["tets"])
        assert np.array_equal(mesh.points[surface], arrays["positions"][frame])
        rest = mesh.points - mesh.point_data["displacement"]
        assert np.allclose(rest[given], arrays["tet_positions"], rtol=0, atol=1e-6)
        assert np.array_equal(mesh.point_data["vertex_stress"][given], arrays["vertex_stress"][frame])
        speed = np.linalg.norm(mesh.point_data["velocity"][surface], axis=1)
        assert np.allclose(speed, arrays["surface/speed"][frame])
        assert np.array_equal(np.flatnonzero(mesh.point_data["fixture"][given] == 0), arrays["fixture/clamp"])
        assert np.array_equal(
            mesh.cell_data["body"][0], arrays["tet_positions"][arrays["tets"][:, 0], 1] >= 1
        )
        for name in ["stress", "strain", "von_mises"]:
            assert np.array_equal(mesh.cell_data[name][0], arrays[name][frame])
        for name in numbers + vectors:
            assert np.array_equal(mesh.field_data[name][0], arrays[name][frame])


def test_a_series_replaces_its_own_frames_and_no_other_file(lissom, tmp_path):
    lissom("run", save(tmp_path, bar()), "--out", "out.pvd")
    folder = tmp_path / "out_frames"
    a_frame = frames_of(tmp_path / "out.pvd")[0][1].read_bytes()
    strangers = {"notes.txt": b"mine", "run2_000000.vtu": b"mine too", "favourite.vtu": a_frame}
    for name, content in strangers.items():
        (folder / name).write_bytes(content)
    lissom("run", "scene.json", "--out", "out.pvd", "--steps", 2)
    left = snapshot(folder)
    for _, path in frames_of(tmp_path / "out.pvd"):
        assert left.pop(path.name)
    assert left == strangers


@pytest.mark.parametrize("output", ["out.npz", "out.pvd", "out.csv"])
def test_the_same_bytes_on_any_number_of_threads(lissom, tmp_path, output):
    def content(threads):
        folder = tmp_path / str(threads)
        folder.mkdir()
        lissom("run", "scene.json", "--out", folder / output, "--threads", threads, "--steps", 3)
        if output != "out.npz":
            return snapshot(folder)
        with zipfile.ZipFile(folder / output) as archive:
            names = set(archive.namelist()) - {"step_seconds.npy", "metadata_json.npy"}
            return {name: archive.read(name) for name in names}

    save(tmp_path, two_bars(cells=(12, 3, 3)))
    assert content(1) == content(2) == content(5)


def test_names_stay_text(lissom, tmp_path):
    body, fixture = "Füße 指 🦾", "+SUM(1,2);@a \"<b>&amp;'ü🦾"
    save(tmp_path, bar(name=body, fixture=fixture))
    series = 'a&"<ü>.pvd'
    for output in ["out.npz", series, "out.csv"]:
        lissom("run", "scene.json", "--out", output)
    arrays, _ = load(tmp_path / "out.npz")
    force = arrays[f"force/{fixture}"]
    assert arrays["body_names"].tolist() == [body]
    mesh = meshio.read(frames_of(tmp_path / series)[-1][1])
    assert np.array_equal(mesh.field_data[f"force/{fixture}"], force[-1:])
    defused = fixture.replace(";@", ";'@")
    assert np.array_equal(columns_of(tmp_path / "out.csv")[f"force/{defused}/z"], force[:, 2])


@pytest.mark.full
def test_an_archive_beyond_four_gigabytes(lissom, tmp_path):
    scene = bar(cells=(100, 50, 1))
    scene["solver"] |= {"method": "vbd", "num_iterations": 1}
    scene["simulation"] = {"steps": 1400, "element_frames": "all"}
    lissom("run", save(tmp_path, scene), "--out", "out.npz")
    try:
        with zipfile.ZipFile(tmp_path / "out.npz") as archive:
            assert archive.getinfo("von_mises.npy").header_offset > 2**32
        with np.load(tmp_path / "out.npz") as arrays:
            assert arrays["von_mises"].shape == (1400, 30000)
    finally:
        (tmp_path / "out.npz").unlink()
