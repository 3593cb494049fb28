// Continuous collision detection for two primitives whose corners move on straight lines.
#pragma once

#include <optional>

#include "lissom/geometry/distance.hpp"

namespace lissom {

struct Passage {
  Primitives primitives;
  PairCorners from, to;  ///< at times 0 and 1

  PairCorners at(double time) const;
};

/// The time up to which the distance is certain to stay above `limit`, or nothing if it does so until `end`.
/// At that time the distance is within `slack` of the limit, unless the bound on the work came first.
/// A limit below the rounding of the coordinates is raised to it, and a start below the limit gives 0.
std::optional<double> time_of_approach(const Passage& passage, double limit, double slack, double end = 1);

}  // namespace lissom
