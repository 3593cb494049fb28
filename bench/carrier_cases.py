"""Scenes of carried bodies, which bench/carriers.py measures and the tests hold to their bounds."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from validation_cases import Array, Scene, grid, slab

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
FIXES: dict[str, dict[str, Any]] = {
    "none": {"weight": 0},
    "weight 0.02": {"weight": 0.02},
    "weight 0.05": {"weight": 0.05},
    "weight 0.2": {"weight": 0.2},
    "reset, minimal": {"reset": True, "reconstruction": "minimal"},
    "reset, smooth": {"reset": True},
    "reset and weight 0.05": {"reset": True, "weight": 0.05},
    "`hex_at_tets`": {"energy": "hex_at_tets", "weight": 0},
    "`hex_at_tets`, weight 0.05": {"energy": "hex_at_tets", "weight": 0.05},
}
BEAMS = {
    "bar": ((24, 5, 5), (0.24, 0.05, 0.05)),
    "rod": ((24, 6, 6), (0.24, 0.06, 0.06)),
    "slab": ((22, 9, 3), (0.22, 0.09, 0.03)),
}


def irregular(
    cells: tuple[int, int, int], size: tuple[float, float, float], is_round: bool = False, seed: int = 0
) -> Scene:
    """A box or an elliptic rod along x, whose vertices are shaken by a fifth of a cell within their faces."""
    points, tets = grid(cells)
    shake = np.random.default_rng(seed).uniform(-0.2, 0.2, points.shape) / cells
    points = points + shake * ((points > 0) & (points < 1))
    if is_round:
        y, z = 2 * points[:, 1:].T - 1
        points[:, 1], points[:, 2] = (
            (1 + y * np.sqrt(1 - 0.4 * z * z)) / 2,
            (1 + z * np.sqrt(1 - 0.4 * y * y)) / 2,
        )
    return {"vertices": (points * size).tolist(), "elements": tets.tolist()}


def cantilever(mesh: Scene, carrier: Scene | None, steps: int = 60, young: float = 2e6) -> Scene:
    """It falls from rest, for about one swing. Without a carrier it has the linear tets that one carries."""
    body = {"name": "beam", "mesh": mesh, "material": {"young": young, "poisson": 0.3, "density": 1000}}
    return {
        "bodies": [body | ({"carrier": carrier} if carrier else {"order": 1})],
        "selectors": {"clamp": slab(0, 0)},
        "dirichlet": [{"selector": "clamp"}],
        "contact": {"enabled": False},
        "solver": {"dt": 1 / 300, "integrator": "euler"},
        "simulation": {"steps": steps, "element_frames": "none"},
    }


def motion_error(arrays: dict[str, Array], reference: dict[str, Array]) -> float:
    """The largest distance of a surface vertex from the reference, over the peak displacement."""
    peak = np.linalg.norm(reference["positions"] - reference["rest_positions"], axis=2).max()
    return float(np.linalg.norm(arrays["positions"] - reference["positions"], axis=2).max() / peak)


def well(seed: int, carrier: Scene, law: str, count: int = 2, steps: int = 128) -> Scene:
    """Pebbles and plates, each turned, spinning and thrown, fall on each other between four walls."""
    random, bodies = np.random.default_rng(seed), []
    for index in range(count):
        shape = ("pebble", "plate")[(index + seed) % 2]
        bodies.append(
            {
                "name": f"{shape}{index}",
                "mesh": str(EXAMPLES / f"{shape}.msh"),
                "material": {
                    "young": 10 ** random.uniform(5, 6),
                    "poisson": random.uniform(0.25, 0.45),
                    "density": 1000,
                    "damping": 10,
                },
                "rotate": {"axis": random.normal(size=3).tolist(), "degrees": random.uniform(0, 180)},
                "translate": [*random.uniform(-0.01, 0.01, 2), 0.125 + 0.17 * index],
                "velocity": [*random.uniform(-0.2, 0.2, 2), -0.3 - 0.3 * index],
                "angular_velocity": random.uniform(-3, 3, 3).tolist(),
                "carrier": carrier,
            }
        )
    walls = [
        {"name": f"wall{index}", "normal": normal, "offset": -0.135}
        for index, normal in enumerate([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
    ]
    return {
        "bodies": bodies,
        "contact": {"law": law, "friction_mu": 0.4, "colliders": [{"name": "floor"}, *walls]},
        "solver": {"dt": 1 / 300, "integrator": "euler"},
        "simulation": {"steps": steps, "element_frames": "none"},
    }


def small_well(seed: int, fix: Scene, steps: int = 128) -> Scene:
    """The same under `planes`, with bodies of 80 and 96 vertices, whose carriers have far more corners."""
    scene = well(seed, {}, "planes", steps=steps)
    for body in scene["bodies"]:
        is_plate = body["name"].startswith("plate")
        cells, size = ((7, 5, 1), (0.16, 0.12, 0.02)) if is_plate else ((4, 3, 3), (0.08, 0.06, 0.06))
        mesh = irregular(cells, size, is_round=not is_plate, seed=seed)
        body["mesh"] = mesh | {"vertices": (np.array(mesh["vertices"]) - np.array(size) / 2).tolist()}
        body["carrier"] = {"grid": [9, 6, 1] if is_plate else [5, 4, 3]} | fix
    return scene


def worst(arrays: dict[str, Array], metric: str) -> float:
    """Of all bodies and frames."""
    return float(max(values.max() for name, values in arrays.items() if name.startswith(f"{metric}/")))


def momentum(arrays: dict[str, Array], body: str, density: float) -> Array:
    """From each frame to the next, of a carried body of one density."""
    corners, cells = arrays[f"carrier/{body}/rest_positions"], arrays[f"carrier/{body}/cells"].astype(int)
    names, surface = list(arrays["body_names"]), arrays["surface_vertex_indices"]
    points, tets = arrays["tet_positions"], arrays["tets"].astype(int)
    joins = coo_matrix(
        (np.ones(tets.size), (np.repeat(tets[:, 0], 4), tets.ravel())), shape=(len(points),) * 2
    )
    pieces = connected_components(joins, directed=False)[1]
    own = np.isin(pieces, pieces[surface[arrays["vertex_body"] == names.index(body)].astype(int)])
    masses = np.bincount(tets.ravel(), np.repeat(np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]]), 4))
    lumped = density / 24 * masses[own] @ embedding(points[own], corners, cells)
    return np.asarray(
        lumped @ np.diff(arrays[f"carrier/{body}/positions"], axis=0) / np.diff(arrays["time"])[:, None]
    )


def embedding(points: Array, corners: Array, cells: NDArray[np.int64]) -> Array:
    """J, from the rest shapes alone."""
    to_cell = np.linalg.inv(corners[cells[0, [1, 2, 4]]] - corners[cells[0, 0]])
    matrix = np.zeros((len(points), len(corners)))
    for row, point in zip(matrix, points, strict=True):
        places = (point - corners[cells[:, 0]]) @ to_cell
        cell = np.abs(places - 0.5).max(axis=1).argmin()
        place = np.where(
            np.abs(places[cell] - places[cell].round()) < 1e-9, places[cell].round(), places[cell]
        )
        row[cells[cell]] = [np.where([k & 1, k & 2, k & 4], place, 1 - place).prod() for k in range(8)]
    return matrix
