#pragma once

#include "lissom/solve/potential.hpp"

namespace lissom {

/// The sweeps that follow a coarse step from `iterate` to `position`, which is `fraction` of the whole step.
/// `excess` is the iterate's residual over the tolerance. Returns how many they were.
int smooth(Potential& potential, const Iterate& iterate, double excess, double fraction, Field& position);

}  // namespace lissom
