"""`lissom fit`, on a bar whose force has a closed form."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml

import lissom
from lissom import load
from lissom.__main__ import main
from lissom.fit.matching import Match
from lissom.fit.misfit import Misfit
from lissom.fit.scene_text import text_of
from lissom.fit.signals import Signal

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
YOUNG = "bodies.bar.material.young"
BAR = """# A bar that is held to its width.
bodies:
  - name: bar
    mesh: {box: {size: [0.1, 0.01, 0.01], cells: [2, 1, 1]}}
    order: 1
    material: {model: stable_neo_hookean, young: 3.0e6, poisson: 0, density: 1000}  # a guess
selectors:
  clamp: {box: {min: [0, 0, 0], max: [0, 1, 1]}}
  grip: {box: {min: [0.1, 0, 0], max: [1, 1, 1]}}
  middle: {box: {min: [0.01, 0, 0], max: [0.09, 1, 1]}}
dirichlet:
  - {selector: clamp}
  - {selector: grip, components: ["0.02*t", 0, 0]}
  - {selector: middle, components: [null, 0, 0]}
contact: {enabled: false}
body_force: [0, 0, 0]
solver: {tolerance: 1.0e-7}
simulation: {static: true, steps: 5}
"""
STROKES = np.linspace(4, 20, 5)


def pull(stroke):
    """At a stroke in millimetres. With no Poisson's ratio, the law is E A times the strain at any stretch."""
    return 1e6 * 1e-4 * stroke / 100


def table(head, *columns, delimiter=",", mark="."):
    rows = (
        delimiter.join(f"{value:.8g}".replace(".", mark) for value in row) for row in np.transpose(columns)
    )
    return "\n".join([head, *rows]) + "\n"


