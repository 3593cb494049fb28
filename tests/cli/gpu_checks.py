"""Physics on the GPU platform, against closed forms and the CPU. Each check takes the command's path.

pytest runs them through the host's stand-in. The bundle runs them on a GPU, so they need only NumPy.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from gpu_runs import box, clamped, mismatch, run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
GRAVITY, DENSITY, TEN_TOLERANCES = 9.81, 1000, 1e-3
FLOOR = {"name": "floor", "kind": "plane", "touching": True}
LAWS = {
    "neo_hookean": {"young": 6e5},
    "stable_neo_hookean": {"young": 6e5},
    "smith": {"young": 6e5},
    "mooney_rivlin": {"c10": 8e4, "c01": 2e4},
    "yeoh": {"c10": 1e5, "c20": 1e4},
    "ogden": {"terms": [{"mu": 2e5, "alpha": 3}]},
}
# The nominal stress of an incompressible bar at a stretch s.
STRESSES = {
    "mooney_rivlin": lambda s: 2 * (8e4 + 2e4 / s) * (s - s**-2),
    "yeoh": lambda s: 2 * (1e5 + 2e4 * (s**2 + 2 / s - 3)) * (s - s**-2),
    "ogden": lambda s: 2 * 2e5 / 3 * (s**2 - s**-2.5),
}


def near(found, expected, share):
    assert np.allclose(found, expected, rtol=share, atol=0), f"{found} is not within {share} of {expected}"


def solved(program, scene, *flags):
    done = run(program, scene, "gpu", *flags)
    assert done.arrays["converged"].all(), done.summary["converged"]
    assert int(done.summary["gpu_work"].split()[0]) > 0
    return done.arrays


def moved(arrays):
    return arrays["positions"][-1] - arrays["rest_positions"]


def side(name, body=None):
    return {"side": name} | ({"body": body} if body else {})


def stretched_bar(law, order, program):
    stretch = 1.5 if law in STRESSES else 1.001
    scene = {
        "bodies": [box([0.1, 0.01, 0.01], [3, 1, 1], order, model=law, poisson=0.4999, **LAWS[law])],
        "selectors": {"root": side("-x"), "grip": side("+x")},
        "dirichlet": [
            {"selector": "root", "components": [0, None, None]},
            {"selector": "grip", "components": [0.1 * (stretch - 1), None, None]},
        ],
        "body_force": [0, 0, 0],
        "simulation": {"static": True},
    }
    stress = STRESSES.get(law, lambda s: 6e5 * (s - 1))(stretch)
    near(solved(program, scene)["force/root"][-1, 0], 1e-4 * stress, 3e-3)


def sagging_beam(program):
    length, depth, young = 0.2, 0.01, 1e9
    scene = clamped(box([length, depth, depth], [20, 1, 1], 2, young=young, poisson=0), 1)
    arrays = solved(program, scene | {"simulation": {"static": True}})
    near(-moved(arrays)[:, 2].min(), 1.5 * DENSITY * GRAVITY * length**4 / (young * depth**2), 0.01)
    near(arrays["force/clamp"][-1, 2], -DENSITY * GRAVITY * length * depth**2, 1e-4)


def ringing_bar(program):
    """Under a sudden weight its tip goes to twice the static stretch, when sound has gone there and back."""
    length, young = 1, 1e7
    scene = clamped(box([length, 0.05, 0.05], [10, 1, 1], 2, young=young, poisson=0), 10, dt=0.002)
    arrays = solved(program, scene | {"body_force": [GRAVITY, 0, 0]})
    near(moved(arrays)[:, 0].max(), DENSITY * GRAVITY * length**2 / young, 0.03)


def buckling_column(program):
    def sway(share):
        scene = clamped(box([0.2, 0.01, 0.02], [10, 1, 1], 2, young=1e8, poisson=0), 1)
        scene["selectors"]["tip"] = side("+x")
        critical = np.pi**2 * 1e8 * (0.02 * 0.01**3 / 12) / (4 * 0.2**2)
        scene["loads"] = [{"selector": "tip", "force": [-share * critical, 0, 0]}]
        scene |= {"body_force": [0, 0, 0], "simulation": {"static": True}}
        return np.abs(moved(solved(program, scene))[:, 1]).max()

    assert sway(0.95) < 1e-3
    near(sway(1.15), 0.2 * 0.593, 0.06)  # the elastica at a tip angle of 60 degrees


def buckling_strip(program):
    """It is large enough for the two grids, whose coarse factor alone would take it for stable."""
    scene = clamped(box([0.2, 0.06, 0.004], [60, 18, 1], 2, young=1e8, poisson=0), 1)
    scene["selectors"]["tip"] = side("+x")
    critical = np.pi**2 * 1e8 * (0.06 * 0.004**3 / 12) / (4 * 0.2**2)
    scene["loads"] = [{"selector": "tip", "force": [-1.15 * critical, 0, 0]}]
    arrays = solved(program, scene | {"body_force": [0, 0, 0], "simulation": {"static": True}})
    near(np.abs(moved(arrays)[:, 2]).max(), 0.2 * 0.593, 0.06)


def pressed_block(program):
    young, poisson, pressure = 1e6, 0.3, 1e3
    scene = {
        "bodies": [box([0.1] * 3, [2] * 3, 2, young=young, poisson=poisson)],
        "selectors": {"base": side("-z"), "top": side("+z")},
        "dirichlet": [{"selector": "base", "components": [None, None, 0]}],
        "loads": [{"selector": "top", "pressure": pressure}],
        "body_force": [0, 0, 0],
        "simulation": {"static": True},
    }
    near(moved(solved(program, scene))[:, 2].min(), -0.1 * pressure / young, 3e-3)


def sliding_block(program):
    angle, friction, time = np.radians(30), 0.3, 0.08
    scene = {
        "bodies": [box([0.1, 0.1, 0.02], [2, 2, 1], 2, young=1e7, poisson=0.3)],
        "contact": {"friction_mu": friction, "colliders": [FLOOR]},
        "body_force": [GRAVITY * np.sin(angle), 0, -GRAVITY * np.cos(angle)],
        "solver": {"dt": time / 4},
        "simulation": {"steps": 4},
    }
    arrays = solved(program, scene)
    near(moved(arrays)[:, 0].mean(), GRAVITY * (np.sin(angle) - friction * np.cos(angle)) * time**2 / 2, 0.02)
    assert arrays["positions"][..., 2].min() > arrays["collider/floor/offset"]


def stack(program):
    """A rigid block lies on a film, which lies on a soft pad."""
    pad = box([0.1, 0.1, 0.02], [2, 2, 1], 2, young=1e6, poisson=0.3) | {"name": "pad"}
    sheet = {
        "name": "sheet",
        "kind": "film",
        "mesh": {"sheet": {"size": [0.08, 0.08], "cells": [3, 3]}},
        "material": {"young": 1e8, "poisson": 0.3, "density": DENSITY, "thickness": 1e-3},
        "translate": [0.01, 0.01, 0.0206],
    }
    mesh = {"box": {"size": [0.04] * 3}}
    block = {"name": "block", "kind": "rigid", "mesh": mesh, "mass": 0.5, "translate": [0.03, 0.03, 0.0212]}
    scene = {
        "bodies": [pad, sheet, block],
        "contact": {"friction_mu": 0.3, "colliders": [FLOOR]},
        "solver": {"dt": 0.05, "integrator": "euler"},
        "simulation": {"steps": 5},
    }
    near(-solved(program, scene)["force/floor"][-1, 2], GRAVITY * (0.2 + 0.0064 + 0.5), 1e-3)


def rigid_on_a_bar(program):
    """The bar's end is a rigid region, whose rows the device hands to the host."""
    young, force = 1e6, 0.1
    scene = clamped(box([0.1, 0.01, 0.01], [5, 1, 1], 2, young=young, poisson=0), 1)
    scene["selectors"]["end"] = {"box": {"min": [0.079, -1, -1], "max": [1, 1, 1]}}
    scene |= {"rigid": ["end"], "loads": [{"selector": "end", "force": [force, 0, 0]}]}
    arrays = solved(program, scene | {"body_force": [0, 0, 0], "simulation": {"static": True}})
    near(moved(arrays)[:, 0].max(), force * 0.08 / (young * 1e-4), 3e-3)
    assert arrays["iterations"][0] < 8


