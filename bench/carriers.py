"""The cures of a carrier's drift, the contact laws side by side, and a large body on a small carrier."""

from functools import partial

import meshio
import numpy as np

import carrier_cases as cases
from harness import Bench, ProgramError, Report, Run, Target, fastest, figure, percent, table
from validation_cases import Scene

SCENES, WELL_CELLS = 16, 120
DEFAULT = "reset, smooth"


def in_well(bench: Bench, seed: int, fix: Scene) -> Run | None:
    """None if it did not survive: it stopped, a tet inverted, or a contact used up its range."""
    try:
        run = bench.run(cases.small_well(seed, fix, steps=5 if bench.quick else 128), must_converge=False)
    except ProgramError as error:
        if error.status != 3:
            raise
        return None
    is_sound = cases.worst(run.arrays, "inverted_tets") == 0 and run.arrays["penetration"].max() < 1
    return run if is_sound else None


def fixes(bench: Bench) -> Report:
    steps, scenes = (5, 1) if bench.quick else (60, SCENES)
    meshes = [cases.irregular(*shape, is_round=name == "rod") for name, shape in cases.BEAMS.items()]
    references = [
        bench.run(cases.cantilever(mesh, None, steps), flags=["--set=solver.tolerance=1e-7"])
        for mesh in meshes
    ]
    rows, standing = [], {}
    for name, fix in cases.FIXES.items():
        beams = [
            bench.run(
                cases.cantilever(mesh, {"cells": int(0.8 * len(mesh["vertices"]))} | fix, steps),
                must_converge=False,
            )
            for mesh in meshes
        ]
        errors = [
            cases.motion_error(run.arrays, reference.arrays)
            for run, reference in zip(beams, references, strict=True)
        ]
        wells = [run for seed in range(scenes) if (run := in_well(bench, seed, fix))]
        sound = sum(cases.worst(run.arrays, "inverted_cells") == 0 for run in wells)
        ratio = max((cases.worst(run.arrays, "carrier_edge_ratio") for run in wells), default=np.nan)
        if name != "none":  # errors within a tenth of a per cent are a tie, which the sounder carrier wins
            standing[name] = (len(wells), -round(np.mean(errors), 3), -ratio)
        times = [1e3 * np.mean([run.mean_seconds for run in runs] or np.nan) for runs in (beams, wells)]
        converged = np.mean([run.arrays["converged"].mean() for run in beams + wells])
        rows.append(
            [
                name,
                *map(percent, errors),
                f"{len(wells)} of {scenes}",
                sound,
                figure(ratio),
                f"{converged:.1%}",
                *map(figure, times),
            ]
        )
    header = [
        "cure",
        *(f"error, {name}" for name in cases.BEAMS),
        "survive",
        "without an inverted cell",
        "largest carrier edge ratio",
        "steps converged",
        "beams (ms a step)",
        "wells (ms a step)",
    ]
    best = max(standing, key=standing.__getitem__)
    return Report(
        table(header, rows),
        "",
        [Target(f"the default, {DEFAULT}, is what the rule picks ({best})", best == DEFAULT)],
    )


def momentum_error(bench: Bench, law: str) -> float:
    """Of two bodies that collide without walls or weight, over the momentum of either."""
    scene = cases.well(0, {"cells": WELL_CELLS}, law, steps=5 if bench.quick else 60)
    scene["body_force"] = [0, 0, 0]
    scene["contact"]["colliders"] = []
    scene["bodies"][0]["velocity"], scene["bodies"][1]["velocity"] = [0, 0, 0.8], [0, 0, -0.5]
    arrays = bench.run(scene, must_converge=False).arrays
    momenta = np.array([cases.momentum(arrays, body["name"], 1000) for body in scene["bodies"]])
    return float(
        np.linalg.norm(momenta.sum(axis=0) - momenta[:, 0].sum(axis=0), axis=1).max()
        / np.linalg.norm(momenta[0, 0])
    )


def laws(bench: Bench) -> Report:
    rows, scenes = [], 1 if bench.quick else 3
    for law in ("barrier", "planes", "coupled", "voxel"):
        wells = [
            bench.run(
                cases.well(seed, {"cells": WELL_CELLS}, law, steps=5 if bench.quick else 128),
                must_converge=False,
            )
            for seed in range(scenes)
        ]
        each = {
            name: np.array([run.arrays[name] for run in wells])
            for name in ("penetration", "truncation_fraction", "converged", "iterations", "step_seconds")
        }
        rows.append(
            [
                f"`{law}`",
                figure(each["penetration"].max(), 2),
                percent(each["truncation_fraction"].mean()),
                f"{momentum_error(bench, law):.0e}",
                f"{each['converged'].mean():.1%}",
                figure(each["iterations"].mean(), 2),
                figure(1e3 * each["step_seconds"].mean()),
            ]
        )
    header = [
        "law",
        "deepest penetration (of the range)",
        "truncation",
        "momentum error",
        "steps converged",
        "iterations",
        "ms a step",
    ]
    return Report(table(header, rows), "")


def speed(bench: Bench) -> Report:
    cells, steps = ((12, 4, 4), 5) if bench.quick else ((52, 13, 13), 60)
    shape = cases.irregular(cells, (0.24, 0.06, 0.06), is_round=True)
    mesh_file = bench.scratch / "rod.vtk"
    meshio.Mesh(shape["vertices"], [("tetra", shape["elements"])]).write(mesh_file)
    mesh = {"path": str(mesh_file)}
    count = 30 if bench.quick else 500
    carriers: dict[str, Scene | None] = {"none": None} | {
        f"`{energy}`": {"cells": count, "energy": energy} for energy in ("tets", "hex_at_tets", "voxels")
    }
    carriers["`tets`, weight 0.05"] = {"cells": count, "weight": 0.05}
    jobs = {
        name: partial(bench.run, cases.cantilever(mesh, carrier, steps)) for name, carrier in carriers.items()
    }
    runs = {name: fastest(rounds) for name, rounds in bench.interleave(jobs).items()}
    whole, rows = runs["none"], []
    for name, run in runs.items():
        unknowns = len(run.arrays.get("carrier/beam/rest_positions", run.arrays["tet_positions"]))
        rows.append(
            [
                name,
                f"{unknowns:,}",
                figure(1e3 * run.mean_seconds),
                figure(run.arrays["iterations"].mean(), 2),
                f"**{figure(whole.mean_seconds / run.mean_seconds, 2)}**",
                percent(cases.motion_error(run.arrays, whole.arrays)),
            ]
        )
    header = [
        f"carrier, under {len(whole.arrays['tets']):,} tets",
        "moving points",
        "ms a step",
        "iterations",
        "gain",
        "error",
    ]
    return Report(table(header, rows), "")