PLAIN = table("Stroke (mm),Load (N)", STROKES, pull(STROKES))


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    """Gives the fitted scene, or None, and what was printed."""
    monkeypatch.chdir(tmp_path)

    def fit(*flags, scene=BAR, data=PLAIN, free=(YOUNG,), status=0):
        Path("scene.yaml").write_text(scene)
        Path("data.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        before = set(tmp_path.iterdir())
        found = main(["fit", "scene.yaml", "--data", "data.csv", "--threads", "1", *flags, "--free", *free])
        printed = "".join(capsys.readouterr())
        assert found == status, printed
        assert not status or set(tmp_path.iterdir()) == before
        return None if status else load("scene.fitted.yaml"), printed

    return fit


@pytest.fixture
def quick_fit(fit, monkeypatch):
    """Without the picture, which takes longer than the fit."""
    monkeypatch.setattr("lissom.fit.plot", lambda search, title, file: file.touch())
    return fit


def test_the_command_finds_a_bars_modulus(lissom, tmp_path):
    (tmp_path / "bar.yaml").write_text(BAR)
    (tmp_path / "pull.csv").write_text(PLAIN)
    done = lissom("fit", "bar.yaml", "--data", "pull.csv", "--free", YOUNG)
    assert load(tmp_path / "bar.fitted.yaml")[YOUNG] == pytest.approx(1e6, rel=1e-3)
    assert re.sub(r"young: [^,]+", "young: 3.0e6", (tmp_path / "bar.fitted.yaml").read_text()) == BAR
    assert (tmp_path / "bar.fitted.png").read_bytes().startswith(b"\x89PNG")
    assert "--against 'Stroke (mm)=1000*displacement/grip/x' --match 'Load (N)=-force/grip/x'" in done.stderr
    assert "run     2" in done.stderr and "settled: yes" in done.stdout and "warning" not in done.stderr


FORMS = {
    "a machine's": (
        table(
            "Probe 7\nPrüfer;Müller\n\nPrüfzeit;Standardweg;Standardkraft\ns;mm;kN",
            *(STROKES * 6, STROKES, pull(STROKES) / 1e3),
            delimiter=";",
            mark=",",
        ).encode("utf-16"),
        [],
    ),
    "inches and pounds": (
        table("Extension [in]\tLoad lbf", STROKES / 25.4, pull(STROKES) / 4.448222, delimiter="\t").encode(
            "utf-8-sig"
        ),
        [],
    ),
    "statistics below": (
        table("Specimen,Stroke\uff08\u00b5m\uff09,Load (N)", np.ones(5), 1e3 * STROKES, pull(STROKES))
        + "Std. dev.,6325,6.325\nMaximum,20000,25\nTotal:,60000,60\n",
        [],
    ),
    "other signs": (table("travel_mm,force_mN", -STROKES, -1e3 * pull(STROKES)), []),
    "time in minutes": (table("Time,Force\nmin,kN", STROKES / 1200, pull(STROKES) / 1e3), []),
    "a row of units with a word that is none": (
        table('"Crosshead ","Load ","Cycle "\n"mm","N","count"', STROKES, pull(STROKES), np.ones(5)),
        [],
    ),
    "results above the curve": (
        table(
            ",Peak,Modulus\n,(N),(MPa)\n1,20,1\n\nTime,Extension,Load,Tensile strain\n(s),(mm),(N),(%)",
            *(STROKES, STROKES, pull(STROKES), STROKES),
        ),
        [],
    ),
    "what was commanded": (
        table(
            "Axial Command (mm),Axial Displacement (mm),Target load,Axial Force,Mass (g)",
            *(2 * STROKES, STROKES, STROKES**2, pull(STROKES), STROKES),
        ),
        [],
    ),
    "a clock past midnight": (
        "Time,Force\n"
        + "".join(
            f"{t},{pull(4 * i)}\n"
            for i, t in enumerate(["23:59:59.7", "23:59:59.9", "00:00:00.1", "00:00:00.3"])
        ),
        [],
    ),
    "no header": (
        table("", STROKES / 20, pull(STROKES)),
        ["--against", "1=time", "--match", "2=force/clamp/x"],
    ),
    "a factor": (
        table("Stroke (mm),Cell (V)", STROKES, pull(STROKES) / 4),
        ["--match", "cell=-0.25*force/grip/x"],
    ),
    "offsets": (
        table("Position (mm),Load (N)", np.r_[0, STROKES] + 310, np.r_[0, pull(STROKES)] + 2),
        ["--tare", "position", "--tare", "load"],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_is_read_as_it_was_saved(quick_fit, form):
    data, flags = FORMS[form]
    fitted, printed = quick_fit(*flags, data=data)
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3) and "warning" not in printed
    assert "outside" not in printed


NEWTONS = {
    "Load_lbs": 4.448222,
    "Load_kg": 9.80665,
    "cell_force_g": 9.80665e-3,
    "Load (ozf)": 0.2780139,
    "Kraft in daN": 10,
    "loadKN": 1e3,
    "Force/kip": 4448.222,
    "Load [tonnes]": 9806.65,
    "Load_kN_1": 1e3,
}


@pytest.mark.parametrize("heading", NEWTONS)
def test_a_force_is_converted_and_the_note_says_how(quick_fit, heading):
    data = table(
        f"Depth_mil,{heading},Temperature", STROKES / 0.0254, pull(STROKES) / NEWTONS[heading], STROKES
    )
    fitted, printed = quick_fit(data=data)
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3)
    assert f'"Depth_mil" as displacement/grip/x in mil, "{heading}" as force/grip/x in ' in printed
    assert 'not needed: "Temperature"' in printed


@pytest.mark.parametrize(
    ("unit", "kind", "size"),
    [
        ("N·m", "torque", 1),
        ("N m", "torque", 1),
        ("nm", "torque", 1),
        ("nm", "length", 1e-9),
        ("Nm", "length", 0),
        ("mN-m", "torque", 1e-3),
        ("lbf·ft", "torque", 1.355818),
        ("mN", "force", 1e-3),
        ("MN", "force", 0),
        ("m s", "time", 0),
    ],
)
def test_units_that_look_alike_are_told_apart(unit, kind, size):
    assert lissom._core.unit_size(unit, kind) == pytest.approx(size, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "head",
    [
        "Stroke (mm),Load_sthenes",
        "Stroke (mm),Load (t)",
        "Stroke,Load\nmm,counts",
        "Stroke (mm),Load_milliN",
        "Stroke (mm),Cell",
        "Stroke (mm),Load,Load",
        "Stroke (mm),Gauge (mm),Load",
    ],
)
def test_the_flag_that_a_refusal_gives_settles_it(quick_fit, head):
    names = head.split("\n")[0].split(",")
    data = table(head, *(STROKES if "mm" in name or name == "Stroke" else pull(STROKES) for name in names))
    advice = quick_fit(data=data, status=2)[1].rpartition(", as in ")[2]
    assert quick_fit(*shlex.split(advice), data=data)[0][YOUNG] == pytest.approx(1e6, rel=1e-3)


def test_the_commands_own_table_is_data(quick_fit, tmp_path):
    lissom.run(yaml.safe_load(BAR), {YOUNG: 5e5}, out=tmp_path / "own.csv")
    fitted, printed = quick_fit(data=(tmp_path / "own.csv").read_text())
    assert fitted[YOUNG] == pytest.approx(5e5, rel=1e-3) and "warning" not in printed


def test_rows_follow_the_run_out_and_back(quick_fit):
    """The way back has an offset, which only a fit that knows the two legs apart can leave out or see."""
    strokes = np.r_[STROKES, STROKES[-2::-1]]
    data = table("Stroke (mm),Load (N)", strokes, pull(strokes) + 5 * (np.arange(9) > 4))
    fitted, printed = quick_fit(data=data)
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3) and "4 of 9 rows lie outside" in printed
    back = ["dirichlet.1.components.0=0.02*(1 - abs(1 - t))", "solver.dt=0.2", "simulation.steps=9"]
    back += ['loads=[{selector: grip, force: ["-5*min(1, max(0, 10*(t - 1)))", 0, 0]}]']
    fitted, printed = quick_fit(*(f"--set={text}" for text in back), data=data)
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3) and "rows: 9 of 9" in printed


