"""The run command: flags, exit statuses, messages, and what a failure leaves behind."""

import contextlib
import os
import pty
import resource
import subprocess
import sys
import time

import numpy as np
import pytest
from bar_scene import bar, load, save, snapshot
from physics import but_for_mesh, of_order

ONE_SWEEP = ["--set", "solver.method=vbd", "--set", "solver.num_iterations=1"]


@pytest.fixture
def scene(tmp_path):
    return save(tmp_path, bar())


def summary_of(done):
    return dict(line.split(": ", 1) for line in done.stdout.splitlines())


def test_version_and_help(lissom):
    assert lissom("--version").stdout.startswith("lissom ")
    assert "--config" in lissom("--help").stdout
    assert "--threads" in lissom("run", "--help").stdout
    assert "run" in lissom(status=2).stderr


def test_summary_goes_to_stdout_and_progress_to_stderr(lissom, scene, tmp_path):
    done = lissom("run", scene, "--steps", "010", "--threads", 3)
    summary = summary_of(done)
    assert list(summary.items())[:8] == [
        ("backend", "cpu"),
        ("devices", "cpu, 3 threads"),
        ("config", scene),
        ("steps", "10"),
        ("final_time", "0.100000"),
        ("output", "simulation_export.npz"),
        ("frames", "10"),
        ("vertices", "45"),
    ]
    assert summary["converged"].startswith("yes")
    arrays, _ = load(tmp_path / "simulation_export.npz")
    force = arrays["force/clamp"][-1]
    assert np.fromstring(summary["force/clamp"], sep=" ") == pytest.approx(force, rel=1e-5)
    assert "step 10/10" in done.stderr and "\r" not in done.stderr
    assert sorted(snapshot(tmp_path)) == [scene, "simulation_export.npz"]


def test_the_summary_has_the_peak_force_of_steps_that_are_not_stored(lissom, scene, tmp_path):
    lissom("run", scene, "--steps", 45, "--out", "all.npz")
    arrays, _ = load(tmp_path / "all.npz")
    sizes = np.linalg.norm(arrays["force/clamp"], axis=1)
    assert sizes.max() > 1.05 * sizes[-1]
    done = lissom("run", scene, "--steps", 45, "--set", "simulation.save_every=45")
    peak, time = map(float, summary_of(done)["peak_force/clamp"].split(" at t = "))
    assert (peak, time) == pytest.approx((sizes.max(), arrays["time"][sizes.argmax()]), rel=1e-5)


def test_quiet_keeps_only_warnings(lissom, scene):
    assert lissom("run", scene, "--quiet", "--platform", "gpu").stderr == ""
    assert lissom("run", scene, "--quiet", *ONE_SWEEP).stderr.startswith("warning (unconverged)")


def test_a_terminal_gets_a_bar_redrawn_in_place(program, scene, tmp_path):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [program, "run", scene], cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=theirs, env={"TERM": "xterm"}
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal says that its other end has closed
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    assert process.wait() == 0
    [line] = [line for line in shown.split(b"\n") if b"step" in line]
    assert b"\r" in line and b"step 1/5  0:0" in line and b"step 5/5" in line


def test_the_flags_of_diff_vbd(lissom, scene, tmp_path):
    gpu = ["--platform", "gpu", "--gpu-preallocate", "true", "--gpu-mem-fraction", "0.5"]
    done = lissom("--config", scene, *gpu, "--precision", "float32", "--steps", 2, "--out", "beam.v2")
    assert done.stderr.count("on the CPU") == 1
    assert "float32" in done.stderr
    arrays, _ = load(tmp_path / "beam.v2.npz")
    for name in ["positions", "time", "rest_positions", "tet_positions", "stress"]:
        assert arrays[name].dtype == np.float32
    assert arrays["force/clamp"].dtype == np.float64 and len(arrays["time"]) == 2
    assert "CPU" not in lissom("--config", scene, "--platform", "cpu").stderr


