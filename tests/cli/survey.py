"""Runs random scenes with default settings. It fails unless all are sound and 99 % of steps converge."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from contact_scenes import crossed_frames
from random_scenes import STEPS, RandomScene

from validation_cases import Result

MOST_SECONDS = 600  # for one scene; a longer one counts as hung
STOPPED = 3  # the command's status when a run cannot go on


class Outcome(NamedTuple):
    seconds: float
    converged: int = 0  # steps
    was_cut: bool = False
    stop: str = ""  # why the run ended early, in good order
    fault: str = ""


def outcome_of(program, seed):
    with tempfile.TemporaryDirectory() as name:
        scene, output = Path(name, "scene.json"), Path(name, "out.npz")
        scene.write_text(json.dumps(RandomScene(seed).scene))
        command = [program, "run", scene, "--out", output, "--quiet", "--threads", "1"]
        began = time.perf_counter()
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=MOST_SECONDS)
        except subprocess.TimeoutExpired:
            return Outcome(MOST_SECONDS, fault="it hangs")
        seconds = time.perf_counter() - began
        if done.returncode not in (0, STOPPED) or "no longer finite" in done.stderr:
            return Outcome(seconds, fault=f"status {done.returncode}: {done.stderr}")
        stop = done.stderr.splitlines()[-1].split(";")[0] if done.returncode else ""
        if not output.exists():
            return Outcome(seconds, stop=stop)
        with np.load(output) as archive:
            arrays = dict(archive)
    if not all(np.isfinite(values).all() for values in arrays.values() if values.dtype.kind == "f"):
        return Outcome(seconds, fault="a value is not finite")
    crossed = crossed_frames(Result(arrays, []))
    fault = f"surfaces cross in frames {crossed}" if crossed else ""
    return Outcome(seconds, int(arrays["converged"].sum()), "(cut)" in done.stderr, stop, fault)


def survey(program, seeds):
    """Prints what it finds, and returns whether that will do. Steps that were never taken count as failed."""
    outcomes = []
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for seed, one in zip(seeds, pool.map(partial(outcome_of, program), seeds), strict=True):
            outcomes.append(one)
            if one.fault or one.converged < STEPS:
                print(f"seed {seed}: {one.converged} steps converged. {one.fault or one.stop}", flush=True)
    seconds, converged, were_cut, stops, faults = zip(*outcomes, strict=True)
    share = sum(converged) / (STEPS * len(seeds))
    print(
        f"{len(seeds)} scenes: {sum(map(bool, faults))} faulty, {sum(map(bool, stops))} stopped early, "
        f"{sum(were_cut)} with cut steps; {100 * share:.2f} % of steps converged.\n"
        f"Seconds: median {np.median(seconds):.2g}, mean {np.mean(seconds):.2g}, "
        f"most {max(seconds):.3g} (seed {seeds[np.argmax(seconds)]})."
    )
    return share >= 0.99 and not any(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default="build/lissom")
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--count", type=int, default=1000)
    options = parser.parse_args()
    sys.exit(not survey(options.program, range(options.first, options.first + options.count)))
