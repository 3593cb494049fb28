"""The `lissom` command. Python serves the subcommands of the table, and the compiled program all else."""

import importlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from lissom import _core
from lissom.errors import InputError, RunError

# For each, the module whose main(arguments) gives the exit status, and the package's extra that brings what
# that module imports. src/cli/python_commands.cpp lists the same names, for the program's help.
SUBCOMMANDS = {
    "fit": ("lissom.fit", "fit"),
    "mesh": ("lissom.mesh.command", "mesh"),
    "train": ("lissom.learn.train", "learn"),
    "evaluate": ("lissom.learn.evaluate", "learn"),
}

PROGRAM = Path(_core.__file__).parent / "bin" / "lissom"


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if words and words[0] in SUBCOMMANDS:
            return _serve(words[0], words[1:])
        # Python ignores this signal, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execve(PROGRAM, ["lissom", *words], {"LISSOM_PYTHON": sys.executable, **os.environ})
    except InputError as error:
        return _fail(2, error)
    except RunError as error:
        return _fail(3, error)
    except OSError as error:
        return _fail(1, error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _serve(name: str, arguments: list[str]) -> int:
    module, extra = SUBCOMMANDS[name]
    try:
        return int(importlib.import_module(module).main(arguments) or 0)
    except ModuleNotFoundError as error:
        return _fail(
            1, f"'lissom {name}' needs {error.name}; install the package with its extra, lissom[{extra}]"
        )


def _fail(status: int, reason: object) -> int:
    print(f"error: {reason}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
