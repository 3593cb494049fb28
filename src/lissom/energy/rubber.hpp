// The rubber laws of data sheets. With J = det F, I1 = J^(-2/3) |F|^2 and I2 = J^(-4/3) |cof F|^2, each is
//   psi = W(I1 - 3, I2 - 3) + K/2 (J - 1)^2,
// where K is the bulk modulus. A law gives W as its `distortion_energy`.
#pragma once

#include <string_view>

#include "lissom/energy/law_keys.hpp"
#include "lissom/energy/moduli.hpp"

namespace lissom {

struct Rubber {
  /// `shear` is mu, and `bulk` is K.
  template <class S>
  LISSOM_INLINE static Moduli<S> moduli(const S& mu, const S& lam, const Extras<S>& extras) {
    return {mu, lam + S(2.0 / 3) * mu, extras};
  }
};

/// W = c10 (I1 - 3) + c01 (I2 - 3).
struct MooneyRivlin : Rubber {
  static constexpr std::string_view name = "mooney_rivlin";
  static constexpr std::array keys{
      LawKey{.name = "c10", .description = "A rubber's C10, which multiplies I1 - 3.", .shear_share = 2},
      LawKey{.name = "c01",
             .description = "Mooney-Rivlin's C01, which multiplies I2 - 3.",
             .shear_share = 2,
             .sign = LawKey::Sign::not_negative}};

  template <class S>
  LISSOM_INLINE static S distortion_energy(const Moduli<S>& moduli, const S& first, const S& second) {
    return S(0.5) * moduli.shear * first + moduli.extras[0] * (second - first);
  }
};

/// W = c10 (I1 - 3) + c20 (I1 - 3)^2 + c30 (I1 - 3)^3.
struct Yeoh : Rubber {
  static constexpr std::string_view name = "yeoh";
  static constexpr std::array keys{MooneyRivlin::keys[0],
                                   LawKey{.name = "c20",
                                          .description = "Yeoh's C20, which multiplies (I1 - 3)^2.",
                                          .sign = LawKey::Sign::any,
                                          .fallback = 0},
                                   LawKey{.name = "c30",
                                          .description = "Yeoh's C30, which multiplies (I1 - 3)^3.",
                                          .sign = LawKey::Sign::any,
                                          .fallback = 0}};

  template <class S>
  LISSOM_INLINE static S distortion_energy(const Moduli<S>& moduli, const S& first, const S& /*second*/) {
    return first * (S(0.5) * moduli.shear + first * (moduli.extras[0] + first * moduli.extras[1]));
  }
};

}  // namespace lissom
