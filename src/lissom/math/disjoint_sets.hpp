#pragma once

#include <numeric>

#include "lissom/math/vector.hpp"

namespace lissom {

/// Union-find. Each set is known by its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  Index find(Index item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  void join(Index a, Index b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

  /// Numbers the sets in the order of their smallest members, and returns their count.
  Index label(std::vector<Index>& labels) {
    labels.resize(parent_.size());
    Index count = 0;
    for (Index item = 0; item < Index(parent_.size()); ++item) {
      labels[item] = find(item) == item ? count++ : labels[find(item)];
    }
    return count;
  }

 private:
  std::vector<Index> parent_;
};

}  // namespace lissom
