#pragma once

#include "lissom/base/error.hpp"
#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// A mesh from its points and the corners of its tets or triangles, `width` for each. It is mended as a
/// file's is, but keeps its numbering: where a mend would drop a vertex, or a tet is flat, it throws
/// InputError.
Mesh mesh_from_arrays(const Field& vertices, std::span<const Index> corners, std::size_t width, bool is_film,
                      Notes& notes);

}  // namespace lissom
