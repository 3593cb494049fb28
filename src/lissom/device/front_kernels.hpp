// The kernels of the multifrontal factor. Only multifrontal.cpp includes this.
//
// A front [A11 .; A21 A22] is eliminated in place, `step` nodes at a time. The same eliminations turn an
// identity above the diagonal into X = L11^-T, so that a solve needs only products, with
//   M = [X^T; -L21 X^T]:   forward (y, b2) = M b1 + (0, b2),   and backward x1 = M^T (y, x2).
#pragma once

#include "lissom/device/fronts.hpp"
#include "lissom/device/sparse.hpp"

namespace lissom::device {

/// A front in its scratch space. Each number of a block has a column of its own, so that threads with
/// neighbouring rows read neighbouring numbers.
struct Dense {
  static constexpr int step = FrontPlan::step;
  View<double> numbers;
  std::size_t first;
  Index width, size;

  LISSOM_DEVICE Dense(const View<double>& scratch, const Front& front)
      : numbers(scratch), first(front.first_number), width(front.width), size(front.size) {}

  LISSOM_DEVICE double& number(Index row, Index column, int k) const {
    return numbers[first + (std::size_t{9} * column + k) * (size + step) + row];
  }
  LISSOM_DEVICE Mat3 operator()(Index row, Index column) const {
    Mat3 block;
    LISSOM_UNROLL
    for (int k = 0; k < 9; ++k) block[k / 3][k % 3] = number(row, column, k);
    return block;
  }
  LISSOM_DEVICE void set(Index row, Index column, const Mat3& block) const {
    LISSOM_UNROLL
    for (int k = 0; k < 9; ++k) number(row, column, k) = block[k / 3][k % 3];
  }

  /// Many threads read a step's own square while X is written, so that part of X has spare rows.
  LISSOM_DEVICE Index row_in_inverse(Index row, Index column) const {
    return row / step == column / step ? size + row % step : row;
  }
  LISSOM_DEVICE Mat3 inverse(Index row, Index column) const {
    return row / step > column / step ? Mat3() : (*this)(row_in_inverse(row, column), column);
  }
};

struct PlanView {
  In<Front> fronts;
  In<Child> children;
  In<Index> places, row_nodes, row_fronts;
};

/// Deals out tiles of two rows and two columns. A warp takes a strip's rows and eight columns.
struct Tiles {
  static constexpr int columns = 8;
  In<Strip> strips;
  std::size_t first_strip;
  unsigned groups;  ///< of columns, for each strip

  struct Tile {
    Index front, first_row, first_column;
    LISSOM_DEVICE Index row(int i) const { return first_row + i * (Strip::rows / 2); }
    LISSOM_DEVICE Index column(int j) const { return first_column + j * (columns / 2); }
  };

  LISSOM_DEVICE Tile operator[](std::size_t item) const {
    const auto warp = unsigned(item / warp_size), lane = unsigned(item % warp_size);
    const Strip strip = strips[first_strip + warp / groups];
    return {strip.front, strip.first + Index(lane % 8), Index(columns * (warp % groups) + lane / 8)};
  }
};

/// Starts each front from the matrix and from what its children have left.
struct AssembleFronts {
  PlanView plan;
  Tiles tiles;
  MatrixSum<double> matrix;
  double shift;
  View<double> scratch, children_scratch;

  LISSOM_DEVICE Mat3 block_at(const Front& front, Index row, Index column) const {
    Mat3 block;
    if (column < front.width) {
      block = transposed(
          matrix.at(plan.row_nodes[front.first_row + column], plan.row_nodes[front.first_row + row]));
    }
    if (column < front.width && row == column) {
      LISSOM_UNROLL
      for (int k = 0; k < 3; ++k) block(k, k) = block(k, k) == 0 ? 1 : block(k, k) * (1 + shift);
    }
    for (Index i = front.first_child; i < front.end_child; ++i) {
      const Child child = plan.children[i];
      const Index own_row = plan.places[child.first_place + row],
                  own_column = plan.places[child.first_place + column];
      if (own_row >= 0 && own_column >= 0)
        block += Dense(children_scratch, plan.fronts[child.front])(own_row, own_column);
    }
    return block;
  }

  LISSOM_DEVICE void operator()(std::size_t item) const {
    const Tiles::Tile tile = tiles[item / (4 * warp_size) * warp_size + item % warp_size];
    const Front front = plan.fronts[tile.front];
    const Index row = tile.row(int(item / warp_size % 2)),
                column = tile.column(int(item / warp_size / 2 % 2));
    if (row >= front.size || column >= front.size || (row < column && column >= front.width)) return;
    Dense(scratch, front).set(row, column, row < column ? Mat3() : block_at(front, row, column));
  }
};

/// Divides a step's columns by the factor of its square. Each thread finds that for itself, which is sooner
/// done than a launch. A thread has one row of numbers.
struct DivideColumns {
  static constexpr int step = FrontPlan::step, n = 3 * step;
  PlanView plan;
  std::size_t first_row;
  Index first;  ///< column
  View<double> scratch;
  View<int> has_failed;

