"""The GPU platform, through the host's stand-in. LISSOM_GPU_BUILD names another build, such as build-gpu."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from contact_scenes import crossed_frames
from gpu_checks import CHECKS, EXAMPLES, TEN_TOLERANCES

import robot_cases
from gpu_runs import box, clamped, mismatch, run

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LISSOM_GPU_BUILD", ROOT / "build-gpu-host")).resolve()
BEAM = clamped(box([0.2, 0.02, 0.02], [5, 1, 1], 2, young=2e6, poisson=0.3), 6, dt=0.005, integrator="trbdf2")


def command(folder, scene, *flags, program=BUILD / "lissom", **environment):
    if not isinstance(scene, Path):
        (folder / "scene.json").write_text(json.dumps(scene))
    words = [program, "run", scene if isinstance(scene, Path) else "scene.json", "--out=out.npz", *flags]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, env=os.environ | environment)


def notes_on_the_cpu(done):
    return re.findall(r"^note: the run is on the CPU: (.*)", done.stderr, re.MULTILINE)


def in_package(folder, text):
    """Runs a script in a process that has this build's package."""
    start = f"import warnings, numpy as np, lissom\nwarnings.simplefilter('ignore')\nBEAM = {BEAM!r}\n"
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    done = subprocess.run(
        [sys.executable, "-c", start + textwrap.dedent(text)],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.full] * (name == "buckling_strip")) for name in CHECKS]
)
def test_physics(name):
    CHECKS[name](BUILD / "lissom")


@pytest.mark.parametrize(
    ("flags", "environment", "backend"),
    [
        ([], {}, "cpu"),
        (["--platform=gpu"], {}, "gpu"),
        (["--set=solver.platform=gpu"], {}, "gpu"),
        ([], {"LISSOM_PLATFORM": "gpu"}, "gpu"),
        (["--platform=cpu"], {"LISSOM_PLATFORM": "gpu"}, "cpu"),
    ],
)
def test_the_summary_and_the_result_name_the_platform(tmp_path, flags, environment, backend):
    done = command(tmp_path, BEAM, "--steps=1", *flags, **environment)
    assert done.stdout.startswith(f"backend: {backend}\n") and "note" not in done.stderr
    assert json.loads(str(np.load(tmp_path / "out.npz")["metadata_json"]))["platform"] == backend


@pytest.mark.parametrize(
    ("scene", "flags", "reason"),
    [(EXAMPLES / "carrier.yaml", [], "carriers"), (BEAM, ["--set=solver.method=vbd"], "quadratic tets")],
)
def test_one_note_says_why_a_run_is_on_the_cpu(tmp_path, scene, flags, reason):
    done = command(tmp_path, scene, "--steps=1", "--platform=gpu", "--gpu-mem-fraction=0.5", *flags)
    (note,) = notes_on_the_cpu(done)
    assert (
        reason in note and done.stdout.startswith("backend: cpu\n") and done.stderr.count("on the CPU") == 1
    )


def test_a_plain_build_says_that_it_has_no_gpu_code(tmp_path, program):
    done = command(tmp_path, BEAM, "--platform=gpu", program=program)
    assert done.returncode == 0 and "make gpu" in notes_on_the_cpu(done)[0]


def test_the_cuda_build_runs_without_a_device(tmp_path):
    if not (ROOT / "build-gpu/lissom").exists():
        pytest.skip("there is no CUDA to build with")
    done = command(
        tmp_path, BEAM, "--platform=gpu", program=ROOT / "build-gpu/lissom", CUDA_VISIBLE_DEVICES=""
    )
    assert done.returncode == 0 and "CUDA finds no GPU" in notes_on_the_cpu(done)[0]


def test_a_note_names_what_the_cpu_still_does(tmp_path):
    done = command(tmp_path, BEAM | {"contact": {"enabled": True}}, "--steps=1", "--platform=gpu")
    assert "the GPU has the tets and the linear solves, and the CPU the rest: contact" in done.stderr


@pytest.mark.parametrize(
    ("flags", "environment", "message"),
    [
        (["--gpu-mem-fraction=0"], {}, "--gpu-mem-fraction is 0"),
        (["--gpu-mem-fraction=75"], {}, "at most 1"),
        (["--gpu-mem-fraction=nan"], {}, "at most 1"),
        ([], {"LISSOM_PLATFORM": "cuda"}, "give cpu or gpu"),
    ],
)
def test_bad_settings_are_refused(tmp_path, flags, environment, message):
    done = command(tmp_path, BEAM, "--platform=gpu", *flags, **environment)
    assert done.returncode == 2 and message in done.stderr


def test_too_little_memory_is_an_error_that_keeps_the_frames(tmp_path):
    """The block falls freely at first, which takes no factor. Some limit admits that alone."""
    body = box([0.1] * 3, [3] * 3, 2, young=1e6, poisson=0.3) | {"translate": [0, 0, 0.004]}
    scene = {
        "bodies": [body],
        "contact": {"colliders": [{"name": "floor"}]},
        "solver": BEAM["solver"] | {"dt": 0.01},
    }
    for fraction in np.geomspace(1e-6, 1e-3, 12):
        done = command(tmp_path, scene, "--steps=4", "--platform=gpu", f"--gpu-mem-fraction={fraction}")
        assert done.returncode == 3 and "raise --gpu-mem-fraction" in done.stderr
        if "\nframes: 2\n" in done.stdout:
            break
    fall = np.load(tmp_path / "out.npz")
    assert np.allclose(fall["positions"][..., 2].min(axis=1), 0.004 - 9.81 * fall["time"] ** 2 / 2)
    assert len(fall["time"]) == 2


