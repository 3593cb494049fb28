#pragma once

#include <optional>

#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/winding.hpp"

namespace lissom {

enum class Location { outside, boundary, inside };

/// The space inside a surface. If that is closed, inside means an odd number of crossings along a ray,
/// decided exactly, whatever the winding. Otherwise rays disagree, and it means a winding number beyond a
/// half, of either sign. It keeps its own copy of the triangles, and any thread may ask.
class Enclosure {
 public:
  Enclosure(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

  Location locate(const Vec3& point) const;

  /// Whether the point is inside, on the surface, or within `margin` of it.
  bool contains(const Vec3& point, double margin) const;

 private:
  std::vector<std::array<Vec3, 3>> triangles_;
  BoxTree tree_;
  std::optional<WindingNumber> winding_;  // of a surface that is not closed
};

/// The indices, ascending, of the points that the Enclosure of `surface` contains.
std::vector<Index> points_inside(const Mesh& surface, std::span<const Vec3> points, double margin);

}  // namespace lissom
