#pragma once

#include "lissom/math/lists.hpp"
#include "lissom/math/threads.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// Who touches whom in a model.
struct Topology {
  explicit Topology(const Model& model);

  Lists tets_at;   ///< for each vertex, ascending
  Lists faces_at;  ///< likewise, of films and rigid bodies alone
  /// For each vertex, itself and those that share an element, a rigid's tet or a cell with it, ascending.
  Lists neighbours;
  /// The vertices of each connected piece of a soft body and of each rigid body, ascending. A rigid's corners
  /// and centre are in its body's piece, or in that of its first embedded vertex. A carrier and its body are
  /// one piece.
  Lists pieces;
  Lists parts;                       ///< likewise, where pieces that share a rigid or a joint are one part
  std::vector<bool> is_articulated;  ///< for each part, whether it has joints
  std::vector<Index> piece_of, part_of;
  std::vector<Index>
      rigid_of;  ///< for each vertex, the rigid of which it is an embedded vertex or a corner, or -1
  std::vector<Index> carrier_of;  ///< likewise

  bool is_linked(Index vertex) const { return is_articulated[part_of[vertex]]; }

  /// Numbers the rigids and then the carriers, each of which moves many vertices; -1 for a vertex on its own.
  Index block_of(const Model& model, Index vertex) const {
    return carrier_of[vertex] < 0 ? rigid_of[vertex] : Index(model.rigids.size()) + carrier_of[vertex];
  }

  /// The distance between the nodes of an element at a vertex, at rest, or the size of its rigid or of its
  /// carrier's cells.
  double spacing_at(const Model& model, Index vertex) const;

  /// The material of an element at a vertex of a soft body; a film's is taken as a solid's.
  Material material_at(const Model& model, Index vertex) const;

  /// For each part, what `add(vertex, sum)` adds up over its vertices, in a fixed order.
  template <class Sum, class Add>
  std::vector<Sum> sum_by_part(const Add& add) const {
    std::vector<Sum> of_runs(run_ends_.size() - 1), of_parts(parts.size());
    parallel_for(of_runs.size(), 4, [&](std::size_t run) {
      Sum sum{};
      for (std::size_t i = run_ends_[run]; i < run_ends_[run + 1]; ++i) add(parts.items[i], sum);
      of_runs[run] = sum;
    });
    for (std::size_t run = 0; run < of_runs.size(); ++run)
      of_parts[part_of[parts.items[run_ends_[run]]]] += of_runs[run];
    return of_parts;
  }

 private:
  std::vector<std::size_t> run_ends_{0};  // cuts the items of `parts` into short runs, each within one part
};

}  // namespace lissom
