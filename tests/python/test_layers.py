"""tools/layers.py, on small trees that keep or break the order of their table."""

import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).resolve().parents[2] / "tools" / "layers.py"
TABLE = """# Architecture

## Folders

| folder | holds |
|---|---|
| `base`, `math` | what `io/scene` needs |
| `io/mesh` | |
| `io/scene` | |
| `python/lissom` | |
| `python/lissom/fit` | |

## Others

| `solve` | is not of that table |
"""
SOUND = {
    "docs/architecture.md": TABLE,
    "src/lissom/base/error.hpp": "#include <string>\n",
    "src/lissom/math/vector.hpp": '#include "lissom/base/error.hpp"\n// #include "lissom/io/scene/keys.hpp"',
    "src/lissom/io/mesh/deep/text.hpp": '#include "lissom/math/vector.hpp"\n',
    "src/lissom/io/scene/keys.hpp": '#include "lissom/io/mesh/deep/text.hpp"\n',
    "python/lissom/__init__.py": "from lissom.fit import search\n",
    "python/lissom/scene.py": "import numpy\nimport lissom.fitting\n",
    "python/lissom/fit/search.py": "from lissom import scene\n",
}


def check(root, files):
    for name, text in (SOUND | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([sys.executable, TOOL, root], capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    done = check(tmp_path, {})
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (
            "src/lissom/base/a.cpp",
            '\n#include "lissom/math/vector.hpp"',
            ":2: src/lissom/base uses src/lissom/math",
        ),
        ("src/lissom/base/a.hpp", "#include <lissom/math/vector.hpp>", "uses src/lissom/math"),
        ("src/lissom/io/mesh/deep/a.cpp", '#include "../../scene/keys.hpp"', "uses src/lissom/io/scene"),
        ("src/lissom/solve/a.cpp", "", "its folder is not in the table"),
        ("python/lissom/a.py", "def f():\n    import lissom.fit.search", ":2: python/lissom uses"),
        ("python/lissom/a.py", "from lissom import fit, scene", "uses python/lissom/fit"),
        ("python/lissom/a.py", "from .fit.search import one, two", "uses python/lissom/fit"),
        ("docs/architecture.md", TABLE.replace("`base`", "`gone`, `base`"), "gone, which is no folder"),
    ],
)
def test_each_fault_fails_and_is_named_once(tmp_path, file, text, message):
    done = check(tmp_path, {file: text})
    (line,) = done.stdout.splitlines()
    assert done.returncode == 1 and line.startswith(file) and message in line


def test_a_page_without_the_table_fails(tmp_path):
    assert check(tmp_path, {"docs/architecture.md": "# Architecture\n"}).returncode == 1


def test_a_circle_of_imports_fails(tmp_path):
    done = check(
        tmp_path,
        {"python/lissom/a.py": "from lissom import b", "python/lissom/b.py": "from lissom.a import one"},
    )
    assert done.returncode == 1 and "import each other in a circle" in done.stdout
