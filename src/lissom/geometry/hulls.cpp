#include "lissom/geometry/hulls.hpp"

#include "lissom/geometry/distance.hpp"

namespace lissom {
namespace {

Vec3 lowest_along(const Vec3& way, const SweptHull& hull) {
  const auto is_lower = [&](const Vec3& a, const Vec3& b) { return dot(way, a) < dot(way, b); };
  return std::min(*std::min_element(hull.from.begin(), hull.from.end(), is_lower),
                  *std::min_element(hull.to.begin(), hull.to.end(), is_lower), is_lower);
}

}  // namespace

// Gilbert, Johnson and Keerthi (1988): a triangle in the hulls' difference walks towards the origin.
bool are_apart(const SweptHull& first, const SweptHull& second, double width) {
  constexpr int most_rounds = 24;
  std::array<Vec3, 3> triangle;
  triangle.fill(first.from[0] - second.from[0]);
  Closest nearest{norm(triangle[0]), -normalized(triangle[0])};
  for (int round = 0; round < most_rounds && nearest.distance > width; ++round) {
    const Vec3 way = -nearest.normal, corner = lowest_along(way, first) - lowest_along(-way, second);
    if (dot(way, corner) > width) return true;
    int replaced = -1;
    for (int i = 0; i < 3; ++i) {
      const Closest other =
          closest(Primitives::point_triangle, {Vec3(), corner, triangle[(i + 1) % 3], triangle[(i + 2) % 3]});
      if (other.distance < nearest.distance) nearest = other, replaced = i;
    }
    if (replaced < 0) return false;
    triangle[replaced] = corner;
  }
  return false;
}

}  // namespace lissom
