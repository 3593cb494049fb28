"""From a surface to tets: the sizes, and the call of fTetWild."""

import importlib.util
import io
import math
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lissom import _core
from lissom.errors import InputError, RunError
from lissom.mesh.shapes import Shape, compact, count_components, least_dihedral_angle, mean_edge, rough_volume

MOST_TETS = 20_000_000
TETS_IN_A_CUBE = 6 * math.sqrt(2)  # regular ones, in a cube of their edge
COUNT_TOLERANCE = 0.1
MOST_TRIES = 5


@dataclass(frozen=True)
class Settings:
    envelope: float | None = None  #: a length; by default it follows the edge and the shape's thickness
    decimate: int = 0  #: the most triangles that fTetWild is given; 0 for all
    seed: int = 0
    threads: int = 1
    time_limit: float | None = None  #: in seconds, for each call of fTetWild


@dataclass(frozen=True)
class Filling:
    solid: Shape
    statistics: dict[str, Any]


def volume_error(statistics: Mapping[str, Any]) -> float:
    """Of a filling against its closed surface, in percent."""
    return float(100 * (statistics["volume"] / statistics["source_volume"] - 1))


def require_libraries() -> None:
    for name in ("pytetwild", "fast_simplification"):
        if importlib.util.find_spec(name) is None:
            raise ModuleNotFoundError(name=name)


def volume_to_fill(surface: Shape) -> float:
    volume = abs(rough_volume(surface))
    if volume <= 1e-6 * surface.facts["area"] * surface.diagonal:
        raise InputError(
            "the surface encloses no volume; for a thin skin, give the body 'kind: film' instead"
        )
    return volume


def fill(surface: Shape, edge: float, settings: Settings) -> Filling:
    """Throws InputError for sizes that do not suit the surface, and RunError if fTetWild fails."""
    volume, area, diagonal = volume_to_fill(surface), surface.facts["area"], surface.diagonal
    size = f"the surface's diagonal is {diagonal:.4g}"
    if edge > diagonal:
        raise InputError(f"an edge of {edge:.4g} is longer than the shape: {size}; give a shorter one")
    if edge < (TETS_IN_A_CUBE * volume / MOST_TETS) ** (1 / 3):
        raise InputError(f"an edge of {edge:.4g} makes over {MOST_TETS:,} tets: {size}; give a longer one")
    # Moving the whole surface by the envelope changes the volume by a tenth at most.
    envelope = settings.envelope or min(edge / 20, volume / area / 10)
    if not 1e-8 * diagonal <= envelope <= diagonal / 10:
        raise InputError(
            f"the envelope, {envelope:.4g}, must be from 1e-8 to 0.1 of the shape's size: {size}"
        )

    # Both libraries have absolute tolerances.
    centre = (surface.vertices.min(axis=0) + surface.vertices.max(axis=0)) / 2
    answer = _call_worker(
        settings,
        vertices=(surface.vertices - centre) / diagonal,
        triangles=surface.elements if rough_volume(surface) > 0 else surface.elements[:, ::-1],
        edge=edge / diagonal,
        envelope=envelope / diagonal,
    )
    if not len(answer["tets"]):
        raise RunError("fTetWild found nothing inside the surface; close its holes, or narrow the envelope")
    solid = compact(answer["vertices"] * diagonal + centre, answer["tets"])
    corners = solid.vertices[solid.elements]
    if flat := np.count_nonzero(~(np.linalg.det((corners[:, 1:] - corners[:, :1]) / diagonal) > 0)):
        raise RunError(f"fTetWild left {flat} tets without volume; try another --seed or --envelope")
    return Filling(
        solid,
        {
            "source_triangles": len(surface.elements),
            "decimated_triangles": int(answer["triangles"]),
            "edge": edge,
            "envelope": envelope,
            "vertices": len(solid.vertices),
            "tets": len(solid.elements),
            "components": count_components(solid),
            "mean_edge": mean_edge(solid),
            "volume": solid.facts["volume"],
            "source_volume": surface.facts["volume"] or None,
            "least_dihedral_angle": least_dihedral_angle(solid),
            "repeatable": bool(answer["is_seeded"]) and settings.threads == 1,
        },
    )


def fill_to_count(
    surface: Shape, tets: int, fill_with: Callable[[float], Filling], on_try: Callable[[Filling], None]
) -> Filling:
    """The nearest of a few tries. Where the envelope and not the edge sets the count, it may be far off."""
    volume, area = volume_to_fill(surface), surface.facts["area"]
    # A shape thinner than the edge is one layer: three tets on a triangle of sqrt(3) / 4 on either side.
    edge = max((TETS_IN_A_CUBE * volume / tets) ** (1 / 3), math.sqrt(2 * math.sqrt(3) * area / tets))
    tries: list[Filling] = []
    misses: list[tuple[float, float]] = []  # the logarithms of the edge, and of the count over its target
    while len(tries) < MOST_TRIES:
        edge = min(edge, surface.diagonal)
        tries.append(fill_with(edge))
        on_try(tries[-1])
        share = tries[-1].statistics["tets"] / tets
        if abs(share - 1) <= COUNT_TOLERANCE or (share > 1 and edge == surface.diagonal):
            break
        misses.append((math.log(edge), math.log(share)))
        power = 2.5
        if len(misses) > 1:
            power = min(max((misses[-2][1] - misses[-1][1]) / (misses[-1][0] - misses[-2][0]), 1), 3)
        edge *= share ** (1 / power)
    return min(tries, key=lambda one: abs(one.statistics["tets"] - tets))


def _call_worker(settings: Settings, **job: Any) -> dict[str, Any]:
    message = io.BytesIO()
    seed_library = str(Path(_core.__file__).with_name("liblissom_seed.so"))
    job |= {"decimate": settings.decimate, "seed": settings.seed, "threads": settings.threads}
    np.savez(message, seed_library=seed_library, **job)
    try:
        done = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("worker.py")],
            input=message.getvalue(),
            capture_output=True,
            timeout=settings.time_limit,
            env=os.environ | {"OMP_NUM_THREADS": str(settings.threads), "OPENBLAS_NUM_THREADS": "1"},
        )
    except subprocess.TimeoutExpired:
        raise RunError(
            f"fTetWild did not finish in {settings.time_limit:g} s; raise --time-limit, or the edge"
        ) from None
    if done.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if done.returncode < 0:
        raise RunError(f"fTetWild crashed ({signal.strsignal(-done.returncode)}); try another --seed")
    if done.returncode > 0 or not done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RunError(f"fTetWild failed: {last_words or 'it gave no reason'}")
    return dict(np.load(io.BytesIO(done.stdout)))
