// The two halves of `load_scene`, for a caller who makes a document without a file, or loads one many times.
#pragma once

#include "lissom/io/scene/overrides.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// `read_document`, with advice for a mesh that is given in place of a scene.
Node read_scene(const std::filesystem::path& file);

/// Builds the scene of a document, whose files lie relative to `folder`. It leaves `root` translated,
/// overridden and checked. Throws InputError.
Scene load_document(Node& root, const std::filesystem::path& folder, std::span<const Override> overrides);

}  // namespace lissom::scene
