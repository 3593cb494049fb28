#pragma once

#include "lissom/contact/detector.hpp"
#include "lissom/energy/step_filter.hpp"

namespace lissom {

/// The filter by continuous collision detection. It shortens the move, each point's along its own line, until
/// the straight path from `from` to `to` leaves every pair about `kept` of its gap or more. A point that it
/// does not hold back keeps its bits. `impacts` are those of the move as it was proposed; if there are none,
/// `to` is unchanged. Otherwise `shares` tells for each point how much of its move is left. Colliders that
/// move on the path are held back like bodies. A pair that would be hit at a gap under `least_gap` stays
/// where it is.
void filter_move(const ContactSurface& surface, Detector& detector, FilterScope scope, double kept,
                 const Field& from, Field& to, std::vector<Impact>& impacts, std::vector<double>& shares,
                 double least_gap = 0);

}  // namespace lissom
