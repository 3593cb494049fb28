// Finding the seams of a surface: open edges that lie on other edges.
#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom::mesh_io {

struct Seams {
  std::vector<Index> target;     ///< for each vertex, the earliest that a seam joins it to, or itself
  Index rims = 0;                ///< open edges that were not joined, since their faces lie on each other
  bool is_layered = false;       ///< at most open edges, faces lie on each other
  bool is_back_to_back = false;  ///< and those are mostly of separate pieces that face opposite ways
};

/// `place` gives each vertex the earliest at its place. Layers are joined at their rims only on request, and
/// never within. No seam runs between two instances, which begin at the vertices `instances`.
Seams find_seams(std::span<const Vec3> points, std::span<const Triangle> faces, std::span<const Index> place,
                 std::span<const Index> instances, bool joins_rims);

}  // namespace lissom::mesh_io
