#pragma once

#include "lissom/model/state.hpp"

namespace lissom {

/// One of the solves that a static step took on the way to its equilibrium, or a dynamic step's
/// solve before a carrier was reset.
struct Waypoint {
  double share;        ///< of the way from the last step's loading to this one's
  double tether_time;  ///< that of `apply_loading_tethered`, or 0 without tethers
  State reached;       ///< its positions, grips, damage and time
};

}  // namespace lissom
