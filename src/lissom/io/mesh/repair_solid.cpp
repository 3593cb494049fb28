#include "lissom/io/mesh/limits.hpp"
#include "lissom/io/mesh/repair.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {
namespace {

void note_split_cells(Draft& draft) {
  constexpr std::tuple<Shape, const char*, const char*> kinds[]{{Shape::hex, "hex", "hexes"},
                                                                {Shape::wedge, "wedge", "wedges"},
                                                                {Shape::pyramid, "pyramid", "pyramids"}};
  std::string cells;
  for (const auto& [shape, one, many] : kinds) {
    const auto count = std::ranges::count(draft.shapes, shape);
    if (count > 0) cells += (cells.empty() ? "" : ", ") + counted(count, one, many);
  }
  if (!cells.empty()) draft.note("split {} into tets", cells);
}

void cut_into_tets(const Draft& draft, Repair& repair) {
  std::vector<Tet>& tets = repair.mesh.tets;
  tets.reserve(std::ranges::count(draft.shapes, Shape::tet));
  repair.first_piece.reserve(draft.shapes.size() + 1);
  repair.first_piece.push_back(0);
  for (Index cell = 0; cell < std::ssize(draft.shapes); ++cell) {
    const auto corners = draft.corners(cell);
    if (draft.shapes[cell] == Shape::tet) {
      tets.push_back({corners[0], corners[1], corners[2], corners[3]});
    } else if (dimension_of(draft.shapes[cell]) == 3) {
      split_volume(draft.shapes[cell], corners, repair.mesh.vertices, tets);
    }
    if (std::ssize(tets) > max_items) reject("the tets are over the limit of {}", max_items);
    repair.first_piece.push_back(Index(tets.size()));
  }
}

void wind_positive(Draft& draft, Repair& repair) {
  Mesh& mesh = repair.mesh;
  enum Winding : char { positive, negative, flat };
  std::vector<Winding> windings(mesh.tets.size());
  for (std::size_t i = 0; i < mesh.tets.size(); ++i) {
    Tet& tet = mesh.tets[i];
    const bool turn = signed_volume(mesh.vertices, tet) < 0;
    if (turn) std::swap(tet[2], tet[3]);
    windings[i] = tet_quality(mesh.vertices, tet) < flat_quality ? flat : turn ? negative : positive;
  }
  const auto count = [&](Winding winding) { return std::ranges::count(windings, winding); };
  const auto name = [&](Winding winding) {
    std::vector<Index> pieces;
    for (Index i = 0; i < std::ssize(windings); ++i) {
      if (windings[i] == winding) pieces.push_back(i);
    }
    return repair.name_pieces(draft, pieces);
  };
  if (count(flat) > 0)
    repair.flat_tets =
        fmt::format("{} without volume: {}", counted(count(flat), "degenerate tet"), name(flat));
  if (count(negative) == 0) return;
  std::string note =
      fmt::format("turned round {} with the opposite winding", counted(count(negative), "tet"));
  if (count(positive) > 0) {
    note += "; those wound against the majority may overlap their neighbours: " +
            name(count(negative) <= count(positive) ? negative : positive);
  }
  draft.notes.push_back(note);
}

void remove_duplicates(Draft& draft, Repair& repair) {
  repair.element_of_piece = remove_repeats(repair.mesh.tets, repair.mesh.vertices.size());
  std::vector<Index> duplicates;
  for (Index piece = 0; piece < std::ssize(repair.element_of_piece); ++piece) {
    const auto kept_before = piece - std::ssize(duplicates);
    if (repair.element_of_piece[piece] < kept_before) duplicates.push_back(piece);
  }
  if (duplicates.empty()) return;
  draft.note("removed {}: {}", counted(std::ssize(duplicates), "duplicate tet"),
             repair.name_pieces(draft, duplicates));
}

}  // namespace

void repair_solid(Draft& draft, Repair& repair) {
  cut_into_tets(draft, repair);
  note_split_cells(draft);
  wind_positive(draft, repair);
  remove_duplicates(draft, repair);
}

}  // namespace lissom::mesh_io
