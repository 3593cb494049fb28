// One sparse row of blocks, while it is being added up.
#pragma once

#include "lissom/math/vector.hpp"

namespace lissom {

class RowSum {
 public:
  explicit RowSum(Index columns) : place_of_(columns, -1) {}

  /// Zero at first.
  Mat3& operator[](Index column) {
    if (place_of_[column] < 0) {
      place_of_[column] = Index(blocks_.size());
      blocks_.emplace_back(column, Mat3());
    }
    return blocks_[place_of_[column]].second;
  }

  /// Calls `use(column, block)` in the order in which they came, and leaves the row empty.
  template <class Use>
  void drain(const Use& use) {
    for (const auto& [column, block] : blocks_) {
      use(column, block);
      place_of_[column] = -1;
    }
    blocks_.clear();
  }

 private:
  std::vector<Index> place_of_;
  std::vector<std::pair<Index, Mat3>> blocks_;
};

}  // namespace lissom
