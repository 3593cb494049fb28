// The stable Neo-Hookean law with the log term (Smith, de Goes and Kim, 2018):
//   psi = m/2 (I - 3 - ln((I + 1)/4)) - 3m/4 (J - 1) + l/2 (J - 1)^2,   m = 4 mu/3,   l = lam + 5 mu/6.
#pragma once

#include "lissom/energy/moduli.hpp"

namespace lissom {

struct Smith {
  static constexpr Law id = Law::smith;
  static constexpr std::string_view name = "smith";
  static constexpr bool linear_in_stretch = false;
  static constexpr bool quadratic_in_volume = true;

  template <class S>
  LISSOM_HD static Moduli<S> moduli(const S& mu, const S& lam) {
    return {S(4.0 / 3) * mu, lam + S(5.0 / 6) * mu};
  }

  template <class S>
  LISSOM_INLINE static S stretch_energy(const Moduli<S>& moduli, const S& stretch) {
    using std::log;
    return S(0.5) * moduli.shear * (stretch - log(S(1) + S(0.25) * stretch));
  }

  template <class S>
  LISSOM_INLINE static S volume_energy(const Moduli<S>& moduli, const S& dilation) {
    return dilation * (S(0.5) * moduli.bulk * dilation - S(0.75) * moduli.shear);
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> stretch_slopes(const Moduli<S>& moduli, const S& stretch) {
    const S reciprocal = S(1) / (stretch + S(4));
    const S half = S(0.5) * moduli.shear;
    return {half - half * reciprocal, half * reciprocal * reciprocal};
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> volume_slopes(const Moduli<S>& moduli, const S& dilation) {
    return {moduli.bulk * dilation - S(0.75) * moduli.shear, moduli.bulk};
  }
};

}  // namespace lissom
