#pragma once

#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/mesh.hpp"

namespace lissom {

enum class Location { outside, boundary, inside };

/// The space inside a closed surface. Inside means an odd number of crossings along a ray, decided exactly,
/// whatever the winding. It keeps its own copy of the triangles, and any thread may ask.
class Enclosure {
 public:
  Enclosure(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

  Location locate(const Vec3& point) const;

  /// Whether the point is inside, on the surface, or within `margin` of it.
  bool contains(const Vec3& point, double margin) const;

 private:
  std::vector<std::array<Vec3, 3>> triangles_;
  BoxTree tree_;
};

/// The indices, ascending, of the points that the Enclosure of `surface` contains.
std::vector<Index> points_inside(const Mesh& surface, std::span<const Vec3> points, double margin);

}  // namespace lissom
