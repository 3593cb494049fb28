"""Writing a solid, whose tets have four nodes, or ten in VTK's order.

Each format is text, with numbers that read back exactly.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from lissom import _core
from lissom.values import Floats, Indices


def _rows(form: str, rows: Iterable[Any]) -> str:
    """In the form, {0} is the row's number from 1, and {1} its entries."""
    return "".join(form.format(i, " ".join(map(repr, row))) + "\n" for i, row in enumerate(rows, 1))


def _gmsh(vertices: Floats, tets: Indices) -> str:
    kind, tets = (4, tets) if tets.shape[1] == 4 else (11, tets[:, [*range(8), 9, 8]])
    form = f"{{0}} {kind} 2 0 1 {{1}}"
    return (
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
        f"$Nodes\n{len(vertices)}\n{_rows('{0} {1}', vertices.tolist())}$EndNodes\n"
        f"$Elements\n{len(tets)}\n{_rows(form, (tets + 1).tolist())}$EndElements\n"
    )


def _medit(vertices: Floats, tets: Indices) -> str:
    keyword = "Tetrahedra" if tets.shape[1] == 4 else "TetrahedraP2"
    return (
        "MeshVersionFormatted 2\nDimension 3\n"
        f"Vertices\n{len(vertices)}\n{_rows('{1} 0', vertices.tolist())}"
        f"{keyword}\n{len(tets)}\n{_rows('{1} 0', (tets + 1).tolist())}End\n"
    )


def _vtu(vertices: Floats, tets: Indices) -> str:
    def array(attributes: str, rows: Iterable[Any]) -> str:
        return f'<DataArray {attributes} format="ascii">\n{_rows("{1}", rows)}</DataArray>\n'

    points = array('type="Float64" NumberOfComponents="3"', vertices.tolist())
    cells = (
        array('type="Int32" Name="connectivity"', tets.tolist())
        + array('type="Int32" Name="offsets"', ([tets.shape[1] * (i + 1)] for i in range(len(tets))))
        + array('type="UInt8" Name="types"', [[10 if tets.shape[1] == 4 else 24]] * len(tets))
    )
    return (
        '<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="0.1">\n<UnstructuredGrid>\n'
        f'<Piece NumberOfPoints="{len(vertices)}" NumberOfCells="{len(tets)}">\n'
        f"<Points>\n{points}</Points>\n<Cells>\n{cells}</Cells>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n"
    )


FORMATS: dict[str, Callable[[Floats, Indices], str]] = {".msh": _gmsh, ".vtu": _vtu, ".mesh": _medit}


def write_solid(path: Path, vertices: Floats, tets: Indices) -> None:
    _core.write_file(os.fsencode(path), FORMATS[path.suffix.lower()](vertices, tets).encode())
