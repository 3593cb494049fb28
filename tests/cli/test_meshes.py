"""Files written by meshio, an independent program, and VTU's appended forms, which it cannot write.

And scenes that rest on what a file says: its seams, ties and sides.
"""

import base64
import itertools
import json
import lzma
import random
import subprocess
import zlib

import meshio
import numpy as np
import pytest

SIZE = np.array([1.0, 2.0, 3.0])
CORNERS = SIZE * [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]
TETS = np.array([[0, 1, 2, 6], [0, 2, 3, 6], [0, 3, 7, 6], [0, 7, 4, 6], [0, 4, 5, 6], [0, 5, 1, 6]])
QUADS = np.array([[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]])
TRIANGLES = np.concatenate([QUADS[:, :3], QUADS[:, [0, 2, 3]]])


def second_order():
    pairs = list(itertools.combinations(range(8), 2))
    points = np.concatenate([CORNERS, CORNERS[np.array(pairs)].mean(axis=1)])
    edges = [(0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3)]
    middles = [[8 + pairs.index(tuple(sorted(tet[[a, b]]))) for a, b in edges] for tet in TETS]
    return points, np.hstack([TETS, middles])


# Each fills or bounds the same brick.
CELLS = {
    "tetra": (CORNERS, TETS),
    "tetra10": second_order(),
    "hexahedron": (CORNERS, np.arange(8).reshape(1, 8)),
    "wedge": (CORNERS, np.array([[0, 1, 2, 4, 5, 6], [0, 2, 3, 4, 6, 7]])),
    "pyramid": (np.vstack([CORNERS, SIZE / 2]), np.hstack([QUADS[:, ::-1], np.full((6, 1), 8)])),
    "triangle": (CORNERS, TRIANGLES),
    "quad": (CORNERS, QUADS),
}
EVERY = " ".join(CELLS)
BOTH = [{"binary": False}, {"binary": True}]
VTU_FORMS = [{"binary": False}] + [
    {"compression": compression, "header_type": header}
    for compression in (None, "zlib", "lzma")
    for header in ("UInt32", "UInt64")
]

# The extension, the writer, its variants, and the cells that it can write.
WRITERS = [
    ("msh", meshio.gmsh.write, [{"fmt_version": v, **b} for v in ("2.2", "4.0", "4.1") for b in BOTH], EVERY),
    ("mesh", meshio.medit.write, [{}], EVERY.replace("tetra10", "")),
    ("meshb", meshio.medit.write, [{}], EVERY.replace("tetra10", "")),
    ("node", meshio.tetgen.write, [{}], "tetra"),
    ("vtk", meshio.vtk.write, [{"fmt_version": v, **b} for v in ("4.2", "5.1") for b in BOTH], EVERY),
    ("vtu", meshio.vtu.write, VTU_FORMS, EVERY),
    ("inp", meshio.abaqus.write, [{}], EVERY.replace("pyramid", "")),
    ("stl", meshio.stl.write, BOTH, "triangle"),
    ("obj", meshio.obj.write, [{}], "triangle quad"),
    ("ply", meshio.ply.write, BOTH, "triangle quad"),
]
FORMS = [
    pytest.param(
        extension, write, options, cells.split(), id="-".join([extension, *map(str, options.values())])
    )
    for extension, write, variants, cells in WRITERS
    for options in variants
]


@pytest.fixture
def check(lissom):
    return lambda path: json.loads(lissom("check", path, "--json").stdout)


def assert_is_the_brick(found):
    assert found["volume"] == pytest.approx(6)
    assert found["area"] == pytest.approx(22)
    assert found["triangles"] == 12
    assert found["bounds"] == {"min": [0, 0, 0], "max": [1, 2, 3]}