def test_rows_before_the_first_frame_are_fitted_or_reported(quick_fit):
    strokes = np.array([0, 1, 2, 3.0])
    fitted, printed = quick_fit(data=table("Stroke (mm),Load (N)", strokes, pull(strokes)))
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3) and "rows: 4 of 4" in printed
    strokes = np.r_[strokes, STROKES]
    preload = "--set=loads=[{selector: grip, force: [-30, 0, 0]}]"
    data = table("Stroke (mm),Load (N)", strokes, pull(strokes) + 30)
    fitted, printed = quick_fit(preload, "--quiet", data=data)
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3)
    assert re.search(r"warning \(rows\): 4 of 9 rows .* 3 before the first frame, at 4,", printed)


MATERIAL = "bodies.bar.material"


def rubber_bar(material, stretch, steps):
    """Free to narrow, so that its stress is even."""
    scene = yaml.safe_load(BAR)
    scene["bodies"][0] |= {"material": material | {"density": 1000}}
    scene["selectors"] |= {"side": {"side": "-y"}, "floor": {"side": "-z"}}
    held = {"clamp": [0, None, None], "grip": [f"{0.1 * (stretch - 1)}*t", None, None]}
    held |= {"side": [None, 0, None], "floor": [None, None, 0]}
    scene["dirichlet"] = [{"selector": name, "components": parts} for name, parts in held.items()]
    scene["simulation"]["steps"] = steps
    return yaml.safe_dump(scene)


def rubber_table(stretches, stresses):
    return table("Stroke (mm),Load (N)", 100 * (stretches - 1), 1e-4 * stresses)


def yeoh(stretch, c10, c20, c30):
    excess = stretch**2 + 2 / stretch - 3
    return 2 * (stretch - stretch**-2) * (c10 + 2 * c20 * excess + 3 * c30 * excess**2)


def test_a_law_that_cannot_stiffen_is_told_so_and_nothing_else(quick_fit):
    stretches = np.r_[1, 1.02, 1.1, np.linspace(1.3, 6, 12), np.linspace(6.2, 7.6, 8)]
    _, printed = quick_fit(
        scene=rubber_bar({"model": "mooney_rivlin", "c10": 1.6e5, "c01": 0, "poisson": 0.499}, 7.6, 35),
        data=rubber_table(stretches, yeoh(stretches, 1.8e5, -2000, 50)),
        free=[f"{MATERIAL}.c10"],
    )
    assert "warnings: 1 (misfit)" in printed and "the data stiffen more" in printed
    assert "rows: 23 of 23" in printed and "not determined" not in printed


