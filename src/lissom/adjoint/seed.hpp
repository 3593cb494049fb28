#pragma once

#include "lissom/sim/report.hpp"

namespace lissom {

/// The derivatives of a loss by what one step gave: its state, and its report's read-outs. A member that is
/// empty counts as zero; any other has the size that it has in the state or the report.
struct Seed {
  Field position, velocity;
  std::vector<Wrench> reactions;
  std::vector<Wrench> colliders;  ///< by the total of each of `collider_loads`
  std::vector<Wrench> rigids;     ///< by the total of the `material` of each of `rigid_loads`
  std::vector<Wrench> bonds, sensors;
  std::vector<double> outputs;
};

}  // namespace lissom
