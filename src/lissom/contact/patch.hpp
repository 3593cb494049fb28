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
  static constexpr std::size_t most_faces = 48;
  static constexpr int padding = 8;

  /// Its corners, as places in `points`.
  template <std::size_t Corners>
  using Primitive = std::array<std::uint8_t, Corners>;

  Index object;
  /// All that its primitives use. The last is repeated up to a multiple of `padding`, to fill a SIMD pack.
  std::vector<Index> points;
  std::vector<Primitive<1>> vertices;
  std::vector<Primitive<2>> edges;
  std::vector<Primitive<3>> faces;
  double edge_length;  ///< its faces' mean, at rest; infinite for a sphere or a capsule
};

}  // namespace lissom
