"""Runs clang-tidy on each source of build/compile_commands.json that has not yet passed as it now stands.

Nearly all of clang-tidy's time goes into parsing the system's headers and matching every check against them,
anew for each source. So sources with equal flags are joined and checked as one. A batch can only pass its
sources: one that fails, if only because two of them use the same private name, is split, and a finding is
reported from a source checked alone.
"""

import argparse
import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CONFIG = ROOT / ".clang-tidy"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lissom" / "clang-tidy"
BATCH_SIZE = 16
# The scalar and the baseline build of a kernel cover both kinds of pack.
REPEATED_KERNEL = re.compile(r"-DLISSOM_INSTRUCTION_SET=(?!scalar)")
PRECOMPILED = re.compile(r"-Winvalid-pch.*cmake_pch\.hxx")


class Source(NamedTuple):
    path: Path
    flags: tuple[str, ...]


def read_sources(build: Path) -> Iterator[Source]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if not REPEATED_KERNEL.search(entry["command"]) and "cmake_pch" not in entry["file"]:
            words = shlex.split(PRECOMPILED.sub("", entry["command"]))
            flags = (*words[1 : words.index("-o")], "-Wno-unknown-warning-option")
            path = Path(entry["file"]).resolve()
            is_batch = path.is_relative_to(build.resolve() / "batches")
            for source in [ROOT / "src" / name for name in quoted_includes(path)] if is_batch else [path]:
                yield Source(source, flags)


@functools.cache
def quoted_includes(path: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*"([^"]+)"', path.read_text(), re.MULTILINE)


def files_of(source: Source) -> list[Path]:
    """The source and every header of the project that it reaches."""
    folders = [Path(flag[2:]) for flag in source.flags if flag.startswith("-I")]
    files = [source.path]
    for file in files:
        for name in quoted_includes(file):
            candidates = ((folder / name).resolve() for folder in (file.parent, *folders))
            header = next(filter(Path.is_file, candidates), None)
            if header and header not in files:
                files.append(header)
    return files


@functools.cache
def tool_identity() -> bytes:
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, check=True).stdout
    return re.sub(rb".*Host CPU.*", b"", version) + CONFIG.read_bytes() + Path(__file__).read_bytes()


@functools.cache
def pass_marker(source: Source) -> Path:
    """The file whose presence says that this content has passed, in whichever checkout."""
    files = files_of(source)
    names = "\0".join([*source.flags, *map(str, files)]).replace(str(ROOT), "")
    parts = [tool_identity(), names.encode(), *map(Path.read_bytes, files)]
    return CACHE / hashlib.sha256(b"\0".join(parts)).hexdigest()


def tidy(path: Path, flags: tuple[str, ...], *options: str) -> str:
    """The findings, or nothing."""
    command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", *options, str(path), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    return f"{done.stdout}{done.stderr}{path} failed\n" if done.returncode else ""


def suspects(batch: list[Source]) -> list[Source]:
    """Checks the sources as one. Returns none if they pass, or else those that seem to be at fault."""
    # Pasted and not included, because some checks look at the main file only.
    texts = [source.path.read_text() + "\n" for source in batch]
    last_lines = list(itertools.accumulate(text.count("\n") for text in texts))
    folders = dict.fromkeys(f"-iquote{source.path.parent}" for source in batch)
    flags = (*batch[0].flags, *folders, "-ferror-limit=0")
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder) / "joined.cpp"
        joined.write_text("".join(texts))
        # A parse with one cheap check finds the clashes of names in a third of the time.
        findings = tidy(joined, flags, "--checks=-*,misc-unused-parameters") or tidy(joined, flags)
    if not findings:
        return []
    lines = map(int, re.findall(r"joined\.cpp:(\d+):\d+: error", findings))
    return [batch[i] for i in sorted({bisect.bisect_left(last_lines, line) for line in lines})] or batch


def check(batch: list[Source]) -> bool:
    if len(batch) == 1:
        if findings := tidy(*batch[0]):
            print(findings, flush=True)
            return False
    elif blamed := suspects(batch):
        part = blamed if len(blamed) < len(batch) else batch[: len(batch) // 2]
        verdicts = [check(part), check([source for source in batch if source not in part])]
        return all(verdicts)
    for source in batch:
        pass_marker(source).touch()
    return True


def make_batches(sources: list[Source]) -> list[list[Source]]:
    """Neighbours, which share most headers, stay together. The largest batches come first."""
    alike = defaultdict(list)
    for source in sorted(sources):
        alike[source.flags].append(source)
    batches = [
        group[i : i + BATCH_SIZE] for group in alike.values() for i in range(0, len(group), BATCH_SIZE)
    ]
    return sorted(batches, key=len, reverse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders; default all")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    paths = [path.resolve() for path in options.paths]
    sources = [
        source for source in read_sources(options.build) if any(map(source.path.is_relative_to, paths))
    ]
    if not sources:
        parser.error(f"the build has no source in {', '.join(map(str, paths))}")
    CACHE.mkdir(parents=True, exist_ok=True)
    stale = [source for source in sources if not pass_marker(source).exists()]
    print(f"clang-tidy: {len(stale)} of {len(sources)} sources to check; the rest have passed", flush=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(check, make_batches(stale)))
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
