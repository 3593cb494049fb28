// The translation of free bodies, which no change of shape can propose.
#pragma once

#include "lissom/solve/potential.hpp"

namespace lissom {

/// For each part, one Newton step on its translation along the axes on which nothing holds it, against its
/// inertia and its constraints. Parts that touch are solved for together. A carried part's step is at most
/// the larger of a cell and twice its way in this time step.
Field centroid_step(const Potential& potential, const Iterate& iterate);

}  // namespace lissom
