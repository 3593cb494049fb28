#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// The indices, ascending, of the points that lie inside the closed `surface` or within `margin` of it.
/// Inside means an odd number of crossings along a ray, decided exactly, whatever the winding.
std::vector<Index> points_inside(const Mesh& surface, std::span<const Vec3> points, double margin);

}  // namespace lissom
