#include "lissom/solve/sweep/strips.hpp"

#include <bit>

namespace lissom {

// Pairs each directed edge with its reverse, through a small hash table.
void StripMaker::link_faces() {
  const std::size_t size = std::bit_ceil(5 * faces_.size());
  table_.assign(size, {0, -1});
  const auto entry_for = [&](Index from, Index to) -> Edge& {
    const std::uint64_t ends = std::uint64_t(from) << 32 | std::uint32_t(to);
    std::size_t at = ends * 0x9e3779b97f4a7c15 >> (64 - std::countr_zero(size));
    while (table_[at].corner >= 0 && table_[at].ends != ends) at = (at + 1) & (size - 1);
    table_[at].ends = ends;
    return table_[at];
  };
  for (Index face = 0; face < Index(faces_.size()); ++face) {
    for (int corner = 0; corner < 3; ++corner) {
      const Index from = faces_[face].corners[(corner + 1) % 3], to = faces_[face].corners[(corner + 2) % 3];
      const Index twin = entry_for(to, from).corner;
      if (twin >= 0 && faces_[twin / 3].across[twin % 3] < 0) {
        faces_[twin / 3].across[twin % 3] = face;
        faces_[face].across[corner] = twin / 3;
      } else {
        entry_for(from, to).corner = 3 * face + corner;
      }
    }
  }
}

int StripMaker::open_sides(Index face) const {
  return int(std::ranges::count_if(faces_[face].across,
                                   [&](Index other) { return other >= 0 && !faces_[other].visited; }));
}

// Warnsdorff's rule: leave for the face that is nearest to being cut off. Returns the corner left behind.
int StripMaker::best_exit(Index face) const {
  int best = -1, fewest = 4;
  for (int corner = 0; corner < 3; ++corner) {
    const Index other = faces_[face].across[corner];
    if (other < 0 || faces_[other].visited) continue;
    if (const int sides = open_sides(other); sides < fewest) best = corner, fewest = sides;
  }
  return best;
}

void StripMaker::cover(Index first_face, std::vector<Slot>& slots) {
  slots.clear();
  for (Face& face : faces_) face.visited = false;
  const auto add = [&](Index neighbour, Index tet, bool keep) { slots.push_back({neighbour, tet, keep}); };
  for (std::size_t i = 0; i < faces_.size(); ++i) {
    auto face = Index((first_face + i) % faces_.size());
    if (faces_[face].visited) continue;
    faces_[face].visited = true;
    // The strip must leave by an edge of the newest corner.
    int exit = best_exit(face);
    const Triangle& start = faces_[face].corners;
    const int newest = (exit + 1) % 3;
    Triangle held{start[(newest + 1) % 3], start[(newest + 2) % 3], start[newest]};
    add(held[0], -1, false);
    add(held[1], -1, false);
    add(held[2], faces_[face].tet, false);

    for (; exit >= 0; exit = best_exit(face)) {
      const bool keep = faces_[face].corners[exit] == held[1];
      face = faces_[face].across[exit];
      faces_[face].visited = true;
      held = {keep ? held[0] : held[1], held[2], -1};
      held[2] = *std::ranges::find_if(faces_[face].corners,
                                      [&](Index one) { return one != held[0] && one != held[1]; });
      add(held[2], faces_[face].tet, keep);
    }
  }
}

void StripMaker::append(const Model& model, Index vertex, std::span<const Index> tets,
                        std::vector<Slot>& slots) {
  if (tets.empty()) return;
  faces_.clear();
  for (const Index index : tets) {
    const Tet& tet = model.tets[index];
    const auto& [a, b, c] = tet_faces[3 - (std::ranges::find(tet, vertex) - tet.begin())];
    faces_.push_back({{tet[a], tet[b], tet[c]}, {-1, -1, -1}, index, false});
  }
  link_faces();
  constexpr std::size_t attempts = 6;
  cover(0, best_);
  for (std::size_t i = 1; i < attempts && best_.size() > tets.size() + 2; ++i) {
    cover(Index(i * tets.size() / attempts), attempt_);
    if (attempt_.size() < best_.size()) best_.swap(attempt_);
  }
  slots.insert(slots.end(), best_.begin(), best_.end());
}

}  // namespace lissom
