#pragma once

#include <algorithm>
#include <span>
#include <typeindex>
#include <vector>

namespace lissom {

/// The numbers on which terms depend, or the derivatives by them. A term names each of its tables by the type
/// of its rows, which must be made of doubles alone.
class ConstantTables {
 public:
  template <class Row>
  void add(const Row& row) {
    if (find(typeid(Row)).empty()) types_.emplace_back(typeid(Row)), tables_.emplace_back();
    const std::span numbers(reinterpret_cast<const double*>(&row), sizeof(Row) / sizeof(double));
    std::ranges::copy(numbers, std::back_inserter(tables_[place_of(typeid(Row))]));
  }

  template <class Row>
  std::span<Row> rows() {
    const std::span<double> numbers = find(typeid(Row));
    return {reinterpret_cast<Row*>(numbers.data()), numbers.size_bytes() / sizeof(Row)};
  }
  template <class Row>
  const Row& row(std::size_t i) const {
    return reinterpret_cast<const Row*>(tables_[place_of(typeid(Row))].data())[i];
  }

  /// In the order in which they were begun.
  std::span<std::vector<double>> all() { return tables_; }

 private:
  std::size_t place_of(std::type_index type) const {
    return std::ranges::find(types_, type) - types_.begin();
  }
  std::span<double> find(std::type_index type) {
    return place_of(type) < tables_.size() ? std::span(tables_[place_of(type)]) : std::span<double>();
  }

  std::vector<std::type_index> types_;
  std::vector<std::vector<double>> tables_;
};

}  // namespace lissom
