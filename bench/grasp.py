"""The grasp of examples/gripper.yaml, with rigid fingers and with moving colliders, coarse and fine."""

import sys
from functools import partial
from pathlib import Path

from harness import PEER_LAW, Bench, Report, Run, Scene, Target, execute, fastest, figure, table

MAKER = Path(__file__).resolve().parents[1] / "examples" / "make_gripper.py"
DT, STEPS = 0.01, 200
FINENESS = (6, 21)  # cells over a finger's width; the second gives over ten times the triangles
SIDES = {"left": -1, "right": 1}
LIFT = "0.03*(1 - cos(pi*min(1, max(0, (t - 0.7)/0.8))))"
STROKE = 0.0112  # at which the drive stalls


def write_gripper(folder: Path, across: int = FINENESS[0]) -> Path:
    folder.mkdir()
    execute([sys.executable, "-B", MAKER, "--folder", folder, "--across", across, "--order", 1])
    return folder


def on_table(folder: Path) -> Scene:
    material = {"young": 1e5, "poisson": 0.4, "density": 1000, "damping": 50, "model": PEER_LAW}
    fruit = {"name": "fruit", "mesh": str(folder / "fruit.msh"), "translate": [0, 0, 1e-4]}
    return {
        "bodies": [fruit | {"order": 1, "material": material}],
        "sensors": [{"name": "wrist", "sum": list(SIDES), "at": [0, 0, 0.1]}],
        "contact": {"friction_mu": 0.5, "colliders": [{"name": "table", "kind": "plane"}]},
        "solver": {"dt": DT},
        "simulation": {"steps": STEPS},
    }


def placed(name: str) -> Scene:
    return {"name": name, "scale": 1e-3, "translate": [0.036 * SIDES[name], 0, 0.007]}


def with_colliders(folder: Path) -> Scene:
    scene = on_table(folder)
    for name, side in SIDES.items():
        motion = {"translate": [f"{-side}*min(0.02*t, {STROKE})", 0, LIFT]}
        finger = {"kind": "mesh", "path": str(folder / f"{name}_finger.stl"), "motion": motion}
        scene["contact"]["colliders"].append(placed(name) | finger)
    return scene


def with_rigid_fingers(folder: Path) -> Scene:
    scene = on_table(folder)
    for name in SIDES:
        finger = {"kind": "rigid", "mesh": str(folder / f"{name}_finger.stl"), "mass": 0.04}
        scene["bodies"].append(placed(name) | finger)
    drive = {"body": "left", "mirror": "right", "direction": [1, 0, 0], "distance": "0.02*t", "max_force": 5}
    return scene | {
        "selectors": {f"{name}_rail": {"body": name} for name in SIDES},
        "dirichlet": [{"selector": f"{name}_rail", "components": [None, 0, LIFT]} for name in SIDES],
        "drives": [drive],
    }


def grasped(bench: Bench, scene: Scene, method: str) -> Run:
    steps = 5 if bench.quick else STEPS
    run = bench.run(scene, threads=2, flags=[f"--steps={steps}", f"--set=solver.method={method}"])
    if steps == STEPS and (run.arrays["force/table"][-1].any() or run.arrays["force/wrist"][-1, 2] >= 0):
        raise RuntimeError("a grasp that was to be timed did not lift the fruit")
    return run


def grasp(bench: Bench) -> Report:
    folders = [write_gripper(bench.scratch / f"gripper{across}", across) for across in FINENESS]
    # A binary STL has 84 bytes of header, and 50 a triangle.
    triangles = [((folder / "left_finger.stl").stat().st_size - 84) // 50 for folder in folders]
    rows, targets, steps = [], [], []
    for name, build in {
        "moving colliders": with_colliders,
        "driven rigid bodies": with_rigid_fingers,
    }.items():
        cases = [(0, "auto"), (1, "auto"), (0, "newton")]
        jobs = {case: partial(grasped, bench, build(folders[case[0]]), case[1]) for case in cases}
        runs = [fastest(rounds) for rounds in bench.interleave(jobs, 10).values()]
        for (fineness, method), run in zip(cases, runs, strict=True):
            times = (figure(1e3 * run.mean_seconds), figure(1e3 * run.arrays["step_seconds"].max()))
            iterations, speed = figure(run.arrays["iterations"].mean(), 2), figure(DT / run.mean_seconds, 2)
            rows.append([name, f"{triangles[fineness]:,}", f"`{method}`", *times, iterations, f"**{speed}**"])
        coarse, fine, _ = (run.mean_seconds for run in runs)
        steps.append(coarse)
        growth = f"{figure(triangles[1] / triangles[0])} times the triangles cost at most twice the step"
        targets += [
            Target(f"{name}: real time, with every step converged", coarse <= DT),
            Target(f"{name}: {growth} ({figure(fine / coarse, 2)} times)", fine <= 2 * coarse),
        ]
    header = [
        "fingers",
        "triangles each",
        "method",
        "mean step (ms)",
        "slowest step (ms)",
        "iterations",
        "times real time",
    ]
    headline = (
        f"{figure(DT / max(steps), 2)} times as fast as real time at dt = {DT} on two threads, with every "
        f"step converged (a fruit of {len(set(runs[0].arrays['tets'].ravel())):,} vertices, on linear tets)."
    )
    return Report(table(header, rows), headline, targets)
