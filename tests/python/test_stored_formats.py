"""Every release opens the files that earlier ones wrote. tests/stored/README.md lists them."""

import json
import os
import pickle
import shutil
import subprocess
from pathlib import Path

import meshio
import numpy as np
import pytest

import lissom
from lissom import _core, assets
from lissom.__main__ import main

STORED = Path(__file__).resolve().parents[1] / "stored"
FIRST_DEFAULTS = {
    "solver.integrator": "euler",
    "bodies.block.order": 1,
    "bodies.block.material.model": "stable_neo_hookean",
}


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


@pytest.fixture
def earlier():
    with np.load(STORED / "result.npz") as archive:
        return dict(archive)


def assert_moves_alike(result, earlier):
    motion = np.abs(earlier["positions"] - earlier["rest_positions"]).max()
    np.testing.assert_allclose(result["positions"], earlier["positions"], rtol=0, atol=0.02 * motion)


@pytest.mark.parametrize("changes", [{}, FIRST_DEFAULTS])
def test_the_scene_means_what_it_did(earlier, changes):
    result = lissom.run(STORED / "scene.yaml", changes)
    if changes:
        assert_moves_alike(result, earlier)
    for name in earlier.keys() - {"metadata_json"}:
        assert (result[name].shape, result[name].dtype) == (earlier[name].shape, earlier[name].dtype), name
    assert json.loads(earlier["metadata_json"].item()).keys() <= result.metadata.keys()


def test_the_result_plays(program, stored):
    subprocess.run([program, "view", "result.npz", "--out", "page.html"], cwd=stored, check=True)
    page = (stored / "page.html").read_text()
    for name in ("cell", "floor", "glue", "grip", "push", "slider", "bond_damage", "tension", "von_mises"):
        assert f'"name":"{name}"' in page


def test_the_series_is_known_as_ours_and_replaced(stored):
    frames = stored / "series_frames"
    earlier = meshio.read(frames / "run1_000000.vtu")
    lissom.run(stored / "scene.yaml", out=stored / "series.pvd")
    assert not list(frames.glob("run1_*"))
    later = meshio.read(frames / "run2_000000.vtu")
    assert earlier.point_data.keys() <= later.point_data.keys()
    assert earlier.cell_data.keys() <= later.cell_data.keys()


# The solver's memory is only for the release that wrote it.
@pytest.mark.filterwarnings("ignore:resume")
@pytest.mark.parametrize(
    ("output", "surface"), [("result.npz", "positions"), ("third.npz", "fine/positions")]
)
def test_the_checkpoint_resumes(stored, earlier, output, surface):
    result = lissom.run(stored / "scene.yaml", out=stored / output, resume=True)
    assert result.metadata["resumed_from_step"] == 3
    kept = (STORED / f"{output}.partial").read_bytes()
    stress = surface.replace("positions", "surface/von_mises")
    for name in (surface, "force/floor", "drive_force/push", "dissipated/glue", stress):
        assert all(frame.tobytes() in kept for frame in result[name][:3]), name
    assert result[surface][3].tobytes() not in kept
    whole = earlier if output == "result.npz" else lissom.run(STORED / "scene.yaml")
    assert_moves_alike(result, whole)
    assert result["dissipated/glue"][3] == pytest.approx(whole["dissipated/glue"][3], rel=0.05)


def test_a_checkpoint_of_the_first_release_keeps_its_tets_and_law(stored, earlier):
    with pytest.warns(lissom.LissomWarning, match="^resume"):
        result = lissom.run(stored / "scene.yaml", out=stored / "result.npz", resume=True)
    assert "fine/positions" not in result
    scene = pickle.loads(pickle.dumps(result.scene))
    assert scene.bodies["block"].order == 1 and scene["bodies.block.material.model"] == "stable_neo_hookean"
    # The other law's is 4e-4 lower.
    assert result["elastic_energy"][3] == pytest.approx(earlier["elastic_energy"][3], rel=1e-4)


def test_a_checkpoint_of_version_2_keeps_its_last_read_outs(program, stored):
    """With no step left to take, the summary's read-outs are the checkpoint's own."""
    command = [program, "run", "scene.yaml", "--out", "command.npz", "--resume", "--steps", "1"]
    done = subprocess.run(command, cwd=stored, capture_output=True, text=True)
    result = lissom.read_result(stored / "command.npz")
    for name in ("drive_force/push", "drive_distance/push", "bonded_area/glue", "dissipated/glue"):
        assert f"{name}: {result[name][0]:.6g}" in done.stdout, done.stderr
    for name in ("force/grip", "force/floor", "force/slider", "force/glue", "force/cell"):
        assert "{}: {:.6g} {:.6g} {:.6g}".format(name, *result[name][0]) in done.stdout


def test_the_library_opens():
    library = assets.load(STORED / "library.npz")
    assert [(one.id, one.filter) for one in library.rejections] == [("open", "closed_surface")]
    box = library["box"]
    assert (box.split, len(box.tets), library.settings["lissom"]) == ("train", 28, "0.1.0")
    edges = box.vertices[box.tets[:, 1:]] - box.vertices[box.tets[:, :1]]
    assert np.linalg.det(edges).sum() / 6 == pytest.approx(np.ptp(box.vertices, axis=0).prod(), rel=0.02)


def test_the_weights_solve():
    weights = STORED / "weights.safetensors"
    changes = {"solver.weights": str(weights), "solver.num_iterations": None, "simulation.steps": 3}
    result = lissom.run(STORED.parent / "fuzz/scenes/learned.yaml", changes)
    assert result["converged"].all() and result["iterations"].all()


def test_the_training_goes_on(stored):
    folder = stored / "training"
    assert (
        main(["train", str(folder / "used.yaml"), "--out", str(folder), "--resume", "--set", "updates=3"])
        == 0
    )
    provenance = json.loads(_core.Weights(os.fsencode(folder / "last.safetensors")).metadata()["provenance"])
    assert provenance["updates"] == 3 and provenance["command"].count("lissom train") == 2
