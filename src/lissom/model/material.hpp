#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lissom {

enum class Law : std::uint8_t { neo_hookean, smith };

/// The name of each law in a scene, in the order of `Law`.
inline constexpr std::array<std::string_view, 2> law_names{"neo_hookean", "smith"};

struct Material {
  Law law = Law::neo_hookean;
  double mu = 0;  ///< Lame constants: the small-strain moduli, under either law
  double lam = 0;
  double density = 0;
  double damping = 0;  ///< shear viscosity: the viscous stress is 2 x damping x strain rate

  static Material from_young(double young, double poisson, double density) {
    return {.mu = young / (2 * (1 + poisson)),
            .lam = young * poisson / ((1 + poisson) * (1 - 2 * poisson)),
            .density = density};
  }
  double young() const { return mu * (3 * lam + 2 * mu) / (lam + mu); }
  double poisson() const { return lam / (2 * (lam + mu)); }
};

}  // namespace lissom