@pytest.mark.parametrize("start", [0, 3000])
def test_a_constant_may_turn_negative(quick_fit, start):
    stretches = np.linspace(1.25, 3, 8)
    material = {"model": "yeoh", "c10": 1.5e5, "c20": start, "c30": 50, "poisson": 0.49999}
    free = [f"{MATERIAL}.c10", f"{MATERIAL}.c20"]
    data = rubber_table(stretches, yeoh(stretches, 1.8e5, -2000, 50))
    fitted, _ = quick_fit(scene=rubber_bar(material, 3, 8), data=data, free=free)
    assert [fitted[path] for path in free] == pytest.approx([1.8e5, -2000], rel=0.01)


@pytest.mark.parametrize(("key", "truth"), [("mu", -5e4), ("alpha", -2.5)])
def test_an_ogden_term_may_be_negative(quick_fit, key, truth):
    terms = [{"mu": 4e5, "alpha": 3}, {"mu": 2e4, "alpha": -1}]
    scene, path = (
        rubber_bar({"model": "ogden", "terms": terms, "poisson": 0.45}, 2, 8),
        f"{MATERIAL}.terms.1.{key}",
    )
    made = lissom.run(yaml.safe_load(scene), {path: truth})
    data = table("Stroke (mm),Load (N)", 1e3 * made["displacement/grip"][:, 0], made["force/grip"][:, 0])
    assert quick_fit(scene=scene, data=data, free=[path])[0][path] == pytest.approx(truth, rel=0.01)


def test_a_poissons_ratio_near_a_half_is_found(quick_fit):
    """Held to its width, the bar feels its bulk modulus."""
    scene, path = (
        BAR.replace("0.02*t", "0.0002*t"),
        f"{MATERIAL}.poisson",
    )
    modulus = 3e6 * (1 - 0.499) / (1.499 * (1 - 2 * 0.499))
    data = table("Stroke (mm),Load (N)", STROKES / 100, modulus * 1e-4 * STROKES / 1e4)
    fitted, printed = quick_fit(f"--set={path}=0.45", scene=scene, data=data, free=[path])
    assert fitted[path] == pytest.approx(0.499, abs=1e-5) and "bound" not in printed


PULLED = ["--set", "dirichlet=[{selector: clamp}]", "--set", "loads=[{selector: grip, force: [20*t, 0, 0]}]"]


def test_a_displacement_is_fitted_against_a_load(quick_fit):
    made = {
        YOUNG: 1e6,
        "dirichlet": [{"selector": "clamp"}],
        "loads": [{"selector": "grip", "force": ["20*t", 0, 0]}],
    }
    result = lissom.run(yaml.safe_load(BAR), made)
    stroke = (result["positions"] - result["rest_positions"])[
        :, result["rest_positions"][:, 0] == 0.1, 0
    ].mean(1)
    data = table("Load (N),Stroke (mm)", 20 * result["time"], 1e3 * stroke)
    load_is, stroke_is = "Load=force/clamp/x", "Stroke=displacement/grip/x"
    fitted, _ = quick_fit(*PULLED, "--against", load_is, "--match", stroke_is, data=data)
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3)
    flags = *PULLED, "--set", f"{YOUNG}=8e5", "--against", stroke_is, "--match", load_is
    assert "follows the free parameters" in quick_fit(*flags, data=data, status=2)[1]


def test_the_seeds_are_the_misfits_derivatives():
    scene = load(yaml.safe_load(BAR), {"dirichlet.2.components": [None, None, 0], "body_force": [0, -50, 0]})
    start, times = lissom.run(scene, differentiable=True, all_vertices=True), np.linspace(0.25, 0.95, 7)
    column = None  # only a message needs it
    curves = [
        Match(column, 30 * times**2, Signal("force/grip", 0), -2.0),
        Match(column, times / 10, Signal("displacement/middle", 1), 1e3),
    ]
    misfit = Misfit(Match(column, times, Signal("time"), 1.0), curves, start)
    gradient = start.backward(misfit.seeds(start, misfit.residuals(start)))
    for path in (YOUNG, "body_force.1"):
        step = 1e-4 * scene[path]
        ends = [lissom.run(scene, {path: scene[path] + way}) for way in (step, -step)]
        high, low = (np.sum(misfit.residuals(end) ** 2) / 2 for end in ends)
        assert gradient[path] == pytest.approx((high - low) / (2 * step), rel=1e-4, abs=0)


