#include "lissom/geometry/distance.hpp"

#include "lissom/geometry/closest_points.hpp"

namespace lissom {

Closest closest(Primitives primitives, const PairCorners& corners) {
  // With the kind as a constant, each case is compiled without the other.
  return primitives == Primitives::point_triangle ? closest_points(Primitives::point_triangle, corners)
                                                  : closest_points(Primitives::edge_edge, corners);
}

}  // namespace lissom
