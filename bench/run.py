"""Runs the benchmarks, and rewrites their figures in docs/performance.md and README.md."""

import argparse
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import accuracy
import peer
import solids
from harness import Beam, Bench, Report, execute

ROOT = Path(__file__).resolve().parents[1]
PERFORMANCE, README = ROOT / "docs" / "performance.md", ROOT / "README.md"
BEAMS, QUICK_BEAMS = (Beam((40, 10, 10)), Beam((80, 20, 20))), (Beam((12, 3, 3)), Beam((16, 4, 4)))

# Each has a block <!-- bench:NAME --> <!-- /bench --> in the performance page, and perhaps in the README.
SECTIONS: dict[str, Callable[[Bench], Report]] = {
    "sweep": solids.sweep,
    "step": solids.step,
    "accuracy": accuracy.accuracy,
    "threads": solids.threads,
    "memory": solids.memory,
    "mesh": solids.mesh,
}


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return f"{name[1] if name else platform.machine()}, {os.cpu_count()} cores"


def conditions(build: Path, section: Report, load: float) -> str:
    compiler = re.findall(r"CMAKE_CXX_COMPILER:\w+=(.*)", (build / "CMakeCache.txt").read_text())[0]
    parts = [hardware(), execute([compiler, "--version"]).stdout.splitlines()[0]]
    if "Newton" in section.figures:
        parts.append(peer.describe())
    return f"{'; '.join(parts)}; load average {load:.1f} before the run."


def fill(page: Path, name: str, text: str) -> bool:
    """Replaces the content of a block, and says whether the page has it."""
    block = re.compile(rf"(<!-- bench:{name} -->).*?(<!-- /bench -->)", re.DOTALL)
    content, count = block.subn(lambda match: match[1] + text + match[2], page.read_text())
    page.write_text(content)
    return count > 0


def publish(name: str, figures: str, headline: str) -> None:
    if not fill(PERFORMANCE, name, f"\n\n{figures}\n\n"):
        sys.exit(f"{PERFORMANCE} lacks the block <!-- bench:{name} --> <!-- /bench -->")
    fill(README, name, headline)
    fill(README, "hardware", hardware())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the sections to run")
    parser.add_argument("--rounds", type=int, default=3, help="repeats of each timing; default 3")
    parser.add_argument("--quick", action="store_true", help="tiny beams, to try it out; no page is changed")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error(f"--rounds is {options.rounds}, but must be at least 1")
    build, load, missed = options.build.resolve(), os.getloadavg()[0], []
    images, beams = (build, QUICK_BEAMS) if options.quick else (ROOT / "docs" / "images", BEAMS)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(build, Path(scratch), images, beams, options.rounds)
        for name in options.only:
            began = time.perf_counter()
            report = SECTIONS[name](bench)
            figures = f"{report.figures}\n\n{conditions(build, report, load)}"
            print(f"## {name} ({time.perf_counter() - began:.0f} s)\n\n{figures}\n", flush=True)
            if not options.quick:
                publish(name, figures, report.headline)
                missed += report.missed_targets
    if missed:
        sys.exit("\n".join(f"missed target: {target}" for target in missed))


if __name__ == "__main__":
    main()
