#pragma once

#include "lissom/sim/report.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// Adds to the rigids' loads what is attached to them, and lists those that are strained.
void read_rigids(const Potential& potential, const Iterate& iterate, StepReport& report);

/// Fills in its sensors, from the loads that it already has.
void read_sensors(const Model& model, const Loading& loading, const Field& position, StepReport& report);

/// Whether it has been forced out of shape.
bool is_strained(const Model& model, const Rigid& rigid, const Field& position);

}  // namespace lissom
