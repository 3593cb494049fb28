#pragma once

#include "lissom/sim/integrator.hpp"

namespace lissom {

/// One of the solves that a static step took on the way to its equilibrium, or a dynamic step's
/// solve before a term's reset.
struct LoadIncrement {
  double fraction;  ///< of the way from the last step's loading to this one's
  Integrator integrator;
  State reached;  ///< its positions, friction states, history and time
};

}  // namespace lissom
