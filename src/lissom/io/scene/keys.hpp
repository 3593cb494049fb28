// The one table of a scene's keys. The check, the overrides, the hints and the JSON Schema all read it.
#pragma once

#include "lissom/io/scene/key.hpp"

namespace lissom::scene {

inline constexpr int format_version = 1;

/// The top of the table.
const Key& scene_keys();

}  // namespace lissom::scene
