"""`lissom mesh FOLDER`, and `lissom.assets`."""

import json
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from surfaces import IRREGULAR, blocks, both, box, moved, save

import lissom
from lissom import assets
from lissom.__main__ import main

CELLS = 30


@pytest.fixture(scope="module")
def built(program, tmp_path_factory):
    """A folder with shapes/ and their assets.npz, and the command that made it."""
    folder = tmp_path_factory.mktemp("library")
    for name, surface in {
        "box": box(),
        "toys/pebble": moved(IRREGULAR["pebble"](around=16), scale=1000),
        "open": (box()[0], box()[1][1:]),
        "overlap": both(box(), moved(box(), 0.2)),
        "pair": both(box(), moved(box(), 1.5)),
        ".hidden/box": box(),
    }.items():
        save(folder / "shapes" / f"{name}.obj", surface)
    (folder / "shapes/broken.obj").write_text("v 0 0 0\nf 1 2 3\n")
    (folder / "shapes/notes.txt").write_text("no mesh")
    flags = f"--out assets.npz --cells {CELLS} --decimate 150 --volume-error 12 --threads 2 --json"
    done = subprocess.run(
        [program, "mesh", "shapes", *flags.split()], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return folder, done


@pytest.fixture
def library(built):
    return assets.load(built[0] / "assets.npz")


@pytest.fixture
def mesh(built, tmp_path, monkeypatch, capfd):
    """Runs the command beside a copy of the library and a folder with one box."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(built[0] / "assets.npz", tmp_path)
    save(tmp_path / "shapes/box.obj", box())

    def run(words, status=0):
        done, printed = main(["mesh", *words.split()]), capfd.readouterr()
        assert done == status, printed.err
        return printed

    return run


def test_each_rejection_has_its_filter_and_its_reason(built, library):
    expected = {
        "broken": ("unreadable", "broken.obj"),
        "open": ("closed_surface", "4 open edges"),
        "overlap": ("volume", "more than 12 %"),
        "pair": ("components", "2 pieces"),
    }
    assert [one.id for one in library.rejections] == list(expected)
    for one in library.rejections:
        assert one.filter == expected[one.id][0] and expected[one.id][1] in one.reason
        assert f"{one.id}: rejected ({one.filter}): {one.reason}\n" in built[1].stderr
    assert "shapes" not in library.rejections[0].reason
    assert re.search(r"passed over 2 .*: \.hidden, notes\.txt", built[1].stderr)
    summary = json.loads(built[1].stdout)
    assert (summary["accepted"], summary["rejected"], summary["rejected/volume"]) == (2, 4, 1)


def test_an_asset_fills_its_source_with_edges_of_a_cell(library):
    assert [asset.id for asset in library] == ["box", "toys/pebble"]
    corners = library["box"].vertices[library["box"].tets]
    volumes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6
    assert volumes.min() > 0 and volumes.sum() == pytest.approx(0.48, rel=0.02)
    edge = library["box"].statistics["edge"]
    assert 0.48 / edge**3 + 3.76 / (2 * edge**2) == pytest.approx(CELLS)
    assert np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1).mean() == pytest.approx(edge, rel=0.3)
    pebble = library["toys/pebble"].statistics
    assert pebble["decimated_triangles"] <= 150 < pebble["source_triangles"]


def test_an_asset_depends_on_neither_its_neighbours_nor_the_threads(mesh, library, tmp_path):
    mesh(f"shapes --out alone.npz --cells {CELLS} --threads 1")
    (alone,) = assets.load("alone.npz")
    assert np.array_equal(alone.vertices, library["box"].vertices) and alone.split == library["box"].split
    library.save("again.npz")
    assert (tmp_path / "again.npz").read_bytes() == (tmp_path / "assets.npz").read_bytes()


def test_splits_follow_the_id_and_keep_their_shares(mesh):
    # SHA-256 of "abc" starts with 0xba78, which is 0.728 of the way.
    assert [assets.split_of("abc", shares) for shares in ((73, 0, 27), (72, 1, 27), (7, 0, 3))] == list(
        assets.SPLITS
    )
    counts = Counter(assets.split_of(f"thing/{number}") for number in range(10_000))
    assert [counts[name] for name in assets.SPLITS] == pytest.approx([8000, 1000, 1000], abs=120)
    mesh(f"shapes --out held.npz --cells {CELLS} --splits 0 1 0")
    assert [len(assets.load("held.npz").split(name)) for name in assets.SPLITS] == [0, 1, 0]


def test_a_library_is_listed_and_gives_up_a_mesh(mesh, library):
    lines = mesh("assets.npz").out.splitlines()
    assert lines[1].split()[:4] == [
        "box",
        library["box"].split,
        *(str(len(array)) for array in library["box"].mesh.values()),
    ]
    assert "pair rejected (components): the tets form 2 pieces" in [" ".join(line.split()) for line in lines]
    with np.load("assets.npz") as archive:
        assert json.loads(mesh("assets.npz --json").out) == json.loads(archive["index_json"].item())
        mesh("assets.npz --id toys/pebble --out pebble.msh")
        points, tets = lissom.read_mesh("pebble.msh")
        assert np.array_equal(points, archive["vertices/1"]) and np.array_equal(tets, archive["tets/1"])


def test_a_slit_within_a_cell_joins_two_sheets(mesh, tmp_path):
    hairpin = [[[1], [1], [1]], [[1], [0], [1]]]
    save(tmp_path / "shapes/slit.obj", blocks(hairpin, (0, 0.3, 1.5), (0, 0.3, 0.36, 0.8), (0, 0.5)))
    assert "slit: rejected (joined_sheets)" in mesh(f"shapes --out strict.npz --cells {CELLS}").err
    mesh(f"shapes --out lax.npz --cells {CELLS} --joined-cells {CELLS}")
    joined = {one.id: one.statistics["carrier"]["joined_cells"] for one in assets.load("lax.npz")}
    assert joined["box"] == 0 < joined["slit"]


def test_coverage_is_judged_on_the_carrier_that_a_scene_gets(mesh, library, program, tmp_path):
    mesh("assets.npz --id box --out box.msh")
    (tmp_path / "box.yaml").write_text(
        "bodies:\n"
        "  - mesh: {path: box.msh}\n"
        "    material: {young: 1.0e5, poisson: 0.4, density: 500}\n"
        f"    carrier: {{cells: {CELLS}}}\n"
        "solver: {dt: 0.01}\n"
        "simulation: {steps: 1}\n"
    )
    checked = json.loads(subprocess.check_output([program, "check", "box.yaml", "--json"]))["bodies"][0][
        "carrier"
    ]
    for name, value in library["box"].statistics["carrier"].items():
        assert value == pytest.approx(checked[name])
    assert checked["cell_size"] == pytest.approx([library["box"].statistics["edge"]] * 3, rel=0.5)
    words = f"shapes --out covered.npz --cells {CELLS} --corner-share "
    assert "rejected (coverage)" in mesh(words + str(1.01 * checked["least_corner_share"]), 3).err
    mesh(words + str(0.99 * checked["least_corner_share"]))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (f"shapes --out assets.npz --cells {CELLS} --least-angle 70", 3, "rejected (dihedral_angle)"),
        ("shapes --out assets.npz --time-limit 0.01", 3, "rejected (meshing): fTetWild did not finish"),
        ("shapes --out assets.npz --splits 0 0 0", 2, "--splits are all 0"),
        ("shapes --out assets.npz --edge 1", 2, "--edge does not apply to a folder"),
        ("shapes --out box.msh", 2, "must be .npz"),
        ("shapes", 2, "--out assets.npz"),
        ("assets.npz --out box.msh", 2, "needs the --id"),
        ("assets.npz --out box.msh --id toys/peble", 2, "toys/pebble"),
        ("assets.npz --out box.msh --id pair", 2, "rejected 'pair' (components)"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(mesh, built, tmp_path, words, status, message):
    assert message in mesh(words, status).err
    assert (tmp_path / "assets.npz").read_bytes() == (built[0] / "assets.npz").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["assets.npz", "shapes"]


def test_a_folder_needs_meshes_with_distinct_ids(mesh, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no mesh file" in mesh("empty --out assets.npz", 2).err
    (tmp_path / "shapes/box.stl").touch()
    assert "both have the id 'box'" in mesh("shapes --out assets.npz", 2).err


@pytest.mark.parametrize(
    ("index", "arrays", "message"),
    [
        ({"version": 2}, {}, "version 2 .* reads up to version 1"),
        ({"format": "other"}, {}, "no asset library"),
        ({}, {"tets/0": np.array([[0, 1, 2, 10**6]], np.int32)}, "'box' is no tet mesh"),
        ({}, {"vertices/0": np.array([None])}, "damaged"),
    ],
)
def test_another_version_or_a_changed_archive_is_refused(built, library, tmp_path, index, arrays, message):
    with np.load(built[0] / "assets.npz") as archive:
        changes = arrays | {"index_json": json.dumps(library.index() | index).encode()}
        np.savez(tmp_path / "changed.npz", **{**archive, **changes})
    with pytest.raises(lissom.InputError, match=f"changed.npz: .*{message}"):
        assets.load(tmp_path / "changed.npz")


def test_a_cut_or_missing_archive_is_refused(built, tmp_path):
    (tmp_path / "cut.npz").write_bytes((built[0] / "assets.npz").read_bytes()[:-100])
    for name, message in (("cut.npz", "damaged"), ("absent.npz", "cannot be read")):
        with pytest.raises(lissom.InputError, match=message):
            assets.load(tmp_path / name)