def test_the_stated_error_is_that_of_the_noise(quick_fit):
    strokes = np.repeat(STROKES, 80)
    noisy = pull(strokes) + 0.5 * np.random.default_rng(1).standard_normal(len(strokes))
    fitted, printed = quick_fit(data=table("Stroke (mm),Load (N)", strokes, noisy))
    slopes = pull(strokes) / 1e6
    assert fitted[YOUNG] == pytest.approx(slopes @ noisy / (slopes @ slopes), rel=5e-4)
    assert float(re.search(r"\+- (\S+)", printed)[1]) == pytest.approx(0.5 / np.linalg.norm(slopes), rel=0.2)
    assert "warning" not in printed


DOUBTS = {
    "at its bound, 2e+06": {"free": [f"{YOUNG}=2e6:"]},
    "determine bodies.bar.material.density: it changes the curves too little": {
        "free": [YOUNG, "bodies.bar.material.density"]
    },
    "a change of bodies.bar.mesh.box.size.1 makes up for it": {
        "free": [YOUNG, "bodies.bar.mesh.box.size.1=1e-3:1"]
    },
    "had not settled after 2 runs": {"flags": ["--max-runs", "2"]},
    'misses column "Load (N)"': {"data": table("Stroke (mm),Load (N)", STROKES, pull(STROKES) + 9)},
    'displacement/grip/x strays from column "Stroke (mm)"': {
        "flags": ["--against", "Time"],
        "data": table("Time (s),Stroke (mm),Load (N)", STROKES / 20, STROKES / 2, pull(STROKES / 2)),
    },
}


@pytest.mark.parametrize("message", DOUBTS)
def test_a_doubtful_fit_says_so(quick_fit, message):
    case = dict(DOUBTS[message])
    _, printed = quick_fit("--quiet", *case.pop("flags", []), **case)
    assert message in printed and "warnings: " in printed and "note" not in printed


def test_steps_that_fall_short_are_named(quick_fit):
    """No balance holds a bursting balloon."""
    settings = ["simulation.static=false", "solver.dt=0.5", "simulation.steps=2"]
    settings += ["dirichlet.2.components=[0, null, null]", "loads=[{body: bar, pressure: -1.0e9}]"]
    flags = [f"--set={text}" for text in settings]
    assert "did not converge" in quick_fit(*flags, status=3)[1]
    assert "warning (unconverged)" in quick_fit(*flags, "--accept-unconverged", "--max-runs", "1")[1]


def test_a_run_that_fails_is_a_step_too_far(quick_fit, monkeypatch):
    def run(scene, overrides, **options):
        if overrides[YOUNG] > 1.2e6 or tried:
            return lissom.run(scene, overrides, **options)
        tried.append(overrides)
        raise lissom.RunError("it is stuck")

    tried = []
    monkeypatch.setattr("lissom.fit.search.run", run)
    fitted, printed = quick_fit()
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3) and "is set aside: it is stuck" in printed


@pytest.mark.parametrize("trouble", ["a start that fails", "a plateau"])
def test_the_search_hops_out_of_trouble(quick_fit, monkeypatch, trouble):
    def run(scene, overrides, **options):
        if overrides[YOUNG] < 2e6:
            return lissom.run(scene, overrides, **options)
        if trouble == "a plateau":
            return lissom.run(scene, {YOUNG: 2e6}, **options)
        raise lissom.RunError("it is stuck")

    monkeypatch.setattr("lissom.fit.search.run", run)
    fitted, printed = quick_fit()
    assert fitted[YOUNG] == pytest.approx(1e6, rel=1e-3) and "settled: yes" in printed


