// What a loading asks of the rigids.
#pragma once

#include "lissom/sim/loading.hpp"

namespace lissom {

/// Makes each rigid so stiff that the step's loads strain it by about a millionth, and that it gives a
/// ten-thousandth of what any soft body does. More would only lose digits. The anchors must be set.
void stiffen_rigids(const Loading& loading, Potential& potential);

/// A link for each drive, in their order, and then one for each gear. The rigids must be stiffened.
std::vector<Link> drive_links(const Loading& loading, const Potential& potential);

}  // namespace lissom
