// The stable Neo-Hookean law without the log term:
//   psi = mu/2 (I - 3) - mu (J - 1) + (lam + mu)/2 (J - 1)^2,   I = |F|^2,   J = det F.
// Nothing in it resists J = 0, so a hard squeeze flattens it.
#pragma once

#include "lissom/energy/moduli.hpp"

namespace lissom {

struct StableNeoHookean {
  static constexpr Law id = Law::stable_neo_hookean;
  static constexpr std::string_view name = "stable_neo_hookean";
  /// The stretch part is then a Laplacian: a sum over edges.
  static constexpr bool linear_in_stretch = true;
  /// The whole energy is then exactly quadratic in any one vertex.
  static constexpr bool quadratic_in_volume = true;

  template <class S>
  LISSOM_HD static Moduli<S> moduli(const S& mu, const S& lam) {
    return {mu, lam + mu};
  }

  template <class S>
  LISSOM_INLINE static S stretch_energy(const Moduli<S>& moduli, const S& stretch) {
    return S(0.5) * moduli.shear * stretch;
  }

  template <class S>
  LISSOM_INLINE static S volume_energy(const Moduli<S>& moduli, const S& dilation) {
    return dilation * (S(0.5) * moduli.bulk * dilation - moduli.shear);
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> stretch_slopes(const Moduli<S>& moduli, const S& /*stretch*/) {
    return {S(0.5) * moduli.shear, S(0)};
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> volume_slopes(const Moduli<S>& moduli, const S& dilation) {
    return {moduli.bulk * dilation - moduli.shear, moduli.bulk};
  }
};

}  // namespace lissom
