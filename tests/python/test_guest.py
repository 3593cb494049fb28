"""The library within another program: its signals, its random numbers, Ctrl-C and its memory."""

import ctypes
import signal
import subprocess
import sys

import numpy as np
import pytest
from small_scenes import RUBBER, beam, box

import lissom

ENDLESS = {"solver.method": "vbd", "solver.num_iterations": 10**9}


def dissected_beam():
    """Large enough for the order of elimination to come from METIS."""
    return beam((10, 4, 4), solver={"dt": 0.01, "method": "newton"}, simulation={"steps": 1})


def test_the_programs_signal_handlers_outlive_a_run():
    script = f"""
import signal, sys
sys.path[:0] = {sys.path!r}
import lissom
signals = signal.SIGTERM, signal.SIGABRT
for number in signals:
    signal.signal(number, lambda number, frame: print(number))
lissom.run({dissected_beam()!r})
for number in 2 * signals:
    signal.raise_signal(number)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == 2 * [str(int(signal.SIGTERM)), str(int(signal.SIGABRT))], done.stderr


def test_the_c_librarys_random_numbers_go_on_after_a_run():
    libc = ctypes.CDLL(None)
    libc.srand(5)
    expected = [libc.rand() for _ in range(4)]
    libc.srand(5)
    drawn = [libc.rand() for _ in range(2)]
    lissom.run(dissected_beam())
    assert drawn + [libc.rand() for _ in range(2)] == expected


@pytest.fixture
def ctrl_c_soon():
    """After a twentieth of a second of processor time."""
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "call",
    [
        lambda scene, threads: lissom.run(scene, threads=threads),
        lambda scene, threads: lissom.run(scene, threads=threads, differentiable=True),
        lambda scene, threads: lissom.run_many(scene, [None] * 3, threads=threads),
        lambda scene, threads: lissom.Simulation(scene, threads=threads).step(),
    ],
    ids=["run", "differentiable", "run_many", "step"],
)
def test_ctrl_c_ends_a_step_that_would_take_hours(ctrl_c_soon, call, threads):
    scene = lissom.load(dissected_beam(), ENDLESS)
    with pytest.raises(KeyboardInterrupt):
        ctrl_c_soon()
        call(scene, threads)


def test_a_simulation_goes_on_from_before_a_step_that_was_broken_off(ctrl_c_soon):
    scene = beam((20, 5, 5), solver={"dt": 0.05, "method": "newton", "tolerance": 1e-9})
    whole, broken = (lissom.Simulation(scene, threads=1) for _ in range(2))
    rest = broken.positions.copy()
    with pytest.raises(KeyboardInterrupt):
        ctrl_c_soon()
        while True:
            broken.step()
    # Wherever it stopped, it is at the end of a step.
    for _ in range(round(broken.time / 0.05) + 1):
        whole.step()
    broken.step()
    assert broken.time == whole.time
    motion = np.abs(whole.positions - rest).max()
    np.testing.assert_allclose(broken.positions, whole.positions, rtol=0, atol=1e-6 * motion)


@pytest.mark.parametrize(
    "body",
    [
        {"mesh": box([1, 1, 1], [200, 200, 200]), "material": RUBBER},
        {
            "kind": "film",
            "mesh": {"sheet": {"size": [1, 1], "cells": [2000, 2000]}},
            "material": RUBBER | {"thickness": 1e-4},
        },
    ],
    ids=["solid", "film"],
)
def test_a_scene_beyond_the_memory_is_refused_with_the_estimate(monkeypatch, body):
    monkeypatch.setenv("LISSOM_MEMORY_GB", "8")
    with pytest.raises(lissom.InputError, match=r"bodies.*mesh.*need at least [\d.]+ GB .* may have 8 GB"):
        lissom.load(beam(bodies=[body]))


def test_copies_of_a_mesh_file_are_counted_before_they_are_read(tmp_path, monkeypatch):
    (tmp_path / "tet.mesh").write_text(
        "MeshVersionFormatted 1\nDimension 3\nVertices\n4\n0 0 0 0\n1 0 0 0\n0 1 0 0\n0 0 1 0\n"
        "Tetrahedra\n1\n1 2 3 4 0\nEnd\n"
    )
    bodies = [{"mesh": box([1, 1, 1], [10, 10, 34]), "material": RUBBER, "order": 1}]  # 20,400 tets
    copies = [{"mesh": {"path": str(tmp_path / "tet.mesh")}, "material": RUBBER}] * 100
    monkeypatch.setenv("LISSOM_MEMORY_GB", "0.01")
    with pytest.raises(lissom.InputError, match="20500 elements"):
        lissom.load(beam(bodies=bodies + copies))


def test_the_command_heeds_ulimit(program, tmp_path):
    scene = beam(bodies=[{"mesh": box([1, 1, 1], [150, 150, 150]), "material": RUBBER}])
    (tmp_path / "scene.yaml").write_text(repr(scene))
    command = ["sh", "-c", 'ulimit -v 1953125 && exec "$0" run scene.yaml', program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "may have 2 GB" in done.stderr


def test_a_recording_beyond_the_memory_is_refused_before_its_first_step(monkeypatch):
    monkeypatch.setenv("LISSOM_MEMORY_GB", "1")
    # 45 nodes, at 144 bytes a step.
    with pytest.raises(MemoryError, match=r"6\.48 GB.*checkpoints"):
        lissom.run(beam(simulation={"steps": 10**6}), differentiable=True, progress=pytest.fail)


def test_a_crowd_of_spheres_is_drawn_with_few_triangles():
    def drawn(count):
        spheres = [
            {"name": f"s{i}", "kind": "sphere", "center": [i % 32, i // 32, -2], "radius": 0.25}
            for i in range(count)
        ]
        result = lissom.run(beam(contact={"colliders": spheres}, simulation={"steps": 1}))
        radii = np.linalg.norm(result["collider/s0/vertices"] - [0, 0, -2], axis=1)
        np.testing.assert_allclose(radii, 0.25, rtol=1e-6)
        return count * len(result["collider/s0/faces"])

    assert drawn(1) > 9000 and drawn(1000) <= 150_000