def hanging_film(program):
    young, thickness, length = 1e7, 1e-4, 0.5
    material = {"young": young, "poisson": 0, "density": DENSITY, "thickness": thickness}
    strip = {
        "kind": "film",
        "mesh": {"sheet": {"size": [length, 0.05], "cells": [20, 2]}},
        "material": material,
    }
    arrays = solved(
        program, clamped(strip, 1) | {"body_force": [GRAVITY, 0, 0], "simulation": {"static": True}}
    )
    near(moved(arrays)[:, 0].max(), DENSITY * GRAVITY * length**2 / (2 * young), 5e-3)
    near(arrays["force/clamp"][-1, 0], DENSITY * GRAVITY * length * 0.05 * thickness, 1e-3)


def sweeps_as_on_the_cpu(law, solver, program):
    body = box([0.4, 0.1, 0.1], [6, 2, 2], 1, model=law, young=2e4, poisson=0.4, damping=100)
    scene = clamped(body, 8, dt=0.03, method="vbd", num_iterations=6, **solver)
    assert max(mismatch(run(program, scene, "cpu"), run(program, scene, "gpu"))) < 1e-6


def same_bytes(program):
    first, second = (
        solved(
            program,
            EXAMPLES / "cushion.yaml",
            "--steps=1",
            "--set=solver.integrator=trbdf2",
            f"--threads={n}",
        )
        for n in (1, 2)
    )
    for name in first.keys() - {"step_seconds", "metadata_json"}:
        assert first[name].tobytes() == second[name].tobytes(), name


