"""Times a batch of small grasps on a GPU and on the CPU. It needs a package that has both."""

import argparse
import time
import warnings

import numpy as np

import lissom
from small_grasp import YOUNG, controls_at, small_grasp


def steps_a_second(platform: str, worlds: int) -> float:
    scene = lissom.load(small_grasp())
    batch = lissom.Batch(scene, worlds, {YOUNG: np.geomspace(5e4, 2e5, worlds)}, platform=platform)
    if any(note.startswith("the run is on the CPU") for note in batch.scene.notes):
        raise RuntimeError(batch.scene.notes[-1])
    began = time.perf_counter()
    for step in range(1, scene.steps + 1):
        if not batch.step(controls_at(step, scene.steps))["converged"].all():
            raise RuntimeError("a step did not converge")
    return float(worlds * scene.steps / (time.perf_counter() - began))


def check_tensors() -> None:
    """Controls may be tensors on the GPU."""
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    given, plain = (lissom.Batch(small_grasp(), 2, platform="gpu") for _ in range(2))
    controls = controls_at(3, 12)
    given.step(
        {path: torch.tensor(value, dtype=torch.float64, device=device) for path, value in controls.items()}
    )
    plain.step(controls)
    if not torch.equal(torch.from_dlpack(given.positions), torch.from_dlpack(plain.positions)):
        raise RuntimeError(f"controls on the device {device} gave another step")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=64)
    worlds = parser.parse_args().worlds
    warnings.simplefilter("ignore")  # the mesh is coarse on purpose
    check_tensors()
    gpu, cpu = (steps_a_second(platform, worlds) for platform in ("gpu", "cpu"))
    print(f"{worlds} grasps: {gpu:,.0f} steps a second on the GPU, and {cpu:,.0f} on the CPU")


if __name__ == "__main__":
    main()
