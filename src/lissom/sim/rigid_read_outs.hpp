#pragma once

#include "lissom/sim/loading.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

/// Fills in a report's loads on rigids, the readings of drives, and the rigids that are out of shape.
void read_rigids(const Potential& potential, const Loading& loading, const Iterate& iterate,
                 StepReport& report);

/// Fills in its sensors, from the loads that it already has.
void read_sensors(const Model& model, const Loading& loading, const Field& position, StepReport& report);

}  // namespace lissom
