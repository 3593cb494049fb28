// The closest points of two primitives. Each result is exact for corners moved by a few roundings, however
// thin the triangle or parallel the edges, and either may be degenerate.
#pragma once

#include <array>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The corners of two primitives, the first's and then the second's.
template <class S>
using BasicCorners = std::array<Vector3<S>, 4>;
using PairCorners = BasicCorners<double>;

enum class Primitives : std::uint8_t { point_triangle, edge_edge };

template <class S>
struct BasicClosest {
  S distance;
  Vector3<S> normal;         ///< unit, towards the first primitive; zero where the two meet
  std::array<S, 4> weights;  ///< the weighted sum of the corners is distance x normal
};
using Closest = BasicClosest<double>;

Closest closest(Primitives primitives, const PairCorners& corners);

/// The vectors from each corner of the second primitive to each of the first. Their hull holds every vector
/// between the two, so their least part along a direction no longer than 1 bounds the distance from below.
template <class S>
using Spans = std::array<Vector3<S>, 4>;

template <class S>
LISSOM_INLINE Spans<S> spans_of(Primitives primitives, const BasicCorners<S>& corners) {
  const auto& [a, b, c, d] = corners;
  if (primitives == Primitives::point_triangle) return {a - b, a - c, a - d, a - d};
  return {a - c, a - d, b - c, b - d};
}

/// That bound. On a straight path it is least at one of the ends.
template <class S>
LISSOM_INLINE S distance_along(const Vector3<S>& direction, Primitives primitives,
                               const BasicCorners<S>& corners) {
  using std::max, std::min;
  const S b = dot(direction, corners[1] - corners[0]), c = dot(direction, corners[2] - corners[0]);
  const S last = max(c, dot(direction, corners[3] - corners[0]));
  return primitives == Primitives::point_triangle ? -max(b, last) : min(S(0), b) - last;
}

}  // namespace lissom
