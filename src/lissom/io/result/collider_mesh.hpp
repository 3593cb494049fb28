#pragma once

#include "lissom/model/contact_options.hpp"

namespace lissom {

/// The colliders' surfaces as triangles, for drawing. A plane becomes a square that reaches well past `view`.
/// Spheres and capsules get coarser as they get many.
std::vector<Mesh> collider_meshes(std::span<const Collider> colliders, const Bounds& view);

}  // namespace lissom
