// Orders of elimination that keep a Cholesky factor small. A pattern is symmetric and includes the diagonal.
#pragma once

#include "lissom/math/lists.hpp"

namespace lissom {

enum class Ordering : std::uint8_t {
  dissection,    ///< the smaller factor of a large mesh
  least_fill,    ///< ten times sooner found, and as good for a mesh of a thousand vertices
  least_degree,  ///< as soon found, and better for a coarse grid with contact nodes
};

/// The nodes, from the first to be eliminated.
std::vector<Index> order_of(const Lists& pattern, Ordering ordering);

}  // namespace lissom
