// Lists and sparse matrices of 3x3 blocks on the device.
#pragma once

#include "lissom/device/backend.hpp"
#include "lissom/math/block_matrix.hpp"

namespace lissom::device {

struct ListsView {
  In<std::size_t> first;
  In<Index> items;

  LISSOM_DEVICE std::size_t begin(std::size_t list) const { return first[list]; }
  LISSOM_DEVICE std::size_t end(std::size_t list) const { return first[list + 1]; }

  /// The place of an item in an ascending list, or `nowhere`.
  LISSOM_DEVICE std::size_t find(std::size_t list, Index item) const {
    std::size_t low = begin(list), high = end(list);
    while (low < high) {
      const std::size_t middle = (low + high) / 2;
      const Index there = items[middle];
      if (there == item) return middle;
      (there < item ? low : high) = there < item ? middle + 1 : middle;
    }
    return nowhere;
  }

  static constexpr std::size_t nowhere = ~std::size_t{0};
};

class DeviceLists {
 public:
  DeviceLists() = default;
  explicit DeviceLists(const Lists& lists) { assign(lists); }

  void assign(const Lists& lists) {
    first_.assign(lists.first);
    items_.assign(lists.items);
  }
  std::size_t size() const { return first_.size() - 1; }
  std::size_t item_count() const { return items_.size(); }
  operator ListsView() const { return {first_, items_}; }

 private:
  Buffer<std::size_t> first_;
  Buffer<Index> items_;
};

/// For each item, its list.
inline std::vector<Index> owners_of(const Lists& lists) {
  std::vector<Index> owners(lists.items.size());
  parallel_for(lists.size(), light_grain, [&](std::size_t list) {
    std::fill(owners.begin() + lists.first[list], owners.begin() + lists.first[list + 1], Index(list));
  });
  return owners;
}

/// Blocks as nine planes of numbers, so that neighbouring threads read neighbouring numbers.
template <class Real>
struct Planes {
  View<Real> numbers;
  std::size_t length = numbers.size / 9;

  LISSOM_DEVICE Mat3 operator[](std::size_t i) const {
    Mat3 block;
    LISSOM_UNROLL
    for (int k = 0; k < 9; ++k) block[k / 3][k % 3] = numbers[k * length + i];
    return block;
  }
  LISSOM_DEVICE void set(std::size_t i, const Mat3& block) const {
    LISSOM_UNROLL
    for (int k = 0; k < 9; ++k) numbers[k * length + i] = Real(block[k / 3][k % 3]);
  }
};

template <class Real>
struct MatrixView {
  ListsView pattern;
  Planes<const Real> blocks;

  /// Zero outside the pattern.
  LISSOM_DEVICE Mat3 at(Index row, Index column) const {
    const std::size_t place = blocks.length > 0 ? pattern.find(row, column) : ListsView::nowhere;
    return place == ListsView::nowhere ? Mat3() : blocks[place];
  }

  /// One lane's share of a row's product with a vector.
  LISSOM_DEVICE Vec3 product(std::size_t row, int lane, int lanes, const In<Vec3>& vector) const {
    Vec3 sum;
    if (blocks.length == 0) return sum;
    for (std::size_t i = pattern.begin(row) + lane, end = pattern.end(row); i < end; i += lanes)
      sum += blocks[i] * vector[pattern.items[i]];
    return sum;
  }
};

/// It has no blocks at first, and then counts as zero of any size.
struct Matrix {
  DeviceLists pattern;
  Buffer<double> numbers;

  void set_pattern(const Lists& lists) {
    pattern.assign(lists);
    numbers.resize(9 * lists.items.size());
  }
  /// It must have the pattern that was set.
  void set_blocks(const BlockMatrix& matrix) {
    const std::size_t count = pattern.item_count();
    numbers.assign(9 * count, [&](double* to) {
      const Mat3* const blocks = matrix.row(0);
      parallel_for(count, light_grain, [&](std::size_t i) {
        for (int k = 0; k < 9; ++k) to[k * count + i] = blocks[i][k / 3][k % 3];
      });
    });
  }

  Planes<double> blocks() { return {numbers}; }
  operator MatrixView<double>() const { return {pattern, {numbers}}; }
};

/// The Hessian as the device has it: its own part, and that which the host has assembled.
template <class Real>
struct MatrixSum {
  MatrixView<Real> own;
  MatrixView<double> hosted;

  LISSOM_DEVICE Mat3 at(Index row, Index column) const {
    return own.at(row, column) + hosted.at(row, column);
  }
  LISSOM_DEVICE Vec3 product(std::size_t row, int lane, int lanes, const In<Vec3>& vector) const {
    return own.product(row, lane, lanes, vector) + hosted.product(row, lane, lanes, vector);
  }
};

/// The axes along which a vertex is an unknown, as three bits.
struct Axes {
  std::uint8_t bits = 0;

  LISSOM_DEVICE Vec3 mask() const { return {double(bits & 1), double(bits >> 1 & 1), double(bits >> 2)}; }
};

LISSOM_DEVICE Mat3 masked(const Vec3& rows, const Mat3& block, const Vec3& columns) {
  return {columns.x * times(rows, block.x), columns.y * times(rows, block.y),
          columns.z * times(rows, block.z)};
}

/// The inverse of a symmetric block on the axes that have a diagonal entry. Zero unless it is positive there.
LISSOM_DEVICE Mat3 regular_inverse(Mat3 block) {
  Vec3 scales;
  LISSOM_UNROLL
  for (int k = 0; k < 3; ++k) scales[k] = block(k, k) > 0 ? 1 / sqrt(block(k, k)) : 0;
  block = masked(scales, block, scales);
  block.x.x = block.y.y = block.z.z = 1;
  return fabs(block.x.y) < 1 && determinant(block) > 0 ? masked(scales, inverse(block), scales) : Mat3();
}

/// What a factoring, an iteration or a solve is expected to take, in microseconds of an H100. No choice reads
/// the clock, so results repeat.
inline double cost_of(double launches, double bytes, double multiplications = 0) {
  return 5 * launches + bytes / 2e6 + multiplications / 4e6;
}

}  // namespace lissom::device
