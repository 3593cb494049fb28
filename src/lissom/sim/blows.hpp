// Impacts that are about as fast as sound in a solid, and over within one step.
//
// Such a shock crushes elements flat before the body moves, however short the substeps. What a step can show
// of it is the impulse, so that is found as between rigid bodies, and changes the velocities before the
// solve.
#pragma once

#include "lissom/contact/contact.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

struct Blows {
  std::vector<Blow> pairs;
  Field moves;  ///< by which they shift where each vertex of a free part would coast to
  Field loads;  ///< on the vertices that are driven
  Index body;   ///< the solid that would have been crushed
};

/// Those that keep the impacts of a substep's guess from happening, if any is a shock. `goal` is where the
/// vertices would go unhindered, and `dt` the whole step.
std::optional<Blows> find_blows(Potential& potential, const Field& goal, double dt);

}  // namespace lissom
