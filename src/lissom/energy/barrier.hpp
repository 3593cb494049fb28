// The law of normal contact, as a function of the gap g.
#pragma once

#include "lissom/math/dual.hpp"

namespace lissom {

/// An energy of one variable with its first two derivatives.
struct Curve {
  double value = 0, slope = 0, curvature = 0;
};

/// The log barrier: force x range x (1 - x)^2 (-ln x) for x = g / range < 1, and nothing beyond.
/// With `penalty` it is force x range x (1 - x)^2 / 2, and the barrier only guards the last tenth of the gap.
struct Barrier {
  double range = 1;
  double force = 0;  ///< the stiffness, which is a pressure, times the area that the contact stands for
  bool penalty = false;

  /// For 0 < gap < range.
  template <class S>
  S energy(const S& gap) const {
    using std::log;
    const S ratio = gap / S(range), depth = S(1) - ratio;
    if (!penalty) return S(-force * range) * depth * depth * log(ratio);
    const S soft = S(force * range / 2) * depth * depth;
    if (value_of(ratio) >= inner) return soft;
    const S inner_depth = S(1) - ratio / S(inner);
    return soft - S(force * range * inner) * inner_depth * inner_depth * log(ratio / S(inner));
  }

  /// The closed form of `energy` and its derivatives, for any positive gap.
  Curve at(double gap) const {
    if (gap >= range) return {};
    if (!penalty) return logarithmic(gap, range);
    const double depth = 1 - gap / range;
    const Curve wall = gap < inner * range ? logarithmic(gap, inner * range) : Curve();
    return {wall.value + force * range * depth * depth / 2, wall.slope - force * depth,
            wall.curvature + force / range};
  }

 private:
  static constexpr double inner = 0.1;

  Curve logarithmic(double gap, double reach) const {
    const double ratio = gap / reach, depth = 1 - ratio, logarithm = -std::log(ratio),
                 relative = depth / ratio;
    return {force * reach * depth * depth * logarithm, -force * depth * (2 * logarithm + relative),
            force / reach * (2 * logarithm + relative * (4 + relative))};
  }
};

}  // namespace lissom
