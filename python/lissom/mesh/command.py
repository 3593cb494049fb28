"""The flags of `lissom mesh`, and what it prints."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lissom import _core, assets
from lissom.errors import InputError, RunError
from lissom.flags import Parser, check_output
from lissom.mesh import library
from lissom.mesh.coarse import coarse_edge, fill_curved
from lissom.mesh.fill import (
    COUNT_TOLERANCE,
    MOST_TETS,
    Filling,
    Settings,
    fill,
    fill_to_count,
    require_libraries,
    volume_error,
)
from lissom.mesh.formats import FORMATS, write_solid
from lissom.mesh.shapes import read_surface
from lissom.values import usable_cores

USAGE = """lissom mesh SURFACE --out MESH [flags]          fills a surface with tets
       lissom mesh FOLDER --out LIBRARY.npz [flags]    makes an asset library
       lissom mesh LIBRARY.npz [--json]                lists one
       lissom mesh LIBRARY.npz --id ID --out MESH      takes a mesh out of one"""

# The flags that each kind of input takes, with their defaults.
ANY: dict[str, Any] = {"out": None, "json": False}
MESHING = ANY | {"seed": 0, "quiet": False, "least_angle": 5.0, "volume_error": 5.0}
SURFACE = MESHING | {
    "order": 2,
    "edge": None,
    "tets": None,
    "envelope": None,
    "decimate": 0,
    "threads": 1,
    "time_limit": None,
}
FOLDER = MESHING | {
    "cells": 2000,
    "joined_cells": 0,
    "corner_share": 1e-6,
    "splits": (80, 10, 10),
    "decimate": 10_000,
    "threads": 0,
    "time_limit": 600,
}
LIBRARY = ANY | {"id": None}


def _between(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if least <= kind(text) <= most:
                return kind(text)
        except ValueError:
            pass
        wanted = (
            f"whole number from {least} to {most}" if kind is int else f"number from {least:g} to {most:g}"
        )
        raise argparse.ArgumentTypeError(f"'{text}' is no {wanted}")

    return read


def _parser() -> Parser:
    parser = Parser("mesh", usage=USAGE, argument_default=argparse.SUPPRESS)
    length = _between(float, 1e-30, 1e30)
    add = parser.add_argument
    add("input", type=Path, help=argparse.SUPPRESS)
    add("--out", type=Path, metavar="PATH", help=f"a mesh ({', '.join(FORMATS)}) or a library (.npz)")
    add("--json", action="store_true", help="print the summary or the list as JSON")

    add = parser.add_argument_group("for a surface or a folder").add_argument
    add(
        "--decimate",
        type=_between(int, 0, 10**9),
        metavar="N",
        help="first reduce a surface to N triangles; 0 keeps all (default: 0, and 10000 for a folder)",
    )
    add(
        "--least-angle",
        type=_between(float, 0, 70),
        metavar="DEGREES",
        help="a smaller dihedral angle gets a warning, or in a folder a rejection (default: 5)",
    )
    add(
        "--volume-error",
        type=_between(float, 0, 100),
        metavar="PERCENT",
        help="so does a volume that is further off the surface's (default: 5)",
    )
    add("--seed", type=_between(int, 0, 2**31), metavar="N", help="another gives another mesh (default: 0)")
    add(
        "--threads",
        type=_between(int, 0, 1024),
        metavar="N",
        help="fTetWild's threads (default: 1), or the meshes of a folder at once (default: 0, every core)",
    )
    add(
        "--time-limit",
        type=_between(float, 1e-3, 1e6),
        metavar="SECONDS",
        help="for each call of fTetWild (default: none, and 600 for a folder)",
    )
    add("--quiet", action="store_true", help="no notes and no progress")

    group = parser.add_argument_group("for a surface; lengths are in its units")
    group.add_argument(
        "--order",
        type=_between(int, 1, 2),
        metavar="N",
        help="2 for curved tets of ten nodes, 1 for linear ones (default: 2)",
    )
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--edge",
        type=length,
        metavar="LENGTH",
        help="the edge to aim at (default: as long as the shape allows, or at order 1 the diagonal / 20)",
    )
    add("--tets", type=_between(int, 1, MOST_TETS), metavar="N", help="or the count to aim at, within 10 %%")
    group.add_argument(
        "--envelope",
        type=length,
        metavar="LENGTH",
        help="how far the straight faces may leave the surface (default: by the edge and the thickness)",
    )

    add = parser.add_argument_group("for a folder").add_argument
    add(
        "--cells",
        type=_between(int, 1, 10**6),
        metavar="N",
        help="of the carrier whose cell gives the edge (default: 2000)",
    )
    add(
        "--joined-cells",
        type=_between(int, 0, 10**9),
        metavar="N",
        help="the most cells that may tie separate parts of a mesh together (default: 0)",
    )
    add(
        "--corner-share",
        type=_between(float, 0, 1),
        metavar="SHARE",
        help="the least mass of a carrier's corner, over the mean (default: 1e-6)",
    )
    add(
        "--splits",
        type=_between(float, 0, 100),
        nargs=3,
        metavar=("TRAIN", "VALIDATION", "TEST"),
        help="their shares (default: 80 10 10)",
    )
    parser.add_argument_group("for a library").add_argument("--id", help="the mesh to take out")
    return parser


def main(arguments: Sequence[str]) -> int:
    given = vars(_parser().parse_args(arguments))
    source: Path = given.pop("input")
    if not source.exists():
        raise InputError(f"{source}: there is no such file or folder")
    serve: Callable[[Path, argparse.Namespace], None]
    if source.is_dir():
        kind, defaults, serve = "folder", FOLDER, _build_library
    elif source.suffix.lower() == ".npz":
        kind, defaults, serve = "library", LIBRARY, _open_library
    else:
        kind, defaults, serve = "surface", SURFACE, _fill_surface
    if idle := [name for name in given if name not in defaults]:
        raise InputError(
            f"--{idle[0].replace('_', '-')} does not apply to a {kind}; see 'lissom mesh --help'"
        )
    if "out" not in given and (kind != "library" or "id" in given):
        raise InputError(
            f"give the file to write, as in --out {'assets.npz' if kind == 'folder' else 'part.msh'}"
        )
    if 0 < given.get("decimate", 0) < 4:
        raise InputError(f"--decimate {given['decimate']} leaves no volume; give 4 or more, or 0 to keep all")
    serve(source, argparse.Namespace(**{**defaults, **given}))
    return 0


def _fill_surface(source: Path, flags: argparse.Namespace) -> None:
    check_output(flags.out, FORMATS, [source])
    require_libraries()
    surface, notes = read_surface(source)
    for note in notes:
        _note(flags, f"note: {note}")
    settings = Settings(
        flags.envelope, flags.decimate, flags.seed, flags.threads or usable_cores(), flags.time_limit
    )

    def on_retry(one: Filling) -> None:
        _note(
            flags, "--envelope {envelope:.4g} is too wide for the shape; trying less".format(**one.statistics)
        )

    def fill_with(edge: float) -> Filling:
        if flags.order == 1:
            return fill(surface, edge, settings)
        return fill_curved(surface, edge, settings, on_retry)

    try:
        if flags.tets:
            filling = fill_to_count(
                surface,
                flags.tets,
                fill_with,
                lambda one: _note(flags, "--edge {edge:.4g} gives {tets} tets".format(**one.statistics)),
            )
        else:
            filling = fill_with(
                flags.edge or (surface.diagonal / 20 if flags.order == 1 else coarse_edge(surface))
            )
    except (InputError, RunError) as error:
        raise type(error)(f"{source}: {error}") from None
    write_solid(flags.out, filling.solid.vertices, filling.solid.elements)

    facts, doubts = filling.statistics, {}
    if edges := surface.facts["open_edges"]:
        doubts["open"] = (
            f"the surface has {edges} open edges, so fTetWild guessed its inside; look at the mesh"
        )
    elif abs(volume_error(facts)) > flags.volume_error:
        doubts["volume"] = (
            f"the tets' volume is {volume_error(facts):+.3g} % off the surface's; narrow --envelope and "
            "raise --decimate, unless the surface has shells that overlap"
        )
    if facts["components"] > 1:
        doubts["components"] = f"the tets form {facts['components']} pieces, which will move apart"
    if facts["least_dihedral_angle"] < flags.least_angle:
        doubts["dihedral_angle"] = (
            f"the least dihedral angle is {facts['least_dihedral_angle']:.3g} degrees; widen --envelope, "
            "shorten --edge or try another --seed"
        )
    if facts.get("held_back") and "open" not in doubts:
        doubts["held_back"] = (
            f"{facts['held_back']} nodes stop short of the surface, or tets would fold; narrow --envelope, "
            "shorten --edge or try another --seed"
        )
    if flags.tets and abs(facts["tets"] / flags.tets - 1) > COUNT_TOLERANCE:
        advice = "; a wider --envelope allows fewer" if facts["tets"] > flags.tets else ""
        doubts["count"] = f"{facts['tets']} tets are the nearest to {flags.tets} that was found{advice}"
    for name, doubt in doubts.items():
        print(f"warning ({name}): {doubt}", file=sys.stderr)
    _print_mesh(flags, facts | {"warnings": list(doubts)})


def _build_library(folder: Path, flags: argparse.Namespace) -> None:
    if not sum(flags.splits):
        raise InputError("--splits are all 0; give shares, as in 80 10 10")
    check_output(flags.out, [".npz"], [])
    require_libraries()
    sources, others = library.find_sources(folder)
    if others:
        names = ", ".join(str(path.relative_to(folder)) for path in others[:5]) + ", ..." * (len(others) > 5)
        _note(flags, f"note: passed over {len(others)} that are hidden, linked folders or no meshes: {names}")
    meshing = Settings(decimate=flags.decimate, seed=flags.seed, time_limit=flags.time_limit)
    recipe = library.Recipe(
        flags.cells,
        flags.least_angle,
        flags.volume_error,
        flags.joined_cells,
        flags.corner_share,
        tuple(flags.splits),
        meshing,
    )
    kept, rejections = [], []
    for number, outcome in enumerate(library.build(sources, recipe, flags.threads or usable_cores()), 1):
        start = f"[{number}/{len(sources)}] {outcome.id}:"
        if isinstance(outcome, assets.Asset):
            kept.append(outcome)
            _note(flags, f"{start} {len(outcome.tets)} tets, {outcome.split}")
        else:
            rejections.append(outcome)
            print(f"{start} rejected ({outcome.filter}): {outcome.reason}", file=sys.stderr)
    if not kept:
        raise RunError(f"{folder}: every mesh was rejected, so no library was written")
    made = assets.Library(tuple(kept), tuple(rejections), {"lissom": _core.version} | asdict(recipe))
    made.save(flags.out)
    _print(flags, {"output": str(flags.out)} | _counts(made))


def _open_library(source: Path, flags: argparse.Namespace) -> None:
    opened = assets.load(source)
    if flags.id is not None:
        check_output(flags.out, FORMATS, [source])
        asset = opened[flags.id]
        write_solid(flags.out, asset.vertices, asset.tets)
        _print_mesh(flags, asset.statistics)
    elif flags.out:
        raise InputError(
            "--out needs the --id of the mesh to take out; without either, the library is listed"
        )
    elif flags.json:
        _print(flags, opened.index())
    else:
        width = max(
            len(id) for id in ["id", *(one.id for one in opened), *(one.id for one in opened.rejections)]
        )
        print(f"{'id':{width}}  split       vertices     tets  least angle")
        for one in opened:
            counts = f"{len(one.vertices):8} {len(one.tets):8}"
            print(
                f"{one.id:{width}}  {one.split:10}  {counts}  {one.statistics['least_dihedral_angle']:11.1f}"
            )
        for rejection in opened.rejections:
            print(f"{rejection.id:{width}}  rejected ({rejection.filter}): {rejection.reason}")
        _print(flags, _counts(opened))


def _counts(made: assets.Library) -> dict[str, Any]:
    filters = Counter(f"rejected/{rejection.filter}" for rejection in made.rejections)
    return {
        "cells": made.settings["cells"],
        "accepted": len(made),
        **{name: len(made.split(name)) for name in assets.SPLITS},
        "rejected": len(made.rejections),
        **dict(sorted(filters.items())),
    }


def _note(flags: argparse.Namespace, line: str) -> None:
    if not flags.quiet:
        print(line, file=sys.stderr)


def _print_mesh(flags: argparse.Namespace, facts: Mapping[str, Any]) -> None:
    summary = {"output": str(flags.out), **facts}
    if not flags.json and facts["source_volume"]:
        summary["volume"] = f"{facts['volume']:.6g} ({volume_error(facts):+.2f} % against the surface's)"
    _print(flags, summary)


def _print(flags: argparse.Namespace, summary: Mapping[str, Any]) -> None:
    if flags.json:
        print(json.dumps(summary, indent=2))
        return
    for name, value in summary.items():
        match value:
            case None | [] | dict():
                continue
            case bool():
                value = "yes" if value else "no"
            case float():
                value = f"{value:.6g}"
            case list():
                value = ", ".join(value)
        print(f"{name}: {value}".encode(errors="backslashreplace").decode())
