#pragma once

#include "lissom/math/lists.hpp"

namespace lissom {

/// Runs of a Cholesky factor's columns that are stored as dense blocks, each after those that it depends on.
struct Supernodes {
  std::vector<Index> node_at, rank_of;
  std::vector<Index> first_rank;  ///< of each, and then the end
  Lists below;                    ///< the ranks of each one's rows after its own, ascending
};

/// For elimination in this order, or in one with the same fill. They take in zeros where that saves time.
Supernodes find_supernodes(const Lists& pattern, std::span<const Index> order);

}  // namespace lissom
