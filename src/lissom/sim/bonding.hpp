// Bonds within a step: their links, the growth of their damage, and their read-outs.
#pragma once

#include "lissom/model/state.hpp"
#include "lissom/sim/report.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// Appends a link for each bond point, in their order, and then one for each hinge of a seam. They have the
/// state's damage, and colliders their poses at `time`.
///
/// Every link begins as one that cannot soften. A broken bond has no force, so any guess that opens a
/// bond far enough is a minimum; the one that a real motion reaches is found by softening only the bonds that
/// a balance has overloaded.
void add_bond_links(const Model& model, const State& state, double time, Ties& ties);

/// Lets the links soften that this position opens beyond what they have reached. False if there are none.
bool soften_overloaded(const Model& model, const Field& position, Ties& ties);

/// Lets those soften that are damaged already. It is for a method that solves only once.
void soften_damaged(const Model& model, Ties& ties);

/// For each bond point, after a step that ends at this position.
std::vector<double> damage_at(const Model& model, const Field& position, const Ties& ties);

/// Fills in a report's bonds and their damage.
void read_bonds(const Model& model, const Field& position, const Ties& ties, StepReport& report);

}  // namespace lissom
