"""What the tests of training share."""

import os
from dataclasses import replace

import torch

from lissom import _core
from lissom.learn.network import Network
from lissom.learn.scenes import Drawer
from lissom.learn.settings import Configuration, Contact, Scenes
from lissom.learn.weights import save_weights

torch.set_num_threads(1)

STACK = Contact(bodies=(2, 2), sides=(2, 3), irregular=1, pinned=0, resting=1, walls=0, obstacles=(0, 0))
TINY = [
    "epochs=1",
    "network={width: 12, edge_width: 4, token_width: 4}",
    "jobs={batch: 2, pool: 3, stages: [[2, 3]]}",
    "scenes={beam_sides: [2, 2], beam_length: [3, 4], sides: [2, 3], contact: {sides: [2, 2]}}",
    "validation={states: 3, scenes: 2, steps: 2}",
]


def flags(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def random_network(size=0.1, seed=0, **configuration):
    """No layer is zero."""
    torch.manual_seed(seed)
    network = Network(Configuration(**configuration))
    with torch.no_grad():
        for values in network.parameters():
            values += size * torch.randn_like(values)
    return network


def weights_of(network, file):
    save_weights(network, file, {})
    return _core.Weights(os.fsencode(file))


def output_of(network, features):
    with torch.no_grad():
        return network({name: torch.tensor(values) for name, values in features.items()}).numpy()


def drawn(kind, seed=0, **changes):
    return Drawer(replace(Scenes(contact=STACK), **changes), "test", [seed]).draw(kind)


def settled(case, head="corrector", steps=30):
    """Within a step, with a history, once the bodies have met."""
    rollout = case.rollout(head, 4)
    for _ in range(steps):
        rollout.begin_step()
        for _ in range(4):
            rollout.take("analytic")
        rollout.end_step()
    rollout.begin_step()
    return rollout
