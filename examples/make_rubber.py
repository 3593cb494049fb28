"""Makes the tables of docs/fitting.md. No machine measured them: they are Ogden's law, with noise."""

import argparse
from pathlib import Path

import numpy as np

TERMS = ((3.0e5, 1.6), (1.5e3, 5.5), (5.0e3, -2.2))  # mu and alpha
# The largest stretch of each test, and its thickness as a power of the stretch.
TESTS = {"tension": (6.0, -0.5), "equibiaxial": (3.5, -2.0)}


def record(test: str) -> str:
    largest, power = TESTS[test]
    stretches = np.linspace(1, largest, 21)
    stresses = sum(2 * mu / alpha * (stretches**alpha - stretches ** (power * alpha)) for mu, alpha in TERMS)
    stresses = stresses / stretches * (1 + 0.005 * np.random.default_rng(0).standard_normal(len(stretches)))
    rows = (f"{100 * (x - 1):g},{abs(y) / 1e6:.4f}" for x, y in zip(stretches, stresses, strict=True))
    return "\n".join(["# Simulated by make_rubber.py", "Strain (%),Nominal stress (MPa)", *rows, ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent, help="a folder")
    folder = parser.parse_args().out
    for name in TESTS:
        (folder / f"rubber_{name}.csv").write_text(record(name))
