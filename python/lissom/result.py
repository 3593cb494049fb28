"""The arrays that a run gives."""

import html
import json
import math
import os
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom import _core
from lissom.errors import Doubt, InputError, PathError, warn
from lissom.gradient import Gradient
from lissom.scene import Scene
from lissom.values import FileName, choices, finite_array

# A larger result leaves each array in its temporary file until it is asked for.
EAGER_BYTES = 32 << 20


class Result(Mapping[str, NDArray[Any]]):
    """An NPZ's arrays by name, with `velocities`; on request also `all_positions` and `all_velocities`."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], scene: Scene | None = None) -> None:
        self.scene = scene  #: as it was run, with its overrides
        self._arrays = dict(arrays)
        self._layouts = {name: (array.dtype, array.shape) for name, array in self._arrays.items()}
        self._store: _core.Store | None = None
        self._tape: _core.Tape | None = None
        self._steps = np.empty(0, np.int32)  # of the frames, out of the caller's reach
        self._lock = threading.RLock()

    @classmethod
    def _from_store(cls, store: _core.Store, scene: Scene | None, tape: _core.Tape | None = None) -> "Result":
        result = cls({}, scene)
        result._store, result._tape = store, tape
        result._layouts = {name: (np.dtype(kind), tuple(shape)) for name, kind, shape in store.contents()}
        if sum(kind.itemsize * math.prod(shape) for kind, shape in result._layouts.values()) <= EAGER_BYTES:
            result._read(list(result))
        result._steps = result["step"].copy()
        return result

    def _read(self, names: list[str]) -> None:
        with self._lock:
            if self._store is None:
                return
            for name, raw in self._store.read([name for name in names if name not in self._arrays]).items():
                kind, shape = self._layouts[name]
                self._arrays[name] = raw.view(kind).reshape(shape)
            if len(self._arrays) == len(self._layouts):
                self._store = None

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._expect(name)
            self._read([name])
        return self._arrays[name]

    def _expect(self, name: str) -> None:
        if name in self._layouts:
            return
        if name in ("all_positions", "all_velocities"):
            raise PathError(f"the result has no '{name}'; run with all_vertices=True")
        raise PathError(f"the result has no array '{name}'; {choices(name, self)}")

    def __contains__(self, name: object) -> bool:
        return name in self._layouts

    def __iter__(self) -> Iterator[str]:
        return iter(self._layouts)

    def __len__(self) -> int:
        return len(self._layouts)

    __eq__ = object.__eq__  # a Mapping's would compare arrays
    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (dict(self),)

    def __repr__(self) -> str:
        frames, vertices, _ = self._layouts["positions"][1]
        return f"<Result: {frames} frames of {vertices} surface vertices, {len(self.warnings)} warnings>"

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return dict(json.loads(str(self["metadata_json"])))

    @property
    def warnings(self) -> list[Doubt]:
        return list(self.metadata.get("warnings", ()))

    @property
    def mesh_errors(self) -> dict[str, float]:
        """By name of each solid without a carrier: the estimated share by which its stiffness is off."""
        return dict(self.metadata.get("mesh_error", {}))

    def backward(self, seeds: Mapping[str, ArrayLike], *, accept_unconverged: bool = False) -> Gradient:
        """The gradient of a loss, from its derivatives by this result's arrays, each in that array's shape.

        It may be called again with other seeds. A step that did not converge is a RunError, or with
        `accept_unconverged` a warning.
        """
        if self._tape is None or self.scene is None:
            raise InputError(
                "this result kept nothing for a backward pass: run with differentiable=True, and call "
                "backward before the result is pickled or saved"
            )
        if not isinstance(seeds, Mapping) or not seeds:
            raise InputError("give the loss's derivatives by name, as in backward({'positions': d_loss})")
        offered = [name for name in self._tape.seeds() if name in self]
        arrays = {}
        for name, seed in seeds.items():
            self._expect(name)
            if name not in offered:
                raise PathError(f"a loss on '{name}' has no gradient; it may read {', '.join(offered)}")
            arrays[name] = finite_array(f"the seed of '{name}'", seed, self._layouts[name][1])
        with self._lock:
            sensitivity = self._tape.backward(self._steps, arrays, accept_unconverged)
        gradient = Gradient(self.scene, sensitivity, set(arrays))
        warn(gradient.warnings)
        return gradient

    def save(self, path: FileName) -> Path:
        """Writes the arrays to an .npz, or the player to an .html. The file is replaced atomically."""
        target = Path(path)
        kind = target.suffix.lower()
        if kind not in (".npz", ".html"):
            raise InputError(
                f"cannot write '{target}': save takes .npz or .html; for .pvd or .csv, give run an `out`"
            )
        if not (folder := target.resolve().parent).is_dir():
            raise InputError(f"cannot write '{target}': there is no folder '{folder}'; create it first")
        with replacing(target) as draft:
            if kind == ".npz":
                np.savez(draft, **dict[str, Any](self))
            else:
                draft.write_text(self.html(target.stem), encoding="utf-8")
        return target

    def html(self, title: str = "result", *, frame_megabytes: float = 40) -> str:
        """The player as one page, as `lissom view` writes it. Frames beyond the given room are thinned."""
        # The page is named after its file, in whose name a slash would lead out of the folder.
        name = title.replace("/", "\N{DIVISION SLASH}")
        with tempfile.TemporaryDirectory() as folder:
            return _core.make_page(os.fsencode(self.save(Path(folder) / f"{name}.npz")), frame_megabytes)

    def _repr_html_(self) -> str:
        page = html.escape(self.html(frame_megabytes=8))
        return (
            f'<iframe srcdoc="{page}" style="width: 100%; height: 640px; border: 0" allowfullscreen></iframe>'
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place atomically unless the block raises."""
    with tempfile.TemporaryDirectory(dir=path.resolve().parent, prefix=".lissom-") as folder:
        draft = Path(folder) / f"draft{path.suffix.lower()}"
        yield draft
        draft.replace(path.resolve())


def read_result(path: FileName) -> Result:
    """Reads an .npz of `lissom run`, of `Result.save` or of diff-vbd."""
    with open(path, "rb") as file:
        if not zipfile.is_zipfile(file):
            raise InputError(f"'{path}' is no .npz archive")
    with np.load(path) as archive:
        if not {"positions", "metadata_json"} <= set(archive.files):
            raise InputError(f"'{path}' is no result: it lacks positions or metadata_json")
        return Result(archive)
