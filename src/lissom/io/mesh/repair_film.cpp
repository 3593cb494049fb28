// A film's faces are its elements, so it needs more of them than a collider does: each has an area, none is
// there twice, and each closed part has its own outside.
#include "lissom/geometry/matching.hpp"
#include "lissom/geometry/summary.hpp"
#include "lissom/io/mesh/repair.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {
namespace {

/// Corners that lay on a line are off it by this much once they are stored in float32 or with six digits.
constexpr double least_quality = 1e-5;

using Triangles = std::vector<Triangle>;

/// The mesh's own, and each group's.
std::vector<Triangles*> triangle_lists(Mesh& mesh) {
  std::vector<Triangles*> lists{&mesh.triangles};
  for (MeshGroup& group : mesh.groups) lists.push_back(&group.triangles);
  return lists;
}

/// Vertex `from` becomes `to`, and the faces between the two go.
void join(Repair& repair, Index from, Index to) {
  for (Triangles* list : triangle_lists(repair.mesh)) {
    std::erase_if(*list, [&](const Triangle& face) {
      return std::ranges::count(face, from) > 0 && std::ranges::count(face, to) > 0;
    });
    for (Triangle& face : *list) std::ranges::replace(face, from, to);
  }
  for (MeshGroup& group : repair.mesh.groups) {
    if (std::erase(group.vertices, from) > 0 && !std::ranges::binary_search(group.vertices, to))
      group.vertices.insert(std::ranges::lower_bound(group.vertices, to), to);
  }
  std::ranges::replace(repair.welded_to, from, to);
  if (!repair.is_numbered.empty()) repair.is_numbered[from] = false;
}

/// The other faces on the edge from `first` to `last` are cut in two at `middle`, and the flat one goes.
void split(Mesh& mesh, Index first, Index middle, Index last) {
  const Triangle flat = sorted(Triangle{first, middle, last});
  for (Triangles* list : triangle_lists(mesh)) {
    std::erase_if(*list, [&](const Triangle& face) { return sorted(face) == flat; });
    for (std::size_t i = list->size(); i-- > 0;) {
      Triangle half = (*list)[i];
      if (std::ranges::count(half, first) == 0 || std::ranges::count(half, last) == 0) continue;
      std::ranges::replace((*list)[i], first, middle);
      std::ranges::replace(half, last, middle);
      list->push_back(half);
    }
  }
}

/// Either two of its corners are one point, or one lies on the edge between the others.
void remove_flat(Repair& repair, Triangle face) {
  const Field& points = repair.mesh.vertices;
  const auto opposite_length = [&, all = face](Index corner) {
    const auto at = std::size_t(std::ranges::find(all, corner) - all.begin());
    return norm(points[all[(at + 1) % 3]] - points[all[(at + 2) % 3]]);
  };
  std::ranges::sort(face, {}, opposite_length);
  const auto [far, near, middle] = face;
  if (opposite_length(far) <= 10 * least_quality * opposite_length(middle)) return join(repair, middle, near);
  split(repair.mesh, far, middle, near);
}

void remove_flat_faces(Draft& draft, Repair& repair) {
  constexpr std::ptrdiff_t most = 1000;  // each takes a pass over the mesh
  Mesh& mesh = repair.mesh;
  const auto flat = [&](const Triangle& face) {
    return triangle_quality(mesh.vertices, face) < least_quality;
  };
  std::vector<Index> pieces;
  for (Index piece = 0; piece < std::ssize(repair.element_of_piece); ++piece) {
    const Index face = repair.element_of_piece[piece];
    if (face >= 0 && flat(mesh.triangles[face])) pieces.push_back(piece);
  }
  if (pieces.empty()) return;
  const std::string faces = counted(std::ssize(pieces), "zero-area face");
  const std::string names = repair.name_pieces(draft, pieces);
  for (std::ptrdiff_t tries = 0; std::ssize(pieces) <= most && tries <= 4 * std::ssize(pieces); ++tries) {
    const auto next = std::ranges::find_if(mesh.triangles, flat);
    if (next != mesh.triangles.end()) {
      remove_flat(repair, *next);
    } else if (!mesh.triangles.empty()) {
      return draft.note("removed {} with corners on a line, leaving no slit: {}", faces, names);
    }
  }
  reject("a film's faces need an area, and it has {} that cannot be mended: {}; mesh the shape again", faces,
         names);
}

/// A closed part may have open ones beside it, or joined to it as a strap is to a bag.
void wind_closed_parts(Draft& draft, Mesh& mesh) {
  const auto [patches, against] = patches_of(mesh.triangles);
  std::ptrdiff_t count = 0;
  for (const std::vector<Index>& patch : patches) {
    Triangles faces;
    for (const Index face : patch) {
      faces.push_back(mesh.triangles[face]);
      if (against[face]) std::swap(faces.back()[1], faces.back()[2]);
    }
    const bool is_inward = count_edges(faces).open == 0 && enclosed_volume(mesh.vertices, faces) < 0;
    for (const Index face : patch) {
      if (against[face] == is_inward) continue;
      std::swap(mesh.triangles[face][1], mesh.triangles[face][2]);
      ++count;
    }
  }
  if (count > 0) draft.note("turned round {} with the opposite winding", counted(count, "triangle"));
}

}  // namespace

void repair_film(Draft& draft, Repair& repair) {
  remove_flat_faces(draft, repair);
  // A mesh for display often has each face once for each side.
  const auto before = std::ssize(repair.mesh.triangles);
  remove_repeats(repair.mesh.triangles, repair.mesh.vertices.size());
  const auto repeats = before - std::ssize(repair.mesh.triangles);
  if (repeats > 0) draft.note("removed {}, which would count twice", counted(repeats, "repeated face"));
  wind_closed_parts(draft, repair.mesh);
}

}  // namespace lissom::mesh_io
