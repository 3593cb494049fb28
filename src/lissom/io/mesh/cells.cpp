#include "lissom/io/mesh/cells.hpp"

#include "lissom/geometry/predicates.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom::mesh_io {
namespace {

// Wound outward. A triangle repeats its last corner.
using Face = std::array<int, 4>;
constexpr Face pyramid_faces[]{{0, 3, 2, 1}, {0, 1, 4, 4}, {1, 2, 4, 4}, {2, 3, 4, 4}, {3, 0, 4, 4}};
constexpr Face wedge_faces[]{{0, 2, 1, 1}, {3, 4, 5, 5}, {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}};
constexpr Face hex_faces[]{{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4},
                           {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}};

std::span<const Face> faces_of(Shape shape) {
  if (shape == Shape::pyramid) return pyramid_faces;
  if (shape == Shape::wedge) return wedge_faces;
  return hex_faces;
}

template <class Take>
void fan_from_lowest(std::span<const Index> corners, const Take& take) {
  const std::size_t lowest = std::ranges::min_element(corners) - corners.begin();
  const auto corner = [&](std::size_t k) { return corners[(lowest + k) % corners.size()]; };
  for (std::size_t k = 1; k + 1 < corners.size(); ++k) {
    const Index a = corner(0), b = corner(k), c = corner(k + 1);
    if (a != b && b != c && c != a) take(Triangle{a, b, c});
  }
}

// A polygon seen along the axis nearest its normal, from which ears are cut one by one.
class Outline {
 public:
  Outline(std::span<const Index> corners, std::span<const Vec3> points)
      : corners_(corners.begin(), corners.end()), points_(points) {
    Vec3 normal;
    for (std::size_t k = 1; k + 1 < corners.size(); ++k)
      normal += area_vector(points, {corners[0], corners[k], corners[k + 1]});
    while (axis_ < 2 && std::abs(normal[axis_]) < largest_magnitude(normal)) ++axis_;
    winding_ = normal[axis_] > 0 ? 1 : -1;
  }

  void split(std::vector<Triangle>& triangles) {
    // An outline that crosses itself or has no area runs out of ears. What is left of it becomes a fan.
    for (std::size_t tip = 1, misses = 0; corners_.size() > 3 && misses < corners_.size();
         tip %= corners_.size()) {
      const Triangle ear{corners_[(tip + corners_.size() - 1) % corners_.size()], corners_[tip],
                         corners_[(tip + 1) % corners_.size()]};
      if (is_ear(ear)) {
        triangles.push_back(ear);
        corners_.erase(corners_.begin() + std::ptrdiff_t(tip));
        misses = 0;
      } else {
        ++tip;
        ++misses;
      }
    }
    for (std::size_t k = 1; k + 1 < corners_.size(); ++k)
      triangles.push_back({corners_[0], corners_[k], corners_[k + 1]});
  }

 private:
  int turn(Index a, Index b, Index c) const {
    return winding_ *
           orient2d(projected(points_[a], axis_), projected(points_[b], axis_), projected(points_[c], axis_));
  }

  bool is_ear(const Triangle& ear) const {
    const auto lies_in_ear = [&](Index corner) {
      return std::ranges::none_of(ear, [&](Index own) { return points_[own] == points_[corner]; }) &&
             turn(ear[2], ear[0], corner) >= 0 && turn(ear[0], ear[1], corner) >= 0 &&
             turn(ear[1], ear[2], corner) >= 0;
    };
    return turn(ear[0], ear[1], ear[2]) > 0 && std::ranges::none_of(corners_, lies_in_ear);
  }

  std::vector<Index> corners_;
  std::span<const Vec3> points_;
  int axis_ = 0, winding_ = 1;
};

}  // namespace

void split_volume(Shape shape, std::span<const Index> corners, std::span<const Vec3> points,
                  std::vector<Tet>& tets) {
  // Cones from the cell's lowest vertex cut the faces that hold it through it, as the rule asks.
  const Index apex = std::ranges::min(corners);
  const std::size_t first = tets.size();
  double volume = 0;
  for (const auto& [a, b, c, d] : faces_of(shape)) {
    fan_from_lowest(std::array{corners[a], corners[b], corners[c], corners[d]}, [&](const Triangle& base) {
      if (base[0] == apex) return;
      tets.push_back({apex, base[0], base[1], base[2]});
      volume += signed_volume(points, tets.back());
    });
  }
  // A cell with no cone at all is flat. It is kept, to be named with the other flat ones.
  if (tets.size() == first) tets.push_back({corners[0], corners[1], corners[2], corners[3]});
  if (volume >= 0) return;
  for (std::size_t i = first; i < tets.size(); ++i) std::swap(tets[i][2], tets[i][3]);
}

void split_face(std::span<const Index> corners, std::vector<Triangle>& triangles) {
  fan_from_lowest(corners, [&](const Triangle& triangle) { triangles.push_back(triangle); });
}

void split_polygon(std::span<const Index> corners, std::span<const Vec3> points,
                   std::vector<Triangle>& triangles) {
  if (corners.size() == 3) {
    triangles.push_back({corners[0], corners[1], corners[2]});
  } else {
    Outline(corners, points).split(triangles);
  }
}

}  // namespace lissom::mesh_io
