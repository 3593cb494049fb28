#pragma once

#include "lissom/math/lists.hpp"

namespace lissom {

/// An order of elimination that always takes the node of least d² - `credit` c². Of its d neighbours, c are
/// joined already. So a credit of 0 is the minimum degree, and 1 the minimum fill.
std::vector<Index> order_greedily(const Lists& pattern, double credit);

}  // namespace lissom
