"""Files written by meshio, an independent program, and VTU's appended forms, which it cannot write."""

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
