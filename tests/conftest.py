import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("LISSOM_PROGRAM", ROOT / "build" / "lissom"))


@pytest.fixture
def lissom(program, tmp_path):
    """Runs the command in the test's own folder and checks its exit status."""

    def run(*arguments, status=0):
        done = subprocess.run(
            [program, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("LISSOM_CORPUS")
    if not folder:
        pytest.skip("LISSOM_CORPUS is not set")
    return Path(folder).resolve()
