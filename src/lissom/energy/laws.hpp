// The table of elastic laws. CONTRIBUTING.md shows how to add one.
//
// A law is an energy per rest volume, zero at rest, in parts: `stretch_energy` of |F|^2 - 3, `volume_energy`
// of det F - 1 and, if it likes, `area_energy` of |cof F|^2 - 3. Each is templated on its scalar. Stresses
// and Hessians differentiate them with dual numbers; the sweep uses the law's closed-form slopes, which the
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

}  // namespace lissom
