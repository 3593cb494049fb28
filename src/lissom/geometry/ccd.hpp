// Continuous collision detection for two primitives whose corners move on straight lines.
#pragma once

#include <optional>

#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/lanes.hpp"

namespace lissom {

template <class S>
struct BasicPassage {
  Primitives primitives;
  BasicCorners<S> from, to;  ///< at times 0 and 1

  LISSOM_INLINE BasicCorners<S> at(const S& time) const {
    BasicCorners<S> corners;
    for (int i = 0; i < 4; ++i) corners[i] = choose(time == S(1), to[i], from[i] + time * (to[i] - from[i]));
    return corners;
  }
};
using Passage = BasicPassage<double>;

/// The time up to which the distance is certain to stay above `limit`, or nothing if it does so until `end`.
/// At that time the distance is within `slack` of the limit, unless the bound on the work came first.
/// A limit below the rounding of the coordinates is raised to it, and a start below the limit gives 0.
std::optional<double> time_of_approach(const Passage& passage, double limit, double slack, double end = 1);

}  // namespace lissom
