"""Rows of figures, as text and for JSON."""

import math
from typing import Any, NamedTuple


class Table(NamedTuple):
    caption: str
    columns: dict[str, tuple[str, str]]  # for each key of a row that the text shows: its heading and format
    rows: list[dict[str, Any]]


def text_of(table: Table) -> str:
    columns = []
    for key, (heading, style) in table.columns.items():
        cells = [heading, *(_cell(row.get(key), style) for row in table.rows)]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if style else cell.ljust(width) for cell in cells])
    return "\n".join([table.caption, "", *("  ".join(line) for line in zip(*columns, strict=True)), ""])


def _cell(value: Any, style: str) -> str:
    return "-" if value is None or (isinstance(value, float) and math.isnan(value)) else format(value, style)


def finite(tree: Any) -> Any:
    """JSON has no infinity, so None stands for it."""
    if isinstance(tree, dict):
        return {key: finite(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [finite(value) for value in tree]
    return None if isinstance(tree, float) and not math.isfinite(tree) else tree
