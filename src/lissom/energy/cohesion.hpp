// The cohesive law of a bond, as a function of its opening s, whose direction does not matter.
#pragma once

#include <algorithm>

#include "lissom/math/dual.hpp"

namespace lissom {

/// The force rises in a line to `peak` at the onset, and falls in a line to nothing at `end`. The area under
/// it is peak x end / 2. Damage is the fraction of that work which has been spent: it follows the largest
/// opening so far, and below that the bond is a spring through the origin.
template <class S = double>
struct Cohesion {
  static constexpr double onset_fraction = 0.01;  ///< of `end`

  S peak{0};    ///< the strength times the area
  S end{1};     ///< twice the toughness over the strength
  S damage{0};  ///< before the step

  LISSOM_HD static Cohesion of(const S& toughness, const S& strength, const S& area, const S& damage) {
    return {strength * area, S(2) * toughness / strength, damage};
  }

  /// The opening beyond which damage grows.
  LISSOM_HD S reached() const { return end * (S(onset_fraction) + S(1 - onset_fraction) * damage); }

  /// Of the spring below that.
  LISSOM_HD S stiffness() const { return peak * (S(1) - damage) / reached(); }

  LISSOM_HD S damage_at(const S& opening) const {
    if (!(reached() < opening)) return damage;
    return std::clamp((opening / end - S(onset_fraction)) / S(1 - onset_fraction), damage, S(1));
  }

  /// The law that is left after this opening.
  LISSOM_HD Cohesion after(const S& opening) const { return {peak, end, damage_at(opening)}; }

  /// The work spent on damage so far.
  LISSOM_HD S dissipated() const { return peak * end * damage / S(2); }

  /// What a step minimises: the energy in the spring that is left, and the work spent on new damage.
  LISSOM_HD S energy(const S& opening) const {
    const Cohesion left = after(opening);
    return left.stiffness() * opening * opening / S(2) + (left.dissipated() - dissipated());
  }

  /// The force, which is the derivative of `energy`, over the opening.
  LISSOM_HD S secant(const S& opening) const { return after(opening).stiffness(); }
};

}  // namespace lissom
