"""The network in PyTorch against the extension's, its symmetry, the losses' slopes, and files of weights."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from networks import drawn, output_of, random_network, settled, weights_of
from scipy.spatial.transform import Rotation

from lissom import InputError
from lissom.learn.jobs import joined
from lissom.learn.losses import LOSSES
from lissom.learn.settings import read_settings
from lissom.learn.weights import load_weights, save_weights

HEADS = ["corrector", "published", "capped"]


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize(
    ("law", "surface"), [("coupled", "attention"), ("planes", "pooled"), ("voxel", "off")]
)
def test_the_extension_and_pytorch_agree(tmp_path, head, law, surface):
    network = random_network(head=head, surface=surface, cap=0.03)
    weights = weights_of(network, tmp_path / "random.safetensors")
    rollout = settled(drawn(law), head)
    for _ in range(3):
        features = rollout.features()
        expected = output_of(network, features)
        assert np.abs(weights.infer(rollout) - expected).max() < 1e-5 * np.abs(expected).max()
        assert len(features["contact_tokens"]) > 0 and len(features["surface_tokens"]) > 0
        crosses = features["body"][features["edge_source"]] != features["body"][features["edge_target"]]
        assert crosses.any() == (law == "coupled")
        rollout.take(weights)


def test_they_agree_at_the_published_size(tmp_path):
    network = random_network(0.03, **vars(read_settings("published").network))
    assert 0.6e6 < sum(values.numel() for values in network.parameters()) < 1e6
    rollout = settled(drawn("coupled"), "published")
    expected = output_of(network, rollout.features())
    found = weights_of(network, tmp_path / "large.safetensors").infer(rollout)
    assert np.abs(found - expected).max() < 1e-5 * np.abs(expected).max()


def test_joined_scenes_get_the_outputs_that_they_get_alone():
    network = random_network()
    parts = [settled(drawn(kind)).features() for kind in ("coupled", "beams", "voxel")]
    alone = np.concatenate([output_of(network, part) for part in parts])
    assert np.abs(output_of(network, joined(parts)) - alone).max() < 1e-5 * np.abs(alone).max()


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize(("kind", "pinned"), [("beams", 1), ("shapes", 0)])
def test_a_rotated_scene_gives_the_rotated_proposal(head, kind, pinned):
    network, case = random_network(0.03, head=head), drawn(kind, pinned=pinned)
    axis, degrees = np.array([1, 2, 2]) / 3, 70
    turn = Rotation.from_rotvec(degrees * axis, degrees=True).as_matrix()
    body = case.keys["bodies"][0] | {"rotate": {"axis": axis, "degrees": degrees}}
    turned = replace(case, keys=case.keys | {"bodies": [body], "body_force": turn @ case.keys["body_force"]})
    first, second = case.rollout(head), turned.rollout(head)
    second.set_state(*(values @ turn.T for values in first.state()))
    moves = []
    for rollout in (first, second):
        rollout.begin_step()
        guess = rollout.position().copy()
        for _ in range(2):
            rollout.attempt(output_of(network, rollout.features()))
            rollout.accept(False)
        moves.append(rollout.position() - guess)
    assert np.abs(moves[0] @ turn.T - moves[1]).max() < 1e-4 * np.abs(moves[0]).max()
    assert np.abs(moves[0] - moves[1]).max() > 0.1 * np.abs(moves[0]).max()


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("kind", ["beams", "blocks", "shapes", "voxel", "planes", "coupled"])
def test_the_losses_slopes_match_finite_differences(head, kind):
    rollout = settled(drawn(kind, pinned=0), head)
    features = rollout.features()
    output = output_of(random_network(0.02, head=head, cap=1e-3), features)
    trial = rollout.attempt(output)
    way = np.sign(trial["slopes"]) * np.random.default_rng(0).uniform(
        0, 1e-2 * np.abs(output).mean(), output.shape
    )
    outputs = [(output + sign * way).astype(np.float32) for sign in (1, -1)]
    change, trials = outputs[0] - outputs[1], [rollout.attempt(one) for one in outputs]
    assert trials[0]["after"] - trials[1]["after"] == pytest.approx(
        np.vdot(trial["slopes"], change), rel=1e-3, abs=0
    )
    # The rise is by the trapezoid rule, and gives a body a share of the other's force.
    for name, tolerance in [("published", 1e-3)] + [("scale_free", 0.05)] * (
        kind in ("beams", "blocks", "shapes")
    ):
        higher, lower = (LOSSES[name](one, features["body"])[0] for one in trials)
        slopes = LOSSES[name](trial, features["body"])[1]
        assert higher - lower == pytest.approx(np.vdot(slopes, change), rel=tolerance, abs=0)


@pytest.mark.parametrize("law", ["planes", "coupled"])
def test_deferred_moves_are_truncated_as_one(law):
    case = drawn(law, pinned=0)
    rollout, vertices = settled(case, "published"), slice(len(case.scene.rest_positions))
    swelling = np.zeros((len(rollout.features()["body"]), 21), np.float32)
    swelling[:, [0, 4, 8]] = 0.2
    for _ in range(2):
        rollout.attempt(swelling)
        rollout.defer()
    assert rollout.position()[vertices, 2].min() < 0
    with pytest.raises(InputError, match="deferred"):
        rollout.end_step()
    rollout.attempt(0 * swelling)
    rollout.accept(False)
    assert rollout.position()[vertices, 2].min() > 0
    assert rollout.end_step()["truncation"] > 0


def test_weights_come_back_with_the_cap_that_they_reached(tmp_path):
    network = random_network(head="published", width=12, surface="pooled")
    network.cap = 0.01625
    save_weights(network, file := tmp_path / "weights.safetensors", {"seed": 7})
    features = settled(drawn("shapes"), "published", steps=1).features()
    assert np.array_equal(output_of(load_weights(file), features), output_of(network, features))
    with safetensors.safe_open(file, "np") as opened:
        metadata = opened.metadata()
    assert json.loads(metadata["configuration"])["cap"] == 0.01625
    assert json.loads(metadata["provenance"]) == {"seed": 7}
    assert [one.name for one in tmp_path.iterdir()] == [file.name]


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda tensors, metadata: metadata.update(version="2"), "version '2'"),
        (lambda tensors, metadata: metadata.pop("format"), "lissom-weights"),
        (lambda tensors, metadata: tensors.update({"merge.bias": np.zeros(5, "f")}), "merge.bias"),
        (lambda tensors, metadata: tensors.pop("feed.first.weight"), "feed.first.weight"),
        (lambda tensors, metadata: tensors.update(spare=np.zeros(1, "f")), "spare"),
    ],
)
def test_weights_of_another_shape_or_version_are_refused_by_name(tmp_path, spoil, named):
    save_weights(random_network(), file := tmp_path / "other.safetensors", {})
    with safetensors.safe_open(file, "np") as opened:
        metadata = opened.metadata()
    tensors = safetensors.numpy.load(file.read_bytes())
    spoil(tensors, metadata)
    safetensors.numpy.save_file(tensors, file, metadata)
    with pytest.raises(InputError, match=rf"other\.safetensors.*{re.escape(named)}"):
        load_weights(file)
