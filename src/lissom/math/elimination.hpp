// The plan of a sparse Cholesky factorisation, from its pattern alone. A node is a block row.
#pragma once

#include "lissom/math/lists.hpp"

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
  std::vector<std::vector<Update>> updates;

  /// A task is a list of panels. The tasks of a stage are independent, and need only earlier stages.
  Lists tasks, stages;

  Index panel_count() const { return rows.size(); }
  Index width(Index panel) const { return first_column[panel + 1] - first_column[panel]; }
};

enum class Ordering : std::uint8_t {
  dissection,    ///< the smaller factor
  least_degree,  ///< several times sooner found, for a pattern that will not last
};

/// The nodes, from the first to be eliminated. `pattern` is symmetric and includes the diagonal.
std::vector<Index> order_of(const Lists& pattern, Ordering ordering);

/// It rearranges the order without changing the fill, and leaves one that it has rearranged as it is.
Elimination plan_elimination(const Lists& pattern, std::vector<Index> order);

}  // namespace lissom
