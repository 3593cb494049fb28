#pragma once

#include "lissom/geometry/cut.hpp"
#include "lissom/terms/bond/bond.hpp"

namespace lissom {

/// Gives a bond the points and the hinges that close a cut in a film, whose own faces the sides count
/// through. Each end of an edge stands for half its length times the thickness. The substrate is the side
/// that lies further along the axis which the seam faces most.
void close_seam(const Model& model, const Body& film, std::span<const SidePair> cuts, Bond& bond);

}  // namespace lissom
