// The plan of a sparse Cholesky factorisation, from its pattern alone. A node is a block row.
#pragma once

#include "lissom/math/ordering.hpp"

namespace lissom {

struct Elimination {
  /// Rows of an earlier panel that are columns of a later one.
  struct Update {
    Index panel, first, count;
  };

  std::vector<Index> node_at;  ///< the node eliminated at each rank
  std::vector<Index> rank_of;

  /// Panel p holds the ranks from first_column[p] up to first_column[p + 1].
  std::vector<Index> first_column;
  Lists rows;             ///< each panel's ranks, ascending: its own columns, then those below them
  Lists children;         ///< the panels whose first row below their own columns lies in this panel
  Lists place_in_parent;  ///< for each of those rows, its place among the parent's rows
  std::vector<Update> updates;
  Lists updates_of;  ///< the later panel, by ascending source

  /// A task is a list of panels. The tasks of a stage are independent, and need only earlier stages.
  Lists tasks, stages;

  Index panel_count() const { return rows.size(); }
  Index width(Index panel) const { return first_column[panel + 1] - first_column[panel]; }
};

/// It rearranges the order, to bring together the columns that share their rows.
Elimination plan_elimination(const Lists& pattern, std::span<const Index> order);

}  // namespace lissom
