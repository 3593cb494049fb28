#pragma once

#include <vector>

#include "lissom/math/vector.hpp"

namespace lissom {

/// A load on a pad, in the world's axes.
struct ContactPoint {
  Index other;  ///< what exerts it: the bodies, and then the colliders
  Vec3 place, pressing, friction;
};

/// Joins neighbours until at most so many are left, with the same total force. Those that lie within `near`
/// of each other always join, and those of two others only for want of room. The strongest comes first.
std::vector<ContactPoint> joined_points(const std::vector<ContactPoint>& points, std::size_t most,
                                        double near);

}  // namespace lissom
