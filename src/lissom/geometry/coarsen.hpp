#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// Fewer triangles, on some of the same vertices, and the skin with which they hold the whole original.
struct CoarseSurface {
  std::vector<Triangle> triangles;
  double skin = 0;  ///< no point of the original is further from them
};

/// Removes the vertices that the shape does not need, to within a skin of `tolerance`. Tips, creases, rims
/// and holes stay. The surface may be open, and is left alone where more than two faces share an edge.
CoarseSurface coarsen(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double tolerance);

}  // namespace lissom
