"""Asset libraries: archives of tet meshes in fixed splits, as `lissom mesh FOLDER` makes them."""

import hashlib
import io
import itertools
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from lissom import _core
from lissom.errors import InputError, PathError
from lissom.values import FileName, Floats, Indices, choices

FORMAT = "lissom asset library"
VERSION = 1
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Asset:
    """A solid in the units and the place of its source. No tet is negative, and every vertex is used."""

    id: str  #: the source's path in its folder, without the extension
    split: str
    vertices: Floats = field(repr=False)
    tets: Indices = field(repr=False)
    statistics: dict[str, Any] = field(repr=False)

    @property
    def mesh(self) -> dict[str, Any]:
        """May stand for a body's `mesh` in a scene."""
        return {"vertices": self.vertices, "elements": self.tets}


@dataclass(frozen=True)
class Rejection:
    id: str
    filter: str
    reason: str


@dataclass(frozen=True, eq=False)
class Library:
    """Iterates over its assets in the order of their ids, and finds one by its id."""

    assets: tuple[Asset, ...]
    rejections: tuple[Rejection, ...]
    settings: dict[str, Any]  #: with which it was made

    def __len__(self) -> int:
        return len(self.assets)

    def __iter__(self) -> Iterator[Asset]:
        return iter(self.assets)

    def __contains__(self, id: str) -> bool:
        return any(asset.id == id for asset in self)

    def __getitem__(self, id: str) -> Asset:
        for asset in self:
            if asset.id == id:
                return asset
        for rejection in self.rejections:
            if rejection.id == id:
                raise PathError(f"the library rejected '{id}' ({rejection.filter}): {rejection.reason}")
        advice = choices(id, (asset.id for asset in self))
        raise PathError(f"the library has no mesh '{id}'; {advice[:300]}{'...' * (len(advice) > 300)}")

    def split(self, name: str) -> list[Asset]:
        """The assets of `train`, `validation` or `test`."""
        if name not in SPLITS:
            raise PathError(f"a library has no split '{name}'; {choices(name, SPLITS)}")
        return [asset for asset in self if asset.split == name]

    def index(self) -> dict[str, Any]:
        """All but the arrays, as the archive holds it."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "settings": self.settings,
            "assets": [{"id": one.id, "split": one.split, "statistics": one.statistics} for one in self],
            "rejections": [asdict(rejection) for rejection in self.rejections],
        }

    def save(self, path: FileName) -> None:
        """Replaces the file atomically. Equal libraries give equal bytes."""
        arrays: dict[str, Any] = {"index_json": np.array(json.dumps(self.index()).encode())}
        for number, asset in enumerate(self):
            arrays |= {f"vertices/{number}": asset.vertices, f"tets/{number}": asset.tets}
        archive = io.BytesIO()
        np.savez_compressed(archive, **arrays)
        _core.write_file(os.fsencode(path), archive.getvalue())


def split_of(id: str, shares: Sequence[float] = (80, 10, 10)) -> str:
    """Depends on the id and the splits' shares alone, so a new mesh never moves another."""
    place = int.from_bytes(hashlib.sha256(id.encode()).digest()[:6], "big") / 2**48 * sum(shares)
    return next(name for name, end in zip(SPLITS, itertools.accumulate(shares), strict=True) if place < end)


def load(path: FileName) -> Library:
    """Reads a whole library. It needs nothing of the extra `mesh`, and never unpickles."""
    name = os.fsdecode(path)
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            index = json.loads(archive["index_json"].item()) if "index_json" in archive else {}
            if index.get("format") != FORMAT:
                raise InputError(f"{name}: this archive is no asset library; 'lissom mesh FOLDER' makes one")
            if index["version"] > VERSION:
                raise InputError(
                    f"{name}: this is version {index['version']} of the asset library's format, and Lissom "
                    f"{_core.version} reads up to version {VERSION}; install a later Lissom"
                )
            assets = tuple(
                _checked(Asset(vertices=archive[f"vertices/{i}"], tets=archive[f"tets/{i}"], **entry))
                for i, entry in enumerate(index["assets"])
            )
            return Library(assets, tuple(Rejection(**one) for one in index["rejections"]), index["settings"])
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        TypeError,
        AttributeError,
    ) as error:
        raise InputError(f"{name}: this is no asset library, or a damaged one ({error})") from None


def _checked(asset: Asset) -> Asset:
    vertices, tets = asset.vertices, asset.tets
    if not (
        asset.split in SPLITS
        and (vertices.dtype.name, vertices.shape[1:]) == ("float64", (3,))
        and (tets.dtype.name, tets.shape[1:]) == ("int32", (4,))
        and np.isfinite(vertices).all()
        and 0 <= tets.min() <= tets.max() < len(vertices)
    ):
        raise ValueError(f"'{asset.id}' is no tet mesh in a split")
    return asset
