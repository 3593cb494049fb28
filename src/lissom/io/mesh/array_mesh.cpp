#include "lissom/io/mesh/array_mesh.hpp"

#include <functional>

#include "lissom/io/mesh/repair.hpp"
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
      draft.add_cell(std::ssize(draft.shapes), width == 3 ? Shape::triangle : Shape::tet,
                     corners.subspan(first, width));
    }
    Index corner_end = 0;
    for (const QuadraticTet& tet : draft.quadratic_tets) {
      const Index last_corner = *std::max_element(tet.nodes.begin(), tet.nodes.begin() + 4);
      corner_end = std::max(corner_end, last_corner + 1);
    }
    if (std::any_of(draft.is_midside.begin(), draft.is_midside.begin() + corner_end, std::identity()))
      reject(
          "a mid-edge node comes before a corner; list the corners first, so that they keep their numbers");
    Repair repair = remedy(draft);
    if (!repair.flat_tets.empty()) reject("{}; mesh the shape again, or optimise the mesh", repair.flat_tets);
    const std::size_t used = std::max(repair.mesh.vertices.size(), repair.details.welded_numbers.size()) +
                             std::size_t(std::count(draft.is_midside.begin(), draft.is_midside.end(), true));
    if (used < vertices.size()) {
      reject(
          "only {} of its {} vertices are corners of elements; remove the others, and renumber the elements",
          used, vertices.size());
    }
    notes.insert(notes.end(), draft.notes.begin(), draft.notes.end());
    return {std::move(repair.mesh), std::move(repair.details)};
  } catch (const Defect& defect) {
    throw InputError(defect.what());
  }
}

}  // namespace lissom
