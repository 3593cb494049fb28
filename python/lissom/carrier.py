"""The grid of hexahedra on which a solid rides."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lissom.errors import InputError
from lissom.values import Floats, Indices


@dataclass(frozen=True, eq=False)
class Carrier:
    """Each vertex of its body is a fixed sum of one cell's corners: x = J c. Its arrays are read-only.

    Corner k of a cell is at (k & 1, k >> 1 & 1, k >> 2).
    """

    rest_positions: Floats  #: (corners, 3), in the order of a result's and of the key `carrier.velocity`
    cells: Indices  #: (cells, 8)
    indices: Indices  #: (vertices, 8): the columns of each row of J
    weights: Floats  #: (vertices, 8): its entries there, which sum to 1
    _rows: slice  # of the corners, in the whole model
    _energy_weight: float
    _resets: bool = False

    def carry(self, values: ArrayLike) -> Floats:
        """J times the corners' positions or velocities: (..., corners, 3) gives (..., vertices, 3)."""
        array = np.asarray(values, float)
        if array.shape[-2:] != self.rest_positions.shape:
            raise InputError(
                f"values of the shape {array.shape} are not the corners'; it must end in "
                f"{self.rest_positions.shape}"
            )
        return np.asarray(sum(self.weights[:, k, None] * array[..., self.indices[:, k], :] for k in range(8)))

    def __repr__(self) -> str:
        return f"<Carrier: {len(self.cells)} cells, {len(self.rest_positions)} corners>"
