// The surfaces of a robot's links.
#pragma once

#include "lissom/geometry/mesh.hpp"
#include "lissom/model/motion.hpp"

namespace lissom::robot {

// Each is centred on the origin and wound outward, with its axis along z. The facets of a round one lie
// within it by 0.5 % of its radius, or by 1 % where it curves both ways.
Mesh box_surface(const Vec3& half_size);
Mesh cylinder_surface(double radius, double half_length);
Mesh capsule_surface(double radius, double half_length);
Mesh ellipsoid_surface(const Vec3& radii);

/// Multiplies each axis. A mirror image keeps its outside.
Mesh stretched(Mesh surface, const Vec3& factors);
Mesh posed(Mesh surface, const Pose& pose);

/// With fewer faces, none further than `tolerance` from what it stands for.
Mesh coarsened(const Mesh& surface, double tolerance);

/// One surface for shapes that move as one. Two that meet in a whole face become one shell, so that nothing
/// catches in the seam. Others stay as they are, and may overlap.
Mesh joined(std::span<const Mesh> surfaces);

}  // namespace lissom::robot
