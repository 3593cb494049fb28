// The table of elastic laws. CONTRIBUTING.md shows how to add one.
//
// A law is an energy per rest volume, zero at rest, in parts: `stretch_energy` of |F|^2 - 3, `volume_energy`
// of det F - 1 and, if it likes, `area_energy` of |cof F|^2 - 3. Each is templated on its scalar. Hessians
// differentiate them with dual numbers; stresses and the sweep use the law's closed-form slopes, which the
// tests hold to the duals.
#pragma once

#include <tuple>

#include "lissom/energy/mooney_rivlin.hpp"
#include "lissom/energy/neo_hookean.hpp"
#include "lissom/energy/smith.hpp"

namespace lissom {

using Laws = std::tuple<NeoHookean, Smith, MooneyRivlin>;

inline constexpr std::size_t law_count = std::tuple_size_v<Laws>;

/// Calls `use` with an object of the law's type.
template <std::size_t Row = law_count - 1, class Use>
LISSOM_INLINE auto with_law([[maybe_unused]] Law law, const Use& use) {
  if constexpr (Row > 0) {
    if (law != Law(Row)) return with_law<Row - 1>(law, use);
  }
  return use(std::tuple_element_t<Row, Laws>());
}

/// An energy per rest volume, and its derivative by F, the first Piola stress.
struct Stressed {
  double energy;
  Mat3 stress;
};

inline Stressed elastic_response(const Material& material, const Mat3& deformation) {
  const Mat3 areas = cofactor(deformation);
  const double stretch = squared_norm(deformation) - 3, growth = dot(areas.x, deformation.x) - 1;
  return with_law(material.law, [&](auto law) {
    const Moduli<double> moduli = moduli_of<double>(law, material);
    Stressed sum{law.stretch_energy(moduli, stretch) + law.volume_energy(moduli, growth),
                 2 * law.stretch_slopes(moduli, stretch).first * deformation +
                     law.volume_slopes(moduli, growth).first * areas};
    if constexpr (has_area<decltype(law)>) {
      const double area = squared_norm(areas) - 3;
      sum.energy += law.area_energy(moduli, area);
      sum.stress += 2 * law.area_slopes(moduli, area).first * area_direction(deformation);
    }
    return sum;
  });
}

}  // namespace lissom