def example_as_on_the_cpu(name, steps, program):
    """On fixed steps, since a substep more or less changes the result by the time step's own error."""
    flags = (f"--steps={steps}", "--set=solver.integrator=trbdf2")
    on_cpu, on_gpu = (run(program, EXAMPLES / f"{name}.yaml", where, *flags) for where in ("cpu", "gpu"))
    assert on_gpu.arrays["converged"].all()
    assert max(mismatch(on_cpu, on_gpu)) < TEN_TOLERANCES, mismatch(on_cpu, on_gpu)


CHECKS = {
    **{f"{law}_bar_{order}": partial(stretched_bar, law, order) for law in LAWS for order in (1, 2)},
    **{
        check.__name__: check
        for check in (
            sagging_beam,
            ringing_bar,
            buckling_column,
            buckling_strip,
            pressed_block,
            sliding_block,
            stack,
            rigid_on_a_bar,
            hanging_film,
            same_bytes,
        )
    },
    "vbd": partial(sweeps_as_on_the_cpu, "stable_neo_hookean", {}),
    "vbd_search": partial(sweeps_as_on_the_cpu, "neo_hookean", {"line_search": {"enabled": True}}),
    "vbd_chebyshev": partial(sweeps_as_on_the_cpu, "smith", {"acceleration": {"enabled": True, "rho": 0.8}}),
    **{
        name: partial(example_as_on_the_cpu, name, steps)
        for name, steps in {"cantilever": 3, "twist": 2, "peel": 2, "cushion": 1}.items()
    },
}


if __name__ == "__main__":
    failed = []
    for name, check in CHECKS.items():
        try:
            check(Path(sys.argv[1]))
        except Exception as error:
            print(f"{name}: {error!r}", flush=True)
            failed.append(name)
    print(f"{len(CHECKS) - len(failed)} of {len(CHECKS)} checks hold", *failed, sep="; ")
    sys.exit(bool(failed))
