"""The fenced blocks of the README and of docs/ are run as a reader would, and their links lead somewhere.

docs/building.md has the rules. A page's blocks run in their order, in one folder and one Python namespace.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import jsonschema
import numpy as np
import pytest
import yaml
from scipy.optimize import least_squares
from surfaces import box, save

import lissom
from lissom.learn.settings import read_settings

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SCHEMA = json.loads((ROOT / "docs/scene.schema.json").read_text())
FENCED = re.compile(r"^(?:<!-- (.*) -->\n)?( *)```(.*)\n((?:.*\n)*?)\2```$", re.MULTILINE)
SWAPS = r'"[^"]+" as "[^"]*"(?:, "[^"]+" as "[^"]*")*'
MARK = re.compile(rf"not run: \S.*|run with {SWAPS}|run in full(?: with {SWAPS})?")

DIFF_VBD_SCENE = """
mesh: {box: {size: [0.2, 0.04, 0.04], cells: [4, 2, 2]}}
material: {mu: 4.0e5, lam: 6.0e5, density: 1000}
selectors: {clamp: {side: -x}}
dirichlet: [{selector: clamp}]
solver: {dt: 0.01}
simulation: {steps: 6}
"""


class Block(NamedTuple):
    line: int
    mark: str
    language: str
    text: str


def blocks_of(text):
    blocks = []
    for found in FENCED.finditer(text):
        mark, line, code = found[1] or "", text.count("\n", 0, found.start(3)) + 1, found[4]
        assert not mark or MARK.fullmatch(mark), f"line {line}: unknown mark '{mark}'"
        for old, new in re.findall(r'"([^"]+)" as "([^"]*)"', mark):
            assert old in code, f"line {line}: the block has no '{old}'"
            code = code.replace(old, new)
        blocks.append(Block(line, mark, found[3], code))
    assert 2 * len(blocks) == len(re.findall(r"^[ >]*(?:```|~~~)", text, re.MULTILINE)), "a stray fence"
    return blocks


def run_shell(text):
    """The next block starts in the folder in which this one ends."""
    done = subprocess.run(["bash", "-euc", text + "echo; pwd"], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    os.chdir(done.stdout.splitlines()[-1])


def run_yaml(text):
    named = re.match(r"# (\w+\.yaml)\n", text)
    file, keys = Path(named[1] if named else "unnamed.yaml"), yaml.safe_load(text)
    file.write_text(text)
    if "preset" in keys:
        read_settings(str(file))
    elif "simulation" not in keys:
        assert keys.keys() <= SCHEMA["properties"].keys()
        for key, value in keys.items():
            jsonschema.validate(value, SCHEMA["properties"][key])
    elif not named:  # the commands that follow a named scene run it
        assert lissom.run(file)["converged"].all()


def run_page(text, is_full=False):
    """Gives the names that its Python leaves."""
    names = {}
    runners = {
        "sh": run_shell,
        "yaml": run_yaml,
        "python": lambda code: exec(code, names),
        "text": lambda formula: None,
    }
    for block in blocks_of(text):
        if block.mark.startswith("not run") or (block.mark.startswith("run in full") and not is_full):
            continue
        try:
            assert block.language in runners, "nothing runs this language; mark it <!-- not run: REASON -->"
            runners[block.language](block.text)
        except Exception as error:
            error.add_note(f"in the block at line {block.line}:\n{block.text}")
            raise
    return names


@pytest.fixture
def desk(program, tmp_path, monkeypatch):
    """A built checkout, with the files that the pages take a reader to have."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/lissom").symlink_to(program)
    beam = next(one for one in blocks_of(PAGES["README.md"].read_text()) if one.language == "yaml")
    (tmp_path / "beam.yaml").write_text(beam.text.replace("[40, 4, 4]", "[10, 1, 1]"))
    (tmp_path / "cantilever_beam.yaml").write_text(DIFF_VBD_SCENE)
    shutil.copy(ROOT / "examples/left_finger.stl", tmp_path / "part.stl")
    for name in ("brick", "toys/duck"):
        save(tmp_path / f"shapes/{name}.obj", box())
    folders = [str(tmp_path / "build"), str(Path(sys.executable).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("PYTHONPATH", str(Path(lissom.__file__).parents[1]))
    monkeypatch.setenv("LISSOM_PYTHON", sys.executable)
    monkeypatch.chdir(tmp_path)


def a_stiffer_beam_sags_less(names):
    assert names["gradient"]["bodies.beam.material.young"] > 0


def check_readme(names):
    a_stiffer_beam_sags_less(names)
    beam = lissom.read_result("beam.npz")
    assert beam["converged"].all() and not beam.warnings
    assert beam["positions"][..., 2].min() < -0.001


def check_diff_vbd(names):
    assert names["total"] > names["stored"] > 0
    assert "<canvas" in lissom.read_result("beam.npz").html()


def check_meshing(names):
    assert names["result"].scene.masses.sum() == pytest.approx(0.1)


def finger_by_beam_theory(heights):
    """The four moduli that bring a Timoshenko beam nearest to the arc at these heights."""
    z, step = np.linspace(0, 0.06, 600, endpoint=False, retstep=True)
    radius, arm = 0.008 - z / 60, 0.15 * (np.sin(0.06 / 0.15) - np.sin(z / 0.15))

    def miss(logarithms):
        young = np.exp(logarithms).repeat(150)
        turn = step * np.cumsum(0.3 * arm / (young * np.pi / 4 * radius**4))
        shear = 0.3 * np.cos(turn) / (0.9 * young / 2.8 * np.pi * radius**2)
        aside = np.interp(heights, z + step, step * np.cumsum(np.sin(turn + shear)))
        return 1000 * (aside - 0.15 * (1 - np.cos(heights / 0.15)))

    return np.exp(least_squares(miss, np.log([6e5] * 4)).x)


def check_tutorial(names):
    """Its figures, as far as another processor's meshes repeat them."""
    assert lissom.load("press.fitted.yaml")["bodies.button.material.young"] == pytest.approx(6e5, rel=0.015)
    assert names["peaks"] == pytest.approx([245, 245], rel=0.15)
    assert names["peaks"][0] == pytest.approx(names["peaks"][1], rel=0.1)
    drop, label = lissom.read_result("drop.npz"), lissom.read_result("label.npz")
    for result in (drop, label):
        assert result["converged"].all() and not result.warnings and not result.metadata["notes"]
    assert np.linalg.norm(label["force/tab"][-20:], axis=1).mean() == pytest.approx(5.7, rel=0.03)
    lift = lissom.read_result("lift.npz")
    assert lift["converged"].all() and not lift.warnings
    assert -lift["force/hand"][-1, 2] == pytest.approx(3.55, rel=0.02)
    assert -lift["force/hand"][:, 2].min() == pytest.approx(5, rel=0.25)
    heights = names["scene"].rest_positions[np.unique(names["scene"].faces), 2]
    assert np.exp(names["best"].x) == pytest.approx(finger_by_beam_theory(heights), rel=0.15)
    assert names["best"].fun ** 0.5 < 0.07


CHECKS = {
    "README.md": check_readme,
    "python.md": a_stiffer_beam_sags_less,
    "diff-vbd.md": check_diff_vbd,
    "meshing.md": check_meshing,
    "tutorial.md": check_tutorial,
}


def cases():
    for name, path in PAGES.items():
        if re.search("```|~~~", path.read_text()):
            yield pytest.param(name, False, id=name)
        if "\n<!-- run in full" in path.read_text():
            yield pytest.param(name, True, id=f"{name}-full", marks=pytest.mark.full)


@pytest.mark.parametrize(("page", "is_full"), list(cases()))
def test_a_page_runs(desk, page, is_full):
    names = run_page(PAGES[page].read_text(), is_full)
    if page in CHECKS:
        CHECKS[page](names)


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("```sh\nlissom run beam.yaml --stpes 2\ntrue\n```", "--stpes"),
        ("```python\nimport lissom\nlissom.rnu\n```", "rnu"),
        ("```yaml\ndrives: [{bdoy: left}]\n```", "bdoy"),
        ("```yaml\nsimulation: {steps: 1}\n```", "needs bodies"),
        ("```yaml\npreset: small\nmintues: 1\n```", "mintues"),
        ("```cpp\nint one;\n```", "nothing runs this language"),
        ("<!-- not run -->\n```sh\ntrue\n```", "unknown mark"),
        ('<!-- run with "9" as "1" -->\n```sh\ntrue\n```', "has no '9'"),
        ("~~~sh\nfalse\n~~~", "stray fence"),
    ],
)
def test_a_stale_page_fails(desk, page, reason):
    with pytest.raises(Exception) as failure:
        run_page(page)
    assert reason in str(failure.value)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for name, page in (PAGES | {"CONTRIBUTING.md": ROOT / "CONTRIBUTING.md"}).items():
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{name}: {file}#{anchor}")
    assert broken == []
