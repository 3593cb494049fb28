// Exporters repeat a vertex wherever its normal or its place in a texture jumps, and STL repeats them all.
#include "lissom/geometry/surface.hpp"
#include "lissom/io/mesh/repair.hpp"
#include "lissom/io/mesh/seams.hpp"
#include "lissom/io/mesh/weld.hpp"

namespace lissom::mesh_io {
namespace {

EdgeCensus census_without_collapsed(std::vector<Triangle> triangles) {
  std::erase_if(triangles, is_collapsed);
  return count_edges(triangles);
}

bool is_planar(const Field& points, std::span<const Triangle> faces) {
  const auto area = [&](const Triangle& face) { return norm(area_vector(points, face)); };
  const Vec3 normal = area_vector(points, std::ranges::max(faces, {}, area));
  return std::ranges::all_of(faces, [&](const Triangle& face) {
    return norm(cross(normal, area_vector(points, face))) <= 1e-3 * squared_norm(normal);
  });
}

/// Returns how many of the corners are joined to another vertex.
Index join_corners(Repair& repair, std::span<const Index> target, bool renumbers) {
  std::vector<Triangle>& triangles = repair.mesh.triangles;
  std::vector<bool> is_corner(target.size());
  for (Triangle& triangle : triangles) {
    for (Index& corner : triangle) {
      is_corner[corner] = true;
      corner = target[corner];
    }
  }
  Index count = 0;
  for (Index vertex = 0; vertex < std::ssize(target); ++vertex)
    count += Index(is_corner[vertex] && target[vertex] != vertex);
  if (count > 0 && renumbers && repair.is_numbered.empty()) repair.is_numbered = std::move(is_corner);
  repair.add_welds(target);
  return count;
}

void weld_film(Draft& draft, Repair& repair, std::span<const Index> target, Index rims) {
  const Index count = join_corners(repair, target, !draft.is_soup);
  if (count > 0 && !draft.is_soup) {
    draft.note(
        "welded {}, so those that follow have lower numbers; to keep the slit, give the mesh 'weld: none'",
        counted(count, "repeated vertex", "repeated vertices"));
  }
  if (rims > 0 && !draft.options.welding) {
    draft.note("left {} open where layers lie on each other; to join them there, give the mesh 'weld: rims'",
               counted(rims, "edge"));
  }
}

// A file's vertices are numbered after this weld, which it gets whatever it is read for.
void weld_whole(Draft& draft, Repair& repair, const Weld& equal, bool renumbers) {
  if (renumbers && draft.is_film()) return weld_film(draft, repair, equal.target, 0);
  join_corners(repair, equal.target, renumbers);
  if (equal.widest_gap > 0) {
    draft.note("welded vertices up to {:.2g} apart", equal.widest_gap);
  } else if (!draft.is_soup) {
    draft.note("welded equal vertices, which closes the surface");
  }
}

}  // namespace

void weld_seams(Draft& draft, Repair& repair) {
  const Mesh& mesh = repair.mesh;
  const Welding chosen = draft.options.welding.value_or(Welding::seams);
  if (chosen == Welding::none && draft.is_soup) {
    reject(
        "under 'weld: none' it would fall apart, since STL gives each triangle its own vertices; cut the "
        "slit with a bond that has 'seam: true' and 'toughness: 0'");
  }
  if (chosen == Welding::none) return;
  // A face that is there once for each side would hide its open edges.
  std::vector<Triangle> faces = mesh.triangles;
  if (draft.is_film() && !draft.is_soup) remove_repeats(faces, mesh.vertices.size());
  const bool has_two_sides = faces.size() < mesh.triangles.size();
  if (!draft.is_soup && chosen != Welding::all && census_without_collapsed(faces).open == 0) return;
  std::vector<Triangle> welded = faces;
  const Weld equal = weld(mesh.vertices, welded);
  if (welded == faces) return;
  if (draft.is_soup && !draft.is_film()) return weld_whole(draft, repair, equal, false);

  const EdgeCensus edges = census_without_collapsed(std::move(welded));
  const bool closes = draft.is_soup || edges.open == 0;
  const bool renumbers = draft.keeps_numbers || has_two_sides;
  if (chosen == Welding::all) return weld_film(draft, repair, equal.target, 0);
  // Layers that cannot move apart may as well be one.
  const bool is_rigid = draft.options.use == MeshOptions::Use::rigid;
  if (closes && (edges.non_manifold == 0 || is_rigid)) return weld_whole(draft, repair, equal, renumbers);
  if (!closes && !draft.is_film()) return;

  std::erase_if(faces, is_collapsed);
  const Seams seams =
      find_seams(mesh.vertices, faces, equal.target, draft.instances, chosen == Welding::rims);
  if (closes && !seams.is_layered) return weld_whole(draft, repair, equal, renumbers);
  if (closes && seams.is_back_to_back && !draft.options.welding) {
    // Only a mesh for display has two curved layers in one place.
    if (!is_planar(mesh.vertices, faces)) return weld_whole(draft, repair, equal, renumbers);
    if (draft.is_film()) {
      reject(
          "it has two layers that lie back to back; give the mesh 'weld: all' if they are the two sides of "
          "one sheet, 'weld: rims' if they are a pouch, or 'weld: seams' if they are loose sheets");
    }
  }
  if (draft.is_film()) weld_film(draft, repair, seams.target, seams.rims);
}

}  // namespace lissom::mesh_io
