#pragma once

#include "lissom/io/scene/document.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// Each value that the user gave in a checked document. Two spellings of a number read alike, and an array
/// reads as its checksum.
std::vector<Setting> settings_of(const Node& root);

}  // namespace lissom::scene
