"""The process that decimates and runs fTetWild, which may crash, hang, print and write files.

It is run as a script, with a job on its standard input and the answer on its standard output, both as NPZ.
The surface is centred, and its diagonal is 1.
"""

import ctypes
import io
import os
import signal
import sys
import tempfile
import types
from typing import Any

import numpy as np

PR_SET_PDEATHSIG = 1
LATTICE_EDGES = 13  # the diagonal of fTetWild's bounding box over the mean edge of its first lattice


def tetrahedralize(job: dict[str, Any]) -> dict[str, Any]:
    # See src/python/seed/seed.cpp. It must come before the library whose seeds it replaces.
    seeds = ctypes.CDLL(job["seed_library"].item(), ctypes.RTLD_GLOBAL)
    next_seed = ctypes.c_uint.in_dll(seeds, "lissom_next_seed")
    # Release 0.4.2 imports PyVista, and so VTK, for this add-on alone, and does not require it.
    sys.modules["pytetwild._accessor"] = types.ModuleType("accessor")
    import fast_simplification
    import pytetwild

    # fTetWild leaves a file in the working folder, unless that is gone.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
    vertices, triangles = job["vertices"], job["triangles"]
    if 0 < job["decimate"] < len(triangles):
        vertices, triangles = fast_simplification.simplify(
            vertices, triangles, target_count=int(job["decimate"])
        )
    # fTetWild starts from a lattice whose spacing follows the bounding box, and stops once its tets are good,
    # whatever their size. Two stray vertices widen the box for a longer edge. A sizing field, here one tet
    # around everything, makes it go on to a shorter one.
    reach = max(1.0, LATTICE_EDGES * job["edge"])
    vertices = np.vstack([vertices, reach * vertices.min(axis=0), reach * vertices.max(axis=0)])
    next_seed.value = int(job["seed"])
    points, tets = pytetwild.tetrahedralize(
        vertices,
        triangles.astype(np.int32),
        edge_length_abs=float(job["edge"]),
        bg_vertices=10.0 * np.array([(1, 1, 1), (1, -1, -1), (-1, -1, 1), (-1, 1, -1)]),
        bg_tets=np.array([(0, 1, 2, 3)], np.int32),
        bg_values=np.full(4, job["edge"]),
        epsilon=float(job["envelope"] / np.linalg.norm(np.ptp(vertices, axis=0))),
        num_threads=int(job["threads"]),
        vtk_ordering=True,
    )
    is_seeded = next_seed.value != job["seed"]
    return {"vertices": points, "tets": tets, "triangles": len(triangles), "is_seeded": is_seeded}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    with os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)  # chatter must not get into the answer
        answer = io.BytesIO()
        np.savez(answer, **tetrahedralize(dict(np.load(io.BytesIO(sys.stdin.buffer.read())))))
        out.write(answer.getvalue())


if __name__ == "__main__":
    main()
