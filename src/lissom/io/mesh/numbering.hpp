#pragma once

#include <cstdint>
#include <vector>

#include "lissom/math/vector.hpp"

namespace lissom::mesh_io {

/// The numbers by which a file knows its nodes or elements, in the order in which it gives them.
/// Consecutive numbers, the usual case, take no memory.
class Numbering {
 public:
  void add(std::int64_t number) {
    if (size_ == 0) first_ = number;
    if (!numbers_.empty() || number != first_ + size_) store(number);
    ++size_;
  }

  Index size() const { return size_; }
  bool is_consecutive() const { return numbers_.empty(); }
  std::int64_t operator[](Index position) const {
    return numbers_.empty() ? first_ + position : numbers_[position];
  }

  /// Readies `find` for the numbers so far. Throws Defect if two `items` have the same one.
  void index(const char* items);

  /// The position of a number, or -1.
  Index find(std::int64_t number) const {
    if (!numbers_.empty()) return search(number);
    return number >= first_ && number - first_ < size_ ? Index(number - first_) : -1;
  }

 private:
  void store(std::int64_t number);
  Index search(std::int64_t number) const;

  Index size_ = 0;
  std::int64_t first_ = 0, lowest_ = 0;
  std::vector<std::int64_t> numbers_;
  std::vector<Index> table_;      // by number - lowest_, if the numbers lie close together
  std::vector<Index> ascending_;  // otherwise the positions, by number
};

}  // namespace lissom::mesh_io
