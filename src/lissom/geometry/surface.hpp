#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The faces that belong to exactly one of the (positive) tets, wound outward, in the order of their tets
/// and then of `tet_faces`.
std::vector<Triangle> boundary_faces(std::span<const Tet> tets, Index vertex_count);

/// The vertices that the triangles use, ascending.
std::vector<Index> vertices_of(std::span<const Triangle> triangles, Index vertex_count);

}  // namespace lissom
