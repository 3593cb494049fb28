#pragma once

#include <filesystem>

#include "lissom/base/error.hpp"
#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// Whether the extension is that of a format that `read_mesh` knows.
bool is_mesh_file(const std::filesystem::path& path);

/// Reads a solid or a surface and mends its ordinary defects, with a note for each mend. Vertices and tets
/// keep the file's order, every vertex is used, and no tet is negative. Throws InputError.
Mesh read_mesh(const std::filesystem::path& path, Notes& notes);

/// `read_mesh` for a body: also refuses a surface, with advice on meshing it, and tets without volume.
Mesh read_solid(const std::filesystem::path& path, Notes& notes);

/// `read_mesh` for a film: a surface also loses its faces without area and its repeated ones, and each closed
/// part of it is wound outward. A solid comes as it is.
Mesh read_film(const std::filesystem::path& path, Notes& notes);

}  // namespace lissom
