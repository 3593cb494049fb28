#pragma once

#include "lissom/contact/surface.hpp"
#include "lissom/geometry/moving_box.hpp"

namespace lissom {

/// The straight path of every point. It stands still if both ends are the same field.
struct Path {
  const Field &from, &to;

  bool is_still() const { return &from == &to; }

  MovingBox box_of(std::span<const Index> points) const {
    MovingBox box;
    for (const Index point : points) box.include(from[point], to[point]);
    return box;
  }
};

/// A few neighbouring faces of one object. Every vertex, edge and face belongs to exactly one patch.
struct Patch {
  Index object;
  std::vector<Index> points;  ///< all that its primitives use
  std::vector<std::array<Index, 1>> vertices;
  std::vector<Edge> edges;
  std::vector<Triangle> faces;
  double edge_length;  ///< its faces' mean, at rest; infinite for a sphere or a capsule
};

}  // namespace lissom
