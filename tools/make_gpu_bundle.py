"""Gathers a folder that tests and times the GPU path on a machine with only NVIDIA's driver and tools."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_BYTES = 40e6
SCRIPTS = ("bench/gpu*.py", "bench/small_grasp.py", "tests/cli/gpu_checks.py")
SCENES = ("cantilever", "cushion", "indent", "peel", "twist")
# Any Linux has these, in a version that suits its own loader and Python.
SYSTEMS_OWN = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("variant", choices=["gpu", "gpu-host"])
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    out: Path = options.out
    shutil.rmtree(out, ignore_errors=True)
    package = Path(f"{options.build}-{options.variant}/python/lissom")
    shutil.copytree(package, out / "python/lissom", ignore=shutil.ignore_patterns("__pycache__"))
    copy(
        options.build / "tests" / ("test_device_gpu" if options.variant == "gpu" else "test_device"),
        out / "test_device",
    )
    copy(ROOT / "tools/gpu_trial.py", out / "run")
    for pattern in (*SCRIPTS, *(f"examples/{name}.yaml" for name in SCENES), "LICENSE"):
        for file in ROOT.glob(pattern):
            copy(file, out / file.relative_to(ROOT))
    for program in (out / "test_device", out / "python/lissom/bin/lissom", *out.glob("python/lissom/*.so")):
        subprocess.run(["strip", program], check=True)
        needs = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
        for name, path in re.findall(r"(\S+) => (/\S+)", needs):
            if not SYSTEMS_OWN.match(name):
                copy(Path(path), out / "lib" / name)
    size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    if size > MOST_BYTES:
        sys.exit(f"error: {out} has {size / 1e6:.1f} MB, but may have {MOST_BYTES / 1e6:.0f}")
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    print(f"{out} has {size / 1e6:.1f} MB. Copy it to the machine, and start its `run` with Python {version}")


if __name__ == "__main__":
    main()