@pytest.mark.parametrize(("extension", "write", "options", "kinds"), FORMS)
def test_every_form_that_meshio_writes(check, tmp_path, extension, write, options, kinds):
    for kind, (real, integer) in itertools.product(kinds, [(np.float64, np.int64), (np.float32, np.int32)]):
        if options.get("fmt_version") in ("2.2", "4.0", "4.1"):
            real = np.float64  # meshio's Gmsh writers declare doubles whatever they are given
        points, cells = CELLS[kind]
        path = tmp_path / f"{kind}.{extension}"
        write(path, meshio.Mesh(points.astype(real), [(kind, cells.astype(integer))]), **options)
        found = check(path)
        assert_is_the_brick(found)
        assert (found["tets"] == 0) == (kind in ("triangle", "quad"))
        assert not any("winding" in note for note in found["notes"])


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.msh", {"file_format": "gmsh22", **b}) for b in BOTH]
    + [("a.vtk", {"file_format": form, **b}) for form in ("vtk", "vtk42") for b in BOTH]
    + [("a.mesh", {}), ("a.meshb", {}), ("a.ele", {}), ("a.vtu", {})],
)
def test_regions_become_groups(check, tmp_path, name, options):
    regions = {"gmsh:physical": [np.array([3, 3, 5, 5, 5, 5])]}
    mesh = meshio.Mesh(CORNERS, [("tetra", TETS)], cell_data=regions)
    if name.endswith(("vtk", "vtu")):
        mesh.point_data["velocity"] = CORNERS
    mesh.write(tmp_path / name, **options)
    assert {group["name"]: group["volume"] for group in check(name)["groups"]} == pytest.approx(
        {"3": 2, "5": 4}
    )


def test_abaqus_sets_become_groups(check, tmp_path):
    sets = {"point_sets": {"Foot": np.arange(4)}, "cell_sets": {"Half": [np.arange(3)]}}
    meshio.Mesh(CORNERS, [("tetra", TETS)], **sets).write(tmp_path / "a.inp")
    groups = {group["name"]: group for group in check("a.inp")["groups"]}
    assert groups["Foot"]["vertices"] == 4
    assert groups["Half"]["volume"] == pytest.approx(3)


COMPRESSORS = {"": None, "vtkZLibDataCompressor": zlib.compress, "vtkLZMADataCompressor": lzma.compress}


def appended_vtu(encoding="raw", compressor="", header="UInt32", order="<", edit=lambda sizes: sizes):
    """The brick's tets. Compressed arrays come in several blocks; `edit` may falsify their headers."""
    encode = base64.b64encode if encoding == "base64" else bytes
    arrays = {
        "points": ("Float64", CORNERS),
        "connectivity": ("Int64", TETS),
        "offsets": ("Int32", 4 * np.arange(1, 7)),
        "types": ("UInt8", np.full(6, 10)),
    }
    tags, data, block = {}, b"", 64

    def stored(kind, values):
        return np.asarray(values, np.dtype(kind.lower()).newbyteorder(order)).tobytes()

    for name, (kind, values) in arrays.items():
        components = 'NumberOfComponents="3"' if name == "points" else ""
        tags[name] = (
            f'<DataArray type="{kind}" Name="{name}" {components} format="appended" offset="{len(data)}"/>'
        )
        raw = stored(kind, values)
        if compressor:
            blocks = [COMPRESSORS[compressor](raw[at : at + block]) for at in range(0, len(raw), block)]
            sizes = edit([len(blocks), block, len(raw) % block, *map(len, blocks)])
            data += encode(stored(header, sizes)) + encode(b"".join(blocks))
        else:
            data += encode(stored(header, edit([len(raw)])) + raw)
    head = f"""<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{"Big" if order == ">" else "Little"}Endian"
 header_type="{header}" compressor="{compressor}">
<UnstructuredGrid><Piece NumberOfPoints="8" NumberOfCells="6">
<Points>{tags["points"]}</Points><Cells>{tags["connectivity"]}{tags["offsets"]}{tags["types"]}</Cells>
</Piece></UnstructuredGrid>
<AppendedData encoding="{encoding}">
 _"""
    return head.encode() + data + b"\n</AppendedData>\n</VTKFile>\n"


@pytest.mark.parametrize("encoding", ["raw", "base64"])
@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_appended_vtu(check, tmp_path, encoding, compressor):
    for header, order in itertools.product(["UInt32", "UInt64"], "<>"):
        (tmp_path / "a.vtu").write_bytes(appended_vtu(encoding, compressor, header, order))
        assert_is_the_brick(check("a.vtu"))


@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_vtu_sizes_that_promise_too_much(lissom, tmp_path, compressor):
    for place in range(4 if compressor else 1):

        def inflate(sizes, place=place):
            return [10**12 if i == place else size for i, size in enumerate(sizes)]

        (tmp_path / "a.vtu").write_bytes(appended_vtu(compressor=compressor, header="UInt64", edit=inflate))
        message = lissom("check", "a.vtu", status=2).stderr
        assert "a.vtu:5: the header promises" in message
        assert str(10**12) in message


