"""Bonds through `check`, in each format, and as bad input."""

import json
import re
import xml.etree.ElementTree as ET

import meshio
import numpy as np
import pytest
from bar_scene import load, save
from bond_scenes import ACROSS, SIDE, THICKNESS, TOUGHNESS, box, glued, label, peel, seamed, sheet, strip
from contact_scenes import block, held


def with_bond(scene, **keys):
    bond = {key: value for key, value in (scene["bonds"][0] | keys).items() if value is not None}
    return scene | {"bonds": [bond]}


def with_bodies(scene, *bodies):
    return scene | {"bodies": [*scene["bodies"], *bodies]}


def twice(scene):
    return scene | {"bonds": [*scene["bonds"], scene["bonds"][0] | {"name": "again"}]}


SEAM = seamed(strip(), ACROSS)
LINE = {"box": ACROSS["box"]}
BAD = {
    "a bond needs 'to'": with_bond(label(), to=None),
    "the nearest is 'floor'": with_bond(label(), to="flor"),
    "holds nothing": with_bond(label(), toughness=0),
    "toughness": with_bond(label(), toughness=-1),
    "strength": with_bond(label(), strength=None),
    "check their units": with_bond(label(), toughness=1e-300, strength=1e100),
    "'floor'": with_bond(label(), name="floor"),
    "holds no whole face": glued(label(), box("label", high=(-SIDE / 2, 9, 9)), "floor"),
    "move them together": label(lift=0.1),
    "lies flat against": label(collider={"name": "wall", "normal": [1, 0, 0], "offset": -SIDE / 2 - 1e-3}),
    "which has no pose": label() | {"sensors": [{"name": "gauge", "sum": ["glue"], "on": "glue"}]},
    "remove 'to', or 'seam'": with_bond(SEAM, to="film"),
    "a seam is a line": seamed(strip(), {"body": "film"}),
    "no line of inner edges": seamed(strip(), box("film", high=(9, 0, 9))),
    "runs along an earlier seam": twice(SEAM),
    "a seam lies in one film": seamed(
        with_bodies(strip(), sheet("next", (SIDE, SIDE), (2, 2), (0, 0, 1))), LINE
    ),
    "only a film can have a seam": seamed(with_bodies(strip(), block(at=(1, 0, 0))), {"body": "cube"}),
    "the seam cannot tear": SEAM | {"bodies": [SEAM["bodies"][0] | {"limiter": "projection"}]},
}


@pytest.mark.parametrize("words", BAD)
def test_bad_input_is_refused(lissom, tmp_path, words):
    message = lissom("run", save(tmp_path, BAD[words]), "--out", "out.npz", status=2).stderr
    assert words in message
    assert re.search(r"scene\.\w+:\d+", message)
    assert not (tmp_path / "out.npz").exists()


def test_check_describes_glue_and_seams(lissom, tmp_path):
    glue, seam = (
        json.loads(lissom("check", save(tmp_path, scene), "--json").stdout)["bonds"][0]
        for scene in (label(), SEAM)
    )
    assert (glue["kind"], glue["to"], glue["vertices"]) == ("glue", "floor", 25)
    assert (glue["area"], glue["breaking_opening"]) == pytest.approx((SIDE**2, 2 * TOUGHNESS / 1e5))
    assert (seam["kind"], seam["body"], seam["vertices"]) == ("seam", "film", 9)
    assert seam["area"] == pytest.approx(SIDE * THICKNESS)


@pytest.mark.parametrize("mend", ["edge", "strength"])
def test_either_mend_silences_the_warning_of_a_coarse_mesh(lissom, tmp_path, mend):
    def report(**sizes):
        return lissom("check", save(tmp_path, peel(90, **sizes))).stdout

    sizes = {"edge": 2.5e-3, "strength": 1e6}
    found = re.search(r"refine the edges to (?P<edge>\S+), .* to (?P<strength>\S+),", report(**sizes))
    assert "too coarse" not in report(**sizes | {mend: float(found[mend])})


def test_damage_is_in_every_format(lissom, tmp_path):
    breaking = 2 * TOUGHNESS / 1e5
    scene = held(label(dt=0.5, steps=1), "grip", {"body": "label"}, components=[0, 0, f"{breaking}*t"])
    path, damage = save(tmp_path, scene), 0.49 / 0.99
    for name in ("out.pvd", "out.csv", "out.npz"):
        summary = dict(line.split(": ") for line in lissom("run", path, "--out", name).stdout.splitlines())
    assert float(summary["bonded_area/glue"]) == pytest.approx(SIDE**2)
    assert load(tmp_path / "out.npz")[0]["surface/bond_damage"] == pytest.approx(damage)
    frame = meshio.read(tmp_path / next(ET.parse(tmp_path / "out.pvd").iter("DataSet")).get("file"))
    assert frame.point_data["bond_damage"] == pytest.approx(damage)
    header, row = (line.split(",") for line in (tmp_path / "out.csv").read_text().splitlines())
    assert float(row[header.index("dissipated/glue")]) == pytest.approx(damage * TOUGHNESS * SIDE**2)


@pytest.mark.parametrize("kind", ["glue", "seam"])
def test_threads_change_no_byte(lissom, tmp_path, kind):
    """Enough points that the links' sums are shared out."""
    if kind == "glue":
        scene = peel(90, across=4)
        scene["simulation"]["steps"] = 16
    else:
        scene = seamed(strip((8, 70), components=("0.003*t", "0.001*t", 0), steps=3), ACROSS)
    results = []
    for threads in (1, 2):
        lissom("run", save(tmp_path, scene), "--out", "out.npz", "--threads", threads)
        results.append(load(tmp_path / "out.npz")[0])
    assert results[0]["surface/bond_damage"].max() > 0.1
    for name in results[0].keys() - {"step_seconds", "metadata_json"}:
        assert np.array_equal(results[0][name], results[1][name]), name