  LISSOM_DEVICE void operator()(std::size_t item) const {
    const std::size_t place = first_row + item / 3;
    const Front front = plan.fronts[plan.row_fronts[place]];
    const Dense dense(scratch, front);
    const auto row = Index(place - front.first_row), axis = Index(item % 3);
    const Index count = front.width - first < step ? front.width - first : step;
    const bool is_own = row >= first && row < first + count;

    double factor[n][n], numbers[n];  // the first has reciprocals on its diagonal
    LISSOM_UNROLL
    for (int j = 0; j < n; ++j) {
      LISSOM_UNROLL
      for (int i = j; i < n; ++i) {
        factor[i][j] =
            i / 3 < count ? dense.number(first + i / 3, first + j / 3, 3 * (j % 3) + i % 3) : double(i == j);
      }
      numbers[j] = is_own || j / 3 >= count ? double(j == 3 * (row - first) + axis)
                                            : dense.number(row, first + j / 3, 3 * (j % 3) + axis);
    }
    bool is_positive = true;
    LISSOM_UNROLL
    for (int j = 0; j < n; ++j) {
      is_positive = is_positive && factor[j][j] > 0;
      const double reciprocal = 1 / sqrt(factor[j][j]);
      numbers[j] *= reciprocal;
      LISSOM_UNROLL
      for (int i = j + 1; i < n; ++i) {
        factor[i][j] *= reciprocal;
        numbers[i] -= numbers[j] * factor[i][j];
        LISSOM_UNROLL
        for (int k = j + 1; k <= i; ++k) factor[i][k] -= factor[i][j] * factor[k][j];
      }
    }
    if (!is_positive && row == 0 && axis == 0) has_failed[0] = 1;
    LISSOM_UNROLL
    for (int j = 0; j < n; ++j) {
      if (j / 3 < count)
        dense.number(is_own ? dense.row_in_inverse(row, first) : row, first + j / 3, 3 * (j % 3) + axis) =
            numbers[j];
    }
  }
};

/// A row of a front as a factor of a product: one of L, or one of X.
struct Line {
  Index row;
  bool is_inverse;
};

/// sums[i][j] = the sum over the columns [first, end) of left[i] right[j]^T. It does not branch, so that the
/// loads run ahead of the arithmetic.
LISSOM_DEVICE void multiply_tile(const Dense& dense, const Line (&left)[2], const Line (&right)[2],
                                 Index first, Index end, Mat3 (&sums)[2][2]) {
  for (Index k = first; k < end; ++k) {
    const auto part_of = [&](const Line& line, int axis) {
      const Index row = line.is_inverse ? dense.row_in_inverse(line.row, k) : line.row;
      const Vec3 part{dense.number(row, k, 3 * axis), dense.number(row, k, 3 * axis + 1),
                      dense.number(row, k, 3 * axis + 2)};
      const bool is_zero = line.is_inverse && line.row / Dense::step > k / Dense::step;
      return Vec3{is_zero ? 0 : part.x, is_zero ? 0 : part.y, is_zero ? 0 : part.z};
    };
    LISSOM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 lefts[2]{part_of(left[0], axis), part_of(left[1], axis)},
          rights[2]{part_of(right[0], axis), part_of(right[1], axis)};
      LISSOM_UNROLL
      for (int i = 0; i < 4; ++i) sums[i / 2][i % 2] += outer(lefts[i / 2], rights[i % 2]);
    }
  }
}

/// Subtracts what the columns [first, end) give to those from `end` up to `limit`, among the pivots. Or, with
/// `IsBelow`, what all pivots give to the other columns.
template <bool IsBelow>
struct UpdateColumns {
  static constexpr int resident_blocks = 2;
  PlanView plan;
  Tiles tiles;
  Index first, end, limit;
  View<double> scratch;

  LISSOM_DEVICE void operator()(std::size_t item) const {
    Tiles::Tile tile = tiles[item];
    const Dense dense(scratch, plan.fronts[tile.front]);
    const Index last = IsBelow ? dense.width : end, inverse_rows = IsBelow ? 0 : end;
    const Index columns = IsBelow ? dense.size : limit < dense.width ? limit : dense.width;
    tile.first_column += last;
    const auto is_due = [&](int i, int j) {
      return tile.row(i) < dense.size && tile.column(j) < columns &&
             (tile.row(i) < inverse_rows || tile.row(i) >= tile.column(j));
    };
    if (!is_due(0, 0) && !is_due(1, 0)) return;
    const Index other_row = tile.row(int(tile.row(1) < dense.size)),
                other_column = tile.column(int(tile.column(1) < columns));
    Mat3 sums[2][2];
    multiply_tile(dense,
                  {{tile.row(0), !IsBelow && tile.row(0) < end}, {other_row, !IsBelow && other_row < end}},
                  {{tile.column(0), false}, {other_column, false}}, first, last, sums);
    LISSOM_UNROLL
    for (int k = 0; k < 4; ++k) {
      const Index row = tile.row(k / 2), column = tile.column(k % 2);
      if (is_due(k / 2, k % 2)) dense.set(row, column, dense(row, column) - sums[k / 2][k % 2]);
    }
  }
};