@pytest.mark.parametrize("way", [("cpu", "gpu"), ("gpu", "cpu"), ("gpu", "gpu")])
def test_checkpoints_move_between_platforms(tmp_path, way):
    in_package(
        tmp_path,
        f"""
        first, second = {way}
        def stop(step):
            if step == 3:
                raise KeyboardInterrupt
        try:
            lissom.run(BEAM, platform=first, out="out.npz", progress=stop)
        except KeyboardInterrupt:
            pass
        resumed, whole = lissom.run(BEAM, platform=second, out="out.npz", resume=True), lissom.run(BEAM)
        assert (resumed.metadata["resumed_from_step"], resumed.metadata["platform"]) == (3, second)
        assert "resume" in [warning["kind"] for warning in resumed.warnings]
        motion = np.abs(whole["positions"] - whole["rest_positions"]).max()
        assert np.abs(resumed["positions"] - whole["positions"]).max() < {TEN_TOLERANCES} * motion
        """,
    )


def test_gradients_match_differences(tmp_path):
    in_package(
        tmp_path,
        """
        path, young = "bodies.0.material.young", 2e6
        def sag(value):
            return lissom.run(BEAM, {path: value, "solver.tolerance": 1e-8})["positions"][-1, :, 2].sum()
        expected = (sag(1.001 * young) - sag(0.999 * young)) / (0.002 * young)
        for checkpoints in (False, True):
            result = lissom.run(BEAM, differentiable=True, checkpoints=checkpoints, platform="gpu")
            assert result.metadata["platform"] == "gpu"
            seed = np.zeros_like(result["positions"])
            seed[-1, :, 2] = 1
            assert np.isclose(result.backward({"positions": seed})[path], expected, rtol=1e-3, atol=0)
        """,
    )


def test_a_batch_equals_its_worlds_apart(tmp_path):
    in_package(
        tmp_path,
        """
        path, youngs = "bodies.0.material.young", [1e6, 2e6, 4e6]
        batch = lissom.Batch(BEAM, 3, {path: youngs}, platform="gpu", threads=2)
        for _ in range(2):
            assert batch.step()["converged"].all()
        for world, young in enumerate(youngs):
            alone, on_cpu = (lissom.Simulation(BEAM, {path: young}, platform=one) for one in ("gpu", "cpu"))
            for simulation in (alone, alone, on_cpu, on_cpu):
                simulation.step()
            assert (batch.positions[world] == alone.positions).all()
            assert (batch.positions[world] != on_cpu.positions).any()
        """,
    )


def test_the_package_logs_why_a_loaded_scene_stays_on_the_cpu(tmp_path):
    done = in_package(
        tmp_path,
        """
        scene = lissom.load(BEAM, {"solver.method": "vbd"})
        assert lissom.run(scene, platform="gpu").metadata["platform"] == "cpu"
        try:
            lissom.run(scene, platform="cuda")
        except lissom.InputError as error:
            print(error)
        """,
    )
    assert len(notes_on_the_cpu(done)) == 1 and "give 'cpu' or 'gpu'" in done.stdout


@pytest.mark.full
@pytest.mark.parametrize("name", sorted({path.stem for path in EXAMPLES.glob("*.yaml")} - {"carrier"}))
def test_an_example_runs_as_on_the_cpu(name, record_property):
    """The stand-in is some twenty times slower than the CPU, and so takes only the first steps.

    Where a tenth of the tolerance moves the CPU's own result by more, that sets the bound.
    """
    scene, flags = EXAMPLES / f"{name}.yaml", ["--threads=2", *["--steps=3"] * BUILD.name.endswith("host")]
    with ThreadPoolExecutor() as pool:
        runs = [("gpu",), ("cpu",), ("cpu", "--set=solver.tolerance=1e-5")]
        on_gpu, on_cpu, tighter = pool.map(lambda own: run(BUILD / "lissom", scene, *own, *flags), runs)
    found, own = mismatch(on_cpu, on_gpu), mismatch(on_cpu, tighter)
    record_property("mismatch", f"{np.array(found)}, where the CPU's own is {np.array(own)}")
    record_property("seconds", " and ".join(one.summary["solver_seconds"] for one in (on_gpu, on_cpu)))
    assert on_gpu.arrays["converged"].all()
    if name in ("fingertips", "tongs"):  # their pads lie on their fingers, so only what they hold is judged
        assert robot_cases.crossed_frames(on_gpu.arrays, every=1) == []
    else:
        assert crossed_frames(on_gpu) == [] or name == "pouch"  # whose seam has two vertices at each place
    assert np.all(np.less(found, np.maximum(TEN_TOLERANCES, np.multiply(10, own))))


@pytest.mark.full
@pytest.mark.parametrize("source", ["tets", "vertex_descent", "two_grid"])
def test_no_kernel_of_a_gradient_or_a_sweep_spills(tmp_path, source):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not installed")
    targets = [f"-gencode=arch=compute_{one},code=sm_{one}" for one in (80, 90)]
    flags = ["-x", "cu", "-std=c++20", "--expt-relaxed-constexpr", "-Xptxas", "-v", f"-I{ROOT / 'src'}", "-c"]
    file = ROOT / f"src/lissom/device/{source}.cpp"
    done = subprocess.run(
        [nvcc, *targets, *flags, file], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert set(re.findall(r"(\d+) bytes spill stores", done.stderr)) == {"0"}
