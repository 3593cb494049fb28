"""Training in two processes: through torchrun, started by hand, and with --processes."""

import ipaddress
import math
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from networks import TINY, flags
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lissom
from lissom.learn.messages import packed, unpacked

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(lissom.__file__).parents[1])}
SMALL = ("small", *flags(*TINY))
needs_proc = pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="it reads sockets from /proc")


def torchrun(folder, twist, *settings, more=(), config=SMALL):
    driver = Path(__file__).with_name("rank_driver.py")
    return subprocess.run(
        [sys.executable, driver, twist, *config, "--out", "out", *flags(*settings), *more],
        cwd=folder,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=280,
    )


def expect_equal_weights(folder):
    files = ("rank0.safetensors", "rank1.safetensors", "out/last.safetensors")
    first, *others = (safetensors.numpy.load_file(folder / file) for file in files)
    assert all((other[name] == first[name]).all() for other in others for name in first)
    return first


def test_two_ranks_with_resets_and_unequal_scenes_hold_equal_weights(tmp_path):
    unequal = (
        "scenes.carriers={reset: true}",
        "scenes.contact={irregular: 1, resting: 1}",
        "jobs.stages=[[1, 30]]",
    )
    done = torchrun(tmp_path, "overflow", "updates=40", "epochs=2", "validation.scenes=1", *unequal)
    assert done.returncode == 0, done.stderr
    # It starts at zero, and rank 0 has no contact.
    assert expect_equal_weights(tmp_path)["contact.summary.weight"].any()
    skipped = EventAccumulator(str(tmp_path / "out" / "logs")).Reload().Scalars("training/skipped")
    assert [event.value for event in skipped] == [pytest.approx(1 / 20), 0]


def test_two_ranks_resume_the_stored_training(tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "training"
    shutil.copytree(stored, tmp_path / "out")
    done = torchrun(tmp_path, "none", "updates=4", more=["--resume"], config=[stored / "used.yaml"])
    assert done.returncode == 0, done.stderr
    expect_equal_weights(tmp_path)  # which takes the optimiser's moments too


@pytest.mark.full
def test_two_ranks_keep_one_clock_and_resume(tmp_path):
    for more in (["--minutes", "0.05"], ["--minutes", "0.2", "--resume"]):
        done = torchrun(tmp_path, "none", "epochs=2", "scenes.contact.resting=1", more=more)
        assert done.returncode == 0, done.stderr
    assert expect_equal_weights(tmp_path)["contact.summary.weight"].any()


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


def test_a_message_keeps_its_types_and_refuses_objects():
    moments = torch.arange(6.0).reshape(2, 3).T
    value = {
        "best": (math.inf, 0.1),
        7: [None, True, "dict", {"tensor": 1}],
        "tensors": (moments, moments[0, 1]),
    }
    found = unpacked(packed(value))
    assert all(map(torch.equal, found.pop("tensors"), value.pop("tensors"))) and found == value
    with pytest.raises(TypeError):
        packed(Path())


@contextmanager
def training(folder, *more, **variables):
    """Gloo fails on the interface that it is given here, unless the rank chooses its own."""
    command = [sys.executable, "-m", "lissom", "train", *SMALL, "--device", "cpu", "--out", "out"]
    with subprocess.Popen(
        [*command, *flags("updates=100000", "epochs=50000"), *more],
        cwd=folder,
        env=ENVIRONMENT | {"GLOO_SOCKET_IFNAME": "absent0"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for_an_epoch(process):
    assert process.stdout.readline().startswith("epoch"), process.stderr.read()


def children_of(process):
    found = []
    for file in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            found += [int(file.parent.name)] * (f"\nPPid:\t{process.pid}\n" in file.read_text())
    return sorted(found)


def expect_loopback_alone(pid):
    own = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            own.add(os.readlink(link))
    addresses = []
    for table in filter(Path.exists, (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if row[3] == "0A" and f"socket:[{row[9]}]" in own:  # listening
                words = np.frombuffer(bytes.fromhex(row[1].split(":")[0]), ">u4")
                addresses.append(ipaddress.ip_address(words.astype("=u4").tobytes()))
    assert addresses and all(address.is_loopback for address in addresses), addresses


@needs_proc
def test_processes_listen_on_the_loopback_alone_and_end_together(tmp_path):
    with training(tmp_path, "--processes", "2") as launcher:
        wait_for_an_epoch(launcher)
        ranks = children_of(launcher)
        assert len(ranks) == 2
        for pid in (launcher.pid, *ranks):
            expect_loopback_alone(pid)
        os.kill(ranks[1], signal.SIGKILL)
        errors = launcher.communicate(timeout=60)[1]
        assert launcher.returncode == 3 and "was ended by signal 9" in errors
        assert not Path(f"/proc/{ranks[0]}").exists()


@needs_proc
@pytest.mark.full
def test_ranks_that_hold_the_store_themselves_listen_on_the_loopback_alone(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        job = {"WORLD_SIZE": "2", "MASTER_ADDR": "localhost", "MASTER_PORT": str(free.getsockname()[1])}
    with training(tmp_path, RANK="0", **job) as first, training(tmp_path, RANK="1", **job) as second:
        wait_for_an_epoch(first)
        expect_loopback_alone(first.pid)
        expect_loopback_alone(second.pid)


@pytest.mark.full
def test_processes_end_with_their_budget_or_with_their_launcher(tmp_path):
    with training(tmp_path, "--processes", "2", *flags("updates=4", "epochs=1")) as launcher:
        output, errors = launcher.communicate(timeout=280)
        assert (launcher.returncode, errors) == (0, "") and output.count("The best weights") == 1
    with training(tmp_path, "--processes", "2", "--resume") as launcher:
        wait_for_an_epoch(launcher)
        launcher.kill()
        # The pipes close once the last rank has gone.
        assert "does not answer" in launcher.communicate(timeout=60)[1]
