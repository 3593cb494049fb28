// The distance to one triangle is convex, so over a polygon it is greatest at a corner. A polygon that no one
// triangle covers is cut in two, above an edge of the triangle that is nearest to its middle.
#include "lissom/geometry/cover.hpp"

#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

constexpr int most_cuts = 2000;  // of one triangle

struct Plane {
  Vec3 point, normal;

  double height(const Vec3& at) const { return dot(normal, at - point); }
};

std::array<Field, 2> cut(const Field& polygon, const Plane& plane) {
  std::array<Field, 2> sides;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Vec3 &from = polygon[i], &to = polygon[(i + 1) % polygon.size()];
    const double start = plane.height(from), end = plane.height(to);
    sides[std::size_t(start > 0)].push_back(from);
    if ((start > 0) == (end > 0)) continue;
    for (Field& side : sides) side.push_back(from + start / (start - end) * (to - from));
  }
  return sides;
}

class Coverer {
 public:
  Coverer(std::span<const Vec3> vertices, std::span<const Triangle> cover, double tolerance)
      : vertices_(vertices), cover_(cover), tolerance_(tolerance), tree_(boxes_of(vertices, cover)) {}

  void measure(const Triangle& triangle, Cover& result) {
    std::vector<Field> left{{vertices_[triangle[0]], vertices_[triangle[1]], vertices_[triangle[2]]}};
    for (int cuts = 0; !left.empty();) {
      const Field polygon = std::move(left.back());
      left.pop_back();
      Vec3 middle;
      for (const Vec3& corner : polygon) middle += corner / double(polygon.size());
      if (!choose_face(middle, tolerance_) || cuts > most_cuts) return blame(middle, result.faults);
      double farthest = 0;
      for (const Vec3& corner : polygon)
        farthest = std::max(farthest, distance_to(vertices_, cover_[face_], corner));
      if (farthest <= tolerance_) {
        result.distance = std::max(result.distance, farthest);
        continue;
      }
      ++cuts;
      for (Field& side : cut(polygon, divider(polygon, middle))) {
        if (!side.empty()) left.push_back(std::move(side));
      }
    }
  }

 private:
  // Calls `found(face, distance)` for the faces within `reach`, which it may lower.
  template <class Found>
  void find_within(const double& reach, const Vec3& point, const Found& found) const {
    const auto is_near = [&](const Bounds& box) { return gap_to(box, point) <= reach; };
    tree_.find(is_near, [&](Index face) {
      const double distance = distance_to(vertices_, cover_[face], point);
      if (distance <= reach) found(face, distance);
      return false;
    });
  }

  // Takes the nearest face, if one is within reach.
  bool choose_face(const Vec3& point, double reach) {
    face_ = -1;
    find_within(reach, point, [&](Index face, double distance) {
      face_ = face;
      reach = distance;
    });
    return face_ >= 0;
  }

  void blame(const Vec3& point, std::vector<Index>& faults) {
    choose_face(point, Bounds::far);
    find_within(distance_to(vertices_, cover_[face_], point) + tolerance_ / 4, point,
                [&](Index face, double) { faults.push_back(face); });
  }

  // Above the edge that the polygon straddles most, or else across the polygon's length.
  Plane divider(const Field& polygon, const Vec3& middle) const {
    const Vec3 longest =
        std::ranges::max(polygon, {}, [&](const Vec3& at) { return squared_norm(at - middle); });
    Plane best{middle, longest - middle};
    double most = tolerance_ / 16;
    const Triangle& face = cover_[face_];
    for (int i = 0; i < 3; ++i) {
      const Vec3 outward =
          cross(vertices_[face[(i + 1) % 3]] - vertices_[face[i]], area_vector(vertices_, face));
      if (squared_norm(outward) == 0) continue;
      const Plane plane{vertices_[face[i]], normalized(outward)};
      double above = 0, below = 0;
      for (const Vec3& corner : polygon) {
        above = std::max(above, plane.height(corner));
        below = std::max(below, -plane.height(corner));
      }
      if (std::min(above, below) > most) best = plane;
      most = std::max(most, std::min(above, below));
    }
    return best;
  }

  std::span<const Vec3> vertices_;
  std::span<const Triangle> cover_;
  double tolerance_;
  BoxTree tree_;
  Index face_ = 0;
};

}  // namespace

double distance_to(std::span<const Vec3> vertices, const Triangle& triangle, const Vec3& point) {
  const auto& [a, b, c] = triangle;
  return closest(Primitives::point_triangle, {point, vertices[a], vertices[b], vertices[c]}).distance;
}

Cover measure_cover(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                    std::span<const Triangle> cover, double tolerance) {
  Coverer coverer(vertices, cover, tolerance);
  Cover result;
  for (const Triangle& triangle : triangles) coverer.measure(triangle, result);
  return result;
}

}  // namespace lissom
