"""The files of a training, which its first rank keeps."""

import fcntl
import io
import os
import pickle
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import yaml
from torch.utils.tensorboard import SummaryWriter

from lissom import _core
from lissom.errors import InputError
from lissom.learn.settings import Settings

FORMAT, VERSION = "lissom-training", 1


class Folder:
    def __init__(self, path: Path, resumes: bool) -> None:
        self.path, self.resumes = path, resumes
        self.best, self.last = path / "best.safetensors", path / "last.safetensors"
        self._state = path / "state.pt"
        if resumes and not self._state.exists():
            raise InputError(f"{path}: it holds no training to resume; leave --resume out to begin one")
        if not resumes and any(file.exists() for file in (self.best, self.last, self._state)):
            raise InputError(f"{path}: it holds a training; give --resume to go on with it, or another --out")

    def saved_state(self) -> dict[str, Any] | None:
        if not self.resumes:
            return None
        try:
            state = torch.load(self._state, map_location="cpu", weights_only=True)
            kind, version = state["format"], state["version"]
        except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError):
            raise InputError(
                f"{self._state}: it is damaged; begin anew, with --set start={self.last}"
            ) from None
        if (kind, version) != (FORMAT, VERSION):
            raise InputError(
                f"{self._state}: it is version {version} of {kind}, and not {VERSION} of {FORMAT}"
            )
        return dict(state)

    def open(self, settings: Settings, updates: int) -> None:
        """Nothing is written before this."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.path, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{self.path}: another training is writing to it; give another --out") from None
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be made a folder ({error.strerror}); give another --out"
            ) from None
        text = yaml.safe_dump(asdict(settings), sort_keys=False, default_flow_style=None)
        _core.write_file(os.fsencode(self.path / "used.yaml"), text.encode())
        # What was logged after the last saved state is dropped.
        self._writer = SummaryWriter(str(self.path / "logs"), purge_step=updates + 1)

    def log(self, group: str, figures: Mapping[str, float], updates: int) -> None:
        for name, value in figures.items():
            self._writer.add_scalar(f"{group}/{name}", value, updates)

    def save_state(self, state: Mapping[str, Any]) -> None:
        content = io.BytesIO()
        torch.save({"format": FORMAT, "version": VERSION, **state}, content)
        _core.write_file(os.fsencode(self._state), content.getvalue())
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
        os.close(self._lock)
