// The closest points of two primitives. Each result is exact for corners moved by a few roundings, however
// thin the triangle or parallel the edges, and either may be degenerate.
#pragma once

#include <array>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The corners of two primitives, the first's and then the second's.
using PairCorners = std::array<Vec3, 4>;

enum class Primitives : std::uint8_t { point_triangle, edge_edge };

struct Closest {
  double distance;
  Vec3 normal;                    ///< unit, towards the first primitive; zero where the two meet
  std::array<double, 4> weights;  ///< the weighted sum of the corners is distance x normal
};

Closest closest(Primitives primitives, const PairCorners& corners);

/// The vectors from each corner of the second primitive to each of the first. Their hull holds every vector
/// between the two, so their least part along a direction no longer than 1 bounds the distance from below.
using Spans = std::array<Vec3, 4>;

inline Spans spans_of(Primitives primitives, const PairCorners& corners) {
  const auto& [a, b, c, d] = corners;
  if (primitives == Primitives::point_triangle) return {a - b, a - c, a - d, a - d};
  return {a - c, a - d, b - c, b - d};
}

/// That bound. On a straight path it is least at one of the ends.
inline double distance_along(const Vec3& direction, Primitives primitives, const PairCorners& corners) {
  const double b = dot(direction, corners[1] - corners[0]), c = dot(direction, corners[2] - corners[0]);
  const double last = std::max(c, dot(direction, corners[3] - corners[0]));
  return primitives == Primitives::point_triangle ? -std::max(b, last) : std::min(0.0, b) - last;
}

}  // namespace lissom
