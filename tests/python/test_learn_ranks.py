"""Training in two processes, through torchrun."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.numpy
from networks import TINY, flags
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lissom


def torchrun(folder, twist, *settings, more=()):
    driver = Path(__file__).with_name("rank_driver.py")
    return subprocess.run(
        [sys.executable, driver, twist, "small", "--out", "out", *flags(*TINY, *settings), *more],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(Path(lissom.__file__).parents[1])},
        capture_output=True,
        text=True,
        timeout=280,
    )


def expect_equal_weights(folder):
    files = ("rank0.safetensors", "rank1.safetensors", "out/last.safetensors")
    first, *others = (safetensors.numpy.load_file(folder / file) for file in files)
    assert all((other[name] == first[name]).all() for other in others for name in first)
    assert first["contact.summary.weight"].any()  # it starts at zero, and rank 0 has no contact


def test_two_ranks_with_resets_and_unequal_scenes_hold_equal_weights(tmp_path):
    unequal = (
        "scenes.carriers={reset: true}",
        "scenes.contact={irregular: 1, resting: 1}",
        "jobs.stages=[[1, 30]]",
    )
    done = torchrun(tmp_path, "overflow", "updates=40", "epochs=2", "validation.scenes=1", *unequal)
    assert done.returncode == 0, done.stderr
    expect_equal_weights(tmp_path)
    skipped = EventAccumulator(str(tmp_path / "out" / "logs")).Reload().Scalars("training/skipped")
    assert [event.value for event in skipped] == [pytest.approx(1 / 20), 0]


@pytest.mark.full
def test_two_ranks_keep_one_clock_and_resume(tmp_path):
    for more in (["--minutes", "0.05"], ["--minutes", "0.2", "--resume"]):
        done = torchrun(tmp_path, "none", "epochs=2", "scenes.contact.resting=1", more=more)
        assert done.returncode == 0, done.stderr
    expect_equal_weights(tmp_path)


@pytest.mark.parametrize(
    ("twist", "message"),
    [
        ("raise", "error: rank 1 failed: MemoryError('no room')"),
        pytest.param("hang", "error: rank 1 has made no progress for 20 s", marks=pytest.mark.full),
        pytest.param("freeze", "error: rank 1 has not answered for 20 s", marks=pytest.mark.full),
    ],
)
def test_a_lost_rank_ends_the_job_and_is_named(tmp_path, twist, message):
    done = torchrun(tmp_path, twist, "updates=1000")
    assert done.returncode != 0 and message in done.stderr, done.stderr
    assert "error: rank 0" not in done.stderr and "twisted" in done.stdout
