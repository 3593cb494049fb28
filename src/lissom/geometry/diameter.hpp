#pragma once

#include <span>

#include "lissom/math/vector.hpp"

namespace lissom {

/// Of the ball about the points' mean that holds them. Unlike a box's diagonal, it stays as they turn.
inline double diameter_of(std::span<const Vec3> points) {
  Vec3 mean;
  for (const Vec3& point : points) mean += (point - points[0]) / double(points.size());
  double square = 0;
  for (const Vec3& point : points) square = std::max(square, squared_norm(point - points[0] - mean));
  return 2 * std::sqrt(square);
}

}  // namespace lissom
