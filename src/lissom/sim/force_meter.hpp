#pragma once

#include <numbers>

#include "lissom/sim/outputs.hpp"

namespace lissom {

/// By which a substep of second order misses the mean of a quantity, from its values at the start, after this
/// `fraction` of the substep, and at the end. For a parabola that is (sqrt 2 - 4/3) h^2 / 2 of its curvature.
template <class T>
T error_of_mean(const std::array<T, 3>& values, double fraction) {
  return (std::numbers::sqrt2 - 4.0 / 3) / (fraction * (1 - fraction)) *
         (values[1] - values[0] - fraction * (values[2] - values[0]));
}

struct ForceError {
  double error = 0;  ///< the most that a substep's mean of any read-out force may be off
  double scale = 0;  ///< the largest of those forces, or the bodies' weight
};

/// A body that rings on its supports shows in their forces, however little energy that has.
class ForceMeter {
 public:
  /// The model must outlive it.
  explicit ForceMeter(const Model& model);

  /// Its last two arguments are those of `error_of_mean`.
  ForceError error_of(const State& state, const Vec3& gravity, const std::array<Forces, 3>& forces,
                      double fraction) const;

 private:
  std::vector<Output> outputs_;
  double mass_;
};

}  // namespace lissom
