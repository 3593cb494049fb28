// The table of elastic laws.
//
// A law is an energy per rest volume, zero at rest, in two parts: `stretch_energy` of |F|^2 - 3 and
// `volume_energy` of det F - 1. Both are templated on their scalar. Stresses and Hessians differentiate
// them with dual numbers; the sweep uses the law's closed-form slopes, which the tests hold to the duals.
#pragma once

#include "lissom/energy/neo_hookean.hpp"
#include "lissom/energy/smith.hpp"

namespace lissom {

/// Calls `use` with an object of the law's type.
template <class Use>
LISSOM_INLINE auto with_law(Law law, const Use& use) {
  if (law == Smith::id) return use(Smith());
  return use(NeoHookean());
}

}  // namespace lissom
