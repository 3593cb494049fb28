"""`lissom train` in one process, and `lissom evaluate`."""

import json
import os
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torch
from networks import TINY, flags, random_network
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from lissom import InputError, RunError, _core, assets
from lissom.__main__ import main
from lissom.learn.jobs import Job
from lissom.learn.scenes import Drawer
from lissom.learn.settings import Scenes, presets, read_settings
from lissom.learn.shapes import TRAINED_CUTS, UNSEEN_CUTS, random_shape, volumes_of
from lissom.learn.trainer import Trainer
from lissom.learn.weights import load_weights, save_weights

BEAMS = "scenes.mix={blocks: 0, shapes: 0, voxel: 0, planes: 0, coupled: 0}"


def train(out, *settings, preset="small", more=(), status=0):
    assert main(["train", preset, "--out", str(out), *flags(*settings), *more]) == status


def evaluate(capsys, *words):
    capsys.readouterr()
    assert main(["evaluate", "--json", *map(str, words)]) == 0
    return json.loads(capsys.readouterr().out)


def recorded(file, key):
    return json.loads(_core.Weights(os.fsencode(file)).metadata()[key])


def logged(folder, tag):
    return {event.step: event.value for event in EventAccumulator(str(folder / "logs")).Reload().Scalars(tag)}


def are_equal(first, second):
    return all(map(torch.equal, load_weights(first).parameters(), load_weights(second).parameters()))


def trained_and_untrained(folder, capsys, preset, updates, *words):
    """Their rows for beams, of which some are thicker than any in training."""
    quick = "validation={states: 8, scenes: 2, steps: 4}", "scenes.beam_sides=[2, 3]", "optimiser.warm_up=20"
    train(folder, f"updates={updates}", f"epochs={1 + updates // 400}", BEAMS, *quick, preset=preset)
    files = [folder / f"{name}.safetensors" for name in ("last", "untrained")]
    save_weights(random_network(0, **vars(read_settings(preset).network)), files[1], {})
    words = ("--sections", "beams", "--sets", "usual", "--steps", 1, *words)
    return evaluate(capsys, *files, *words)["beams"][:2]


@pytest.mark.parametrize(("updates", "factor"), [(200, 2), pytest.param(2500, 10, marks=pytest.mark.full)])
def test_training_lowers_the_held_out_residual(tmp_path, capsys, updates, factor):
    trained, untrained = trained_and_untrained(tmp_path, capsys, "small", updates)
    for state in ("fresh", "mid"):
        assert factor * trained[state] < untrained[state]


@pytest.mark.full
def test_the_published_head_learns_without_the_analytic_step(tmp_path, capsys):
    trained, untrained = trained_and_untrained(tmp_path, capsys, "small_published", 3000, "--no-fallback")
    assert untrained["fresh"] == pytest.approx(1) and trained["fresh"] < 0.2