/// Writes M, by rows.
struct StoreFactor {
  static constexpr int resident_blocks = 2;
  PlanView plan;
  Tiles tiles;
  View<double> scratch;
  View<Mat3> factor;

  LISSOM_DEVICE void operator()(std::size_t item) const {
    const Tiles::Tile tile = tiles[item];
    const Front front = plan.fronts[tile.front];
    const Dense dense(scratch, front);
    if (tile.row(0) >= front.size || tile.column(0) >= front.width) return;
    const Index other_row = tile.row(int(tile.row(1) < front.size)),
                other_column = tile.column(int(tile.column(1) < front.width));
    Mat3 sums[2][2];
    // From the warp's first column on, so that its threads read one column at a time.
    if (other_row >= front.width) {
      multiply_tile(dense, {{tile.row(0), false}, {other_row, false}},
                    {{tile.column(0), true}, {other_column, true}},
                    tile.first_column / Tiles::columns * Tiles::columns, front.width, sums);
    }
    LISSOM_UNROLL
    for (int k = 0; k < 4; ++k) {
      const Index row = tile.row(k / 2), column = tile.column(k % 2);
      if (row >= front.size || column >= front.width || column > row) continue;
      factor[front.first_block + std::size_t(row) * front.width + column] =
          row < front.width ? transposed(dense.inverse(column, row)) : -1.0 * sums[k / 2][k % 2];
    }
  }
};

/// The right side of each row: its own, at a pivot, and what the children have handed up.
struct GatherLoads {
  PlanView plan;
  std::size_t first_row;
  In<Vec3> vector, handed;
  View<Vec3> loads;

  LISSOM_DEVICE void operator()(std::size_t item) const {
    const std::size_t place = first_row + item;
    const Front front = plan.fronts[plan.row_fronts[place]];
    const auto row = Index(place - front.first_row);
    Vec3 sum = row < front.width ? vector[plan.row_nodes[place]] : Vec3();
    for (Index i = front.first_child; i < front.end_child; ++i) {
      const Child child = plan.children[i];
      if (const Index own = plan.places[child.first_place + row]; own >= 0)
        sum += handed[plan.fronts[child.front].first_row + own];
    }
    loads[place] = sum;
  }
};

template <int Lanes>
struct SolveForward {
  static constexpr int lanes = Lanes;
  PlanView plan;
  std::size_t first_row;
  In<Mat3> factor;
  In<Vec3> loads;
  View<Vec3> handed;

  LISSOM_DEVICE Vec3 part(std::size_t item, int lane) const {
    const std::size_t place = first_row + item;
    const Front front = plan.fronts[plan.row_fronts[place]];
    const auto row = Index(place - front.first_row);
    Vec3 sum = lane == 0 && row >= front.width ? loads[place] : Vec3();
    for (Index j = lane; j < front.width && j <= row; j += lanes)
      sum += factor[front.first_block + std::size_t(row) * front.width + j] * loads[front.first_row + j];
    return sum;
  }
  LISSOM_DEVICE void finish(std::size_t item, const Vec3& sum) const { handed[first_row + item] = sum; }
};

template <int Lanes>
struct SolveBackward {
  static constexpr int lanes = Lanes;
  PlanView plan;
  In<Index> pivot_rows;
  std::size_t first_pivot;
  In<Mat3> factor;
  In<Vec3> handed;
  View<Vec3> solution;

  LISSOM_DEVICE Vec3 part(std::size_t item, int lane) const {
    const Index place = pivot_rows[first_pivot + item];
    const Front front = plan.fronts[plan.row_fronts[place]];
    const auto column = Index(place - front.first_row);
    Vec3 sum;
    for (Index i = column + lane; i < front.size; i += lanes) {
      const Vec3 value =
          i < front.width ? handed[front.first_row + i] : solution[plan.row_nodes[front.first_row + i]];
      sum += transposed(factor[front.first_block + std::size_t(i) * front.width + column]) * value;
    }
    return sum;
  }
  LISSOM_DEVICE void finish(std::size_t item, const Vec3& sum) const {
    solution[plan.row_nodes[pivot_rows[first_pivot + item]]] = sum;
  }
};

}  // namespace lissom::device
