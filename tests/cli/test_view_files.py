"""`lissom view`: the files that it reads, writes and refuses."""

import io
import zipfile

import numpy as np
import pytest
from view_results import FRAMES, bar, with_carrier


def test_the_page_is_named_after_the_result(lissom, tmp_path):
    np.savez(tmp_path / "drop.npz", **bar())
    assert "drop.html" in lissom("view", "drop.npz").stdout
    assert (tmp_path / "drop.html").read_text().startswith("<!DOCTYPE html>")


def test_every_layout_of_an_array_gives_the_same_page(lissom, tmp_path):
    def page_of(arrays, save):
        save(tmp_path / "bar.npz", **arrays)
        lissom("view", "bar.npz")
        return (tmp_path / "bar.html").read_bytes()

    arrays = bar()
    arrays["positions"] = np.asfortranarray(arrays["positions"]).astype(">f8")
    arrays["faces"] = np.asfortranarray(arrays["faces"]).astype(np.uint8)
    arrays["rest_positions"] = arrays["rest_positions"].astype(np.float32)
    arrays["fixture/clamp"] = arrays["fixture/clamp"].astype(">i8")
    assert page_of(arrays, np.savez_compressed) == page_of(bar(), np.savez)


def archive(changes):
    """The bar's file with some arrays replaced: by others, by raw bytes, or by nothing."""
    arrays, file = bar() | changes, io.BytesIO()
    np.savez(file, **{name: value for name, value in arrays.items() if not isinstance(value, bytes | None)})
    with zipfile.ZipFile(file, "a") as entries:
        for name, value in arrays.items():
            if isinstance(value, bytes):
                entries.writestr(f"{name}.npy", value)
    return file.getvalue()


def carried(changes):
    return archive(with_carrier({}) | changes)


def bare_header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue()


BAD_FILES = {
    "not an .npz": b"time,force\n",
    "cut short": archive({})[:-200],
    "'elastic_energy' is damaged": archive({}).replace(bar()["elastic_energy"].tobytes(), bytes(8 * FRAMES)),
    "no array 'positions'": archive({"positions": None}),
    "no array 'metadata_json'": archive({"metadata_json": None}),
    "lissom_format 2": archive({"metadata_json": '{"lissom_format": 2}'}),
    "not a JSON object": archive({"metadata_json": "{"}),
    "nests deeper": archive({"metadata_json": "[" * 100_000}),
    "'warnings'": archive({"metadata_json": '{"warnings": 3}'}),
    "(21, 7, 3); expected (21, 8, 3)": archive({"positions": np.zeros((FRAMES, 7, 3))}),
    "'force/clamp' has the shape (3)": archive({"force/clamp": np.zeros(3)}),
    "index 8": archive({"faces": [[0, 1, 8]]}),
    "index -1": archive({"fixture/clamp": [-1]}),
    "'vertex_body' holds the index 1": archive({"vertex_body": np.ones(8, int)}),
    "no array 'carrier/bar/cells'": carried({"carrier/bar/cells": None}),
    "no array 'carrier/bar/positions'": carried({"carrier/bar/positions": None}),
    "no array 'carrier/bar/rest_positions'": carried({"carrier/bar/rest_positions": None}),
    "'carrier/rod/cells' belongs to none": carried({"carrier/rod/cells": np.zeros((1, 8), int)}),
    "'carrier/bar/cells' holds the index 12": carried({"carrier/bar/cells": np.full((1, 8), 12)}),
    "'carrier/bar/cells' has the shape (2, 4)": carried({"carrier/bar/cells": np.zeros((2, 4), int)}),
    "(20, 12, 3); expected (21, 12, 3)": carried({"carrier/bar/positions": np.zeros((20, 12, 3))}),
    "'carrier/bar/rest_positions' holds inf": carried(
        {"carrier/bar/rest_positions": np.full((12, 3), np.inf)}
    ),
    "'carrier/bar/rest_positions' is empty": carried({"carrier/bar/rest_positions": np.zeros((0, 3))}),
    "'inverted_cells/bar' has the shape (3)": carried({"inverted_cells/bar": np.zeros(3)}),
    "does not hold integers": archive({"faces": [[0, 1, 2.5]]}),
    "'rest_positions' holds nan": archive({"rest_positions": np.full((8, 3), np.nan)}),
    "expected numbers": archive({"time": ["soon"]}),
    "'|O'": archive({"body_names": np.array([{}])}),
    "not in NumPy's format": archive({"time": b"some other bytes"}),
    "(1000000000000) does not fit": archive({"time": bare_header((10**12,))}),
    "(2305843009213693952) does not fit": archive({"time": bare_header((2**61,))}),
}


@pytest.mark.parametrize("reason", BAD_FILES)
def test_a_bad_file_is_refused_and_overwrites_nothing(lissom, tmp_path, reason):
    (tmp_path / "bad.npz").write_bytes(BAD_FILES[reason])
    (tmp_path / "bad.html").write_text("earlier")
    message = lissom("view", "bad.npz", status=2).stderr
    assert "bad.npz" in message and reason in message
    assert (tmp_path / "bad.html").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["absent.npz"], "no such file"),
        (["good.pvd"], "--out good.npz"),
        (["good.csv"], "--out good.npz"),
        (["good.npz", "--out", "good.npz"], ".html"),
        (["good.npz", "--out", "link.html"], "link.html"),
        (["good.npz", "--out", "absent/page.html"], "absent"),
        (["good.npz", "--frame-megabytes", "-3"], "-3"),
    ],
)
def test_bad_arguments_are_refused(lissom, tmp_path, arguments, reason):
    content = archive({})
    (tmp_path / "good.npz").write_bytes(content)
    (tmp_path / "link.html").symlink_to("good.npz")
    assert reason in lissom("view", *arguments, status=2).stderr
    assert (tmp_path / "good.npz").read_bytes() == content
    assert len(list(tmp_path.iterdir())) == 2
