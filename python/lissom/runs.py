"""Whole runs: one, or many on threads."""

import os
from collections.abc import Callable, Iterable

from lissom import _core
from lissom.errors import InputError, RunError, warn
from lissom.result import Result
from lissom.scene import Overrides, SceneSource, load_on
from lissom.values import FileName, thread_count
from lissom.workers import in_threads


def run(
    scene: SceneSource,
    overrides: Overrides | None = None,
    *,
    differentiable: bool = False,
    checkpoints: bool = False,
    all_vertices: bool = False,
    threads: int | None = None,
    platform: str | None = None,
    out: FileName | None = None,
    resume: bool = False,
    progress: Callable[[int], object] | None = None,
) -> Result:
    """Simulates a scene, with new values at the parameter paths of `overrides`.

    - `differentiable` keeps what `Result.backward` needs: every state, or with `checkpoints` about twice the
      root of their number, at the cost of simulating again.
    - `all_vertices` adds `all_positions` and `all_velocities` to the result.
    - `platform` is "cpu" or "gpu", in place of the scene's `solver.platform`.
    - `out` is also written as the command would: .npz, .pvd or .csv.
    - `resume` goes on from where a call with the same `out` was cut short, if one was.
    - `progress` is called with the number of each step, and may raise to end the run.

    A run that cannot go on raises RunError, whose `result` has the frames so far.
    """
    if checkpoints and not differentiable:
        raise InputError("checkpoints serve a backward pass; give differentiable=True as well")
    if resume and not out:
        raise InputError("resume goes on from the partial file beside an output; give out as well")
    if resume and differentiable:
        raise InputError(
            "a differentiable run keeps its states in memory and cannot resume; leave one of the two out"
        )
    loaded = load_on(platform, scene, overrides)
    model = loaded._loaded
    if resume and out and _core.is_of_first_release(os.fsencode(out)):
        model, loaded = loaded._load(is_of_first_release=True), loaded._as_first_release()
    tape = _core.Tape(model, bool(checkpoints)) if differentiable else None
    store = _core.run(
        model,
        thread_count(threads),
        bool(all_vertices),
        os.fsencode(out or ""),
        bool(resume),
        progress,
        tape,
    )
    result = Result._from_store(store, loaded, tape)
    warn(result.warnings)
    if reason := result.metadata["stopped"]:
        error = RunError(reason)
        result._tape = None
        error.result = result
        raise error
    return result


def run_many(
    scene: SceneSource,
    overrides: Iterable[Overrides | None],
    *,
    differentiable: bool = False,
    checkpoints: bool = False,
    all_vertices: bool = False,
    threads: int | None = None,
    platform: str | None = None,
) -> list[Result]:
    """Runs the scene once for each set of overrides, a run to a thread, and gives the results in order.

    The first error in that order, or Ctrl-C, ends the other runs.
    """
    loaded = load_on(platform, scene)

    def run_one(changes: Overrides | None) -> Result:
        return run(
            loaded,
            changes,
            differentiable=differentiable,
            checkpoints=checkpoints,
            all_vertices=all_vertices,
            threads=1,
        )

    return in_threads(run_one, overrides, threads)
