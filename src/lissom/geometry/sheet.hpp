#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// A rectangle from the origin to `size` in the plane z = 0, two triangles a cell, wound towards +z. The
/// diagonals alternate like a chessboard, so that the sheet leans to neither side. The y index runs fastest.
Mesh make_sheet(const std::array<double, 2>& size, const std::array<Index, 2>& cells);

}  // namespace lissom
