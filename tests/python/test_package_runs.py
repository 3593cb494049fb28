"""`lissom.run` and its results."""

import gc
import html
import json
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import beam, block_on_belt, falling_tet, pushed_puck

import lissom

TIMED = {"step_seconds", "metadata_json"}


@pytest.mark.parametrize("make", [beam, block_on_belt, pushed_puck])
def test_a_result_has_the_arrays_of_the_command(make, program, tmp_path):
    (tmp_path / "scene.json").write_text(json.dumps(make()))
    subprocess.run(
        [program, "run", "scene.json", "--out", "out.npz", "--set", "simulation.save_every=4"],
        cwd=tmp_path,
        check=True,
    )
    written = lissom.read_result(tmp_path / "out.npz")
    result = lissom.run(tmp_path / "scene.json", {"simulation.save_every": 4})
    assert set(result) == {*written, "velocities"}
    for name in set(written) - TIMED:
        assert_array_equal(result[name], written[name], strict=True, err_msg=name)
    assert result["step"].tolist() == [4, 6]


def test_all_vertices_fall_freely():
    result = lissom.run(beam((2, 2, 2), dirichlet=[], selectors={}), all_vertices=True)
    steps = np.arange(1, 7)[:, None]
    drop = result.scene.rest_positions - result["all_positions"]
    assert drop.shape == (6, 27, 3)
    assert_allclose(drop[..., 2] / (steps**2 / 2), 9.81e-4, rtol=1e-7)
    assert_allclose(result["all_velocities"][..., 2] / steps, -9.81e-2, rtol=1e-7)
    assert_array_equal(result["velocities"], result["all_velocities"][:, result["surface_vertex_indices"]])


def test_a_missing_array_is_explained():
    result = lissom.run(beam())
    with pytest.raises(KeyError, match="did you mean 'force/clamp'"):
        result["force/clmp"]
    with pytest.raises(KeyError, match="all_vertices=True"):
        result["all_positions"]
    assert result.get("nothing") is None


def test_a_large_result_reads_its_arrays_late(monkeypatch):
    eager = lissom.run(beam())
    monkeypatch.setattr(lissom.result, "EAGER_BYTES", 0)
    late = lissom.run(beam())
    assert "positions" not in late._arrays
    for name in set(eager) - TIMED:
        assert_array_equal(late[name], eager[name], strict=True)


def test_arrays_outlive_what_they_came_from():
    scene = lissom.load(beam())
    rest, positions = scene.rest_positions, lissom.run(scene)["positions"]
    assert np.shares_memory(rest, scene.rest_positions) and not rest.flags.writeable
    assert not positions.flags.owndata
    expected = rest.copy(), positions.copy()
    del scene
    gc.collect()
    lissom.run(beam(), {"bodies.beam.scale": 3})
    assert_array_equal(rest, expected[0])
    assert_array_equal(positions, expected[1])


def test_scenes_and_results_pickle(tmp_path, monkeypatch):
    examples = Path(__file__).parents[2] / "examples"
    monkeypatch.chdir(examples)
    from_file = lissom.load("finger.yaml", {"simulation.steps": 1})
    monkeypatch.chdir(tmp_path)
    assert_array_equal(pickle.loads(pickle.dumps(from_file)).rest_positions, from_file.rest_positions)

    scene = lissom.load(falling_tet(), {"bodies.tet.velocity": np.eye(4, 3)})
    result = lissom.run(scene)
    copy = pickle.loads(pickle.dumps(result))
    assert list(copy) == list(result) and copy.metadata == result.metadata
    assert_array_equal(lissom.run(pickle.loads(pickle.dumps(scene)))["positions"], copy["positions"])


def test_results_are_saved_and_shown(tmp_path):
    result = lissom.run(beam(), out=tmp_path / "forces.csv")
    assert len((tmp_path / "forces.csv").read_text().splitlines()) == 7
    with np.load(result.save(tmp_path / "beam.npz")) as archive:
        assert_array_equal(archive["force/clamp"], result["force/clamp"])
    page = result.save(tmp_path / "beam.html").read_text()
    assert "<canvas" in page and "clamp" in page
    assert "<canvas" in html.unescape(result._repr_html_().split('"')[1])
    with pytest.raises(lissom.InputError, match="give run an `out`"):
        result.save(tmp_path / "beam.pvd")
    with pytest.raises(lissom.InputError, match="no folder"):
        result.save(tmp_path / "absent" / "beam.npz")
    with pytest.raises(lissom.InputError, match="archive"):
        lissom.read_result(tmp_path / "forces.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["beam.html", "beam.npz", "forces.csv"]


def test_a_pages_title_is_no_path(tmp_path):
    result = lissom.run(beam())
    (tmp_path / "kept.npz").write_text("earlier")
    assert "kept" in result.html(str(tmp_path / "kept"))
    assert (tmp_path / "kept.npz").read_text() == "earlier"
    assert "<canvas" in result.html("dt = 1/60")


def test_a_step_that_falls_short_warns_or_stops():
    short = {"solver.method": "vbd", "solver.num_iterations": 1}
    with pytest.warns(lissom.LissomWarning, match="unconverged"):
        result = lissom.run(beam(), short)
    assert [warning["kind"] for warning in result.warnings] == ["mesh", "unconverged"]
    with pytest.warns(lissom.LissomWarning), pytest.raises(lissom.RunError, match="step 1") as caught:
        lissom.run(beam(), short | {"solver.on_unconverged": "stop"})
    assert len(pickle.loads(pickle.dumps(caught.value)).result["positions"]) == 1


def test_progress_sees_each_step_and_may_end_the_run():
    seen = []
    lissom.run(beam(), progress=seen.append)
    assert seen == [1, 2, 3, 4, 5, 6]
    with pytest.raises(ZeroDivisionError):
        lissom.run(beam(), progress=lambda step: 1 / (step - 2))


def test_many_runs_give_what_each_gives_alone():
    sweep = [{"bodies.beam.material.young": young} for young in (1e5, 1e6, 1e7, 1e8)]
    for changes, result in zip(sweep, lissom.run_many(beam(), sweep, threads=3), strict=True):
        assert_array_equal(result["positions"], lissom.run(beam(), changes)["positions"])
    with pytest.raises(lissom.InputError, match="young"):
        lissom.run_many(beam(), [{"bodies.beam.material.young": -1}, {"simulation.steps": 10**8}], threads=2)


def test_python_goes_on_during_a_run(monkeypatch):
    """With no forced switch of threads, the other one gets its turn only if the extension lets go."""
    inside, seen, run = threading.Event(), [], lissom._core.run

    def watched(*arguments):
        inside.set()
        store = run(*arguments)
        seen.append("run")
        return store

    monkeypatch.setattr(lissom._core, "run", watched)
    other = threading.Thread(target=lambda: inside.wait() and seen.append("other"))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        lissom.run(beam(), {"simulation.steps": 2000})
    finally:
        sys.setswitchinterval(interval)
        inside.set()
        other.join()
    assert seen == ["other", "run"]


@pytest.mark.parametrize("call", ["run(scene)", "run_many(scene, [{}] * 3)"])
def test_ctrl_c_ends_a_run(call):
    script = f"""
import signal, sys
sys.path[:0] = {sys.path!r}
import lissom, small_scenes
signal.signal(signal.SIGINT, signal.default_int_handler)
scene = lissom.load(small_scenes.beam(simulation={{"steps": 10**9, "save_every": 10**9}}))
try:
    print(flush=True)
    lissom.{call}
except KeyboardInterrupt:
    sys.exit(42)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.wait(60) == 42
        finally:
            child.kill()
