// What `lissom check` says of a mesh or a scene, and `lissom schema` of all scenes.
#pragma once

#include "lissom/model/scene.hpp"

namespace lissom {

enum class Style : std::uint8_t { text, json };

/// Counts, volume, extent, quality and groups, with the notes that reading it gave.
std::string describe_mesh(const Mesh& mesh, const Notes& notes, Style style);

/// The same for each body, with masses, regions, what each selector picks, fixtures, loads, notes, warnings
/// and every doubt on units, likely or not.
std::string describe_scene(const Scene& scene, Style style);

/// The JSON Schema (draft 7) of a scene, made from the table of keys that the loader checks.
std::string scene_schema();

}  // namespace lissom
