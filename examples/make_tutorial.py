"""Writes the inputs of docs/tutorial.md into the working folder: six turned parts and a compression curve.

The parts are STL files in millimetres, as a CAD program exports them. No machine measured the curve: it is
the closed form for an incompressible Neo-Hookean solid between oiled platens, with noise. It needs NumPy.
"""

from pathlib import Path

import numpy as np

RADIUS, HEIGHT, YOUNG = 14.3, 12.5, 0.6  # of the button, in mm and MPa

# Radius and height, from the axis back to the axis.
OUTLINES: dict[str, list[tuple[float, float]]] = {
    "button": [(0, 0), (RADIUS, 0), (RADIUS, HEIGHT), (0, HEIGHT)],
    "cup": [(0, 0), (22, 0), (32, 60), (29, 60), (19.5, 4), (0, 4)],
    "bottle": [(0, 0), (30, 0), (33, 4), (33, 100), (28, 120), (13, 145), (13, 165), (0, 165)],
    "finger": [(0, 0), (8, 0), (7, 60), (0, 60)],
    "apple": [(0, 4), (14, 0), (26, 9), (32, 28), (30, 47), (17, 59), (0, 54)],
    "bag": [
        (0, 0),
        (25, 0),
        (50, 0),
        (75, 0),
        (80, 22),
        (80, 45),
        (75, 68),
        (62, 90),
        (44, 110),
        (25, 128),
        (10, 148),
        (0, 165),
    ],
}
SIDES = {"button": 64, "cup": 32, "bottle": 64, "finger": 32, "apple": 12, "bag": 20}


def turned(outline: list[tuple[float, float]], sides: int) -> str:
    """The STL of an outline that is turned about the z axis."""
    radius, height = np.array(outline).T[:, :, None]
    angle = 2 * np.pi * np.arange(sides) / sides
    rings = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), height), axis=-1)
    ahead = np.roll(rings, -1, axis=1)
    # The first and the last ring are points, so their strips have one triangle a side.
    lower = np.stack([rings[1:-1], ahead[1:-1], ahead[2:]], axis=2)
    upper = np.stack([rings[:-2], ahead[1:-1], rings[1:-1]], axis=2)
    facet = "facet normal 0 0 0\nouter loop\n" + 3 * "vertex {:.9g} {:.9g} {:.9g}\n" + "endloop\nendfacet\n"
    corners = np.concatenate([lower, upper]).reshape(-1, 9)
    return "solid\n" + "".join(facet.format(*row) for row in corners) + "endsolid\n"


def compression_curve() -> str:
    time = np.arange(301) / 20
    travel = 0.25 * time
    stretch = 1 - travel / HEIGHT
    load = np.pi * RADIUS**2 * YOUNG / 3 * (stretch**-2 - stretch)
    load += np.random.default_rng(0).normal(0, 0.4, len(time))
    rows = ["{:.2f},{:.4f},{:.2f}".format(*row) for row in zip(time, travel, load, strict=True)]
    return "\n".join(["Time,Compressive extension,Compressive load", "(s),(mm),(N)", *rows]) + "\n"


if __name__ == "__main__":
    for name, outline in OUTLINES.items():
        Path(f"{name}.stl").write_text(turned(outline, SIDES[name]))
    Path("press.csv").write_text(compression_curve())
