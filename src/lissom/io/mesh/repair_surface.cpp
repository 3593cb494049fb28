#include "lissom/geometry/summary.hpp"
#include "lissom/io/mesh/limits.hpp"
#include "lissom/io/mesh/repair.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {
namespace {

void cut_into_triangles(Draft& draft, Repair& repair) {
  std::vector<Triangle>& triangles = repair.mesh.triangles;
  Index quads = 0, polygons = 0;
  repair.first_piece.push_back(0);
  for (Index cell = 0; cell < std::ssize(draft.shapes); ++cell) {
    const auto corners = draft.corners(cell);
    if (corners.size() >= 3) split_polygon(corners, repair.mesh.vertices, triangles);
    if (corners.size() > 3) ++(corners.size() == 4 ? quads : polygons);
    if (std::ssize(triangles) > max_items) reject("the triangles are over the limit of {}", max_items);
    repair.first_piece.push_back(Index(triangles.size()));
  }
  if (quads + polygons == 0) return;
  draft.note("split {}{}{} into triangles", quads > 0 ? counted(quads, "quad") : "",
             quads > 0 && polygons > 0 ? " and " : "", polygons > 0 ? counted(polygons, "polygon") : "");
}

// A flat triangle with three distinct corners stays: without it the surface would have a slit.
void remove_collapsed(Draft& draft, Repair& repair) {
  Mesh& mesh = repair.mesh;
  std::vector<Index> collapsed, flat;
  Index kept = 0;
  for (Index piece = 0; piece < std::ssize(mesh.triangles); ++piece) {
    const Triangle triangle = mesh.triangles[piece];
    repair.element_of_piece.push_back(is_collapsed(triangle) ? -1 : kept);
    if (is_collapsed(triangle)) {
      collapsed.push_back(piece);
      continue;
    }
    if (triangle_quality(mesh.vertices, triangle) < flat_quality) flat.push_back(piece);
    mesh.triangles[kept++] = triangle;
  }
  mesh.triangles.resize(kept);
  if (kept == 0) reject("none of its faces has three distinct corners; export it again");
  const auto note = [&](std::span<const Index> pieces, const char* verb, const char* reason) {
    if (pieces.empty()) return;
    draft.note("{} {} with {}: {}", verb, counted(std::ssize(pieces), "zero-area face"), reason,
               repair.name_pieces(draft, pieces));
  };
  note(collapsed, "removed", "a repeated corner");
  if (!draft.is_film()) note(flat, "kept", "corners on a line");
}

// The sum that a program which trusts the winding reports as the volume.
double volume_from_origin(const Mesh& mesh) {
  double sum = 0;
  for (const Triangle& triangle : mesh.triangles)
    sum += dot(mesh.vertices[triangle[0]], area_vector(mesh.vertices, triangle));
  return sum / 3;
}

void wind_outward(Draft& draft, Mesh& mesh) {
  const double volume_before = volume_from_origin(mesh);
  const bool closed = count_edges(mesh.triangles).open == 0;
  std::vector<bool> turned = patches_of(mesh.triangles).is_against;
  for (std::size_t i = 0; i < turned.size(); ++i) {
    if (turned[i]) std::swap(mesh.triangles[i][1], mesh.triangles[i][2]);
  }
  if (enclosed_volume(mesh.vertices, mesh.triangles) < 0 && closed) {
    for (Triangle& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
    turned.flip();
  }
  const auto count = std::count(turned.begin(), turned.end(), true);
  if (count == 0) return;
  std::string note = fmt::format("turned round {} with the opposite winding", counted(count, "triangle"));
  if (closed) note += fmt::format("; as the file has them, the volume sums to {:.8g}", volume_before);
  draft.notes.push_back(note);
}

}  // namespace

Patches patches_of(std::span<const Triangle> triangles) {
  const std::vector<Index> opposite = opposite_sides(triangles);
  std::vector<bool> against(triangles.size()), reached(triangles.size());
  std::vector<std::vector<Index>> patches;
  for (Index seed = 0; seed < std::ssize(triangles); ++seed) {
    if (reached[seed]) continue;
    reached[seed] = true;
    std::vector<Index>& patch = patches.emplace_back(1, seed);
    for (std::size_t next = 0; next < patch.size(); ++next) {
      for (Index side = 3 * patch[next]; side < 3 * patch[next] + 3; ++side) {
        const Index other = opposite[side];
        if (other < 0 || reached[other / 3]) continue;
        reached[other / 3] = true;
        against[other / 3] = against[side / 3] != (side_of(triangles, side) == side_of(triangles, other));
        patch.push_back(other / 3);
      }
    }
    if (2 * std::ranges::count_if(patch, [&](Index triangle) { return against[triangle]; }) <=
        std::ssize(patch))
      continue;
    for (const Index triangle : patch) against[triangle].flip();
  }
  return {std::move(patches), std::move(against)};
}

void repair_surface(Draft& draft, Repair& repair) {
  cut_into_triangles(draft, repair);
  weld_seams(draft, repair);
  remove_collapsed(draft, repair);
  if (!draft.is_film()) wind_outward(draft, repair.mesh);
}

}  // namespace lissom::mesh_io
