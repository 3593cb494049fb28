// The figures that describe a mesh to its user.
#pragma once

#include "lissom/geometry/mesh.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {

/// An element of lower quality counts as a sliver.
inline constexpr double sliver_quality = 0.05;

/// Of a solid's tets or a surface's triangles, from 0 (flat) to 1 (regular).
struct QualitySummary {
  double worst = 0, median = 0;
  Index slivers = 0;
};

struct GroupSummary {
  std::string name;
  Index vertices = 0, triangles = 0, tets = 0;
  double volume = 0;  ///< of its tets
  double area = 0;    ///< of its triangles
};

struct MeshSummary {
  Index vertices = 0, tets = 0;
  Index triangles = 0;  ///< a surface's own, or a solid's boundary faces
  double volume = 0;    ///< of the tets, or inside a surface; 0 for an open surface
  double area = 0;
  Bounds bounds;
  QualitySummary quality;
  EdgeCensus edges;  ///< of the triangles
  Index parts = 0;   ///< pieces that share no vertex
  std::vector<GroupSummary> groups;
};

MeshSummary summarize(const Mesh& mesh);

/// 1 for an equilateral triangle and 0 for a flat one: the area over the mean square edge.
double triangle_quality(std::span<const Vec3> points, const Triangle& triangle);

}  // namespace lissom
