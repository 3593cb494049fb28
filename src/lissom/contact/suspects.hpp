#pragma once

#include "lissom/contact/query.hpp"

namespace lissom {

/// Gathers the pairs that no bound has cleared, from any number of caches, and tests them a block at a time.
class Suspects {
 public:
  /// Their impacts are appended, in no order.
  Suspects(const Query& query, std::vector<Impact>& impacts) : query_(query), impacts_(impacts) {}

  void add(const Pair& pair, double radius, double range);

  /// Tests those that are still waiting.
  void finish();

 private:
  void test(PairBlock& block);

  const Query& query_;
  std::vector<Impact>& impacts_;
  PairBlock with_face_{Primitives::point_triangle}, of_edges_{Primitives::edge_edge};
};

}  // namespace lissom
