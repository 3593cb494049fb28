#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// One step of a strip; see sweep_kernel.hpp.
struct Slot {
  Index neighbour;
  Index tet : 31;  ///< -1 for none
  bool keep : 1;   ///< whether the triangle keeps its first corner
};

/// Covers the triangles opposite to a vertex with few strips. It only holds scratch space.
class StripMaker {
 public:
  /// Appends the slots that visit each of `tets`, all of which contain `vertex`.
  void append(const Model& model, Index vertex, std::span<const Index> tets, std::vector<Slot>& slots);

 private:
  struct Face {
    Triangle corners;
    std::array<Index, 3> across;  // the face beyond the edge opposite to each corner, or -1
    Index tet;
    bool visited;
  };
  struct Edge {
    std::uint64_t ends;
    Index corner;  // 3 x face + the corner opposite to the edge
  };

  void link_faces();
  int open_sides(Index face) const;
  int best_exit(Index face) const;
  void cover(Index first_face, std::vector<Slot>& slots);

  std::vector<Face> faces_;
  std::vector<Edge> table_;
  std::vector<Slot> best_, attempt_;
};

}  // namespace lissom
