"""What ranks send each other: JSON and tensors. Reading a pickle could run its sender's code."""

import json
from typing import Any

import safetensors.torch
import torch
from torch import Tensor


def packed(value: object) -> Tensor:
    """The bytes of numbers, strings, None and tensors, within any lists, tuples and dicts."""
    tensors: dict[str, Tensor] = {}

    def plain(part: object) -> object:
        if isinstance(part, Tensor):
            tensors[name := str(len(tensors))] = part.clone(memory_format=torch.contiguous_format)
            return {"tensor": name}
        if isinstance(part, dict):  # JSON's keys can only be strings
            return {"dict": [[key, plain(item)] for key, item in part.items()]}
        if isinstance(part, tuple):
            return {"tuple": [plain(item) for item in part]}
        return [plain(item) for item in part] if isinstance(part, list) else part

    tree = _tensor_of(json.dumps(plain(value)).encode())
    return _tensor_of(safetensors.torch.save(tensors | {"tree": tree}))


def unpacked(message: Tensor) -> Any:
    tensors = safetensors.torch.load(message.numpy().tobytes())
    makers: dict[str, Any] = {"tensor": tensors.__getitem__, "dict": dict, "tuple": tuple}

    def made(tagged: dict[str, Any]) -> object:
        ((kind, content),) = tagged.items()
        return makers[kind](content)

    return json.loads(tensors["tree"].numpy().tobytes(), object_hook=made)


def _tensor_of(content: bytes) -> Tensor:
    return torch.frombuffer(bytearray(content), dtype=torch.uint8)
