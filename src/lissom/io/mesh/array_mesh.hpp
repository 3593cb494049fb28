#pragma once

#include "lissom/base/error.hpp"
#include "lissom/io/mesh/body_mesh.hpp"

namespace lissom {

/// A mesh from its points and the nodes of its triangles or tets: `width` is 3, 4, or 10 in VTK's order. It
/// is mended as a file's is, but only a weld may change its numbering: where another mend would drop a
/// vertex, or a tet is flat, it throws InputError.
BodyMesh mesh_from_arrays(const Field& vertices, std::span<const Index> corners, std::size_t width,
                          const MeshOptions& options, Notes& notes);

}  // namespace lissom
