#pragma once

#include "lissom/sim/landings.hpp"

namespace lissom {

/// Newton's law of impact among rigid bodies. Follows a stage of implicit Euler, which has stopped them or
/// begun to. It changes the velocities until each hard pair parts at its restitution times the speed with
/// which it met, with Coulomb's friction. The impulses become the contact's `blows`, and the iterate's
/// reactions.
///
/// False if no pair would rebound with more than the `negligible` energy.
bool rebound(Potential& potential, const Landings& landings, double negligible, Iterate& iterate,
             Field& velocity);

}  // namespace lissom
