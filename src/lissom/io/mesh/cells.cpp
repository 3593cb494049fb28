#include "lissom/io/mesh/cells.hpp"

#include "lissom/geometry/predicates.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom::mesh_io {
namespace {

constexpr Face tetrahedron_faces[]{{0, 2, 1, 1}, {0, 1, 3, 3}, {1, 2, 3, 3}, {2, 0, 3, 3}};
constexpr Face pyramid_faces[]{{0, 3, 2, 1}, {0, 1, 4, 4}, {1, 2, 4, 4}, {2, 3, 4, 4}, {3, 0, 4, 4}};
constexpr Face wedge_faces[]{{0, 2, 1, 1}, {3, 4, 5, 5}, {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}};
constexpr Face hex_faces[]{{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4},
                           {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}};

template <class Take>
void fan_from_lowest(std::span<const Index> corners, const Take& take) {
  const std::size_t lowest = std::ranges::min_element(corners) - corners.begin();
  const auto corner = [&](std::size_t k) { return corners[(lowest + k) % corners.size()]; };
  for (std::size_t k = 1; k + 1 < corners.size(); ++k) {
    const Index a = corner(0), b = corner(k), c = corner(k + 1);
    if (a != b && b != c && c != a) take(Triangle{a, b, c});
  }
}

// The polygon is seen along the axis nearest its normal. Cutting off its ears leaves `outline` a triangle,
// unless it crosses itself or has no area, and so runs out of them.
void cut_ears(std::vector<Index>& outline, std::span<const Vec3> points, std::vector<Triangle>& triangles) {
  Vec3 normal;
  for (std::size_t k = 1; k + 1 < outline.size(); ++k)
    normal += area_vector(points, {outline[0], outline[k], outline[k + 1]});
  int axis = 0;
  while (axis < 2 && std::abs(normal[axis]) < largest_magnitude(normal)) ++axis;
  const int winding = normal[axis] > 0 ? 1 : -1;
  const auto turn = [&](Index a, Index b, Index c) {
    return winding *
           orient2d(projected(points[a], axis), projected(points[b], axis), projected(points[c], axis));
  };
  for (std::size_t tip = 1, misses = 0; outline.size() > 3 && misses < outline.size();
       tip %= outline.size()) {
    const Triangle ear{outline[(tip + outline.size() - 1) % outline.size()], outline[tip],
                       outline[(tip + 1) % outline.size()]};
    const auto lies_in_ear = [&](Index corner) {
      return std::ranges::none_of(ear, [&](Index own) { return points[own] == points[corner]; }) &&
             turn(ear[2], ear[0], corner) >= 0 && turn(ear[0], ear[1], corner) >= 0 &&
             turn(ear[1], ear[2], corner) >= 0;
    };
    if (turn(ear[0], ear[1], ear[2]) > 0 && std::ranges::none_of(outline, lies_in_ear)) {
      triangles.push_back(ear);
      outline.erase(outline.begin() + std::ptrdiff_t(tip));
      misses = 0;
    } else {
      ++tip;
      ++misses;
    }
  }
}

}  // namespace

std::span<const Face> faces_of(Shape shape) {
  if (shape == Shape::tet) return tetrahedron_faces;
  if (shape == Shape::pyramid) return pyramid_faces;
  if (shape == Shape::wedge) return wedge_faces;
  return hex_faces;
}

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
  if (corners.size() == 3) return triangles.push_back({corners[0], corners[1], corners[2]});
  std::vector<Index> outline(corners.begin(), corners.end());
  cut_ears(outline, points, triangles);
  // What is left becomes a fan.
  for (std::size_t k = 1; k + 1 < outline.size(); ++k)
    triangles.push_back({outline[0], outline[k], outline[k + 1]});
}

}  // namespace lissom::mesh_io
