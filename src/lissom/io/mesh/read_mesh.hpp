#pragma once

#include <filesystem>

#include "lissom/base/error.hpp"
#include "lissom/io/mesh/body_mesh.hpp"

namespace lissom {

/// Whether the extension is that of a format that `read_mesh` knows.
bool is_mesh_file(const std::filesystem::path& path);

/// Reads a solid or a surface and mends its ordinary defects, with a note for each mend. Vertices and tets
/// keep the file's order, every vertex is used, and no tet is negative. Throws InputError.
Mesh read_mesh(const std::filesystem::path& path, Notes& notes);

/// `read_mesh` for a body. A solid must have tets, each with a volume. A film's surface is welded along its
/// seams, loses its faces without area and its repeated ones, and has each closed part wound outward. Both
/// must have the file's constraints.
BodyMesh read_body(const std::filesystem::path& path, const MeshOptions& options, Notes& notes);

inline Mesh read_solid(const std::filesystem::path& path, Notes& notes) {
  return read_body(path, {.use = MeshOptions::Use::solid}, notes).mesh;
}

}  // namespace lissom
