"""From a folder of surfaces to the assets of a library, through the filters."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import numpy as np

from lissom import _core
from lissom.assets import Asset, Rejection, split_of
from lissom.errors import InputError, RunError
from lissom.mesh.fill import Filling, Settings, fill, volume_error, volume_to_fill
from lissom.mesh.shapes import Shape, describe_carrier, read_surface

# Those of a carrier's facts that do not depend on its options.
CARRIER_FACTS = (
    "cells",
    "corners",
    "cell_size",
    "null_space",
    "light_corners",
    "least_corner_share",
    "joined_cells",
)


@dataclass(frozen=True)
class Recipe:
    cells: int
    least_angle: float  #: in degrees
    volume_error: float  #: in percent
    joined_cells: int  #: the most
    corner_share: float  #: the least mass of a corner, over the mean
    splits: tuple[float, ...]
    meshing: Settings


class Rejected(Exception):
    """With the filter's name and the reason."""


def find_sources(folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """The meshes at any depth by their ids, in order, and the files and folders that are passed over."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}")

    sources: dict[str, Path] = {}
    others = []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        for name in [name for name in folders if name.startswith(".") or Path(parent, name).is_symlink()]:
            folders.remove(name)
            others.append(Path(parent, name))
        for path in (Path(parent, name) for name in sorted(files)):
            if path.name.startswith(".") or not _core.is_mesh_file(os.fsencode(path)):
                others.append(path)
                continue
            # The same on every system, since the split follows from it.
            stem = os.fsencode(path.relative_to(folder).with_suffix("").as_posix())
            id = unicodedata.normalize("NFC", stem.decode(errors="backslashreplace"))
            twin = sources.setdefault(id, path)
            if twin != path and {twin.suffix.lower(), path.suffix.lower()} != {".node", ".ele"}:
                raise InputError(f"{twin} and {path} would both have the id '{id}'; rename or remove one")
    if not sources:
        raise InputError(f"{folder}: there is no mesh file in this folder or below it")
    return dict(sorted(sources.items())), sorted(others)


def build(sources: dict[str, Path], recipe: Recipe, jobs: int) -> Iterator[Asset | Rejection]:
    """The outcome of each source, in their order, while several are meshed at once."""

    def outcome(id: str) -> Asset | Rejection | KeyboardInterrupt:
        try:
            return _asset_of(id, sources[id], recipe)
        except Rejected as rejected:
            return Rejection(id, *rejected.args)
        except (InputError, RunError) as error:
            return Rejection(id, "meshing", str(error))
        except KeyboardInterrupt as interrupt:  # the pool would lose it, and wait for ever
            return interrupt

    with ThreadPool(min(jobs, len(sources))) as pool:
        for one in pool.imap(outcome, sources):
            if isinstance(one, KeyboardInterrupt):
                raise one
            yield one


def _asset_of(id: str, path: Path, recipe: Recipe) -> Asset:
    def local(message: object) -> str:
        """An archive does not depend on where its folder was."""
        return str(message).removeprefix(os.fsencode(path.parent / "_").decode(errors="replace")[:-1])

    try:
        surface, notes = read_surface(path)
    except InputError as error:
        raise Rejected("unreadable", local(error)) from None
    if edges := surface.facts["open_edges"]:
        raise Rejected("closed_surface", f"the surface has {edges} open edges")
    filling = fill(surface, _cell_edge(surface, recipe.cells), recipe.meshing)
    _check_solid(filling, recipe)
    carrier = describe_carrier(filling.solid, recipe.cells)
    _check_carrier(carrier, recipe)
    statistics = filling.statistics | {
        "carrier": {name: carrier[name] for name in CARRIER_FACTS},
        "notes": list(map(local, notes)),
    }
    return Asset(id, split_of(id, recipe.splits), filling.solid.vertices, filling.solid.elements, statistics)


def _cell_edge(surface: Shape, cells: int) -> float:
    """The h of cells = V / h^3 + A / (2 h^2): the cells inside, and the outer half of the surface's layer."""
    volume, area, size = volume_to_fill(surface), surface.facts["area"], surface.diagonal
    across = np.roots([volume / size**3, area / size**2 / 2, 0, -cells]).real.max()
    return float(size / max(across, 1))


def _check_solid(filling: Filling, recipe: Recipe) -> None:
    facts = filling.statistics
    if facts["components"] > 1:
        raise Rejected("components", f"the tets form {facts['components']} pieces")
    if edges := filling.solid.facts["non_manifold_edges"]:
        raise Rejected("closed_surface", f"the tets' boundary touches itself along {edges} edges")
    if abs(error := volume_error(facts)) > recipe.volume_error:
        raise Rejected(
            "volume",
            f"the tets' volume is {error:+.3g} % off the surface's, more than {recipe.volume_error:g} %",
        )
    if (angle := facts["least_dihedral_angle"]) < recipe.least_angle:
        raise Rejected(
            "dihedral_angle", f"the least dihedral angle is {angle:.3g} degrees, below {recipe.least_angle:g}"
        )


def _check_carrier(carrier: dict[str, Any], recipe: Recipe) -> None:
    if (joined := carrier["joined_cells"]) > recipe.joined_cells:
        raise Rejected(
            "joined_sheets",
            f"in {joined} of {carrier['cells']} cells the carrier ties separate parts together; "
            "raise --cells or --joined-cells",
        )
    if (share := carrier["least_corner_share"]) < recipe.corner_share:
        raise Rejected(
            "coverage",
            f"a corner of the carrier has {share:.2g} of the mean mass, below {recipe.corner_share:g}; "
            "try another --seed",
        )
