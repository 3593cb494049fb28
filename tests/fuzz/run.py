"""Runs the fuzzers of build-fuzz in turn, from seeds that it makes of the project's own files."""

import argparse
import contextlib
import io
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import meshio
import yaml

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/cli"), str(ROOT / "bench")]

from test_meshes import CELLS, WRITERS  # noqa: E402
from test_resume import records_of  # noqa: E402

BUILD, PROGRAM = ROOT / "build-fuzz", ROOT / "build/lissom"
SCENES = sorted((ROOT / "tests/fuzz/scenes").glob("*.yaml"))
DIVIDER = b"\n@@\n"


def joined(files):
    return DIVIDER.join(name.encode() + b"\n" + content for name, content in files)


def literals_in(pattern):
    """The plain strings of C++ sources, with their escapes."""
    for source in sorted(ROOT.glob(pattern)):
        yield from re.findall(r'"((?:[^"\\\n]|\\.)+)"', source.read_text())


def mesh_seeds(folder):
    extensions = {"gmsh": "msh", "medit": "mesh", "abaqus": "inp"}
    samples = (ROOT / "tests/mesh/samples.hpp").read_text()
    for name, text in re.findall(r'std::string ([a-z]+)\w* = R"\((.*?)\)";', samples, re.DOTALL):
        yield joined([(f"a.{extensions.get(name, name)}", text.encode())])
    for extension, write, variants, kinds in WRITERS:
        for number, options in enumerate(variants):
            for kind in kinds.split()[number % 2 :: 2] or [kinds]:
                points, cells = CELLS[kind]
                with contextlib.redirect_stderr(io.StringIO()):  # meshio's advice
                    write(folder / f"a.{extension}", meshio.Mesh(points, [(kind, cells)]), **options)
                names = [f"a.{extension}", *["a.ele"] * (extension == "node")]
                yield joined((name, (folder / name).read_bytes()) for name in names)


def formula_seeds(_folder):
    return map(str.encode, literals_in("tests/scene/expression_test.cpp"))


def scene_seeds(_folder):
    for file in [*SCENES, ROOT / "tests/stored/scene.yaml"]:
        yield file.read_bytes() + DIVIDER + b"bodies.0.material.young=2e5"
        yield file.read_bytes().replace(b"kind: plane", b"kind: plane, motion: {path: poses.csv}")
    for file in sorted(ROOT.glob("examples/*.yaml")):
        scene = yaml.safe_load(file.read_text())
        for body in scene.get("bodies", []):
            shape, axes = ("sheet", 2) if body.get("kind") == "film" else ("box", 3)
            body["mesh"] = {shape: {"size": [0.03] * axes, "cells": [2] * axes}}
        yield json.dumps(scene).encode()
    for source in sorted(ROOT.glob("tests/scene/*pp")):
        yield from map(str.encode, re.findall(r'R"\((.*?)\)"', source.read_text(), re.DOTALL))


def table_seeds(_folder):
    yield (ROOT / "examples/indent.csv").read_bytes()[:400]
    for text in literals_in("tests/scene/motion_test.cpp"):
        if "\\n" in text:
            yield text.encode().decode("unicode_escape").encode("latin-1", "replace")


def robot_seeds(_folder):
    shape = '<collision><origin rpy="0 1 0"/><geometry><box size="1 2 3"/></geometry></collision>'
    for kind in ("revolute", "fixed", "planar", "floating"):
        yield (
            f'<robot name="r"><link name="a">{shape}</link><link name="b"/><joint name="j" type="{kind}">'
            '<parent link="a"/><child link="b"/><axis xyz="0 0 1"/><limit upper="1" effort="1" velocity="1"/>'
            "</joint></robot>"
        ).encode()


def result_seeds(folder):
    for scene in SCENES:
        command = [
            PROGRAM,
            "run",
            scene,
            "--steps",
            "2",
            "--out",
            folder / "out.npz",
            "--precision",
            "float32",
        ]
        subprocess.run(command, check=True, capture_output=True)
        with zipfile.ZipFile(folder / "out.npz") as archive:
            yield joined((name, archive.read(name)) for name in archive.namelist())
    yield (folder / "out.npz").read_bytes()


def weights_seeds(_folder):
    return [file.read_bytes() for file in sorted(ROOT.glob("tests/stored/*.safetensors"))]


def checkpoint_seeds(folder):
    """A limit on the size of files cuts each run short, and a resumed one has a longer history."""
    for scene in SCENES:
        partial, name = folder / f"{scene.stem}.npz.partial", scene.stem.encode() + b"\n"
        for size in (60_000, 120_000):
            subprocess.run(
                [PROGRAM, "run", scene, "--resume", "--out", partial.with_suffix("")],
                capture_output=True,
                preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
            )
            content = partial.read_bytes()
            if size == 60_000:
                yield name + content
        for start, _ in records_of(partial)[1]:
            if size := int.from_bytes(content[start + 24 : start + 32], "little"):
                yield name + content[start + 40 : start + 40 + size]


# For each, its seeds and the sources whose words make its dictionary.
FUZZERS = {
    "mesh": (mesh_seeds, "io/mesh/*.cpp"),
    "formula": (formula_seeds, "model/expression.cpp"),
    "scene": (scene_seeds, "io/scene/keys.cpp"),
    "table": (table_seeds, "io/table/*.cpp"),
    "robot": (robot_seeds, "io/robot/urdf.cpp"),
    "result": (result_seeds, "io/viewer/*.cpp"),
    "weights": (weights_seeds, "learned/network.cpp"),
    "checkpoint": (checkpoint_seeds, "io/result/partial_file.cpp"),
}


def fuzz(name, seconds, folder):
    """Returns whether it found nothing. The corpus grows from run to run."""
    make_seeds, sources = FUZZERS[name]
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(make_seeds(folder)):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = {
        word
        for word in literals_in(f"src/lissom/{sources}")
        if re.fullmatch(r"[\w$*/<>=.-]{2,24}", word, re.ASCII)
    }
    (folder / "words").write_text("".join(f'"{word}"\n' for word in sorted(words)))
    flags = [
        f"-max_total_time={seconds}",
        "-timeout=60",
        "-len_control=100",
        f"-dict={folder}/words",
        f"-artifact_prefix={BUILD}/{name}-",
    ]
    log = BUILD / f"{name}.log"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with log.open("w") as output:
        done = subprocess.run(
            [BUILD / f"fuzz_{name}", *flags, "-print_final_stats=1", corpus],
            cwd=ROOT,
            stderr=output,
            env=os.environ | {"TMPDIR": str(folder)},
        )
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    runs = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace")) or ["no"]
    verdict = f"FAILED, see {log}" if done.returncode else "nothing found"
    print(f"{name}: {runs[-1]} inputs in {used:.0f} s of processor time; {verdict}", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(FUZZERS)}; all by default")
    parser.add_argument("--seconds", type=int, default=600, help="for each")
    options = parser.parse_args()
    if unknown := set(options.names) - set(FUZZERS):
        parser.error(f"there is no fuzzer {min(unknown)}; choose from {', '.join(FUZZERS)}")
    passed = True
    for name in options.names or FUZZERS:
        # Most readers take a file, so each input is written to one.
        with tempfile.TemporaryDirectory(
            dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        ) as folder:
            passed &= fuzz(name, options.seconds, Path(folder))
    sys.exit(not passed)


if __name__ == "__main__":
    main()
