// Refuses a scene that cannot fit in memory, before its meshes are made.
#pragma once

#include <map>

#include "lissom/io/scene/document.hpp"

namespace lissom::scene {

/// The elements of the mesh files that have been read so far, by their paths in the scene.
using FileSizes = std::map<std::string, double>;

/// Counts boxes, sheets and arrays, and each body whose file is among `files`. Throws InputError.
void refuse_beyond_memory(const Node& root, const FileSizes& files);

}  // namespace lissom::scene
