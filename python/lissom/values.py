"""From the values that a caller writes to those that the extension takes."""

import difflib
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]
FileName: TypeAlias = str | os.PathLike[str]

DEEPEST = 32
DLPACK_CPU = 1


def tree_of(value: object, path: str = "", depth: int = 0) -> Any:
    """A copy in which each scalar is a text, as in a scene's file, and each array is of float64."""
    if depth > DEEPEST:
        raise InputError(f"{path[:80]}: lists and dicts nest more than {DEEPEST} deep; does one hold itself?")
    if value is None:
        return None
    if isinstance(value, str | os.PathLike):
        return _text_of(os.fsdecode(value), path)
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, numbers.Real):
        return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))
    below = f"{path}." if path else ""
    if isinstance(value, Mapping):
        return {
            _text_of(key, path): tree_of(entry, f"{below}{key}", depth + 1) for key, entry in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [tree_of(entry, f"{below}{i}", depth + 1) for i, entry in enumerate(value)]
    if not hasattr(value, "__array__"):
        raise InputError(
            f"{path}: a {type(value).__name__} cannot stand in a scene; give a number, text or array"
        )
    array = np.asarray(value)
    if array.ndim == 0 or array.dtype.kind in "UO":
        return tree_of(array.tolist(), path, depth + 1)
    if array.dtype.kind == "b" and array.ndim == 1 and path.endswith(".indices"):
        return np.flatnonzero(array).astype(np.float64)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{path}: expected real numbers, found an array of {array.dtype}")
    return np.array(array, dtype=np.float64, order="C")


def _text_of(value: object, path: str) -> str:
    try:
        return str(value).encode().decode()
    except UnicodeError:
        raise InputError(f"{path!r}: {value!r} cannot be written in UTF-8; change it") from None


def on_host(value: Any) -> Any:
    """An array that is on a GPU, as PyTorch's or JAX's may be, is copied through DLPack."""
    is_on_device = hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] != DLPACK_CPU
    return np.from_dlpack(value, device="cpu", copy=True) if is_on_device else value


def finite_array(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """The value as contiguous float64, without a copy if it is that already."""
    try:
        array = np.asarray(value)
        array = array.astype(np.float64, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be real numbers: {error}") from None
    if array.shape != shape:
        raise InputError(f"{name} has the shape {array.shape}; it must have {shape}")
    # The extremes show a NaN or an infinity without a mask as large as the array.
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        raise InputError(f"{name} is not finite everywhere")
    return array


def thread_count(threads: int | None) -> int:
    """0 stands for every core."""
    if threads is not None and not (isinstance(threads, numbers.Integral) and 0 <= threads <= 1024):
        raise InputError(
            f"threads is {threads!r}; give a whole number from 1 to 1024, or None for every core"
        )
    return int(threads or 0)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def choices(word: str, known: Iterable[str]) -> str:
    """The end of a message about a word that is not among those known."""
    names = list(known)
    if close := difflib.get_close_matches(str(word), names, 1, 0.8):
        return f"did you mean '{close[0]}'?"
    return f"there are {', '.join(names)}" if names else "there are none"
