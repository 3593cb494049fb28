// The entries of `robots`, each of which stands for plain entries: rigid bodies, joints and a frame.
#pragma once

#include "lissom/io/scene/keys.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// Takes a collider's `motion` and a body's `rotate`.
Key robot_keys(Key motion, Key rotate);

/// Adds those entries to a checked document, marked as defaults and checked too. Call it once the scene has
/// its options. Throws InputError.
void expand_robots(Node& root, const std::filesystem::path& folder, Scene& scene);

}  // namespace lissom::scene
