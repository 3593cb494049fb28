#pragma once

#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// Notes the first free solid that will strike a fixed plane in a step too long to resolve the blow.
void note_blunt_impacts(Scene& scene);

}  // namespace lissom::scene
