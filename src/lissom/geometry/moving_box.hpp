#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The boxes around some points at the two ends of their straight paths. In between, the box that changes
/// evenly from one to the other holds them.
struct MovingBox {
  Bounds from, to;

  void include(const Vec3& start, const Vec3& end) {
    from.include(start);
    to.include(end);
  }
  void include(const MovingBox& other) {
    include(other.from.min, other.to.min);
    include(other.from.max, other.to.max);
  }
};

/// Whether the boxes are within `margin` of each other on all three axes at one time. Boxes that travel
/// together are judged as if they stood still.
LISSOM_INLINE bool come_within(double margin, const MovingBox& a, const MovingBox& b) {
  const Vec3 start[2] = {a.from.min - b.from.max, b.from.min - a.from.max};
  const Vec3 end[2] = {a.to.min - b.to.max, b.to.min - a.to.max};
  double lasting = -Bounds::far, last = -Bounds::far;
  for (int side = 0; side < 2; ++side) {
    for (int axis = 0; axis < 3; ++axis) {
      lasting = std::max(lasting, std::min(start[side][axis], end[side][axis]));
      last = std::max(last, end[side][axis]);
    }
  }
  if (lasting > margin) return false;
  if (last <= margin) return true;
  double enter = 0, leave = 1;
  for (int side = 0; side < 2; ++side) {
    for (int axis = 0; axis < 3; ++axis) {
      const double first = start[side][axis] - margin, second = end[side][axis] - margin;
      if (first > 0) enter = std::max(enter, first / (first - second));
      if (second > 0) leave = std::min(leave, first / (first - second));
    }
  }
  return enter <= leave;
}

/// The largest distance between a point of one box and a point of the other.
inline double farthest(const Bounds& a, const Bounds& b) {
  const Vec3 up = a.max - b.min, down = b.max - a.min;
  return norm({std::max(up.x, down.x), std::max(up.y, down.y), std::max(up.z, down.z)});
}

}  // namespace lissom
