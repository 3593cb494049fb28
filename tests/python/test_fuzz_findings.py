"""What the fuzzers have found."""

import json
import os
import struct
from pathlib import Path

import pytest

from lissom import InputError, _core

STORED = Path(__file__).resolve().parents[1] / "stored"


@pytest.mark.parametrize(
    ("key", "value"), [("shape", [1e308]), ("shape", [12.5]), ("data_offsets", [0, -1e30])]
)
def test_a_tensors_sizes_must_be_whole(tmp_path, key, value):
    content = (STORED / "weights.safetensors").read_bytes()
    [length] = struct.unpack_from("<Q", content)
    header = json.loads(content[8 : 8 + length])
    header["attend.bias"][key] = value
    text = json.dumps(header).encode()
    (file := tmp_path / "odd.safetensors").write_bytes(
        struct.pack("<Q", len(text)) + text + content[8 + length :]
    )
    with pytest.raises(InputError, match=rf"odd\.safetensors: '{key}' of tensor 'attend\.bias'"):
        _core.Weights(os.fsencode(file))
