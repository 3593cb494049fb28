"""The self-contained wheel, in a root file system that has only Python."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.full
ROOT = Path(__file__).resolve().parents[2]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
# A column that hangs from its top, with a name in Windows-1252 for the sake of libmagic.
SCENE = """
bodies:
  - mesh: {box: {size: [0.1, 0.1, 0.5], cells: [4, 4, 10]}}
    material: {young: 1e6, poisson: 0.3, density: 1000}
selectors: {top: {box: {min: [0, 0, 0.5], max: [1, 1, 1]}}}
dirichlet: [{name: top, selector: top}]
contact: {colliders: [{kind: sphere, center: [0, 0, 0], radius: 0.1, motion: {path: log.csv}}]}
solver: {method: newton}
simulation: {static: true, steps: 1}
"""
LOG = "t,x,y,z,yaw (°)\n0,1,1,1,0\n1,1,1,2,90\n"
WEIGHT = 0.1 * 0.1 * 0.5 * 1000 * 9.81


def call(*words):
    done = subprocess.run(list(map(str, words)), env=CLEAN, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tool(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def wheel_by(python, folder):
    tool("patchelf")
    call(sys.executable, ROOT / "tools/make_wheel.py", python, "--out", folder)
    (wheel,) = folder.glob("lissom-*.whl")
    return wheel


def bare_root(python, root):
    """Copies the interpreter, its standard library, NumPy and what these link. Gives the first's path."""
    query = (
        "import json, os, sys, sysconfig; print(json.dumps([sys.executable, sysconfig.get_path('stdlib')]))"
    )
    program, library = (Path(path).resolve() for path in json.loads(call(python, "-c", query)))
    unneeded = shutil.ignore_patterns("site-packages", "test", "__pycache__", "config-*")
    shutil.copytree(library, root / library.relative_to("/"), ignore=unneeded)
    call(python, "-m", "pip", "install", "--quiet", "--target", root / "site", "numpy")
    needs = call("ldd", program, *library.glob("lib-dynload/*.so"), *root.glob("site/numpy/_core/*.so"))
    linked = re.findall(r"(/\S+) \(0x", needs)
    linked += map(str, Path("/usr/lib").glob("*/libz.so.1"))  # manylinux promises it, so no wheel has it
    converters = Path("/usr/lib").glob("*/gconv/*")  # they are part of the C library
    for file in {program, *map(Path, map(os.path.normpath, linked)), *filter(Path.is_file, converters)}:
        if not file.is_relative_to(root):
            (root / file.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, root / file.relative_to("/"))
    assert not [name for name in ("tbb", "metis", "yaml", "fmt", "magic") if any(root.rglob(f"lib{name}*"))]
    return program


def check_in_bare_root(python, wheel, root):
    program = bare_root(python, root)
    call(python, "-m", "pip", "install", "--quiet", "--no-deps", "--target", root / "site", wheel)
    (root / "scene.yaml").write_text(SCENE)
    (root / "log.csv").write_text(LOG, encoding="cp1252")
    jail = [tool("bwrap"), "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--dir", "/tmp"]
    jail += ["--chdir", "/", "--clearenv", "--setenv", "PYTHONPATH", "/site", program]
    call(*jail, "-m", "lissom", "run", "scene.yaml", "--out", "out.npz")
    for result in ("lissom.run('scene.yaml')", "lissom.read_result('out.npz')"):
        force = call(*jail, "-c", f"import lissom; print({result}['force/top'][-1, 2])")
        assert float(force) == pytest.approx(-WEIGHT, rel=1e-4)


def test_the_wheel_runs_beside_python_alone_and_has_its_licences(tmp_path):
    wheel = wheel_by(sys.executable, tmp_path)
    check_in_bare_root(sys.executable, wheel, tmp_path / "root")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    licences = " ".join(Path(name).name for name in names if "/licenses/bundled/" in name)
    bundled = re.findall(r"lissom\.libs/lib([\w-]+)-[0-9a-f]{8}", " ".join(names))
    assert "tbb" in bundled
    for library in (*bundled, "eigen", "nanobind", "xsimd"):
        assert library.replace("crypto", "ssl").replace("_", "-") in licences


def test_one_wheel_serves_every_python_from_3_12(tmp_path):
    conda = tool("micromamba", "mamba", "conda")
    for folder, version in (("oldest", "python=3.12"), ("newest", "python>=3.13")):
        options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
        call(conda, "create", *options, "--prefix", tmp_path / folder, version, "pip")
    wheel = wheel_by(tmp_path / "oldest/bin/python", tmp_path)
    assert "-cp312-abi3-manylinux" in wheel.name
    check_in_bare_root(tmp_path / "newest/bin/python", wheel, tmp_path / "root")
