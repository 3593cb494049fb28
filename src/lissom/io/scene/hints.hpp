// What to say when a word is not one that we know.
#pragma once

#include "lissom/io/scene/keys.hpp"

namespace lissom::scene {

/// The advice that follows "unknown key": the key that was probably meant, here or at another level.
std::string key_hint(std::string_view unknown, const Key& map);

/// "there is no WHAT 'name'", with the nearest of the `known` names and the list of them.
std::string no_such(std::string_view what, std::string_view name, const std::vector<std::string>& known);

}  // namespace lissom::scene
