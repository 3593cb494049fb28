#pragma once

#include "lissom/contact/contact.hpp"
#include "lissom/model/pair_load.hpp"

namespace lissom {

/// One for each pair that presses at this time, and for each blow.
std::vector<PairLoad> pair_loads_of(const Contact& contact, double time);

}  // namespace lissom
