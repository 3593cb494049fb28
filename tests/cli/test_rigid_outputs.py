"""Rigid bodies, drives, sensors and moving colliders, through `check` and in each format."""

import csv
import json
import xml.etree.ElementTree as ET

import meshio
import numpy as np
import pytest
from bar_scene import load, save
from scipy.spatial.transform import Rotation

DT, STEPS, G = 0.01, 4, 9.81
TIMES = DT * np.arange(1, STEPS + 1)
BLOCK = {"name": "block", "kind": "rigid", "mesh": {"box": {"size": [0.1, 0.2, 0.3]}}, "mass": 6}
PAD = {
    "name": "pad",
    "mesh": {"box": {"size": [0.1, 0.1, 0.1], "cells": [2, 2, 2]}},
    "translate": [1, 0, 0],
    "material": {"young": 1e6, "poisson": 0.3, "density": 1000},
}


def scene_of(*bodies, **blocks):
    return {
        "bodies": list(bodies),
        "solver": {"dt": DT, "integrator": "euler"},
        "simulation": {"steps": STEPS},
    } | blocks


def turned(quaternion):
    return Rotation.from_quat(np.roll(quaternion, -1, axis=-1))


def frames_of(folder, name):
    sets = ET.parse(folder / "out.pvd").iter("DataSet")
    return [meshio.read(folder / entry.get("file")) for entry in sets if entry.get("name", "bodies") == name]


def test_check_gives_mass_centre_and_inertia(lissom, tmp_path):
    scene = save(tmp_path, scene_of(BLOCK))
    found = json.loads(lissom("check", scene, "--json").stdout)
    assert (found["vertices"], found["tets"], found["triangles"]) == (8, 0, 12)
    assert found["notes"] == found["warnings"] == []
    block = found["bodies"][0]
    assert block["mass"] == found["mass"] == pytest.approx(6)
    assert block["volume"] == pytest.approx(0.006)
    assert block["center_of_mass"] == pytest.approx([0.05, 0.1, 0.15])
    assert block["inertia"] == pytest.approx([0.065, 0, 0, 0.05, 0, 0.025])
    assert "center of mass      (0.05, 0.1, 0.15)" in lissom("check", scene).stdout


def test_a_scene_without_tets_is_written_in_every_format(lissom, tmp_path):
    scene = save(tmp_path, scene_of(BLOCK | {"angular_velocity": [0, 0, 1]}))
    for extension in ("npz", "csv", "pvd"):
        assert "vertices: 8\n" in lissom("run", scene, "--out", f"out.{extension}").stdout
    result = np.load(tmp_path / "out.npz")
    assert result["tet_positions"].shape == (8, 3) and result["tets"].shape == (0, 4)
    assert result["stress"].shape == (1, 0, 6) and not result["surface/von_mises"].any()
    assert json.loads(result["metadata_json"].item())["rigid_vertex_count"] == 8

    centre = np.array([0.05, 0.1, 0.15])
    fall = np.outer(G * TIMES * (TIMES + DT) / 2, [0, 0, -1])
    assert result["position/block"] == pytest.approx(centre + fall, abs=1e-6)
    turns = turned(result["orientation/block"])
    assert turns.as_rotvec() == pytest.approx(np.outer(TIMES, [0, 0, 1]), abs=1e-4)
    posed = turns[-1].apply(result["rest_positions"] - centre) + result["position/block"][-1]
    assert result["positions"][-1] == pytest.approx(posed, abs=1e-6)

    row = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))[-1]
    assert [float(row[f"orientation/block/{part}"]) for part in "wxyz"] == list(
        result["orientation/block"][-1]
    )
    frame = frames_of(tmp_path, "bodies")[-1]
    assert np.array_equal(frame.points, result["positions"][-1])
    assert np.array_equal(frame.cells_dict["triangle"], result["faces"])
    assert np.array_equal(frame.field_data["orientation/block"].ravel(), result["orientation/block"][-1])
    lissom("view", "out.npz")


