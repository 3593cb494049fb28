// The Mooney-Rivlin law, with I1 = |F|^2, I2 = |cof F|^2 and J = det F:
//   psi = c10 (I1 - 3) + c01 (I2 - 3) - (2 c10 + 4 c01) (J - 1) + (lam + 2 c10)/2 (J - 1)^2.
// The last two terms make it free of stress at rest, with mu = 2 (c10 + c01) and lam at small strain. It is
// the incompressible law of data sheets where J = 1. It has no logarithm or negative power of J, so a tet may
// be inside out.
#pragma once

#include "lissom/energy/moduli.hpp"

namespace lissom {

struct MooneyRivlin {
  static constexpr std::string_view name = "mooney_rivlin";
  static constexpr std::array keys{
      LawKey{.name = "c10", .description = "Mooney-Rivlin's C10, which multiplies I1 - 3.", .shear_share = 2},
      LawKey{
          .name = "c01", .description = "Mooney-Rivlin's C01, which multiplies I2 - 3.", .shear_share = 2}};
  static constexpr bool linear_in_stretch = true;

  /// `shear` is 2 c10, and the one extra is c01.
  template <class S>
  LISSOM_INLINE static Moduli<S> moduli(const S& mu, const S& lam, const Extras<S>& extras) {
    const S shear = mu - S(2) * extras[0];
    return {shear, lam + shear, extras};
  }

  template <class S>
  LISSOM_INLINE static S stretch_energy(const Moduli<S>& moduli, const S& stretch) {
    return S(0.5) * moduli.shear * stretch;
  }

  template <class S>
  LISSOM_INLINE static S area_energy(const Moduli<S>& moduli, const S& area) {
    return moduli.extras[0] * area;
  }

  template <class S>
  LISSOM_INLINE static S volume_energy(const Moduli<S>& moduli, const S& dilation) {
    return dilation * (S(0.5) * moduli.bulk * dilation - moduli.shear - S(4) * moduli.extras[0]);
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> stretch_slopes(const Moduli<S>& moduli, const S& /*stretch*/) {
    return {S(0.5) * moduli.shear, S(0)};
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> area_slopes(const Moduli<S>& moduli, const S& /*area*/) {
    return {moduli.extras[0], S(0)};
  }

  template <class S>
  LISSOM_INLINE static Slopes<S> volume_slopes(const Moduli<S>& moduli, const S& dilation) {
    return {moduli.bulk * dilation - moduli.shear - S(4) * moduli.extras[0], moduli.bulk};
  }
};

}  // namespace lissom
