#pragma once

#include "lissom/geometry/closure.hpp"
#include "lissom/io/scene/document.hpp"

namespace lissom::scene {

/// Says that the inside of the surface that `path` names is judged by its winding number.
std::string leak_note(const Node& path, const Mesh& surface);

}  // namespace lissom::scene
