// The closest points of two primitives. Each result is exact for corners moved by a few roundings, however
// thin the triangle or parallel the edges, and either may be degenerate.
#pragma once

#include <array>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The corners of two primitives, the first's and then the second's.
using Stencil = std::array<Vec3, 4>;

enum class Primitives : std::uint8_t { point_triangle, edge_edge };

struct Closest {
  double distance;
  Vec3 normal;                    ///< unit, towards the first primitive; zero where the two meet
  std::array<double, 4> weights;  ///< the weighted sum of the corners is distance x normal
};

Closest closest(Primitives primitives, const Stencil& corners);

}  // namespace lissom
