#pragma once

#include "lissom/model/scene.hpp"

namespace lissom {

/// Reads a YAML or JSON scene in either form, with its meshes. Each override is "PATH=VALUE", with a
/// parameter path and a YAML value, and is checked as the file's own keys are. Throws InputError.
Scene load_scene(const std::filesystem::path& file, std::span<const std::string> overrides = {},
                 Defaults defaults = Defaults::present);

}  // namespace lissom
