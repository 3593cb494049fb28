#pragma once

#include "lissom/contact/start/piece.hpp"

namespace lissom::start {

/// A gap is has_direction at with this much to spare, so that rounding leaves it whole.
inline constexpr double with_spare = 1.001;

/// A short translation, along the axes in `freedom` and of at most `limit`, that takes the moving pieces from
/// where they are shifted to at least `gap` away from all the others. It is the shortest along the directions
/// tried: the normals of the faces that clash, a cube's 26, and ever closer neighbours of the best. Of two
/// opposite ways that are about as short, as off a sheet, it takes the one along `preferred`.
std::optional<Vec3> find_escape(std::span<const Piece* const> moving, std::span<const Piece* const> others,
                                const Vec3& freedom, double gap, double limit, const Vec3& preferred);

}  // namespace lissom::start
