"""Colliders and starts that overlap, through `check` and in each format."""

import json
import xml.etree.ElementTree as ET

import meshio
import numpy as np
import pytest
from bar_scene import bar, load, save, snapshot

COLLIDERS = [
    {"name": "floor", "normal": [0, 3, 4], "offset": -1},
    {"name": "ball", "kind": "sphere", "center": [0, 0, 2], "radius": 0.5},
    {"name": "rod", "kind": "capsule", "from": [1, 0, 0], "to": [1, 1, 0], "radius": 0.1},
    {"name": "room", "kind": "box", "min": [-3, -3, -3], "max": [3, 3, 3], "outside": False},
]
NAMES = [collider["name"] for collider in COLLIDERS]


@pytest.fixture
def scene(tmp_path):
    return save(tmp_path, bar() | {"contact": {"d_hat": 1e-4, "colliders": COLLIDERS}})


def test_check_describes_contact(lissom, scene):
    found = json.loads(lissom("check", scene, "--json").stdout)
    assert found["contact"]["d_hat"] == 1e-4
    assert [collider["name"] for collider in found["colliders"]] == NAMES
    assert found["colliders"][0]["normal"] == pytest.approx([0, 0.6, 0.8])
    assert found["colliders"][3]["closed"] and not found["colliders"][3]["outside"]
    sunk = lissom("check", scene, "--set", "contact.colliders.floor.offset=0").stdout
    assert "warning: body 'bar' and collider 'floor' touch or overlap at (0, 0, 0)" in sunk


def test_an_npz_has_the_colliders_beside_the_bodies(lissom, scene, tmp_path):
    lissom("run", scene, "--out", "out.npz")
    result, _ = load(tmp_path / "out.npz")
    assert list(result["collider_names"]) == NAMES
    assert list(result["collider_kinds"]) == ["plane", "sphere", "capsule", "mesh"]
    assert result["positions"].shape[1] == 5 * 3 * 3 - 3
    assert result["collider/floor/vertices"] @ result["collider/floor/normal"] == pytest.approx([-1] * 4)
    assert np.linalg.norm(result["collider/ball/vertices"] - [0, 0, 2], axis=1) == pytest.approx(0.5)
    assert list(result["collider/rod/to"]) == [1, 1, 0] and result["collider/rod/radius"] == 0.1
    assert result["collider/room/faces"].shape == (12, 3) and not result["collider/room/outside"]
    for kind in ("force", "torque", "normal_force", "friction_force"):
        assert np.array_equal(result[f"{kind}/ball"], np.zeros((5, 3)))
    assert result["surface/contact_pressure"].shape == result["surface/speed"].shape


def test_a_paraview_series_has_the_colliders_as_a_second_part(lissom, scene, tmp_path):
    for _ in range(2):
        lissom("run", scene, "--out", "out.pvd")
    parts = [entry.attrib for entry in ET.parse(tmp_path / "out.pvd").iter("DataSet")]
    assert [part["name"] for part in parts] == ["bodies", "colliders"] * 5
    assert {tmp_path / part["file"] for part in parts} == set((tmp_path / "out_frames").iterdir())
    bodies, colliders = (meshio.read(tmp_path / part["file"]) for part in parts[:2])
    assert bodies.point_data["contact_pressure"].shape == (9 * 5 * 5,)
    room = colliders.cells_dict["triangle"][colliders.cell_data["collider"][0] == 3]
    assert np.array_equal(np.abs(colliders.points[room]), np.full((12, 3, 3), 3))


def test_a_tangled_start_writes_nothing(lissom, scene, tmp_path):
    before = snapshot(tmp_path)
    done = lissom("run", scene, "--set", "contact.colliders.ball.center=[0.2, 0, 0]", status=2)
    assert "body 'bar' and collider 'ball' touch or overlap at" in done.stderr
    assert snapshot(tmp_path) == before


def test_diff_vbds_sunken_block_starts_on_its_floor(lissom, corpus, tmp_path):
    scene = corpus / "diff-vbd" / "block_on_plane" / "block_on_plane.yaml"
    done = lissom("--config", scene, "--steps", 1, "--precision", "float64", "--out", "out.npz")
    result, metadata = load(tmp_path / "out.npz")
    assert "warning (initial_overlap)" in done.stderr
    assert (
        "moved by 10.001"
        in next(w for w in metadata["warnings"] if w["kind"] == "initial_overlap")["message"]
    )
    assert result["rest_positions"][:, 2].min() == pytest.approx(-10)
    assert 0 < result["positions"][0, :, 2].min() < 1e-3
    assert result["surface/speed"].max() < 1.01 * 9.81 * metadata["dt"]
