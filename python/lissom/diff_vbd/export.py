"""A history as diff-vbd's NPZ."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lissom.diff_vbd.records import SimulationProblem, SimulationState
from lissom.diff_vbd.scenes import scene_of
from lissom.errors import InputError
from lissom.result import Result
from lissom.values import FileName, Indices


def extract_surface_mesh(problem: SimulationProblem) -> tuple[Indices, Indices, NDArray[Any]]:
    """The mesh's index of each surface vertex, the faces among those, and their rest positions."""
    scene = scene_of(problem)
    indices, faces = np.unique(scene.faces, return_inverse=True)
    return indices, faces.reshape(-1, 3).astype(np.int32), scene.rest_positions[indices].astype(problem.dtype)


def surface_trajectory_from_history(
    problem: SimulationProblem, history: SimulationState
) -> tuple[Indices, Indices, NDArray[Any], NDArray[Any]]:
    positions = np.asarray(history.position)
    if positions.shape[1:] != np.shape(problem.mesh.rest_positions):
        raise InputError(
            f"positions of the shape {positions.shape} are no history of this problem; give simulate's"
        )
    indices, faces, rest = extract_surface_mesh(problem)
    return indices, faces, rest, positions[:, indices].astype(problem.dtype)


def build_export_metadata(problem: SimulationProblem, history: SimulationState) -> dict[str, Any]:
    held = int(np.count_nonzero(problem.boundary_conditions.dirichlet_mask))
    return {
        "schema_version": 1,
        "num_frames": len(history.position),
        "num_vertices": len(problem.mesh.rest_positions),
        "num_tets": len(problem.mesh.tets),
        "dt": float(problem.solver.dt),
        "mu": float(problem.material.mu),
        "lam": float(problem.material.lam),
        "density": float(problem.material.density),
        "constrained_vertex_count": held,
        "dirichlet_vertex_count": held,
        "rigid_vertex_count": int(np.count_nonzero(problem.boundary_conditions.rigid_mask)),
    }


def export_simulation_npz(path: FileName, problem: SimulationProblem, history: SimulationState) -> Path:
    """Adds `.npz` to a name that lacks it, and returns the name."""
    indices, faces, rest, positions = surface_trajectory_from_history(problem, history)
    scene = scene_of(problem)
    arrays = {
        "positions": positions,
        "time": np.asarray(history.time, problem.dtype),
        "faces": faces,
        "rest_positions": rest,
        "surface_vertex_indices": indices,
        "tet_positions": scene.rest_positions.astype(problem.dtype),
        "tets": scene.tets,
        "metadata_json": np.array(json.dumps(build_export_metadata(problem, history))),
    }
    return Result(arrays).save(path if Path(path).suffix == ".npz" else f"{path}.npz")