def test_the_output_is_the_flag_or_else_the_key(lissom, tmp_path):
    (tmp_path / "scenes").mkdir()
    save(tmp_path / "scenes", bar() | {"output": "keyed.csv"})
    lissom("run", "scenes/scene.json", "--out", "plain")
    assert (tmp_path / "plain.npz").exists() and not (tmp_path / "scenes/keyed.csv").exists()
    lissom("run", "scenes/scene.json")
    assert (tmp_path / "scenes/keyed.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run absent.yaml --out out.npz", "absent.yaml"),
        ("run --out out.npz", "SCENE"),
        ("run scene.json --out out.npz --steps 0", "'0'"),
        ("run scene.json --out out.npz --steps 2.5", "'2.5'"),
        ("run scene.json --out out.npz --threads -1", "'-1'"),
        ("run scene.json --out out.npz --precision half", "half"),
        ("run scene.json --out out.npz --fast", "--fast"),
        ("run scene.json --out out.npz --set solver.tolerence=1e-3", "tolerence"),
        ("run scene.json --out out.npz --set bodies.bar.material.poisson=0.7", "0.7"),
        ("run scene.json --out out.npz --set dirichlet.0.components.0=log(0.025-t)", "log(0.025-t)"),
        ("run scene.json --out out.txt", "'.txt'"),
        ("run scene.json --out absent/out.npz", "no folder 'absent'"),
        ("run scene.json --out folder", "is a folder"),
        ("run scene.json --out link.npz", "is the input"),
        ("run scene.json --out to_mesh.csv", "beam.msh"),
        ("run scene.json --out taken.pvd", "taken_frames"),
        ("--config scene.json --out out.npz --platform tpu", "tpu"),
        ("--config scene.json run scene.json", "--config"),
        ("--steps 3", "--config"),
        ("scene.json", "scene.json"),
    ],
)
def test_a_bad_command_line_is_named_and_changes_nothing(lissom, scene, tmp_path, arguments, cause):
    (tmp_path / "out.npz").write_text("earlier")
    (tmp_path / "folder").mkdir()
    (tmp_path / "link.npz").symlink_to(scene)
    (tmp_path / "to_mesh.csv").symlink_to("beam.msh")
    (tmp_path / "taken_frames").write_text("a file")
    before = snapshot(tmp_path)
    done = lissom(*arguments.split(), status=2)
    assert cause in done.stderr.split("error: ")[1]
    assert done.stdout == ""
    assert snapshot(tmp_path) == before


SCENE = """\
bodies:
  - name: bar
    mesh: {box: {size: [4, 1, 1], cells: [4, 1, 1]}}
    material: {young: 1.0e6, poisson: 0.3, density: 1000}
selectors:
  clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
dirichlet:
  - {selector: clamp, mode: position, components: [0, 0, 0]}
solver: {dt: 0.01}
simulation: {steps: 2}
"""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{box: {size: [4, 1, 1], cells: [4, 1, 1]}}", "{path: absent.msh}", "absent.msh"),
        ("solver:", "solvr:", "solvr"),
        ("{dt: 0.01}", "{dt: 0.01, dt: 0.02}", "dt"),
        ("density: 1000", "density: -1000", "-1000"),
        ("min: [0, 0, 0], max: [0, 1, 1]", "min: [7, 0, 0], max: [8, 1, 1]", "clamp"),
    ],
    ids=["missing file", "unknown key", "repeated key", "out of range", "empty selector"],
)
def test_a_bad_scene_is_named_and_changes_nothing(lissom, tmp_path, old, new, cause):
    (tmp_path / "scene.yaml").write_text(SCENE)
    lissom("run", "scene.yaml", "--out", "out.npz")
    (tmp_path / "scene.yaml").write_text(SCENE.replace(old, new))
    before = snapshot(tmp_path)
    assert cause in lissom("run", "scene.yaml", "--out", "out.npz", status=2).stderr.split("error: ")[1]
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_an_unwritable_folder_is_refused(lissom, scene, tmp_path):
    (tmp_path / "locked").mkdir(mode=0o500)
    assert "not writable" in lissom("run", scene, "--out", "locked/out.npz", status=2).stderr


