#include "lissom/io/mesh/repair.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "lissom/io/mesh/text.hpp"
#include "lissom/io/mesh/weld.hpp"

namespace lissom::mesh_io {
namespace {

template <class Visit>
void for_each_corner(Mesh& mesh, const Visit& visit) {
  for (Tet& tet : mesh.tets) std::ranges::for_each(tet, visit);
  for (Triangle& triangle : mesh.triangles) std::ranges::for_each(triangle, visit);
}

// Faces, lines and points that lie on the mesh only mark parts of it. Those that do not are lost.
void note_loose_cells(Draft& draft, const Repair& repair, int dimension, std::span<const Index> new_index) {
  const auto is_unused = [&](Index vertex) { return new_index[repair.welded_to[vertex]] < 0; };
  std::vector<std::int64_t> loose;
  for (Index cell = 0; cell < std::ssize(draft.shapes); ++cell) {
    if (dimension_of(draft.shapes[cell]) < dimension && std::ranges::any_of(draft.corners(cell), is_unused)) {
      loose.push_back(draft.cell_numbers[cell]);
    }
  }
  if (loose.empty()) return;
  draft.note("left out {} not on the {}: {}",
             counted(std::ssize(loose), "face, line or point", "faces, lines or points"),
             dimension == 3 ? "solid" : "surface", listed(loose));
}

void note_stray_vertices(Draft& draft, const Repair& repair, std::span<const Index> new_index) {
  draft.is_midside.resize(new_index.size());
  Index stray = 0;
  for (Index vertex = 0; vertex < std::ssize(new_index); ++vertex) {
    if (new_index[vertex] < 0 && repair.welded_to[vertex] == vertex && !draft.is_midside[vertex]) ++stray;
  }
  if (stray > 0)
    draft.note("removed {} that no element uses", counted(stray, "stray vertex", "stray vertices"));
}

void renumber(MeshGroup& group, std::span<const Index> new_index) {
  for (Index& vertex : group.vertices) vertex = new_index[vertex];
  std::erase(group.vertices, -1);
  move_corners(group.triangles, new_index);
  std::erase_if(group.triangles, [](const Triangle& triangle) { return std::ranges::min(triangle) < 0; });
}

void remove_unused_vertices(Draft& draft, Repair& repair, int dimension) {
  Mesh& mesh = repair.mesh;
  std::vector<Index> new_index(mesh.vertices.size(), -1);
  for_each_corner(mesh, [&](Index vertex) { new_index[vertex] = 0; });
  Index kept = 0;
  for (std::size_t vertex = 0; vertex < new_index.size(); ++vertex) {
    if (new_index[vertex] < 0) continue;
    mesh.vertices[kept] = mesh.vertices[vertex];
    new_index[vertex] = kept++;
  }
  if (kept == std::ssize(new_index)) return;
  note_loose_cells(draft, repair, dimension, new_index);
  note_stray_vertices(draft, repair, new_index);
  for (std::size_t vertex = 0; vertex < repair.is_numbered.size(); ++vertex) {
    const Index welded = new_index[repair.welded_to[vertex]];
    if (repair.is_numbered[vertex] && welded >= 0) repair.details.welded_numbers.push_back(welded);
  }
  mesh.vertices.resize(kept);
  mesh.vertices.shrink_to_fit();
  for_each_corner(mesh, [&](Index& vertex) { vertex = new_index[vertex]; });
  for (CurvedEdge& edge : mesh.curved) edge.ends = {new_index[edge.ends[0]], new_index[edge.ends[1]]};
  for (MeshGroup& group : mesh.groups) renumber(group, new_index);
}

void note_passed_over(Draft& draft, const Repair& repair) {
  if (draft.passed_over.empty()) return;
  std::string note = fmt::format("passed over {}", fmt::join(draft.passed_over, ", "));
  if (!repair.unmet_constraints.empty())
    note += fmt::format("; a solid or a film would be wrong without {}, and is refused",
                        repair.unmet_constraints);
  draft.notes.push_back(note);
}

}  // namespace

std::string Repair::name_pieces(const Draft& draft, std::span<const Index> pieces) const {
  std::vector<std::int64_t> numbers;
  Index next_cell = 0;
  for (const Index piece : pieces) {
    if (piece < first_piece[next_cell]) continue;  // of the cell that was named last
    while (first_piece[next_cell] <= piece) ++next_cell;
    numbers.push_back(draft.cell_numbers[next_cell - 1]);
  }
  return (numbers.size() == 1 ? "element " : "elements ") + listed(numbers);
}

Repair remedy(Draft& draft) {
  const int dimension = draft.dimension();
  if (dimension < 2) {
    reject("it has {} but no volume elements and no faces; mesh the shape before exporting it",
           counted(std::ssize(draft.vertices), "vertex", "vertices"));
  }
  if (draft.reduced_cells[dimension] > 0)
    draft.note("reduced {} of second or higher order to corners alone",
               counted(draft.reduced_cells[dimension], "element"));
  Repair repair{.welded_to = std::vector<Index>(draft.vertices.size())};
  std::iota(repair.welded_to.begin(), repair.welded_to.end(), 0);
  keep_constraints(draft, repair);
  repair.mesh.vertices = std::move(draft.vertices);
  dimension == 3 ? repair_solid(draft, repair) : repair_surface(draft, repair);
  keep_curves(draft, repair);
  collect_groups(draft, repair);
  if (draft.is_film() && dimension == 2) repair_film(draft, repair);
  remove_unused_vertices(draft, repair, dimension);
  std::erase_if(repair.mesh.groups, [&](const MeshGroup& group) {
    if (group.vertices.empty())
      draft.note("left out the group {}, which has no corner of the mesh", shown(group.name));
    return group.vertices.empty();
  });
  if (!draft.lost_groups.empty()) draft.notes.push_back(draft.lost_groups);
  repair.details.lost_groups = draft.lost_groups;
  note_passed_over(draft, repair);
  return repair;
}

}  // namespace lissom::mesh_io
