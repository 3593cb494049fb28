// From a draft to a sound mesh. Each mend adds one line to the draft's notes.
#pragma once

#include "lissom/geometry/matching.hpp"
#include "lissom/io/mesh/draft.hpp"

namespace lissom::mesh_io {

/// Below this quality an element is flat: its size is lost in the rounding of its coordinates.
inline constexpr double flat_quality = 1e-12;

/// A mesh on its way from a draft. It still has all the draft's vertices, under the same indices.
struct Repair {
  Mesh mesh;
  /// The pieces (tets or triangles) cut from cell c are first_piece[c] to first_piece[c + 1], exclusive.
  std::vector<Index> first_piece;
  /// For each piece, the element of `mesh` that stands for it, or -1.
  std::vector<Index> element_of_piece;
  /// For each vertex, the one that it was welded to, or itself.
  std::vector<Index> welded_to;
  /// If a weld or a tie has changed the numbering, the vertices that it counted before. Else empty.
  std::vector<bool> is_numbered;
  MeshDetails details;
  /// Names the constraints without which a soft body would be wrong, where none is being made.
  std::string unmet_constraints;
  /// Names the tets without volume. Empty if there are none.
  std::string flat_tets;

  /// Records that each vertex is now its target.
  void add_welds(std::span<const Index> target) {
    for (Index& vertex : welded_to) vertex = target[vertex];
  }

  /// "elements 4, 17": the file's own numbers for the cells from which ascending pieces were cut.
  std::string name_pieces(const Draft& draft, std::span<const Index> pieces) const;
};

/// The sets of triangles that edges of exactly two join.
struct Patches {
  std::vector<std::vector<Index>> triangles;
  std::vector<bool> is_against;  ///< whether each triangle is wound against the majority of its patch
};

Patches patches_of(std::span<const Triangle> triangles);

inline bool is_collapsed(const Triangle& triangle) {
  return triangle[0] == triangle[1] || triangle[1] == triangle[2] || triangle[2] == triangle[0];
}

/// Keeps the first of the elements that have the same corners. Returns the new index of each that there was.
template <class Element>
std::vector<Index> remove_repeats(std::vector<Element>& elements, std::size_t vertex_count) {
  std::vector<Index> kept_as(elements.size(), -1);
  for_each_repeat(
      Index(elements.size()), Index(vertex_count), [&](Index i) { return elements[i]; },
      [&](Index i, Index first) { kept_as[i] = first; });
  Index kept = 0;
  for (std::size_t i = 0; i < kept_as.size(); ++i) {
    const Index first = kept_as[i];
    if (first < 0) elements[kept] = elements[i];
    kept_as[i] = first < 0 ? kept++ : kept_as[first];
  }
  elements.resize(kept);
  return kept_as;
}

/// It comes first, since it changes the draft's cells. Throws InputError for what a soft body cannot lack.
void keep_constraints(Draft& draft, Repair& repair);
void repair_solid(Draft& draft, Repair& repair);
/// Fills the curved edges of a solid.
void keep_curves(Draft& draft, Repair& repair);
void repair_surface(Draft& draft, Repair& repair);
/// A part of `repair_surface`. Any surface is welded where that closes it, and a film along every seam.
void weld_seams(Draft& draft, Repair& repair);
void collect_groups(Draft& draft, Repair& repair);
/// It comes last, since it leaves `element_of_piece` behind.
void repair_film(Draft& draft, Repair& repair);

/// All of the above, as the draft needs, and then the removal of unused vertices. Throws Defect.
Repair remedy(Draft& draft);

}  // namespace lissom::mesh_io
