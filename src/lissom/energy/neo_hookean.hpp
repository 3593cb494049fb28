// The stable Neo-Hookean law without the log term:
//   psi = mu/2 (I - 3) - mu (J - 1) + (lam + mu)/2 (J - 1)^2,   I = |F|^2,   J = det F.
#pragma once

#include "lissom/energy/moduli.hpp"

namespace lissom {

struct NeoHookean {
  static constexpr Law id = Law::neo_hookean;
  static constexpr std::string_view name = "neo_hookean";
  /// The stretch part is then a Laplacian, and the energy is exactly quadratic in any one vertex.
  static constexpr bool linear_in_stretch = true;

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
