// From a checked `material` key to a solid's constants. Each function throws InputError.
#pragma once

#include "lissom/io/scene/document.hpp"
#include "lissom/model/material.hpp"

namespace lissom::scene {

/// A body's. An array gives the value of `tet`.
Material solid_material(const Node& material, std::size_t tet = 0);

/// That of a region within a body whose key is `of_body`, which gave `base`. What it leaves out is the
/// body's.
Material region_material(const Node& material, const Node& of_body, const Material& base);

/// Whether only the laws that have constants of their own read this key.
bool is_law_key(std::string_view name);

}  // namespace lissom::scene
