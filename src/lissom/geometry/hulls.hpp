#pragma once

#include <span>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The convex hull of some points at the start and at the end of a move.
struct SweptHull {
  std::span<const Vec3> from, to;
};

/// True only if a slab of this width lies between the two. It may miss one that barely fits.
bool are_apart(const SweptHull& first, const SweptHull& second, double width);

}  // namespace lissom
