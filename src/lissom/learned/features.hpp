// What the network reads. docs/learned.md lists each column.
#pragma once

#include <array>
#include <span>

#include "lissom/math/vector.hpp"

namespace lissom {

/// Rows of numbers. A row may be followed by padding.
struct Table {
  explicit Table(int width = 0, std::size_t rows = 0) : Table(width, rows, width) {}
  Table(int width, std::size_t rows, int stride) : width(width), stride(stride), values(rows * stride) {}

  std::size_t size() const { return values.size() / stride; }
  void resize(std::size_t rows) { values.resize(rows * stride); }
  float* operator[](std::size_t row) { return values.data() + row * stride; }
  const float* operator[](std::size_t row) const { return values.data() + row * stride; }

  int width, stride;
  std::vector<float> values;
};

/// Sets of rows, each of one cell.
struct Tokens {
  Table rows;
  std::vector<Index> cells;  ///< for each row, ascending
};

enum class Head : std::uint8_t {
  corrector,  ///< changes the analytic step, in units of that step's size
  published,  ///< proposes a change of at most a cap, from the projected gradient
  capped,     ///< likewise, but from the analytic step
};
constexpr std::array<const char*, 3> head_names{"corrector", "published", "capped"};

/// Of one query, for the cells of all carriers. Lengths are in cells, and vectors in their cell's frame.
struct Features {
  static constexpr int modes = 21, most_contacts = 24, most_triangles = 16;

  Table nodes{143};
  /// The direction, the last update and the last direction, which the corrector blends.
  Table bases{3 * modes};
  Table conditions{17};       ///< for each carrier
  std::vector<Index> bodies;  ///< for each cell, its carrier
  Tokens edges{Table(69)};    ///< by the cell that receives
  std::vector<Index> senders;
  Tokens contacts{Table(19)}, triangles{Table(13)};
};

}  // namespace lissom
