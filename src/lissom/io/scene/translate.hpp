#pragma once

#include "lissom/io/scene/document.hpp"

namespace lissom::scene {

/// How a scene was written: with a list of bodies, or with diff-vbd's one mesh and material.
enum class Form : std::uint8_t { bodies, diff_vbd };

/// Rewrites a scene in diff-vbd's form as one solid named `body`, with diff-vbd's defaults. Any other scene
/// is left alone.
Form translate(Node& root);

}  // namespace lissom::scene