@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_damaged_vtu_data_is_read_or_refused(program, tmp_path, compressor):
    generator = random.Random(1)
    whole = appended_vtu(compressor=compressor)
    for trial in range(40):
        at = generator.randrange(whole.index(b" _"), len(whole))
        rest = b"" if trial % 4 == 0 else generator.randbytes(1) + whole[at + 1 :]
        (tmp_path / "a.vtu").write_bytes(whole[:at] + rest)
        done = subprocess.run([program, "check", tmp_path / "a.vtu"], capture_output=True, timeout=60)
        assert done.returncode in (0, 2), done.stderr


FILM = {"young": 2e8, "poisson": 0.0, "density": 900, "thickness": 2e-4}
AROUND, RADIUS = 16, 0.04


@pytest.fixture
def run(lissom, tmp_path):
    """Gives a scene's result, or the message with which it is refused."""

    def run_scene(scene, status=0):
        whole = {
            "body_force": [0, 0, 0],
            "solver": {"dt": 0.05, "integrator": "euler"},
            "simulation": {"steps": 12},
        } | scene
        (tmp_path / "scene.json").write_text(json.dumps(whole))
        done = lissom("run", "scene.json", "--out", "result.npz", status=status)
        return done.stderr if status else dict(np.load(tmp_path / "result.npz"))

    return run_scene


def sleeve():
    """A tube of one row of cells, whose first two vertices are there again at the end."""
    angles = np.repeat(2 * np.pi * np.arange(AROUND + 1) / AROUND, 2)
    points = np.column_stack([RADIUS * np.cos(angles), RADIUS * np.sin(angles), [0, 0.02] * (AROUND + 1)])
    faces = 2 * np.arange(AROUND)[:, None, None] + np.array([[0, 2, 3], [0, 3, 1]])
    return points, faces.reshape(-1, 3)


def sleeve_scene(mesh, **keys):
    body = {"name": "tube", "kind": "film", "mesh": mesh, "material": FILM} | keys
    return {"bodies": [body], "loads": [{"body": "tube", "pressure": -20}]}


def sleeve_arrays():
    points, faces = sleeve()
    return {"vertices": points.tolist(), "elements": faces.tolist()}


@pytest.mark.parametrize("name", ["a.obj", "a.ply", "a.vtk", "a.vtu", "a.mesh", "a.inp", "a.stl", "arrays"])
def test_a_welded_sleeve_bears_its_hoop_stress(run, tmp_path, name):
    points, faces = sleeve()
    if name != "arrays":
        meshio.Mesh(points, [("triangle", faces.astype(np.int32))]).write(tmp_path / name)
    positions = run(sleeve_scene(sleeve_arrays() if name == "arrays" else name))["positions"]
    assert positions.shape[1] == 2 * AROUND
    radius = np.linalg.norm(positions[-1, :, :2], axis=1).mean()
    tension = 20 * RADIUS * np.cos(np.pi / AROUND)
    assert radius - RADIUS == pytest.approx(RADIUS * tension / (2e8 * 2e-4), rel=0.02)


def test_a_slit_that_is_kept_opens(run):
    end = run(sleeve_scene(sleeve_arrays() | {"weld": "none"}))["positions"][-1]
    assert np.linalg.norm(end[0] - end[2 * AROUND]) > RADIUS / 10


def test_numbers_never_shift_with_a_weld(run):
    points, faces = sleeve()
    order = np.roll(np.arange(len(points)), 2)  # the repeats come first
    mesh = {"vertices": points[order].tolist(), "elements": np.argsort(order)[faces].tolist()}

    def pinned(status=0, **selector):
        scene = sleeve_scene(mesh) | {"selectors": {"pin": selector}, "dirichlet": [{"selector": "pin"}]}
        result = run(scene, status)
        if status:
            return result
        end = result["positions"][-1]
        return end[abs(np.linalg.norm(end[:, :2], axis=1) - RADIUS) < 1e-8]

    assert pinned(indices=[1]) == pytest.approx(points[order][[1]], abs=1e-8)
    assert "numbering: given" in pinned(2, indices=[10])
    assert pinned(indices=[10], numbering="given") == pytest.approx(points[order][[10]], abs=1e-8)
    assert pinned(indices=[10], numbering="welded") == pytest.approx(points[order][[12]], abs=1e-8)
    message = run(sleeve_scene(mesh, positions=mesh["vertices"]), 2)
    assert "leave out their rows (2, 3)" in message
    assert "weld: none" in message


