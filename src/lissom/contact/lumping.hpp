#pragma once

#include <span>

#include "lissom/energy/constraint.hpp"

namespace lissom {

/// Lumps contacts that are nearly the same into one constraint of their summed strength. Where two layers lie
/// mesh on mesh, dozens of pairs meet at each vertex, and a minimiser need not solve for each.
///
/// `loose_forces` gets what makes the lumps' forces add up to the constraints' own, so a balance is kept
/// exactly. Both lists are left empty if that would not halve the constraints.
void lump_constraints(std::span<const Constraint> constraints, Index vertex_count,
                      std::vector<Constraint>& lumps, std::vector<std::pair<Index, Vec3>>& loose_forces);

}  // namespace lissom
