"""The losses of one query. Each gives its value, and its derivative by the network's output."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lissom.values import Floats, Indices

BALANCED = 1e-22  # of the floor; a body with a smaller promise has only rounding left


def scale_free(trial: Mapping[str, Any], body: Indices) -> tuple[float, Floats]:
    """The mean over the bodies of asinh(rise / promise)."""
    rise, promise = trial["rise"], trial["promise"]
    scale = np.where(promise > BALANCED * trial["floor"], promise, np.inf)
    factors = 1 / np.hypot(scale, rise) / len(rise)
    return float(np.arcsinh(rise / scale).mean()), factors[body, None] * trial["slopes"]


def published(trial: Mapping[str, Any], body: Indices) -> tuple[float, Floats]:
    """asinh(after / S) + asinh(max(0, after - before) / S), with S = max(|before|, floor)."""
    before, after = trial["before"], trial["after"]
    scale, rise = max(abs(before), trial["floor"]), max(after - before, 0.0)
    factor = 1 / np.hypot(scale, after) + (rise > 0) / np.hypot(scale, rise)
    return float(np.arcsinh(after / scale) + np.arcsinh(rise / scale)), factor * trial["slopes"]


LOSSES = {"scale_free": scale_free, "published": published}