def deck_nodes(points):
    return "*Node\n" + "".join(f"{i + 1}, {x}, {y}, {z}\n" for i, (x, y, z) in enumerate(points))


def hung_bricks(folder, width):
    """A brick of 6 g, and one that hangs from it by a tie and has this share of its width."""
    low = (CORNERS * [width, width, 1] + SIZE * [(1 - width) / 2, (1 - width) / 2, -1]) / 100
    deck = "".join(
        f"*Part, name={name}\n{deck_nodes(points)}*Element, type=C3D8\n1, 1, 2, 3, 4, 5, 6, 7, 8\n*End Part\n"
        f"*Instance, name={name}, part={name}\n*End Instance\n"
        for name, points in {"High": CORNERS / 100, "Low": low}.items()
    )
    (folder / "bricks.inp").write_text(
        deck + "*Surface, name=Roof\nHigh.1, S2\n*Surface, name=Sole\nHigh.1, S1\n"
        "*Surface, name=Lid\nLow.1, S2\n*Tie, name=Joint\nLid, Sole\n"
    )
    material = {"young": 1e6, "poisson": 0.3, "density": 1000}
    return {
        "bodies": [{"name": "bricks", "mesh": {"path": "bricks.inp"}, "material": material}],
        "selectors": {"roof": {"group": "Roof"}},
        "dirichlet": [{"selector": "roof"}],
        "body_force": [0, 0, -10],
    }


def test_a_tie_carries_the_weight_below_it(run, tmp_path):
    assert abs(run(hung_bricks(tmp_path, 1))["force/roof"][-1, 2]) == pytest.approx(0.12, rel=1e-3)


def test_a_bond_stands_in_for_a_tie_that_is_refused(run, tmp_path):
    scene = hung_bricks(tmp_path, 0.5)
    assert "constraints: ties" in run(scene, 2)
    scene["bodies"][0]["mesh"]["constraints"] = "ties"
    scene["selectors"]["lid"] = {"group": "Lid"}
    scene["bonds"] = [{"selector": "lid", "to": "bricks", "toughness": 1e3, "strength": 1e6}]
    assert abs(run(scene)["force/roof"][-1, 2]) == pytest.approx(0.075, rel=1e-2)


@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.parametrize(("side", "upward"), [("SPOS", -1), ("SNEG", 1)])
def test_a_pressure_pushes_on_the_side_that_is_named(run, tmp_path, side, upward, is_cut):
    (tmp_path / "shell.inp").write_text(
        deck_nodes([(x, y, 0) for y in (0, 1) for x in (0, 1, 2)])
        + "*Element, type=S4R, elset=All\n1, 1, 2, 5, 4\n2, 2, 3, 6, 5\n"
        + f"*Surface, name=Side\nAll, {side}\n*Surface, name=Middle\n1, E2\n"
    )
    scene = {
        "bodies": [{"name": "shell", "kind": "film", "mesh": "shell.inp", "material": FILM}],
        "selectors": {"all": {"body": "shell"}, "side": {"group": "Side"}, "middle": {"group": "Middle"}},
        "loads": [{"selector": "side", "pressure": 0.18}],
        "bonds": [{"selector": "middle", "seam": True, "toughness": 0}] * is_cut,
        "simulation": {"steps": 1},
    }
    # The film has 0.18 kg on a square metre, so one step of backward Euler takes it dt^2 far.
    assert run(scene)["positions"][-1, :, 2] == pytest.approx(upward * 0.05**2, rel=1e-3)


def test_a_group_that_gmsh_lost_names_the_cause(run, tmp_path):
    tags = {name: [np.zeros(6, int)] for name in ("gmsh:physical", "gmsh:geometrical")}
    mesh = meshio.Mesh(CORNERS, [("tetra", TETS)], cell_data=tags, field_data={"foot": np.array([1, 2])})
    mesh.write(tmp_path / "a.msh", file_format="gmsh22")
    body = {"mesh": "a.msh", "material": {"young": 1e6, "poisson": 0.3, "density": 1000}}
    assert "Mesh.SaveAll" in run({"bodies": [body], "selectors": {"foot": {"group": "foot"}}}, 2)
