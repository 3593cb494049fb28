// The compressible neo-Hookean law (Ciarlet 1988):
//   psi = mu/2 (I - 3) - mu ln J + lam/2 (J - 1)^2,   I = |F|^2,   J = det F.
// It is written as the stable law less mu (ln J - (J - 1) + (J - 1)^2/2). Under a negative lam that part has
// the factor mu + lam, which keeps the energy bounded below.
#pragma once

#include <cmath>

#include "lissom/energy/stable_neo_hookean.hpp"
#include "lissom/math/choose.hpp"

namespace lissom {

struct NeoHookean : StableNeoHookean {
  static constexpr Law id = Law::neo_hookean;
  static constexpr std::string_view name = "neo_hookean";
  static constexpr bool quadratic_in_volume = false;

  template <class S>
  LISSOM_INLINE static S volume_energy(const Moduli<S>& moduli, const S& dilation) {
    return StableNeoHookean::volume_energy(moduli, dilation) -
           lesser(moduli.shear, moduli.bulk) * log_remainder(dilation);
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> volume_slopes(const Moduli<S>& moduli, const S& dilation) {
    const S volume = S(1) + dilation, kept = greater(volume, S(crushed_volume));
    const S weight = lesser(moduli.shear, moduli.bulk), rest = moduli.bulk - weight,
            curvature = weight / (kept * kept);
    return {rest * dilation + (weight - moduli.shear) + curvature * (volume - S(2) * kept), rest + curvature};
  }

 private:
  // ln(1 + d) - d + d^2/2. Its series is right to 2e-14 up to an eighth, at a fraction of a logarithm's cost.
  template <class S>
  LISSOM_INLINE static S log_remainder(const S& d) {
    using std::log;
    const S square = d * d;
    if (in_any_lane(S(1.0 / 64) < square)) {
      const S volume = greater(S(1) + d, S(crushed_volume)), below = (S(1) + d - volume) / volume;
      return log(volume) + below - d + S(0.5) * (square - below * below);
    }
    S odd(1.0 / 13), even(0);
    for (int power = 11; power >= 3; power -= 2) {
      odd = odd * square + S(1.0 / power);
      even = even * square + S(1.0 / (power + 1));
    }
    return square * (d * odd - square * even);
  }
};

}  // namespace lissom
