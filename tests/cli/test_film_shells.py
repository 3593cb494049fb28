"""Two shells in large deflection, from the benchmarks of Sze, Liu and Lo, as films at default settings."""

import numpy as np
import pytest
from physics import motion

from validation_cases import run


def shell(points, material, closed=False):
    """In statics. `points` is a grid, whose cells are cut by turns; if `closed`, its rows form a ring."""
    rows, columns = points.shape[:2]
    triangles = []
    for i in range(rows if closed else rows - 1):
        for j in range(columns - 1):
            a, b = i * columns + j, (i + 1) % rows * columns + j
            triangles += (
                [[a, b, b + 1], [a, b + 1, a + 1]] if (i + j) % 2 else [[a, b, a + 1], [b, b + 1, a + 1]]
            )
    mesh = {"vertices": points.reshape(-1, 3).tolist(), "elements": triangles, "weld": "none"}
    return {
        "bodies": [{"name": "shell", "kind": "film", "mesh": mesh, "material": material | {"density": 1}}],
        "selectors": {},
        "dirichlet": [{"selector": "clamp"}],
        "loads": [],
        "body_force": [0, 0, 0],
        "contact": {"enabled": False},
        "simulation": {"static": True},
    }


def pick(scene, name, vertices):
    scene["selectors"][name] = {"body": "shell", "indices": np.ravel(vertices).tolist()}


def lift(scene, vertex, force):
    pick(scene, f"at{vertex}", vertex)
    scene["loads"].append({"selector": f"at{vertex}", "force": [0, 0, force]})


def slit_annulus(program, around, across):
    """The rise of the loaded lip's inner and outer end. The clamp's second row lies beyond the slit."""
    angle, radius = np.meshgrid(
        2 * np.pi * np.arange(-1, around + 1) / around, np.linspace(6, 10, across + 1), indexing="ij"
    )
    points = np.stack([radius * np.cos(angle), radius * np.sin(angle), 0 * angle], axis=-1)
    index = np.arange(angle.size).reshape(angle.shape)
    scene = shell(points, {"young": 21e6, "poisson": 0, "thickness": 0.03})
    pick(scene, "clamp", index[:2])
    for j, vertex in enumerate(index[-1]):
        lift(scene, vertex, 0.8 * 4 / across * (0.5 if j in (0, across) else 1))
    result = run(program, scene)
    assert result.warnings == []
    return motion(result)[-1, index[-1, [0, -1]], 2]


def half_cylinder(program, around, along):
    """How far its crown sinks. Its long edges lie in a plane of symmetry, so this is the whole cylinder."""
    angle, y = np.meshgrid(
        2 * np.pi * np.arange(around) / around, 3.048 * np.arange(-1, along + 1) / along, indexing="ij"
    )
    points = np.stack([1.016 * np.sin(angle), y, 1.016 * np.cos(angle)], axis=-1)
    index = np.arange(angle.size).reshape(angle.shape)
    scene = shell(points, {"young": 2.0685e7, "poisson": 0.3, "thickness": 0.03}, closed=True)
    pick(scene, "clamp", index[:, :2])
    lift(scene, index[0, -1], -2000)
    lift(scene, index[around // 2, -1], 2000)
    result = run(program, scene)
    assert result.warnings == []
    return -motion(result)[-1, index[0, -1], 2]


def test_the_slit_annulus(program):
    assert slit_annulus(program, 160, 16) == pytest.approx([13.891, 17.528], rel=0.02)


def test_the_half_cylinder(program):
    assert half_cylinder(program, 64, 24) == pytest.approx(1.71, rel=0.02)