def test_a_series_has_tets_and_triangles(lissom, tmp_path):
    lissom("run", save(tmp_path, scene_of(BLOCK, PAD)), "--out", "out.pvd")
    frame = frames_of(tmp_path, "bodies")[0]
    assert len(frame.points) == len(frame.point_data["contact_pressure"]) == 8 + 5**3
    assert [(cells.type, len(cells)) for cells in frame.cells] == [("tetra10", 48), ("triangle", 12)]
    assert [set(bodies) for bodies in frame.cell_data["body"]] == [{1}, {0}]
    assert frame.cells[0].data.min() == 8 and frame.cells[1].data.max() == 7


def test_a_drive_and_a_sensor_read_the_weight_that_hangs_from_a_block(lissom, tmp_path):
    scene = scene_of(
        BLOCK | {"attach": ["lid"]},
        PAD,
        selectors={
            "lid": {"body": "pad", "box": {"min": [0, 0, 0.1], "max": [2, 1, 1]}},
            "rail": {"body": "block"},
        },
        dirichlet=[{"selector": "rail", "components": [0, 0, None]}],
        drives=[
            {"name": "lift", "body": "block", "direction": [0, 0, 1], "distance": 0.01, "max_force": 500}
        ],
        sensors=[{"name": "wrist", "sum": ["block"], "at": [0, 0.05, 0]}],
        simulation={"static": True},
    )
    done = lissom("run", save(tmp_path, scene), "--out", "out.npz")
    result = load(tmp_path / "out.npz")[0]
    assert result["drive_force/lift"] == pytest.approx([7 * G], rel=1e-3)
    assert result["drive_distance/lift"] == pytest.approx([0.01], rel=1e-2)
    assert result["force/block"][0] == pytest.approx([0, 0, -G], abs=1e-2)
    assert result["torque/wrist"][0] == pytest.approx([0, 1.05 * G, 0], abs=1e-2)
    assert result["position/wrist"][0] == pytest.approx([0, 0.05, 0.01], abs=1e-4)
    assert not result["collider_force/block"].any()
    assert "drive_force/lift: 68." in done.stdout and "force/wrist: " in done.stdout


@pytest.fixture
def recorded(tmp_path):
    (tmp_path / "log.csv").write_text("t,x,y,z,yaw (deg)\n0,5,0,0,0\n0.04,5,0.02,0,8\n")
    tool = {"name": "tool", "kind": "box", "min": [0, 0, 0], "max": [1, 1, 1], "motion": {"path": "log.csv"}}
    return save(tmp_path, scene_of(PAD, contact={"colliders": [tool]}))


def test_a_moving_collider_is_posed_in_each_frame(lissom, recorded, tmp_path):
    lissom("run", recorded, "--out", "out.npz")
    result = np.load(tmp_path / "out.npz")
    places = np.array([5, 0, 0]) + np.outer(TIMES, [0, 0.5, 0])
    turns = Rotation.from_rotvec(np.outer(200 * TIMES, [0, 0, 1]), degrees=True)
    assert result["position/tool"] == pytest.approx(places)
    assert turned(result["orientation/tool"]).as_matrix() == pytest.approx(turns.as_matrix())
    assert list(result["collider/tool/start_position"]) == [5, 0, 0]

    for _ in range(2):  # the second run must clear the first one's files away
        lissom("run", recorded, "--out", "out.pvd")
    assert len(list((tmp_path / "out_frames").iterdir())) == 2 * STEPS
    for frame, turn, place in zip(frames_of(tmp_path, "colliders"), turns, places, strict=True):
        assert frame.points == pytest.approx(turn.apply(result["collider/tool/vertices"]) + place)


def test_a_result_does_not_replace_the_record(lissom, recorded, tmp_path):
    before = (tmp_path / "log.csv").read_text()
    assert "it is the input" in lissom("run", recorded, "--out", "log.csv", status=2).stderr
    assert (tmp_path / "log.csv").read_text() == before
