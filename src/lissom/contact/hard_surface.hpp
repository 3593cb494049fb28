// Colliders' meshes and rigid bodies never change shape, so contact needs only as much of them as the barrier
// can tell apart.
#pragma once

#include "lissom/geometry/coarsen.hpp"
#include "lissom/model/contact_options.hpp"

namespace lissom {

/// What meets other objects in place of a hard mesh. Flat regions lose their inner vertices. A mesh that is
/// finely curved beside the contact range is coarsened too, within a skin of a small fraction of that range.
CoarseSurface hard_surface(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                           const ContactOptions& options, double range);

/// How far outside the mesh that skin may reach, if the mesh is finely curved; otherwise 0.
double skin_reach(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double range);

/// The edges, with their ends ascending, between two faces in one plane. Nothing can meet such an edge
/// without meeting a face, or the rim of the flat region, as soon.
std::vector<std::array<Index, 2>> flat_edges(std::span<const Vec3> vertices,
                                             std::span<const Triangle> triangles);

/// For each vertex, the angle that its faces lack of being flat, in right angles, from 0 up to 1 as at a
/// box's corner.
std::vector<double> sharpness_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

}  // namespace lissom