REFUSALS = {
    'data.csv:4: column "Load (N)" holds "n/a"': {"data": "Stroke (mm),Load (N)\n4,1\n8,2\n12,n/a\n16,4\n"},
    "may set off decimals or thousands": {"data": "Stroke (mm);Load (N)\n4;1,234\n8;2,468\n"},
    'may be against "Stroke (mm)" or "Gauge (mm)"': {"data": "Stroke (mm),Gauge (mm),F\n4,3,1\n8,7,2\n"},
    'both "Load 1" and "Load 2" may be force/grip/x': {"data": "Stroke (mm),Load 1,Load 2\n4,1,1\n8,2,2\n"},
    "as in --against 1=time": {"data": "4,1\n8,2\n"},
    '"Load (tons)" is no sure unit': {"data": "Stroke (mm),Load (tons)\n4,1\n8,2\n"},
    "the data go from 4 to 20 and the run's frames from 0.004 to 0.02": {"data": PLAIN.replace(" (mm)", "")},
    "is 0 wherever": {"data": "Stroke (mm),Load\n4,0\n8,0\n"},
    "as in --units mm,N,s": {"flags": ["--set", "body_force.2=-9810"]},
    "'kg' is no unit of length, force or time": {"flags": ["--units", "mm,kg,s"]},
    "the scene moves clamp and grip": {"flags": ["--set", "dirichlet.0.components.0=-0.01*t"]},
    'there is no column "Lod"': {"flags": ["--match", "Lod"]},
    "give an axis, as in force/grip/z": {"flags": ["--match", "Load=force/grip"]},
    "did you mean 'young'": {"free": ["bodies.bar.material.yuong"]},
    "no gradient by solver.tolerance": {"free": ["solver.tolerance"]},
    "as in body_force.0": {"free": ["body_force"]},
    "it starts at 0": {"free": ["bodies.bar.material.damping"]},
    "its bounds are 1 and 2": {"free": [f"{YOUNG}=1:2"]},
    "--set gives a start": {"free": [f"{YOUNG}=1e6"]},
    "set the same thing": {"free": [YOUNG, "bodies.bar.material.mu"]},
    "it is the input": {"flags": ["--out", "scene.yaml"]},
    "there is no folder": {"flags": ["--plot", "absent/fit.png"]},
    "unrecognized arguments": {"flags": ["--fast"]},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_is_named_and_nothing_is_written(fit, message):
    case = dict(REFUSALS[message])
    assert message in fit(*case.pop("flags", []), status=2, **case)[1]


WRITTEN = """# two balls
bodies:
  - name: one
    mesh: meshes/ball.msh  # from the scene's folder
    material: &rubber
      mu: 1.0e5   # soft
      lam: 2.0e5
      density: 1000  # as water
  - name: two
    mesh: {path: meshes/ball.msh}
    translate: [1, 0, 0]
    material: {<<: *rubber, density: 900}
solver: {dt: 0.01}
simulation: {steps: 1}
"""


@pytest.mark.parametrize(
    ("changes", "target", "is_kept"),
    [
        ({"bodies.one.material.density": 1100.5, "bodies.two.material.mu": 3e6}, "here.yaml", True),
        (
            {"contact.friction_mu": 0.3, "body_force.2": -1.6, "bodies.two.friction_mu": 1},
            "out/new.yaml",
            True,
        ),
        ({"bodies.two.material.young": 1e6}, "here.yaml", True),
        ({"bodies.one.material.mu": 3e5}, "out/new.yaml", False),
        ({"bodies.one.material.density": 1100}, "out/new.json", False),
    ],
)
def test_the_written_scene_keeps_its_comments_and_meshes(tmp_path, changes, target, is_kept):
    (tmp_path / "out").mkdir()
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/ball.msh").write_bytes((EXAMPLES / "ball.msh").read_bytes())
    (tmp_path / "scene.yaml").write_text(WRITTEN, encoding="utf-16", newline="\r\n")
    scene = load(tmp_path / "scene.yaml", changes)
    text, was_kept = text_of(scene, tmp_path / target)
    (tmp_path / target).write_text(text)
    written = load(tmp_path / target)
    assert all(np.array_equal(written[path], scene[path]) for path in scene.parameters())
    assert was_kept == is_kept == (re.findall("#.*?(?=\r)", text) == re.findall("#.*", WRITTEN))
    assert not target.endswith(".json") or json.loads(text)


def test_the_path_of_weights_follows_the_move(tmp_path):
    (tmp_path / "bar.yaml").write_text(BAR.replace("tolerance: 1.0e-7", "weights: net.safetensors"))
    (tmp_path / "fits").mkdir()
    text, _ = text_of(load(tmp_path / "bar.yaml"), tmp_path / "fits" / "bar.yaml")
    assert yaml.safe_load(text)["solver"]["weights"] == "../net.safetensors"
