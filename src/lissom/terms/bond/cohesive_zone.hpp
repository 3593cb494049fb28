#pragma once

#include "lissom/base/error.hpp"
#include "lissom/terms/bond/bond.hpp"

namespace lissom {

/// A `coarse_bond` warning for each bond whose mesh cannot resolve the zone in which it softens. Such a bond
/// fails row by row, and takes more than its toughness.
std::vector<Warning> coarse_bond_warnings(const Model& model, std::span<const Bond> bonds);

}  // namespace lissom
