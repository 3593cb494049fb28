#include "lissom/io/mesh/numbering.hpp"

#include <numeric>

#include "lissom/io/mesh/text.hpp"

namespace lissom::mesh_io {

void Numbering::store(std::int64_t number) {
  if (numbers_.empty()) {
    numbers_.resize(size_);
    std::iota(numbers_.begin(), numbers_.end(), first_);
  }
  numbers_.push_back(number);
}

void Numbering::index(const char* items) {
  if (numbers_.empty()) return;
  const auto repeated = [&](Index position) {
    reject("two {} have the number {}; renumber them", items, numbers_[position]);
  };
  const auto [lowest, highest] = std::ranges::minmax(numbers_);
  lowest_ = lowest;
  table_.clear();
  ascending_.clear();
  if (highest - lowest < std::int64_t{8} * size_) {
    table_.assign(highest - lowest + 1, -1);
    for (Index position = 0; position < size_; ++position) {
      Index& entry = table_[numbers_[position] - lowest];
      if (entry >= 0) repeated(position);
      entry = position;
    }
    return;
  }
  const auto number_at = [&](Index position) { return numbers_[position]; };
  ascending_.resize(size_);
  std::iota(ascending_.begin(), ascending_.end(), 0);
  std::ranges::sort(ascending_, {}, number_at);
  if (const auto twin = std::ranges::adjacent_find(ascending_, {}, number_at); twin != ascending_.end())
    repeated(*twin);
}

Index Numbering::search(std::int64_t number) const {
  if (number >= lowest_ && number - lowest_ < std::ssize(table_)) return table_[number - lowest_];
  const auto found =
      std::ranges::lower_bound(ascending_, number, {}, [&](Index position) { return numbers_[position]; });
  return found != ascending_.end() && numbers_[*found] == number ? *found : -1;
}

}  // namespace lissom::mesh_io
