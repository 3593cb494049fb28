#include "lissom/geometry/inside.hpp"

#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/predicates.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

using Corners = std::array<Vec3, 3>;

std::vector<Corners> corners_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  std::vector<Corners> corners;
  corners.reserve(triangles.size());
  for (const auto& [a, b, c] : triangles) corners.push_back({vertices[a], vertices[b], vertices[c]});
  return corners;
}

// The side of an edge, seen from above, on which the point lies once moved by (e, e^2) for a vanishing e.
// The faces around an edge or a vertex all see the same moved point, so no crossing is lost or doubled.
int perturbed_side(const Vec3& from, const Vec3& to, const Vec3& point) {
  if (const int side = orient2d({from.x, from.y}, {to.x, to.y}, {point.x, point.y})) return side;
  if (from.y != to.y) return from.y > to.y ? 1 : -1;
  if (from.x != to.x) return to.x > from.x ? 1 : -1;
  return 0;
}

bool upward_ray_crosses(const Vec3& point, const Corners& corners) {
  const auto& [a, b, c] = corners;
  const int side = perturbed_side(a, b, point);
  return side != 0 && perturbed_side(b, c, point) == side && perturbed_side(c, a, point) == side &&
         orient3d(a, b, c, point) == -side;
}

bool is_within(double margin, const Vec3& point, const Corners& corners) {
  return closest(Primitives::point_triangle, {point, corners[0], corners[1], corners[2]}).distance <= margin;
}

}  // namespace

Enclosure::Enclosure(std::span<const Vec3> vertices, std::span<const Triangle> triangles)
    : triangles_(corners_of(vertices, triangles)), tree_(boxes_of(vertices, triangles)) {
  if (count_edges(triangles).odd > 0) winding_.emplace(vertices, triangles);
}

Location Enclosure::locate(const Vec3& point) const {
  const auto meets_ray = [&](const Bounds& box) {
    return box.min.x <= point.x && point.x <= box.max.x && box.min.y <= point.y && point.y <= box.max.y &&
           point.z <= box.max.z;
  };
  bool odd = false;
  const bool touches = tree_.find(meets_ray, [&](Index triangle) {
    const Corners& corners = triangles_[triangle];
    odd = odd != upward_ray_crosses(point, corners);
    return on_triangle(point, corners[0], corners[1], corners[2]);
  });
  if (touches) return Location::boundary;
  return (winding_ ? std::abs(winding_->at(point)) > 0.5 : odd) ? Location::inside : Location::outside;
}

bool Enclosure::contains(const Vec3& point, double margin) const {
  if (locate(point) != Location::outside) return true;
  const auto is_near = [&](const Bounds& box) { return gap_to(box, point) <= margin; };
  return margin > 0 &&
         tree_.find(is_near, [&](Index triangle) { return is_within(margin, point, triangles_[triangle]); });
}

std::vector<Index> points_inside(const Mesh& surface, std::span<const Vec3> points, double margin) {
  const Enclosure enclosure(surface.vertices, surface.triangles);
  std::vector<char> contained(points.size());
  parallel_for(points.size(), light_grain,
               [&](std::size_t i) { contained[i] = char(enclosure.contains(points[i], margin)); });
  std::vector<Index> inside;
  for (Index i = 0; i < Index(points.size()); ++i) {
    if (contained[i] != 0) inside.push_back(i);
  }
  return inside;
}

}  // namespace lissom
