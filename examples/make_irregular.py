"""Writes plate.msh and pebble.msh: two surfaces, filled by `lissom mesh`. Needs the extra `mesh`."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


def joined(rings: Any, first: Any, last: Any) -> tuple[Any, Any]:
    """The closed surface through rings of points that turn left about z, from the top down, and two poles."""
    count, around = rings.shape[:2]
    here = np.arange(count * around).reshape(count, around)
    beside, pole = np.roll(here, -1, axis=1), np.full(around, here.size)
    triangles = [
        (here[:-1], here[1:], beside[:-1]),
        (beside[:-1], here[1:], beside[1:]),
        (pole, here[0], beside[0]),
        (pole + 1, beside[-1], here[-1]),
    ]
    points = np.vstack([rings.reshape(-1, 3), first, last])
    return points, np.vstack([np.stack(corners, axis=-1).reshape(-1, 3) for corners in triangles])


def plate(radius: float = 0.09, thickness: float = 0.012, around: int = 96) -> tuple[Any, Any]:
    """Flat, with a wavy outline."""
    angle = 2 * np.pi * np.arange(around) / around
    reach = radius * (1 + 0.13 * np.sin(3 * angle + 0.5) + 0.08 * np.sin(5 * angle) + 0.1 * np.cos(2 * angle))
    outline = np.column_stack([reach * np.cos(angle), reach * np.sin(angle), np.zeros(around)])
    up = np.array([0, 0, thickness / 2])
    return joined(np.stack([outline + up, outline - up]), up, -up)


def pebble(radius: float = 0.034, around: int = 48) -> tuple[Any, Any]:
    """A lumpy ellipsoid."""
    down, angle = np.meshgrid(
        np.linspace(0, np.pi, around // 2 + 1)[1:-1], 2 * np.pi * np.arange(around) / around, indexing="ij"
    )
    rings = np.stack([np.sin(down) * np.cos(angle), np.sin(down) * np.sin(angle), np.cos(down)], axis=-1)
    points, triangles = joined(rings, (0, 0, 1), (0, 0, -1))
    x, y, z = points.T
    lumps = 1 + 0.12 * np.sin(3 * x + 1) * np.cos(3 * y) + 0.08 * np.sin(4 * z + 2 * x)
    return radius * points * lumps[:, None] * (1.15, 1, 0.85), triangles


def save_surface(path: Path, points: Any, triangles: Any) -> None:
    with path.open("w") as file:
        np.savetxt(file, points, "v %.9g %.9g %.9g")
        np.savetxt(file, triangles + 1, "f %d %d %d")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        for shape, envelope in ((plate, 0.0008), (pebble, 0.0013)):
            surface, solid = Path(scratch, f"{shape.__name__}.obj"), folder / f"{shape.__name__}.msh"
            save_surface(surface, *shape())
            flags = ["--out", str(solid), "--tets", "1000", "--envelope", str(envelope)]
            subprocess.run([sys.executable, "-m", "lissom", "mesh", str(surface), *flags], check=True)
