"""The example that spreads a sweep over a local cluster."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lissom

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def test_a_sweep_over_ray_gives_what_threads_give():
    done = subprocess.run(
        [sys.executable, EXAMPLES / "sweep.py", "--workers", "2", "--count", "4"],
        env=os.environ | {"PYTHONPATH": str(Path(lissom.__file__).parents[1])},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert "The cluster is at 127.0.0.1:" in done.stderr
    moduli, sags = np.loadtxt(done.stdout.split("young,sag\n")[1].splitlines(), delimiter=",").T
    scene = lissom.load(EXAMPLES / "cantilever.yaml", {"simulation.static": True, "simulation.steps": 1})
    results = lissom.run_many(scene, [{"bodies.beam.material.young": young} for young in moduli])
    assert list(sags) == [(one["rest_positions"] - one["positions"][-1])[:, 2].max() for one in results]
    assert sags * moduli == pytest.approx([sags[-1] * moduli[-1]] * 4, rel=0.02), "beam theory"
