#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The faces that belong to exactly one of the (positive) tets, wound outward, in the order of their tets
/// and then of `tet_faces`.
std::vector<Triangle> boundary_faces(std::span<const Tet> tets, Index vertex_count);

/// The vertices that the triangles use, ascending.
std::vector<Index> vertices_of(std::span<const Triangle> triangles, Index vertex_count);

/// Side `3 t + k` of a surface runs from corner k of triangle t to the next corner.
inline std::array<Index, 2> side_of(std::span<const Triangle> triangles, Index side) {
  const Triangle& triangle = triangles[side / 3];
  return {triangle[side % 3], triangle[(side + 1) % 3]};
}

inline constexpr Index open_side = -1, crowded_side = -2;

/// For each side, the other side on the same edge: `open_side` if there is none, and `crowded_side` if
/// there are several.
std::vector<Index> opposite_sides(std::span<const Triangle> triangles);

struct EdgeCensus {
  Index open = 0;          ///< edges with one face: a surface with any encloses nothing
  Index non_manifold = 0;  ///< edges with more than two faces
  Index odd = 0;  ///< edges with an odd number of faces: without any, all rays from a point agree in parity
};

EdgeCensus count_edges(std::span<const Triangle> triangles);

/// The volume inside a closed surface; negative if it is wound inward.
double enclosed_volume(std::span<const Vec3> points, std::span<const Triangle> triangles);

/// The triangle's normal, as long as its area is large.
inline Vec3 area_vector(std::span<const Vec3> points, const Triangle& triangle) {
  const Vec3& first = points[triangle[0]];
  return 0.5 * cross(points[triangle[1]] - first, points[triangle[2]] - first);
}

/// Adds the gradient of weight x the triangle's area.
inline void add_area_gradient(std::span<const Vec3> points, const Triangle& triangle, double weight,
                              Field& gradient) {
  if (weight == 0) return;
  const Vec3 normal = weight / 2 * normalized(area_vector(points, triangle));
  for (int i = 0; i < 3; ++i)
    gradient[triangle[i]] += cross(normal, points[triangle[(i + 2) % 3]] - points[triangle[(i + 1) % 3]]);
}

}  // namespace lissom
