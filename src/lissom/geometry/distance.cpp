#include "lissom/geometry/distance.hpp"

#include <limits>
#include <optional>

namespace lissom {
namespace {

// Both problems ask for the point u first + v second that is nearest to an offset, with (u, v) in a triangle
// or in a square.
struct Foot {
  double u, v;
  double distance;
  Vec3 normal;
};

// The foot on the whole plane, unless the two directions are parallel to within rounding. Taking the part
// along `first` out of the others beforehand keeps nearly parallel directions accurate.
std::optional<Foot> foot_on_plane(const Vec3& offset, const Vec3& first, const Vec3& second) {
  const double length = squared_norm(first);
  if (length == 0) return {};
  const double slant = dot(second, first) / length, along = dot(offset, first) / length;
  const Vec3 across = second - slant * first, rest = offset - along * first;
  const double width = squared_norm(across);
  if (width <= 1e-30 * squared_norm(second)) return {};
  const double v = dot(rest, across) / width;
  return Foot{along - v * slant, v, 0, cross(first, across)};
}

Foot with_height(Foot foot, const Vec3& offset) {
  const Vec3 normal = normalized(foot.normal);
  const double height = dot(offset, normal);
  foot.distance = std::abs(height);
  foot.normal = height > 0 ? normal : height < 0 ? -normal : Vec3{};
  return foot;
}

// The nearest foot among some sides of the domain.
class Rim {
 public:
  // The side from (u, v) to (u + du, v + dv). `offset` and `end_offset` count from its two ends.
  void add(const Vec3& offset, const Vec3& end_offset, const Vec3& side, double u, double v, double du,
           double dv) {
    const double along = dot(offset, side), length = squared_norm(side);
    const double fraction = along <= 0 ? 0 : along >= length ? 1 : along / length;
    Vec3 rest = fraction == 1 ? end_offset : offset - fraction * side;
    // Rounding leaves a part along the side, which would tilt the normal of a small gap.
    if (fraction > 0 && fraction < 1) rest -= (dot(rest, side) / length) * side;
    const double squared = squared_norm(rest);
    if (!(squared >= nearest_.distance)) nearest_ = {u + fraction * du, v + fraction * dv, squared, rest};
  }

  Foot foot() const {
    const double distance = std::sqrt(nearest_.distance);
    return {nearest_.u, nearest_.v, distance, distance > 0 ? nearest_.normal / distance : Vec3{}};
  }

 private:
  Foot nearest_{0, 0, std::numeric_limits<double>::infinity(), {}};  // squared, and not normalised
};

// A foot outside a convex domain is nearest to one of the sides that it is beyond.
Foot point_triangle(const Vec3& point, const Vec3& a, const Vec3& b, const Vec3& c) {
  const std::optional<Foot> plane = foot_on_plane(point - a, b - a, c - a);
  if (plane && plane->u >= 0 && plane->v >= 0 && plane->u + plane->v <= 1)
    return with_height(*plane, point - a);
  Rim rim;
  if (!plane || !(plane->v >= 0)) rim.add(point - a, point - b, b - a, 0, 0, 1, 0);
  if (!plane || plane->u < 0) rim.add(point - a, point - c, c - a, 0, 0, 0, 1);
  if (!plane || plane->u + plane->v > 1) rim.add(point - b, point - c, c - b, 1, 0, -1, 1);
  return rim.foot();
}

Foot edge_edge(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& d) {
  const std::optional<Foot> plane = foot_on_plane(a - c, a - b, d - c);
  if (plane && plane->u >= 0 && plane->v >= 0 && plane->u <= 1 && plane->v <= 1) {
    return with_height(*plane, a - c);
  }
  Rim rim;
  if (!plane || !(plane->u >= 0)) rim.add(a - c, a - d, d - c, 0, 0, 0, 1);
  if (!plane || plane->u > 1) rim.add(b - c, b - d, d - c, 1, 0, 0, 1);
  if (!plane || plane->v < 0) rim.add(a - c, b - c, a - b, 0, 0, 1, 0);
  if (!plane || plane->v > 1) rim.add(a - d, b - d, a - b, 0, 1, 1, 0);
  return rim.foot();
}

}  // namespace

Closest closest(Primitives primitives, const PairCorners& corners) {
  const auto& [a, b, c, d] = corners;
  if (primitives == Primitives::point_triangle) {
    const auto [u, v, distance, normal] = point_triangle(a, b, c, d);
    return {distance, normal, {1, u + v - 1, -u, -v}};
  }
  const auto [u, v, distance, normal] = edge_edge(a, b, c, d);
  return {distance, normal, {1 - u, u, v - 1, -v}};
}

}  // namespace lissom
