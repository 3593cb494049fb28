#pragma once

#include <compare>

#include "lissom/contact/surface.hpp"

namespace lissom {

/// Two primitives of a ContactSurface that share no point. One is always a body's.
struct Pair {
  enum class Kind : std::uint8_t {
    vertex_face,  ///< the vertex, then the face's three corners
    edge_edge,    ///< one edge's ends, then the other's
    vertex_wall,  ///< the vertex, four times
  };

  Kind kind;
  std::array<Index, 4> points;  ///< the same two primitives always give the same order
  Index wall = -1;              ///< into the surface's objects

  static Pair at_wall(Index point, Index object) {
    return {Kind::vertex_wall, {point, point, point, point}, object};
  }

  /// Of the points that differ.
  int count() const { return kind == Kind::vertex_wall ? 1 : 4; }
  /// Where the second primitive begins in `points`.
  int split() const { return kind == Kind::edge_edge ? 2 : 1; }

  auto operator<=>(const Pair&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// How far apart two primitives are. Moving point i by d widens the gap by weights[i] x normal . d.
template <class S>
struct BasicSeparation {
  S gap;              ///< less the radii; for a wall, negative beyond it
  Vector3<S> normal;  ///< unit, towards the first primitive; zero where the two meet
  /// They sum to 1 on the first primitive and to -1 on the second; a wall's are 1, 0, 0, 0.
  std::array<S, 4> weights;
  /// `rest_gap_of` the pair, where a detector has found it; else negative.
  double rest_gap = -1;
  double most_radius = std::numeric_limits<double>::infinity();  ///< likewise, its `most_radius` at rest
};
using Separation = BasicSeparation<double>;

Separation separation(const ContactSurface& surface, const Pair& pair, const Field& points);

/// The objects of the first and the second primitive.
std::array<Index, 2> objects_of(const ContactSurface& surface, const Pair& pair);

}  // namespace lissom
