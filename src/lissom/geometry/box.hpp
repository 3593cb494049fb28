#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// A box from the origin to `size`, six positive tets a cell, conforming. The z index runs fastest.
Mesh make_box(const Vec3& size, const std::array<Index, 3>& cells);

}  // namespace lissom
