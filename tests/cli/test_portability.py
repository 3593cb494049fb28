"""The kernels compile for Arm, and the program runs on x86 processors older than the one that built it."""

import platform
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.full
SOURCE = Path(__file__).resolve().parents[2] / "src"
SCENE = """
bodies:
  - name: beam
    mesh: {box: {size: [0.2, 0.04, 0.04], cells: [8, 2, 2]}}
    material: {young: 1.0e6, poisson: 0.4, density: 1000, damping: 5}
selectors: {clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}}
dirichlet: [{selector: clamp}]
solver: {dt: 0.02, tolerance: 1.0e-8}
simulation: {steps: 4}
"""
SWEEPS = [
    "solver.method=vbd",
    "solver.num_iterations=40",
    "solver.line_search.enabled=true",
    "bodies.beam.material.model=smith",
    "bodies.beam.material.young=1e4",  # soft enough for those sweeps to move it
]


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def emulator():
    if platform.machine() != "x86_64":
        pytest.skip("the program is not built for x86")
    return tool("qemu-x86_64")


@pytest.mark.parametrize("kernel", sorted(SOURCE.rglob("*_kernel.cpp")), ids=lambda path: path.name)
def test_kernel_compiles_for_arm(kernel, tmp_path):
    command = [
        tool("aarch64-linux-gnu-g++"),
        "-std=c++20",
        "-O2",
        f"-I{SOURCE}",
        "-S",
        kernel,
        "-o",
        "kernel.s",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    # A NEON register holds two doubles, or four of the floats in which the network computes.
    assert (".4s" if kernel.name in ("layer_kernel.cpp", "matrix_kernel.cpp") else ".2d") in (
        tmp_path / "kernel.s"
    ).read_text()


def test_emulator_stops_avx_on_an_older_processor(emulator, tmp_path):
    source = 'int main() { asm volatile("vaddpd %ymm0, %ymm0, %ymm0"); }'
    subprocess.run(
        [tool("g++"), "-xc++", "-", "-o", "avx"], input=source, text=True, cwd=tmp_path, check=True
    )
    for processor, status in (("Nehalem", -signal.SIGILL), ("Haswell", 0)):
        assert subprocess.run([emulator, "-cpu", processor, "./avx"], cwd=tmp_path).returncode == status


@pytest.mark.parametrize("processor", ["Nehalem", "Haswell"])
@pytest.mark.parametrize(
    ("changes", "tolerance"),
    [
        (["solver.method=auto"], 1e-6),
        (["solver.method=newton"], 1e-6),
        (SWEEPS, 1e-6),
        ([*SWEEPS, "solver.precision=float32"], 2e-3),
    ],
    ids=["auto", "newton", "vbd", "vbd_float32"],
)
def test_older_processor_gives_the_same_motion(program, emulator, tmp_path, processor, changes, tolerance):
    (tmp_path / "scene.yaml").write_text(SCENE)

    def motion(*launcher):
        command = [*launcher, program, "run", "scene.yaml", "--out", "out.npz"]
        subprocess.run(command + [f"--set={change}" for change in changes], cwd=tmp_path, check=True)
        with np.load(tmp_path / "out.npz") as result:
            return result["positions"] - result["rest_positions"]

    native = motion()
    peak = np.abs(native).max()
    assert peak > 0.01
    np.testing.assert_allclose(motion(emulator, "-cpu", processor), native, rtol=0, atol=tolerance * peak)
