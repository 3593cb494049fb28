"""Checks that each folder uses only those before it in the table of docs/architecture.md.

A file belongs to the deepest listed folder that holds it. C++ uses what it includes, and Python what it
imports, within functions too. The package's modules must import each other in no circle.
"""

import argparse
import ast
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path("docs/architecture.md")
PACKAGE = Path("python/lissom")
# They gather the whole package's names and subcommands.
FRONT_DOORS = (PACKAGE / "__init__.py", PACKAGE / "__main__.py")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')

Uses = Iterator[tuple[int, Path]]


def listed_folders(root: Path) -> list[Path]:
    """In the table's order. A name that starts with neither src/ nor python/ is within src/lissom."""
    section = (root / TABLE).read_text().partition("\n## Folders\n")[2].partition("\n## ")[0]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    names = [name for cell in cells for name in re.findall(r"`([^`]+)`", cell)]
    return [Path(name if name.startswith(("src/", "python/")) else f"src/lissom/{name}") for name in names]


def includes(file: Path, root: Path) -> Uses:
    for line, text in enumerate(file.read_text().splitlines(), 1):
        if match := INCLUDE.match(text):
            places = (folder / match[1] for folder in (file.parent, root / "src"))
            if header := next(filter(Path.is_file, places), None):
                yield line, header.resolve()


def imports(file: Path, root: Path) -> Uses:
    top = root / PACKAGE.parent
    for node in ast.walk(ast.parse(file.read_text(), file)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, top.joinpath(*alias.name.split("."))) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = file.parents[node.level - 1] if node.level else top
            module = start.joinpath(*(node.module or "").split("."))
            yield from ((node.lineno, module / alias.name) for alias in node.names)


def circles(root: Path) -> Iterator[str]:
    modules = {file.with_suffix("") for file in root.glob("python/**/*.py") if file.stem != "__init__"}
    uses = {
        module: {one for _, path in imports(module.with_suffix(".py"), root) for one in (path, path.parent)}
        & modules
        for module in sorted(modules)
    }
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        names = ", ".join(module.name for module in error.args[1][1:])
        yield f"{PACKAGE}: {names} import each other in a circle; move out what they share"


def faults(root: Path) -> Iterator[str]:
    folders = listed_folders(root)
    for folder in folders:
        if not (root / folder).is_dir():
            yield f"{TABLE}: the table lists {folder}, which is no folder"

    def folder_of(path: Path) -> Path | None:
        holders = (folder for folder in folders if path.is_relative_to(root / folder))
        return max(holders, key=lambda folder: len(folder.parts), default=None)

    for file in sorted([*root.glob("src/**/*.[ch]pp"), *root.glob("python/**/*.py")]):
        name, own = file.relative_to(root), folder_of(file)
        if own is None:
            yield f"{name}: its folder is not in the table of {TABLE}; add a row below all that it uses"
        elif name not in FRONT_DOORS:
            uses = (imports if file.suffix == ".py" else includes)(file, root)
            for line, used in dict.fromkeys((line, folder_of(path)) for line, path in uses):
                if used is not None and folders.index(used) > folders.index(own):
                    yield (
                        f"{name}:{line}: {own} uses {used}, which comes after it in {TABLE}; "
                        "move what they share into an earlier folder"
                    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).parents[1])
    root = parser.parse_args().root.resolve()
    found = [*faults(root), *circles(root)]
    print("\n".join(found) or "layers: each folder uses only those before it")
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main()
