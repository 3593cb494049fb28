#include "lissom/io/mesh/array_mesh.hpp"

#include "lissom/io/mesh/mend.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom {

Mesh mesh_from_arrays(const Field& vertices, std::span<const Index> corners, std::size_t width, bool is_film,
                      Notes& notes) {
  using namespace mesh_io;
  try {
    Draft draft;
    draft.is_film = is_film;
    for (const Vec3& point : vertices) draft.add_vertex(std::ssize(draft.vertices), point);
    for (std::size_t first = 0; first < corners.size(); first += width) {
      draft.add_cell(std::ssize(draft.shapes), width == 4 ? Shape::tet : Shape::triangle,
                     corners.subspan(first, width));
    }
    Mending mending = mend(draft);
    if (!mending.flat_tets.empty())
      reject("{}; mesh the shape again, or optimise the mesh", mending.flat_tets);
    if (mending.mesh.vertices.size() != vertices.size()) {
      reject(
          "only {} of its {} vertices are corners of elements; remove the others, and renumber the elements",
          mending.mesh.vertices.size(), vertices.size());
    }
    notes.insert(notes.end(), draft.notes.begin(), draft.notes.end());
    return std::move(mending.mesh);
  } catch (const Defect& defect) {
    throw InputError(defect.what());
  }
}

}  // namespace lissom
