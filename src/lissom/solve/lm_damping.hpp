#pragma once

#include <algorithm>
#include "lissom/solve/tuning.hpp"

namespace lissom {

/// Inertia that only the matrix sees, as in Levenberg and Marquardt's method.
///
/// A Newton step that goes too far for its contacts' frozen geometry must be shortened. Shortening it as a
/// whole also leaves the stiff modes unsolved, and the iteration crawls. Damping shortens the soft ones
/// alone.
class LmDamping {
 public:
  /// In multiples of the true inertia.
  double weight() const { return weight_; }

  /// Learns from the fraction of its step that an iteration could take.
  void adapt(double fraction, bool may_grow) {
    if (fraction < tuning::damp_below && may_grow)
      weight_ = std::min(4 * (1 + weight_) - 1, tuning::most_damping);
    if (fraction >= tuning::undamp_above) weight_ = std::max((1 + weight_) / 2 - 1, 0.0);
  }

 private:
  double weight_ = 0;
};

}  // namespace lissom
