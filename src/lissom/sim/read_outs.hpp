#pragma once

#include "lissom/sim/report.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// The tets whose volume is not positive at some point, ascending.
std::vector<Index> inverted_tets(const Model& model, const Field& position);

/// Fills in a report's reactions, contact loads, elastic energy and inverted tets. A reaction is a sum of the
/// very gradient that was minimised, so it includes the weight and the inertia of the held vertices.
void read_out(const Potential& potential, const Loading& loading, const Iterate& iterate, StepReport& report);

}  // namespace lissom
