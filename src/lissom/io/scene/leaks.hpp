#pragma once

#include "lissom/geometry/closure.hpp"
#include "lissom/io/scene/document.hpp"

namespace lissom::scene {

/// Says that the inside of an entry's surface, from a file or given in place, is judged by its winding
/// number.
std::string leak_note(const Node& entry, const Mesh& surface);

}  // namespace lissom::scene
