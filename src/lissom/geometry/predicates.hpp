// Exact signs of determinants. They are right for all finite doubles, short of overflow or underflow in a
// product of three coordinates. Plain arithmetic decides whenever its error bound allows.
#pragma once

#include "lissom/math/vector.hpp"

namespace lissom {

struct Point2 {
  double x = 0, y = 0;
};

/// The point seen down an axis, from its positive end.
inline Point2 projected(const Vec3& point, int axis) {
  return {point[(axis + 1) % 3], point[(axis + 2) % 3]};
}

/// The sign of (b - a) x (c - a): 1 if a, b, c turn anticlockwise, -1 if clockwise, 0 on a line.
int orient2d(const Point2& a, const Point2& b, const Point2& c);

/// The sign of det[b - a, c - a, d - a]: 1 if d is on the side from which a, b, c turn anticlockwise.
int orient3d(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& d);

/// Whether the point lies on the triangle, rim included. The triangle may be degenerate.
bool on_triangle(const Vec3& point, const Vec3& a, const Vec3& b, const Vec3& c);

}  // namespace lissom
