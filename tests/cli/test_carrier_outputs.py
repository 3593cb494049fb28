"""Carriers in each format."""

import xml.etree.ElementTree as ET

import meshio
import numpy as np
import pytest
from bar_scene import bar, load, save
from numpy.testing import assert_allclose, assert_array_equal

GRIDS = {"bar": [3, 1, 1], "brick": [1, 2, 1]}
VTK_CORNERS = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]


def mixed(has_floor):
    """Two carried bodies, and between them in order a plain solid and a rigid with idle vertices."""
    scene = bar()
    solid = scene["bodies"][0]
    scene["bodies"] = [
        solid | {"carrier": {"grid": GRIDS["bar"]}},
        solid | {"name": "plain", "translate": [0, 1, 0]},
        {"name": "stone", "kind": "rigid", "mesh": bar((8, 8, 8))["bodies"][0]["mesh"], "mass": 1},
        solid | {"name": "brick", "translate": [0, 3, 0], "carrier": {"grid": GRIDS["brick"]}},
    ]
    scene["bodies"][2]["translate"] = [0, 2, 0]
    if has_floor:
        scene["contact"] = {"colliders": [{"name": "floor", "kind": "plane", "offset": -0.005}]}
    return scene


@pytest.mark.parametrize("has_floor", [False, True])
def test_every_format_tells_the_same(lissom, tmp_path, has_floor):
    for name in ("out.pvd", "out.csv", "out.npz"):
        lissom("run", save(tmp_path, mixed(has_floor)), "--out", name)
    result = load(tmp_path / "out.npz")[0]
    blocks = ["bodies", "colliders", "carriers"] if has_floor else ["bodies", "carriers"]
    last = list(ET.parse(tmp_path / "out.pvd").iter("DataSet"))[-len(blocks) :]
    assert [(int(entry.get("part")), entry.get("name")) for entry in last] == list(enumerate(blocks))
    bodies, carriers = (meshio.read(tmp_path / last[i].get("file")) for i in (0, -1))

    assert len(bodies.points) == len(result["tet_positions"]) + 9 * 5 * 5 - 45  # and the plain solid's edges
    assert_array_equal(bodies.points[result["surface_vertex_indices"]], result["positions"][-1])
    assert np.count_nonzero(bodies.point_data["fixture"] == 0) == 9

    corners = np.hstack([result[f"carrier/{name}/positions"] for name in GRIDS])
    assert_array_equal(carriers.points, corners[-1])
    assert_allclose(carriers.point_data["velocity"], (corners[-1] - corners[-2]) / 0.01, atol=1e-12)
    assert carriers.cell_data["body"][0].tolist() == [0, 0, 0, 3, 3]
    cells = (carriers.points - carriers.point_data["displacement"])[carriers.cells_dict["hexahedron"]]
    offsets = cells - cells[:, :1]
    assert_allclose(offsets / offsets[:, 6:7], [VTK_CORNERS] * 5, atol=1e-12)
    assert_allclose(offsets[:, 6], [[0.4 / 3, 0.1, 0.1]] * 3 + [[0.4, 0.05, 0.1]] * 2)

    header, *rows = (line.split(",") for line in (tmp_path / "out.csv").read_text().splitlines())
    table = dict(zip(header, np.array(rows, float).T, strict=True))
    assert ("penetration" in table) == ("truncation_fraction" in table) == has_floor
    for kind in ("carrier_edge_ratio", "tet_edge_ratio", "inverted_cells", "inverted_tets"):
        assert [name for name in header if name.startswith(kind)] == [f"{kind}/{name}" for name in GRIDS]
        assert_array_equal(table[f"{kind}/bar"], result[f"{kind}/bar"])
        assert bodies.field_data[f"{kind}/bar"] == result[f"{kind}/bar"][-1]
    assert table["carrier_edge_ratio/bar"][-1] > 1.001


def test_a_later_series_removes_the_carriers_frames(lissom, tmp_path):
    for scene in (mixed(False), bar()):
        lissom("run", save(tmp_path, scene), "--out", "out.pvd", "--steps", 1)
    assert [file.name for file in (tmp_path / "out_frames").iterdir()] == ["run2_000000.vtu"]
