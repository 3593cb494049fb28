"""Makes wheels that hold the libraries which they need, and those libraries' licences.

A wheel that Python 3.12 or later builds serves 3.12 and all after it. 3.11 needs its own.
"""

import argparse
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# What is compiled in from headers, by its Debian package.
HEADERS = ("libcli11-dev", "libeigen3-dev", "libxsimd-dev", "nlohmann-json3-dev")
# Each has a permissive licence. One that a newer system brings in must be looked at before it is added.
PERMITTED = (
    "assimp bz2 console_bridge crypto draco fmt GKlib lzma magic metis minizip pugixml tbb tinyxml tinyxml2 "
    "urdfdom_model yaml-cpp zip zstd"
)


def call(*words: object) -> str:
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        list(map(str, words)), env=os.environ | {"PATH": search_path}, capture_output=True, text=True
    )
    if done.returncode != 0:
        sys.exit(f"{done.stdout}{done.stderr}error: {' '.join(map(str, words))} failed")
    return done.stdout


def package_of(bundled: Path) -> str:
    """auditwheel puts a hash into each library's name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", bundled.name)
    if name.removeprefix("lib").partition(".")[0] not in PERMITTED.split():
        sys.exit(f"error: the wheel would hold {name}; check its licence, and add it to {__file__}")
    return call("dpkg-query", "--search", f"*/{name}").partition(":")[0]


def add_licences(unpacked: Path) -> None:
    (metadata,) = unpacked.glob("*.dist-info")
    folder = metadata / "licenses" / "bundled"
    folder.mkdir(parents=True)
    for package in (*HEADERS, *map(package_of, (unpacked / "lissom.libs").iterdir())):
        notice = Path("/usr/share/doc", package, "copyright").read_bytes()
        (folder / f"{package}.txt").write_bytes(notice)
        # Debian keeps the long texts apart. A notice names the GPL only for scripts that are not here.
        for name in re.findall(rb"common-licenses/((?:Apache|MPL)-[\d.]*\d|BSD)", notice):
            shutil.copy(Path("/usr/share/common-licenses", name.decode()), folder / f"{name.decode()}.txt")
    for file in importlib.metadata.files("nanobind") or ():
        if file.name == "LICENSE":
            owner = "robin-map" if "robin_map" in file.parts else "nanobind"
            (folder / f"{owner}.txt").write_bytes(file.read_binary())


def make_wheel(python: str, out: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"Building with {python}", flush=True)
        call(python, "-m", "venv", folder / "venv")
        call(folder / "venv/bin/python", "-m", "pip", "wheel", "--no-deps", "-w", folder / "plain", ROOT)
        call("auditwheel", "repair", "-w", folder / "repaired", *folder.glob("plain/*.whl"))
        call("wheel", "unpack", "-d", folder / "unpacked", *folder.glob("repaired/*.whl"))
        (unpacked,) = folder.glob("unpacked/*")
        add_licences(unpacked)
        call("wheel", "pack", "-d", folder, unpacked)
        (wheel,) = folder.glob("*.whl")
        out.mkdir(parents=True, exist_ok=True)
        print(shutil.move(wheel, out / wheel.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", help="the interpreters to build with, a wheel for each")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "dist")
    options = parser.parse_args()
    for python in options.pythons:
        make_wheel(python, options.out)


if __name__ == "__main__":
    main()
