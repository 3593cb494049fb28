#include "lissom/io/mesh/array_mesh.hpp"

#include "lissom/io/mesh/mend.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom {

BodyMesh mesh_from_arrays(const Field& vertices, std::span<const Index> corners, std::size_t width,
                          const MeshOptions& options, Notes& notes) {
  using namespace mesh_io;
  try {
    Draft draft;
    draft.options = options;
    draft.keeps_numbers = true;
    for (const Vec3& point : vertices) draft.add_vertex(std::ssize(draft.vertices), point);
    for (std::size_t first = 0; first < corners.size(); first += width) {
      draft.add_cell(std::ssize(draft.shapes), width == 4 ? Shape::tet : Shape::triangle,
                     corners.subspan(first, width));
    }
    Mending mending = mend(draft);
    if (!mending.flat_tets.empty())
      reject("{}; mesh the shape again, or optimise the mesh", mending.flat_tets);
    const std::size_t used = std::max(mending.mesh.vertices.size(), mending.details.welded_numbers.size());
    if (used != vertices.size()) {
      reject(
          "only {} of its {} vertices are corners of elements; remove the others, and renumber the elements",
          used, vertices.size());
    }
    notes.insert(notes.end(), draft.notes.begin(), draft.notes.end());
    return {std::move(mending.mesh), std::move(mending.details)};
  } catch (const Defect& defect) {
    throw InputError(defect.what());
  }
}

}  // namespace lissom
