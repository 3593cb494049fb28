"""What the subcommands' flags share."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from lissom import _core
from lissom.errors import InputError


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(f"lissom {name}", allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; '{self.prog} --help' lists the flags")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, found '{text}'")
    return int(text)


def check_output(path: Path, extensions: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuses before the work what could not be written after it, or would replace an input."""
    if path.suffix.lower() not in extensions:
        raise InputError(f"cannot write '{path}': its extension must be {' or '.join(extensions)}")
    _core.check_writable(os.fsencode(path), list(map(os.fsencode, inputs)))
