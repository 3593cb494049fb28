#pragma once

#include "lissom/base/error.hpp"
#include "lissom/model/model.hpp"

namespace lissom::scene {

/// Values that seem to be in different systems of units.
struct UnitDoubt {
  Warning warning;
  bool is_likely = false;  ///< otherwise an unusual scene that is right may look the same
};

/// At most one doubt for each body, and one on their sizes. Units are the user's own, so the only evidence is
/// the size of gravity and what real materials are like.
std::vector<UnitDoubt> unit_doubts(const Model& model);

}  // namespace lissom::scene