def test_unconverged_steps_get_one_warning(lissom, scene, tmp_path):
    done = lissom("run", scene, "--steps", 30, "--out", "out.npz", *ONE_SWEEP)
    arrays, metadata = load(tmp_path / "out.npz")
    short = ~arrays["converged"]
    assert np.array_equal(short, arrays["residual"] > metadata["tolerance"]) and short.sum() > 1
    assert done.stderr.count("warning (unconverged)") == 1 and "num_iterations" in done.stderr
    assert f"{short.sum()} of 30 steps" in summary_of(done)["converged"]
    [warning] = but_for_mesh(metadata["warnings"])
    assert (warning["kind"], warning["time"], warning["body"]) == (
        "unconverged",
        arrays["time"][short][0],
        "bar",
    )
    assert f"{short.sum()} of 30 steps" in warning["message"]
    assert f"{arrays['residual'].max():.3g}" in warning["message"]


def test_save_every_keeps_the_last_step_and_hides_no_shortfall(lissom, tmp_path):
    # One iteration cannot follow the jolt in step 2, but is enough for the small motion after it.
    scene = bar()
    scene["dirichlet"][0] |= {"components": [0, 0, "-0.002*min(1, max(0, 100*t - 1))"]}
    scene["body_force"] = [0, 0, 0]
    scene["bodies"][0]["material"]["young"] = 1e9
    scene["solver"] |= {"max_iterations": 1, "method": "newton", "tolerance": 1e-6, "integrator": "euler"}
    scene["simulation"]["steps"] = 17
    lissom("run", save(tmp_path, scene), "--out", "all.npz")
    lissom("run", "scene.json", "--out", "some.npz", "--set", "simulation.save_every=8")
    every, some = load(tmp_path / "all.npz")[0], load(tmp_path / "some.npz")[0]
    assert some["step"].tolist() == [8, 16, 17]
    for name in ["positions", "time", "residual", "force/clamp"]:
        assert np.array_equal(some[name], every[name][[7, 15, 16]])
    assert not every["converged"][1] and every["converged"][7:].all()
    assert some["converged"].tolist() == [False, True, True]


def test_stop_on_unconverged_exits_3_with_that_step_last(lissom, scene, tmp_path):
    done = lissom(
        "run", scene, "--out", "out.npz", *ONE_SWEEP, "--set", "solver.on_unconverged=stop", status=3
    )
    arrays, metadata = load(tmp_path / "out.npz")
    assert arrays["converged"].tolist() == [False]
    assert "on_unconverged" in metadata["stopped"] and metadata["stopped"] in done.stderr
    assert sorted(snapshot(tmp_path)) == ["out.npz", scene]


def overflowing(good_steps):
    """After the good steps, the clamp flies so far that the energy overflows."""
    scene = bar()
    scene["dirichlet"][0]["components"][0] = f"1e250*max(0, t - {0.01 * good_steps + 0.005})"
    scene["simulation"] = {"steps": 9, "save_every": 2}
    return scene


@pytest.mark.parametrize(("good_steps", "stored"), [(0, []), (3, [2, 3])])
def test_a_state_that_is_not_finite_exits_3_and_keeps_the_frames(lissom, tmp_path, good_steps, stored):
    scene = save(tmp_path, overflowing(good_steps))
    for extension in ["npz", "csv", "pvd"]:
        (tmp_path / f"out.{extension}").write_text("earlier")
        done = lissom("run", scene, "--out", f"out.{extension}", status=3)
        assert summary_of(done)["frames"] == str(len(stored))
    arrays, metadata = load(tmp_path / "out.npz")
    assert arrays["step"].tolist() == stored and "finite" in metadata["stopped"]
    assert arrays["positions"].shape == (len(stored), 42, 3) and np.isfinite(arrays["positions"]).all()
    assert arrays["element_frames"].tolist() == list(range(len(stored)))[-1:]
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + len(stored)
    assert (tmp_path / "out.pvd").read_text().count("<DataSet") == len(stored)


