"""A changed scene's file, made by editing the first one's text so that its comments and layout stay."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from lissom import _core
from lissom.errors import InputError
from lissom.scene import Scene


def parse_setting(text: str) -> tuple[str, Any]:
    """From PATH=VALUE. Scalars stay text, since the key decides what they mean."""
    path, _, value = text.partition("=")
    try:
        node = yaml.compose(value, yaml.SafeLoader)
        if node is not None:
            return path, _value_of(node)
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"--set '{text}': the value is no YAML") from None
    raise InputError(f"--set '{text}': write PATH=VALUE, as in solver.dt=0.01")


def _value_of(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _value_of(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_value_of(entry) for entry in node.value]
    return None if node.tag.endswith(":null") else node.value


def text_of(scene: Scene, target: Path) -> tuple[str, bool]:
    """The scene, which came from a file, as it is to stand at `target`; and whether its text was kept."""
    assert scene.file is not None
    wanted, is_json = _values(scene, target.parent), target.suffix.lower() == ".json"
    if is_json <= (scene.file.suffix.lower() == ".json"):
        try:
            raw = scene.file.read_bytes()
            text = raw.decode(json.detect_encoding(raw))
            before = _values(Scene(scene._document, scene.folder, scene.file, []), scene.folder)
            root = yaml.compose(text, yaml.SafeLoader)
            assert root is not None
            edits = _Editor(text, is_json).edits(root, before, wanted)
            for first, last, new in sorted(edits, reverse=True):
                text = text[:first] + new + text[last:]
            # An edit within an anchor would reach its aliases too.
            if _read(text, target.parent) == wanted:
                return text, True
        except (InputError, UnicodeError, yaml.YAMLError):
            pass
    if is_json:
        return json.dumps(wanted, indent=2) + "\n", False
    return yaml.safe_dump(wanted, sort_keys=False, default_flow_style=None, allow_unicode=True), False


def _read(text: str, folder: Path) -> Any:
    with tempfile.NamedTemporaryFile(suffix=".yaml") as file:
        Path(file.name).write_bytes(text.encode())
        return _values(Scene(_core.read_document(os.fsencode(file.name)), folder, None, []), folder)


def _values(scene: Scene, folder: Path) -> Any:
    return _moved(scene.to_dict(), scene.folder, folder)


def _moved(node: Any, old: Path, new: Path, key: str = "") -> Any:
    """With its relative paths starting from another folder, and its arrays as lists."""
    if isinstance(node, np.ndarray):
        return node.tolist()
    if isinstance(node, dict):
        return {name: _moved(entry, old, new, name) for name, entry in node.items()}
    if isinstance(node, list):
        return [_moved(entry, old, new) for entry in node]
    if key in ("path", "output", "weights") and not os.path.isabs(node) and old.resolve() != new.resolve():
        return os.path.relpath((old / node).parent.resolve() / Path(node).name, new.resolve())
    return node


class _Editor:
    def __init__(self, text: str, is_json: bool) -> None:
        self._is_json, self._line_end = is_json, "\r\n" if "\r\n" in text else "\n"

    def edits(self, node: yaml.Node, before: Any, after: Any) -> Iterator[tuple[int, int, str]]:
        """The spans to replace, and by what, so that the node which means `before` means `after`."""
        if before == after:
            return
        if isinstance(node, yaml.MappingNode) and isinstance(after, dict) and before.keys() <= after.keys():
            written = {key.value: value for key, value in node.value if not value.tag.endswith(":null")}
            for key, value in after.items():
                if key in written:
                    yield from self.edits(written[key], before.get(key), value)
                elif before.get(key) != value:
                    yield self._addition(node, key, value)
        elif (
            isinstance(node, yaml.SequenceNode) and isinstance(after, list) and len(after) == len(node.value)
        ):
            for triple in zip(node.value, before, after, strict=True):
                yield from self.edits(*triple)
        else:
            yield node.start_mark.index, _end_of(node), self._spelled(after)

    def _addition(self, node: yaml.MappingNode, key: str, value: Any) -> tuple[int, int, str]:
        entry = f"{self._spelled(key)}: {self._spelled(value)}"
        if not node.value:
            return node.end_mark.index - 1, node.end_mark.index - 1, entry
        if node.flow_style:
            end = _end_of(node.value[-1][1])
            return end, end, f", {entry}"
        # Before the last key, since a comment may follow that.
        mark = node.value[-1][0].start_mark
        return mark.index, mark.index, entry + self._line_end + " " * mark.column

    def _spelled(self, value: Any) -> str:
        if isinstance(value, float):
            short = f"{value:g}"
            digits = short if float(short) == value else repr(value)
            return re.sub(r"^(-?\d+)e", r"\1.0e", digits)  # YAML 1.1 takes 1e+06 for a text
        if self._is_json:
            return json.dumps(value)
        return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=1 << 30).strip()[1:-1]


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies beyond the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)
