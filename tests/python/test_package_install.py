"""The one command, and what is installed: the wheel, and the library for CMake."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

import lissom
from lissom.__main__ import SUBCOMMANDS, main

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "cantilever.yaml"
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LISSOM_PYTHON")}


def call(*words, folder, status=0, **environment):
    done = subprocess.run(
        list(map(str, words)), cwd=folder, env=CLEAN | environment, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def test_the_program_lists_each_subcommand_of_python(program, tmp_path):
    listed = re.findall(r"^  (\w+)  ", call(program, "--help", folder=tmp_path).stdout, re.MULTILINE)
    assert set(SUBCOMMANDS) <= set(listed)


def test_the_package_hands_other_commands_to_the_program(tmp_path):
    path = str(Path(lissom.__file__).parents[1])
    done = call(sys.executable, "-m", "lissom", "--version", folder=tmp_path, PYTHONPATH=path)
    assert done.stdout == f"lissom {lissom.__version__}\n"
    call(sys.executable, "-m", "lissom", "run", "absent.yaml", folder=tmp_path, status=2, PYTHONPATH=path)


@pytest.fixture
def lone_program(program, tmp_path):
    """Away from its build folder, and so from the package."""
    copy = tmp_path / "lissom"
    copy.write_bytes(program.read_bytes())
    copy.chmod(0o755)
    return copy


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_the_program_hands_over_its_arguments_and_the_status(lone_program, tmp_path, name):
    package = tmp_path / "site" / "lissom"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text("import sys; print(sys.argv[1:]); sys.exit(7)")
    words = [name, "a b", "--help", ""]
    done = call(
        lone_program,
        *words,
        folder=tmp_path,
        status=7,
        LISSOM_PYTHON=sys.executable,
        PYTHONPATH=str(package.parent),
    )
    assert done.stdout == f"{words}\n"


def test_a_missing_package_or_interpreter_is_named(lone_program, tmp_path):
    venv.create(tmp_path / "bare")
    for python, message in (
        (tmp_path / "bare/bin/python", "has no package lissom"),
        (tmp_path / "none", "cannot be started"),
    ):
        done = call(lone_program, "fit", folder=tmp_path, status=1, LISSOM_PYTHON=str(python))
        assert message in done.stderr and "pip install" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("return len(arguments)", 1, ""),
        ("lissom.load({})", 2, "error: scene: the scene needs bodies"),
        ("raise lissom.RunError('stuck')", 3, "error: stuck"),
        (
            "import absent_library",
            1,
            "needs absent_library; install the package with its extra, lissom[more]",
        ),
    ],
)
def test_a_subcommand_ends_with_the_commands_statuses(tmp_path, monkeypatch, capsys, body, status, message):
    (tmp_path / "served.py").write_text(f"import lissom\ndef main(arguments):\n    {body}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "served", raising=False)
    monkeypatch.setitem(SUBCOMMANDS, "try", ("served", "more"))
    assert main(["try", "one"]) == status
    assert message in capsys.readouterr().err


def test_the_stub_describes_the_extension():
    stub = (Path(lissom.__file__).parent / "_core.pyi").read_text()
    public = {
        name: thing for name, thing in vars(lissom._core).items() if name[0] != "_" and name != "version"
    }
    members = {member for thing in public.values() if isinstance(thing, type) for member in vars(thing)}
    found = {name for name in members.union(public) if name[0] != "_"}
    declared = r"^ *(?:def|class) ([a-zA-Z]\w*)|^    (\w+): [\w\[\]]+$"
    assert set(map("".join, re.findall(declared, stub, re.MULTILINE))) == found


@pytest.mark.full
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_environment_runs_an_example(tmp_path, source):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    venv.create(tmp_path / "fresh", with_pip=True)
    python, command = tmp_path / "fresh/bin/python", tmp_path / "fresh/bin/lissom"
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, folder=tmp_path)
        (target,) = tmp_path.glob("lissom-*.whl")
    call(python, "-m", "pip", "install", target, folder=tmp_path)
    installed = call(python, "-m", "pip", "freeze", folder=tmp_path).stdout
    assert re.findall(r"^\w+", installed, re.MULTILINE) == ["lissom", "numpy"]

    call(command, "run", EXAMPLE, "--steps", 3, "--out", "command.npz", folder=tmp_path)
    script = f"import lissom; lissom.run({str(EXAMPLE)!r}, {{'simulation.steps': 3}}).save('package.npz')"
    call(python, "-c", script, folder=tmp_path)
    by_command, by_package = (
        np.load(tmp_path / name)["positions"] for name in ("command.npz", "package.npz")
    )
    assert np.array_equal(by_command, by_package) and by_command[-1, :, 2].min() < by_command[0, :, 2].min()
    assert "fit" in call(command, "--help", folder=tmp_path).stdout
    assert {"py.typed", "_core.pyi"} <= {
        path.name for path in tmp_path.glob("fresh/lib/*/site-packages/lissom/*")
    }


@pytest.mark.full
def test_a_program_builds_against_the_installed_library(program, tmp_path):
    page = (ROOT / "docs" / "building.md").read_text()
    (tmp_path / "CMakeLists.txt").write_text(page.split("```cmake\n")[1].split("```")[0])
    sag, whole_run = (
        text.split("```cpp\n")[1].split("```")[0] for text in (page, (ROOT / "docs/command.md").read_text())
    )
    source = sag.replace("int main() {", "int main() {\n{" + whole_run + "}")
    (tmp_path / "main.cpp").write_text("#include <lissom/run/run.hpp>\n" + source)
    (tmp_path / "beam.yaml").write_text(EXAMPLE.read_text())
    call("cmake", "--install", program.parent, "--prefix", tmp_path / "prefix", folder=tmp_path)
    call("cmake", "-G", "Ninja", "-B", "made", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}", folder=tmp_path)
    call("cmake", "--build", "made", folder=tmp_path)
    printed = float(call(tmp_path / "made" / "sag", folder=tmp_path).stdout)
    assert printed == pytest.approx(
        lissom.run(EXAMPLE, {"simulation.steps": 10})["force/clamp"][-1, 2], rel=1e-5
    )
    assert lissom.read_result(tmp_path / "beam.npz")["converged"].all()
    call(tmp_path / "prefix/bin/lissom", "check", "beam.yaml", folder=tmp_path)