@pytest.mark.parametrize("order", [1, 2])
def test_an_inverted_body_gets_one_warning(lissom, tmp_path, order):
    scene = of_order(bar(cells=(1, 1, 1)), order)
    scene["bodies"][0]["mesh"]["box"]["size"] = [0.4, 1, 1]  # too squat to buckle
    scene["selectors"]["end"] = {"box": {"min": [0.4, -1, -1], "max": [0.4, 1, 1]}}
    scene["dirichlet"].append({"selector": "end", "mode": "position", "components": ["-15*t", 0, 0]})
    scene["solver"]["integrator"] = "euler"  # so that it is crushed evenly
    done = lissom("run", save(tmp_path, scene), "--out", "out.npz")
    [warning] = [one for one in load(tmp_path / "out.npz")[1]["warnings"] if one["kind"] == "inverted"]
    assert warning["time"] == pytest.approx(0.03) and "6 of its 6 tets" in warning["message"]
    assert done.stderr.count("warning (inverted)") == 1


@pytest.mark.parametrize("output", ["out.npz", "out.pvd", "out.csv"])
def test_neither_a_rival_nor_a_kill_harms_the_earlier_output(lissom, program, scene, tmp_path, output):
    lissom("run", scene, "--out", output)
    before = snapshot(tmp_path)
    partial = tmp_path / f"{output}.partial"
    endless = [program, "run", scene, "--out", output, "--steps", "1000000", "--threads", "1", "--quiet"]
    with subprocess.Popen(endless, cwd=tmp_path) as process:
        try:
            while not partial.exists() or partial.stat().st_size < 10_000:
                assert process.poll() is None
                time.sleep(0.01)
            assert "another run" in lissom("run", scene, "--out", output, status=2).stderr
        finally:
            process.kill()
    after = snapshot(tmp_path)
    assert after.pop(partial.name) and after == before
    assert summary_of(lissom("run", scene, "--out", output, "--steps", 2))["frames"] == "2"
    assert not partial.exists()


@pytest.mark.parametrize(("output", "steps"), [("out.npz", 100), ("out.npz", 1), ("out.pvd", 2)])
def test_a_full_disk_leaves_the_earlier_output(lissom, program, tmp_path, output, steps):
    scene = save(tmp_path, bar(cells=(2, 1, 1)))
    lissom("run", scene, "--out", output)
    before = snapshot(tmp_path)
    done = subprocess.run(
        [program, "run", scene, "--out", output, "--steps", str(steps)],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert done.returncode == 1 and f"'{output}' is unchanged" in done.stderr
    after = snapshot(tmp_path)
    assert after.pop(f"{output}.partial") and after == before


@pytest.mark.parametrize(("output", "steps"), [("out.npz", 60), ("out.pvd", 30)])
def test_memory_does_not_grow_with_the_steps(program, tmp_path, output, steps):
    # A child's peak includes that of the process that started it, so a small one starts it.
    launcher = (
        "import os, sys;"
        "_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
        "print(usage.ru_maxrss); sys.exit(status != 0)"
    )

    def peak_bytes(count):
        command = [program, "run", "scene.json", "--out", output, "--steps", str(count), "--threads", "1"]
        report = subprocess.check_output(
            [sys.executable, "-S", "-c", launcher, *command, *ONE_SWEEP],
            cwd=tmp_path,
            env=os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"},
        )
        return 1024 * int(report.split()[-1])

    save(tmp_path, bar(cells=(100, 25, 1)))
    positions_of_all_frames = steps * 101 * 26 * 2 * 24
    assert peak_bytes(steps) - peak_bytes(2) < positions_of_all_frames / 2
