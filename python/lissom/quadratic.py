"""The nodes of 10-node tets."""

import numpy as np
from numpy.typing import NDArray

from lissom.values import Floats, Indices

#: The corners at the ends of nodes 4 to 9, as in VTK, Abaqus and MEDIT.
EDGES = np.array([(0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3)])


def edge_keys(ends: Indices) -> NDArray[np.int64]:
    """One number for each pair, in either order, that ascends as the ascending pairs do."""
    return np.asarray(ends.min(axis=-1).astype(np.int64) << 32 | ends.max(axis=-1))


def with_middles(vertices: Floats, tets: Indices) -> tuple[Floats, Indices, Indices]:
    """The vertices and then the middle of each edge; the tets' ten nodes; and the ends of those edges."""
    keys, numbers = np.unique(edge_keys(tets[:, EDGES]), return_inverse=True)
    ends = np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32)
    nodes = np.hstack([tets, len(vertices) + numbers.reshape(-1, 6)]).astype(np.int32)
    return np.vstack([vertices, vertices[ends].mean(axis=1)]), nodes, ends
