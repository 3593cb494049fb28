#pragma once

#include "lissom/contact/contact.hpp"

namespace lissom {

/// How far friction has turned, set in or let go between two states, as a share of the normal forces on the
/// body where that is most. It is 0 under proportional loading and in a steady slide, where the end of a path
/// says all about it.
double friction_change(const Contact& contact, std::span<const FrictionState> before,
                       std::span<const FrictionState> after);

}  // namespace lissom
