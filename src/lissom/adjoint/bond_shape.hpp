#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/adjoint/sensitivity.hpp"

namespace lissom {

bool is_bonded(const Model& model, const Body& body);

/// As `Sensitivity::through_bonds`.
Field by_bond_shape(const Cotangents& found, const Body& body, const Sensitivity::Reload& reload);

}  // namespace lissom
