"""Changes frozen dataclasses by YAML. Their annotations say what each key takes."""

import dataclasses
import math
import types
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar, Union, get_args, get_origin

import yaml

from lissom.errors import InputError
from lissom.values import choices


class Within(NamedTuple):
    low: float
    high: float = math.inf
    is_open: bool = False

    def holds(self, value: float) -> bool:
        return self.low < value < self.high if self.is_open else self.low <= value <= self.high

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"above {self.low:g}" if self.is_open else f"of {self.low:g} or more"
        return f"{'strictly ' * self.is_open}between {self.low:g} and {self.high:g}"


Count: TypeAlias = Annotated[int, Within(1)]
Whole: TypeAlias = Annotated[int, Within(0)]
Positive: TypeAlias = Annotated[float, Within(0, is_open=True)]
Amount: TypeAlias = Annotated[float, Within(0)]
Share: TypeAlias = Annotated[float, Within(0, 1)]
Value = TypeVar("Value")
Span: TypeAlias = Annotated[tuple[Value, Value], "ascending"]


def nodes_of(text: str, source: str) -> yaml.Node:
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{source}: this is not YAML: {' '.join(str(error).split())}") from None
    return node or yaml.MappingNode("", [])


def changed(record: Value, node: yaml.Node, source: str, has_lines: bool = True) -> Value:
    result: Value = _Reader(source, has_lines).read(type(record), record, node, "")
    return result


def with_setting(record: Value, setting: str) -> Value:
    """`setting` is KEY.KEY=VALUE."""
    path, equals, text = setting.partition("=")
    if not equals or not text.strip():
        raise InputError(f"--set {setting}: write it as KEY=VALUE, as in network.width=64")
    node = nodes_of(text, f"--set {setting}")
    for key in reversed(path.split(".")):
        node = yaml.MappingNode("", [(yaml.ScalarNode("", key), node)])
    return changed(record, node, f"--set {setting}", has_lines=False)


class _Reader(NamedTuple):
    source: str
    has_lines: bool

    def read(self, kind: Any, old: Any, node: yaml.Node, path: str) -> Any:
        origin, parts = get_origin(kind), get_args(kind)
        if dataclasses.is_dataclass(kind):
            return self._record(old, node, path)
        if origin in (Union, types.UnionType):
            return None if node.tag.endswith(":null") else self.read(parts[0], old, node, path)
        if origin is Annotated:
            value = self.read(parts[0], old, node, path)
            if isinstance(parts[1], Within) and not parts[1].holds(value):
                raise self._error(node, path, f"expected a number {parts[1]}, found {node.value}")
            if parts[1] == "ascending" and value[0] > value[1]:
                raise self._error(node, path, "give the lower end first")
            return value
        if origin is tuple:
            is_pair = parts[1] is not Ellipsis
            if (
                not isinstance(node, yaml.SequenceNode)
                or not node.value
                or (is_pair and len(node.value) != 2)
            ):
                raise self._error(node, path, f"expected a list of {'two' if is_pair else 'one or more'}")
            return tuple(self.read(parts[0], None, entry, path) for entry in node.value)
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, path, "expected a single value")
        if origin is Literal or kind is bool:
            words = parts or ("true", "false")
            if node.value not in words:
                raise self._error(node, path, f"it cannot be '{node.value}'; {choices(node.value, words)}")
            return node.value == "true" if kind is bool else node.value
        return node.value if kind is str else self._number(kind, node, path)

    def _record(self, old: Any, node: yaml.Node, path: str) -> Any:
        kinds = {field.name: field.type for field in dataclasses.fields(old)}
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, path, f"expected keys with values; {choices('', kinds)}")
        changes = {}
        for key, value in node.value:
            name = str(key.value)
            below = f"{path}.{name}" if path else name
            if name not in kinds:
                raise self._error(key, below, f"there is no such key; {choices(name, kinds)}")
            if name in changes:
                raise self._error(key, below, "it is given twice; keep one")
            changes[name] = self.read(kinds[name], getattr(old, name), value, below)
        return dataclasses.replace(old, **changes)

    def _number(self, kind: Any, node: yaml.Node, path: str) -> Any:
        try:
            number = float(node.value)
        except ValueError:
            number = math.nan
        if not math.isfinite(number) or kind(number) != number:
            wanted = "a whole number" if kind is int else "a number"
            raise self._error(node, path, f"expected {wanted}, found '{node.value}'")
        return kind(number)

    def _error(self, node: yaml.Node, path: str, problem: str) -> InputError:
        line = f":{node.start_mark.line + 1}" if self.has_lines and node.start_mark else ""
        return InputError(": ".join(filter(None, [self.source + line, path, problem])))
