"""What the subcommands' flags share."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from lissom import _core
from lissom.errors import InputError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; '{self.prog} --help' lists the flags")


def check_output(path: Path, extensions: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuses before the work what could not be written after it, or would replace an input."""
    if path.suffix.lower() not in extensions:
        raise InputError(f"cannot write '{path}': its extension must be {' or '.join(extensions)}")
    _core.check_writable(os.fsencode(path), list(map(os.fsencode, inputs)))
