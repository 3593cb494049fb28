#pragma once

#include <array>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "lissom/math/vector.hpp"

namespace lissom {

using Tet = std::array<Index, 4>;
using Triangle = std::array<Index, 3>;

/// A named part of a mesh file: a physical group, an element set or a node set.
struct MeshGroup {
  std::string name;
  std::vector<Index> vertices;      ///< ascending: every vertex of the group, whatever its dimension
  std::vector<Triangle> triangles;  ///< its faces, in either winding, if it names a surface
  std::vector<Index> tets;          ///< ascending, if it names a volume
};

/// An edge of a quadratic tet whose middle node lies off the middle of its chord.
struct CurvedEdge {
  std::array<Index, 2> ends;  ///< ascending
  Vec3 middle;
};

/// A solid (tets, no triangles) or a surface (triangles, no tets).
struct Mesh {
  Field vertices;
  std::vector<Tet> tets;
  std::vector<Triangle> triangles;
  std::vector<MeshGroup> groups;
  std::vector<CurvedEdge> curved;  ///< of a solid, by ascending ends
};

/// An axis-aligned box, empty until it is given a point.
struct Bounds {
  static constexpr double far = std::numeric_limits<double>::infinity();
  Vec3 min{far, far, far}, max{-far, -far, -far};

  void include(const Vec3& point) {
    min = {std::min(min.x, point.x), std::min(min.y, point.y), std::min(min.z, point.z)};
    max = {std::max(max.x, point.x), std::max(max.y, point.y), std::max(max.z, point.z)};
  }
  Vec3 size() const { return max - min; }
};

inline Bounds bounds_of(std::span<const Vec3> points) {
  Bounds bounds;
  for (const Vec3& point : points) bounds.include(point);
  return bounds;
}

/// Along the axes that are the rows of `to_axes`.
inline Bounds bounds_along(const Mat3& to_axes, std::span<const Vec3> points) {
  Bounds bounds;
  for (const Vec3& point : points) bounds.include(to_axes * point);
  return bounds;
}

/// The three edges that leave a tet's first corner, as columns.
inline Mat3 edge_matrix(std::span<const Vec3> points, const Tet& tet) {
  const Vec3& first = points[tet[0]];
  return {points[tet[1]] - first, points[tet[2]] - first, points[tet[3]] - first};
}

inline double signed_volume(std::span<const Vec3> points, const Tet& tet) {
  return determinant(edge_matrix(points, tet)) / 6;
}

/// 1 for a regular tet and 0 for a flat one: the volume over the cube of the root-mean-square edge.
inline double tet_quality(std::span<const Vec3> points, const Tet& tet) {
  const Mat3 edges = edge_matrix(points, tet);
  const Mat3 far_edges{edges.y - edges.x, edges.z - edges.y, edges.x - edges.z};
  const double mean_square = (squared_norm(edges) + squared_norm(far_edges)) / 6;
  if (mean_square == 0) return 0;
  return std::sqrt(2.0) * std::abs(determinant(edges)) / (mean_square * std::sqrt(mean_square));
}

/// The corners of a positive tet's four faces, wound outward.
inline constexpr std::array<std::array<int, 3>, 4> tet_faces{{{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}};

}  // namespace lissom
