// The one table of a scene's keys. The check, the overrides, the hints and the JSON Schema all read it.
#pragma once

#include "lissom/io/scene/key.hpp"

namespace lissom::scene {

inline constexpr int format_version = 1;

// As a scene writes them, in the order of `Wrinkling` and of `Limiter::Kind`.
inline constexpr std::array<std::string_view, 3> wrinkling_names{"auto", "always", "never"};
inline constexpr std::array<std::string_view, 2> limiter_names{"stress", "projection"};

/// The top of the table.
const Key& scene_keys();

}  // namespace lissom::scene
