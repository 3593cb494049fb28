"""Files of weights: safetensors, with the network's configuration and how it was trained."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import safetensors
import safetensors.torch

from lissom import _core
from lissom.learn.network import Network
from lissom.learn.settings import Configuration
from lissom.values import FileName

FORMAT, VERSION = "lissom-weights", "1"


def save_weights(network: Network, path: FileName, provenance: Mapping[str, Any]) -> None:
    """Replaces the file atomically."""
    metadata = {
        "format": FORMAT,
        "version": VERSION,
        "configuration": json.dumps(asdict(replace(network.configuration, cap=network.cap))),
        "provenance": json.dumps(provenance),
    }
    tensors = {name: values.float().cpu().contiguous() for name, values in network.state_dict().items()}
    _core.write_file(os.fsencode(path), safetensors.torch.save(tensors, metadata))


def load_weights(path: FileName) -> Network:
    # The extension is the one judge of a file: it refuses another format, version or shape by name.
    metadata = _core.Weights(os.fsencode(path)).metadata()
    network = Network(Configuration(**json.loads(metadata["configuration"])))
    network.load_state_dict(safetensors.torch.load_file(path))
    return network
