// Cutting a surface along its edges.
#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The two sides of one edge, numbered as `side_of` does. They keep their numbers when the surface is cut.
using SidePair = std::array<Index, 2>;

/// Gives each fan of triangles that the cuts part a vertex of its own, appended to the others. A cut's tip
/// stays whole. Groups take in the copies of their vertices, and their triangles follow the mesh's.
void cut_along(std::span<const SidePair> cuts, Mesh& mesh);

}  // namespace lissom
