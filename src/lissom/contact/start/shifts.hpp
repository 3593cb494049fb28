#pragma once

#include "lissom/contact/start/piece.hpp"

namespace lissom::start {

/// Demands that normal . (first's shift - second's shift) be at least `least`. The two have different
/// leaders.
struct Demand {
  Index first, second;
  Vec3 normal;
  double least;
};

/// Gives the pieces the shifts of least squared length that meet the demands to within `tolerance`. Returns
/// the indices of those that work against each other, as on a part between two jaws; if there are any, the
/// shifts mean nothing.
std::vector<Index> solve_shifts(std::span<const Demand> demands, double tolerance, std::span<Piece> pieces);

}  // namespace lissom::start
