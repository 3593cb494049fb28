// What may be amiss in a scene that is valid.
#pragma once

#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// Values that seem to be in different systems of units.
struct UnitWarning {
  Warning warning;
  bool is_likely = false;  ///< otherwise an unusual scene that is right may look the same
};

/// At most one doubt for each body, and one on their sizes. Units are the user's own, so the only evidence is
/// the size of gravity and what real materials are like.
std::vector<UnitWarning> unit_warnings(const Model& model);

/// Notes the first free solid that will strike a fixed plane in a step too long to resolve the blow.
void note_blunt_impacts(Scene& scene);

}  // namespace lissom::scene
