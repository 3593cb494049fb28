// Coulomb's friction, as a function of the slip s since the contact last held.
#pragma once

#include "lissom/energy/barrier.hpp"

namespace lissom {

/// The force rises smoothly, as limit x y (2 - y) with y = s / stick distance, and stays at the limit beyond.
/// Slip is carried from step to step, up to `stick_distance`, so a stuck contact is a spring and does not
/// creep.
template <class T = double>
struct Friction {
  T limit{0};  ///< the coefficient times the normal force
  T stick_distance{1};

  template <class S>
  LISSOM_HD S energy(const S& slip) const {
    const S ratio = slip / S(stick_distance);
    if (value_of(ratio) >= 1) return S(limit) * (slip - S(stick_distance / 3));
    return S(limit * stick_distance) * ratio * ratio * (S(1) - ratio / S(3));
  }

  /// The closed form of `energy` and its derivatives.
  LISSOM_HD Curve at(double slip) const {
    const double ratio = std::min(slip / stick_distance, 1.0);
    return {energy(slip), limit * ratio * (2 - ratio), 2 * limit * (1 - ratio) / stick_distance};
  }

  /// The force over the slip, which is the stiffness across the direction of slip.
  LISSOM_HD T secant(const T& slip) const {
    return slip < stick_distance ? limit * (2 - slip / stick_distance) / stick_distance : limit / slip;
  }

  /// The slip at which the force is `force`, which must be below the limit.
  LISSOM_HD double slip_at(double force) const { return stick_distance * (1 - std::sqrt(1 - force / limit)); }
};

}  // namespace lissom
