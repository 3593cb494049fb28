#pragma once

#include "lissom/contact/contact.hpp"

namespace lissom {

/// A substep of second order may end with a velocity that has turned back while its slip has not, so that
/// friction has acted past the stop. This is the most that it adds to the mean force between two objects.
double friction_overshoot(const Contact& contact, const State& start, const State& end);

}  // namespace lissom
