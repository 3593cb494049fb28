"""Spreads a sweep of the cantilever's modulus over Ray's workers, and prints the sag of each beam.

It needs the extra `ray`. It starts a cluster on this machine, unless --address names one that is running.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import lissom


def start_ray(address: str | None, workers: int | None, folder: Path) -> Any:
    """A cluster of our own listens on the loopback alone, and tells nobody of itself."""
    if address is None:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # the loopback, on Linux too
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        # Even so, Ray asks the clouds' metadata services where it runs, unless this file is in its home.
        (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        os.environ["HOME"] = str(folder)
    import ray  # which reads those variables

    if address is None:
        ray.init("local", num_cpus=workers, include_dashboard=False, _temp_dir=str(folder))
    else:
        ray.init(address)
    return ray


def simulate(scene: lissom.Scene, young: float) -> lissom.Result:
    return lissom.run(scene, {"bodies.beam.material.young": young}, threads=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", help="of a running cluster, whose machines have lissom")
    parser.add_argument("--workers", type=int, help="of a local cluster; by default one for each core")
    parser.add_argument("--count", type=int, default=8, help="the number of runs")
    options = parser.parse_args()
    static = {"simulation.static": True, "simulation.steps": 1}
    scene = lissom.load(Path(__file__).with_name("cantilever.yaml"), static)
    moduli = np.geomspace(1e7, 1e8, options.count)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ray = start_ray(options.address, options.workers, Path(folder))
        try:
            print(f"The cluster is at {ray.get_runtime_context().gcs_address}", file=sys.stderr)
            shared, task = ray.put(scene), ray.remote(simulate)
            results = ray.get([task.remote(shared, young) for young in moduli])
            print("young,sag")
            for young, result in zip(moduli, results, strict=True):
                print(f"{young},{(result['rest_positions'] - result['positions'][-1])[:, 2].max()}")
        finally:
            ray.shutdown()


if __name__ == "__main__":
    main()