def test_a_training_repeats_from_its_seed(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        train(tmp_path / name, *TINY, "updates=6", f"seed={seed}")
    first, again, other = (tmp_path / name / "last.safetensors" for name in ("first", "again", "other"))
    assert are_equal(first, again) and not are_equal(first, other)


def test_an_interrupted_training_is_resumed(tmp_path, monkeypatch, capsys):
    settings, update = (*TINY, "updates=12", "epochs=3", "optimiser.warm_up=0"), Trainer._update
    train(tmp_path / "whole", *settings, preset="small_published")

    def interrupt(trainer, tally):
        if trainer.progress.updates == 6:
            raise KeyboardInterrupt
        update(trainer, tally)

    out = tmp_path / "cut"
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_update", interrupt)
        train(out, *settings, preset="small_published", status=130)
    assert recorded(out / "last.safetensors", "provenance")["updates"] == 4
    assert recorded(out / "last.safetensors", "configuration")["cap"] == pytest.approx(0.005)
    before = {file: file.read_bytes() for file in out.rglob("*.*")}
    for more, named in (
        ([], "give --resume"),
        (["--resume", "--set", "network.width=24"], "network.width is 24"),
    ):
        train(out, *settings, preset="small_published", more=more, status=2)
        assert named in capsys.readouterr().err
    assert before == {file: file.read_bytes() for file in out.rglob("*.*")}

    train(out, *settings, preset="small_published", more=["--resume"])
    provenance = recorded(out / "last.safetensors", "provenance")
    assert provenance["updates"] == 12 and provenance["command"].count("lissom train") == 2
    assert recorded(out / "last.safetensors", "configuration")["cap"] > 0.016
    assert torch.load(out / "state.pt")["optimiser"]["state"][20]["step"] == 12
    assert logged(out, "training/rate") == logged(tmp_path / "whole", "training/rate")
    assert read_settings(str(out / "used.yaml")) == read_settings("small_published", settings)


def test_a_state_that_holds_an_object_is_refused(tmp_path, capsys):
    train(tmp_path, *TINY, "updates=1")
    torch.save(torch.load(tmp_path / "state.pt") | {"note": Fraction(1, 2)}, tmp_path / "state.pt")
    train(tmp_path, *TINY, "updates=2", more=["--resume"], status=2)
    assert "state.pt: it is damaged" in capsys.readouterr().err


def test_a_time_budget_ends_the_training_and_lowers_the_rate(tmp_path):
    train(tmp_path, *TINY, more=["--minutes", "1e-9"])
    assert recorded(tmp_path / "last.safetensors", "provenance")["updates"] == 1
    train(tmp_path, *TINY, more=["--minutes", "1e-9", "--resume"], status=2)


def test_the_best_weights_are_chosen_by_the_full_validation(tmp_path, monkeypatch):
    verdicts = iter([(1.0, 0, 0.5), (1.0, 0, 0.1), (0.1, 1, 0.01), (0.01, 0, 0.2)])

    def judge(*_):
        return dict(zip(("ratio", "lost", "residual"), next(verdicts), strict=True)) | {"rejected": 0.0}

    monkeypatch.setattr("lissom.learn.validation.Validator.__call__", judge)
    train(tmp_path, *TINY, "updates=4", "epochs=4")
    assert recorded(tmp_path / "best.safetensors", "provenance")["updates"] == 2


def test_failed_scenes_are_replaced_and_counted(tmp_path, monkeypatch):
    answer, calls = Job.answer, iter(range(100))

    def fail_at_times(*arguments):
        if next(calls) % 4 == 0:
            raise RunError("collapsed")
        return answer(*arguments)

    monkeypatch.setattr(Job, "answer", fail_at_times)
    train(tmp_path, *TINY, BEAMS, "updates=10")
    assert logged(tmp_path, "replaced/beams") == {10: 5}


@pytest.mark.parametrize(
    "switches",
    [
        [
            "network.surface=off",
            "network.world_edges=0",
            "anchor_penalty=1",
            "scenes.carriers={weight: 0, reset: true}",
        ],
        [
            "network.surface=pooled",
            "network.world_edges=8",
            "scenes.carriers={energy: hex_at_tets, tets_per_cell: [8, 20]}",
        ],
        [
            "scenes.contact={tangential: false, final_rounds: 0, self_contact: false}",
            "scenes.contact.coupled_truncation=false",
            "jobs.falls_back=false",
        ],
        ["scenes.contact.rebuilds_planes=false", "jobs.falls_back=false"],
        ["scenes.contact={kappa: [10, 1000], radius: 0.1, bodies: [4, 4], walls: 1}"],
    ],
)
def test_the_ablations_train(tmp_path, switches):
    train(tmp_path, *TINY, "updates=15", "scenes.mix={beams: 0, blocks: 0, shapes: 0}", *switches)
    assert logged(tmp_path, "replaced/all_ranks") == logged(tmp_path, "training/skipped") == {15: 0}


def test_generated_shapes_are_solids_with_a_closed_surface():
    random = np.random.default_rng(0)
    for cut in TRAINED_CUTS + UNSEEN_CUTS:
        mesh = random_shape(random, [4, 6, 3], [cut])
        faces = _core.boundary_faces(*mesh)
        edges = np.unique(np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
        assert volumes_of(mesh).min() > 0 and 2 * len(edges) == 3 * len(faces)
        assert len(np.unique(faces)) - len(edges) + len(faces) == (0 if cut == "hole" else 2)  # Euler
        assert (len(mesh.elements) == 6 * 72) == (cut == "none")


@pytest.mark.parametrize("kind", ["beams", "shapes", "planes"])
def test_drawn_scenes_have_the_tets_and_the_law_of_the_shipped_weights(kind):
    scene = Drawer(Scenes(), "train", [0]).draw(kind).scene
    for name, body in scene.bodies.items():
        assert (body.order, scene[f"bodies.{name}.material.model"]) == (1, "stable_neo_hookean")


def test_each_split_draws_its_own_meshes_of_a_library(tmp_path):
    random = np.random.default_rng(0)
    meshes = {split: random_shape(random, [2, 2, 2 + i], ["none"]) for i, split in enumerate(assets.SPLITS)}
    library = assets.Library(
        tuple(assets.Asset(split, split, *mesh, {}) for split, mesh in meshes.items()), (), {}
    )
    library.save(file := tmp_path / "library.npz")
    for split, mesh in meshes.items():
        (body,) = Drawer(Scenes(library=str(file)), split, [0]).draw("shapes").keys["bodies"]
        assert np.array_equal(body["mesh"]["elements"], mesh.elements)
    train(tmp_path / "out", *TINY, "updates=4", "scenes.mix={beams: 0, blocks: 0}", f"scenes.library={file}")
    replace(library, assets=library.assets[:1]).save(file)
    with pytest.raises(InputError, match="split 'validation' is empty"):
        Drawer(Scenes(library=str(file)), "validation", [0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nnetwork: {widht: 3}", "2: network.widht: there is no such key; did you mean 'width'?"),
        ("network: {head: fancy}", "1: network.head: it cannot be 'fancy'; there are corrector, published"),
        ("seed: 1\nseed: 2", "2: seed: it is given twice"),
        ("epochs: 1.5", "1: epochs: expected a whole number, found '1.5'"),
        ("optimiser: {rate: .nan}", "1: optimiser.rate: expected a number"),
        ("jobs: {noise: 2}", "1: jobs.noise: expected a number between 0 and 1"),
        ("scenes: {sides: [5, 2]}", "1: scenes.sides: give the lower end first"),
        ("scenes: {sides: 3}", "1: scenes.sides: expected a list of two"),
        ("network: {width: 50}", " network.width is 50; make it a multiple of network.heads"),
        ("updates: null", " the training would never end"),
        ("preset: smal", " preset: there is no 'smal'; did you mean 'small'?"),
        ("[", " this is not YAML"),
    ],
)
def test_bad_settings_are_refused_by_line_and_key(tmp_path, capsys, text, message):
    (file := tmp_path / "mine.yaml").write_text(text)
    train(tmp_path / "out", preset=str(file), status=2)
    assert f"mine.yaml:{message}" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_file_changes_its_preset(tmp_path):
    assert presets() == ["published", "small", "small_capped", "small_published"]
    (file := tmp_path / "mine.yaml").write_text(
        "optimiser: {rate: 1e-3}\npreset: published\nnetwork: {surface: off}"
    )
    settings = read_settings(str(file), ("network.heads=4",))
    assert (settings.network.width, settings.network.heads, settings.network.surface) == (192, 4, "off")
    assert (settings.optimiser.rate, settings.loss) == (1e-3, "published")


def test_evaluation_sets_networks_beside_the_other_solvers(tmp_path, capsys):
    files = [tmp_path / f"{name}.safetensors" for name in ("untrained", "wild")]
    for file, size in zip(files, (0, 1), strict=True):
        save_weights(random_network(size), file, {})
    words = [*files, "--sets", "free", "--laws", "planes", "--fixes", "reset", "--scenes", 3, "--steps", 3]
    report = evaluate(capsys, *words)
    beams, costs, wells = (
        {row["solver"]: row for row in report[name]} for name in ("beams", "costs", "wells")
    )
    # Untrained, the corrector proposes the analytic step, and so it does when its proposal is rejected.
    for solver in ("untrained", "wild"):
        assert beams[solver]["fresh"] == pytest.approx(beams["analytic"]["fresh"], rel=1e-2)
        assert wells[solver]["survivors"] == 3
    assert beams["wild"]["rejected"] > 0.9 and beams["analytic"]["momentum_drift"] < 1e-6
    assert list(costs) == ["untrained", "wild", "analytic", "lbfgs", "vbd", "auto"]
    for solver in ("lbfgs", "vbd", "auto"):  # all near the same answer
        assert costs[solver]["ratio_16"] < 0.5 * costs[solver]["ratio_1"]
    assert costs["auto"]["position_error"] < 1e-2

    assert main(["evaluate", *map(str, words), "--sections", "beams"]) == 0
    assert f"{beams['lbfgs']['mid']:.1e}" in capsys.readouterr().out
