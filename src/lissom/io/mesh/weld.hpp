#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom::mesh_io {

struct Weld {
  std::vector<Index> target;  ///< for each vertex, the earliest that it is joined to, or itself
  double widest_gap = 0;
};

/// Each corner becomes its target.
void move_corners(std::vector<Triangle>& triangles, std::span<const Index> target);

/// Joins equal vertices, and then those on open edges that differ by the rounding of single precision.
Weld weld(std::span<const Vec3> points, std::vector<Triangle>& triangles);

}  // namespace lissom::mesh_io
