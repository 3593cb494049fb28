#pragma once

#include "lissom/math/lists.hpp"
#include "lissom/math/threads.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// Who touches whom in a model.
struct Topology {
  explicit Topology(const Model& model);

  Lists tets_at;     ///< for each vertex, ascending
  Lists neighbours;  ///< for each vertex, itself and those that share a tet with it, ascending
  Lists parts;       ///< the vertices of each connected part, ascending
  std::vector<Index> part_of;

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
