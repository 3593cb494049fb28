#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

/// A servo that moves a rigid's centre along a direction, with no more than a given force. The direction is
/// fixed, or turns with the rigid's mount.
///
/// The batch's vertices are that centre, and perhaps that of a second rigid which is geared to move the
/// opposite way, as a gripper's other finger does. Each may push with the whole force. Its formulas are the
/// distance from the start, that force, and the shift of the gear's midpoint. Its constants are the unit
/// direction, and its history is how far the body is beyond that distance.
std::unique_ptr<Term> make_drive_term(const Model& model, const Topology& topology, const Batch& batch);

}  // namespace lissom
