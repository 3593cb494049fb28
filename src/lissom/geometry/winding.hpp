#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The generalised winding number: the solid angle of a surface's back, over 4 pi. It is 1 within a closed
/// surface that is wound outward and 0 outside it, and a hole changes it only by the hole's own solid angle.
/// Far groups of triangles are summed by their moments, which errs by under 0.01. Any thread may ask.
class WindingNumber {
 public:
  WindingNumber(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

  /// On a triangle, the mean of the values on its two sides.
  double at(const Vec3& point) const;

 private:
  struct Group {
    Vec3 center;
    double squared_radius = 0;
    Vec3 area;                 // the sum of the area vectors
    Mat3 moment;               // the sum of outer(area vector, centroid - center)
    Index begin = 0, end = 0;  // a leaf's triangles
    Index after = 0;           // the first group past this one's descendants
  };

  void build(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
             std::span<const Bounds> boxes, std::span<Index> items);

  std::vector<Group> groups_;                   // depth first
  std::vector<std::array<Vec3, 3>> triangles_;  // in the order of the leaves
};

}  // namespace lissom
