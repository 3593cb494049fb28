#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// How well one surface stands for another.
struct Cover {
  double distance = 0;        ///< if there are no faults, no point is further from the cover
  std::vector<Index> faults;  ///< the cover's triangles near points that may lie beyond the tolerance
};

/// Bounds the distance from every point of `triangles`, not only their corners, to the surface `cover`.
Cover measure_cover(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                    std::span<const Triangle> cover, double tolerance);

/// The distance from a point to a triangle.
double distance_to(std::span<const Vec3> vertices, const Triangle& triangle, const Vec3& point);

}  // namespace lissom
