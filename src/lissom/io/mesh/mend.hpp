// From a draft to a sound mesh. Each mend adds one line to the draft's notes.
#pragma once

#include "lissom/io/mesh/draft.hpp"

namespace lissom::mesh_io {

/// Below this quality an element is flat: its size is lost in the rounding of its coordinates.
inline constexpr double flat_quality = 1e-12;

/// A mesh on its way from a draft. It still has all the draft's vertices, under the same indices.
struct Mending {
  Mesh mesh;
  /// The pieces (tets or triangles) cut from cell c are first_piece[c] to first_piece[c + 1], exclusive.
  std::vector<Index> first_piece;
  /// For each piece, the element of `mesh` that stands for it, or -1.
  std::vector<Index> element_of_piece;
  /// For each vertex, the one that it was welded to, or itself. Empty if none was.
  std::vector<Index> welded_to;
  /// Names the tets without volume. Empty if there are none.
  std::string flat_tets;

  /// "elements 4, 17": the file's own numbers for the cells from which ascending pieces were cut.
  std::string name_pieces(const Draft& draft, std::span<const Index> pieces) const;
};

/// The sets of triangles that edges of exactly two join.
struct Patches {
  std::vector<std::vector<Index>> triangles;
  std::vector<bool> is_against;  ///< whether each triangle is wound against the majority of its patch
};

Patches patches_of(std::span<const Triangle> triangles);

Mending mend_solid(Draft& draft);
Mending mend_surface(Draft& draft);
void collect_groups(Draft& draft, Mending& mending);
/// It comes last, since it leaves `element_of_piece` behind.
void mend_film(Draft& draft, Mending& mending);

/// All of the above, as the draft needs, and then the removal of unused vertices. Throws Defect.
Mending mend(Draft& draft);

}  // namespace lissom::mesh_io
