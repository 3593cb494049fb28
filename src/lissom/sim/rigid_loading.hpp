// What a loading asks of the rigids.
#pragma once

#include "lissom/solve/potential.hpp"

namespace lissom {

/// Makes each rigid so stiff that the step's loads strain it by about a millionth, and that it gives a
/// ten-thousandth of what any soft body does. More would only lose digits. The inertia term must be set.
void stiffen_rigids(const State& start, const Loading& loading, Potential& potential);

}  // namespace lissom
