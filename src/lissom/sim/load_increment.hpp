#pragma once

#include "lissom/model/loading.hpp"
#include "lissom/sim/integrator.hpp"

namespace lissom {

/// One of the solves that a static step took on the way to its equilibrium, or a stage of a dynamic step.
struct LoadIncrement {
  LoadShares shares;  ///< of the way from the last step's loading to this one's; all of it for a stage
  Integrator integrator;
  State reached;  ///< its positions, friction states, history and time; a stage's velocities too
  Field solved;   ///< of a stage, if a term has reset its positions since
};

}  // namespace lissom
