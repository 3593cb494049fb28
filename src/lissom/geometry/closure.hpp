// Whether a surface has an inside.
#pragma once

#include "lissom/geometry/mesh.hpp"

namespace lissom {

enum class Closure : std::uint8_t {
  closed,  ///< every edge has an even number of faces
  leaky,   ///< meant to be closed: it has only cracks, pinholes, inner walls and single missing triangles
  vessel,  ///< it surrounds a space that has a real opening, as a box without a lid does
  sheet,   ///< it surrounds none: a floor or a shallow bowl
};

/// A surface surrounds a space if, from its mean point, it fills over half of the view to one side. A pinhole
/// spans under a hundredth of the side of a cube as large as that space.
Closure closure_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

}  // namespace lissom
