#include "lissom/geometry/winding.hpp"

#include <numbers>
#include <numeric>

#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/predicates.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

constexpr std::size_t leaf_size = 4;
constexpr double far_radii = 4;  // beyond this many of its radii a group is summed by its moments

// Van Oosterom and Strackee's formula. The side is decided exactly, so the jump lies on the triangle itself.
double solid_angle(const std::array<Vec3, 3>& corners, const Vec3& point) {
  const Vec3 a = corners[0] - point, b = corners[1] - point, c = corners[2] - point;
  const double across =
      norm(a) * norm(b) * norm(c) + dot(a, b) * norm(c) + dot(b, c) * norm(a) + dot(c, a) * norm(b);
  return -2 * orient3d(corners[0], corners[1], corners[2], point) *
         std::atan2(std::abs(dot(a, cross(b, c))), across);
}

}  // namespace

WindingNumber::WindingNumber(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  std::vector<Index> items(triangles.size());
  std::iota(items.begin(), items.end(), 0);
  if (!items.empty()) build(vertices, triangles, boxes_of(vertices, triangles), items);
}

void WindingNumber::build(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                          std::span<const Bounds> boxes, std::span<Index> items) {
  const Bounds bounds = bounds_around(boxes, items);
  Group group{.center = 0.5 * (bounds.min + bounds.max), .squared_radius = squared_norm(bounds.size()) / 4};
  group.begin = Index(triangles_.size());
  for (const Index item : items) {
    const auto& [a, b, c] = triangles[item];
    const Vec3 area = area_vector(vertices, triangles[item]);
    group.area += area;
    group.moment += outer(area, (vertices[a] + vertices[b] + vertices[c]) / 3.0 - group.center);
    if (items.size() <= leaf_size) triangles_.push_back({vertices[a], vertices[b], vertices[c]});
  }
  group.end = Index(triangles_.size());
  const std::size_t index = groups_.size();
  groups_.push_back(group);
  if (items.size() > leaf_size) {
    for (const std::span<Index> half : halves(boxes, items)) build(vertices, triangles, boxes, half);
  }
  groups_[index].after = Index(groups_.size());
}

double WindingNumber::at(const Vec3& point) const {
  double angle = 0;
  for (std::size_t i = 0; i < groups_.size();) {
    const Group& group = groups_[i];
    const Vec3 way = group.center - point;
    const double square = squared_norm(way);
    if (square > far_radii * far_radii * group.squared_radius) {
      angle += (dot(group.area, way) + trace(group.moment) - 3 * dot(way, group.moment * way) / square) /
               (square * std::sqrt(square));
      i = group.after;
      continue;
    }
    for (Index triangle = group.begin; triangle < group.end; ++triangle)
      angle += solid_angle(triangles_[triangle], point);
    ++i;
  }
  return angle / (4 * std::numbers::pi);
}

}  // namespace lissom
