#include "lissom/math/dense_kernel.hpp"

#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
constexpr int width = lanes<double>;
constexpr int tile_packs = 3;
constexpr int tile_rows = tile_packs * width;

// Some consecutive rows of a panel, or a copy of them.
struct Rows {
  const double* values;
  int stride;
};

// The dot products, over the first `depth` columns, of `Packs` packs of rows with `Count` others. Each is
// summed in column order, so its bits do not depend on how the rows were tiled.
template <int Packs, int Count>
LISSOM_INLINE void multiply_packs(int depth, Rows rows, Rows others, double (&products)[Count][tile_rows]) {
  P sums[Count][Packs];
  for (auto& line : sums) {
    for (P& sum : line) sum = P(0.0);
  }
  for (int k = 0; k < depth; ++k, rows.values += rows.stride, others.values += others.stride) {
#pragma GCC unroll 6
    for (int j = 0; j < Count; ++j) {
      const P factor(others.values[j]);
#pragma GCC unroll 3
      for (int i = 0; i < Packs; ++i) sums[j][i] += load(rows.values + i * width) * factor;
    }
  }
  for (int j = 0; j < Count; ++j) {
    for (int i = 0; i < Packs; ++i) store(products[j] + i * width, sums[j][i]);
  }
}

// Likewise for `rows` rows, of at most a tile.
template <int Count>
LISSOM_INLINE void multiply_tile(int depth, int rows, Rows own, Rows others,
                                 double (&products)[Count][tile_rows]) {
  if (rows > 2 * width) return multiply_packs<tile_packs>(depth, own, others, products);
  if (rows > width) return multiply_packs<2>(depth, own, others, products);
  multiply_packs<1>(depth, own, others, products);
}

// Where the rows of a tile go, as runs that each lie within one pack and are consecutive in the target too.
struct Scatter {
  struct Run {
    int from, to;  // of the pack's first lane
    unsigned mask;
  };
  static constexpr bool has_masks = width == 8;

  const int* place;
  int rows, count = 0;
  Run runs[tile_rows];

  LISSOM_INLINE Scatter(const int* row_place, int row_count) : place(row_place), rows(row_count) {
    for (int begin = 0, end = 3; has_masks && begin < rows; end += 3) {
      if (end < rows && place[end] == place[end - 1] + 1) continue;
      for (int from = begin / width * width; from < end; from += width) {
        const unsigned lanes_of_run = ((1U << end) - (1U << begin)) >> from;
        runs[count++] = {from, place[begin] - begin + from, lanes_of_run & ((1U << width) - 1)};
      }
      begin = end;
    }
  }
};

template <int Count>
LISSOM_INLINE void subtract_tile(int depth, Rows own, Rows others, const Scatter& scatter,
                                 const int* other_place, const DensePanel& target) {
  const int rows = scatter.rows, *const row_place = scatter.place;
  double products[Count][tile_rows];
  multiply_tile(depth, rows, own, others, products);
  double* columns[Count];
  for (int j = 0; j < Count; ++j) columns[j] = target.values + std::size_t(other_place[j]) * target.stride;
  if constexpr (Scatter::has_masks) {
    for (int i = 0; i < scatter.count; ++i) {
      const Scatter::Run run = scatter.runs[i];
      for (int j = 0; j < Count; ++j) subtract_lanes(columns[j] + run.to, products[j] + run.from, run.mask);
    }
    return;
  }
  const bool contiguous = rows == tile_rows && row_place[rows - 1] - row_place[0] == rows - 1;
  for (int j = 0; j < Count; ++j) {
    if (contiguous) {
      double* const column = columns[j] + row_place[0];
      for (int i = 0; i < tile_rows; i += width) store(column + i, load(column + i) - load(products[j] + i));
    } else {
      // A node's three rows stay together.
      for (int i = 0; i < rows; i += 3) {
        double* const node = columns[j] + row_place[i];
        for (int axis = 0; axis < 3; ++axis) node[axis] -= products[j][i + axis];
      }
    }
  }
}

template <int Count>
LISSOM_INLINE Rows copied(int depth, Rows rows, double* copy) {
  for (int k = 0; k < depth; ++k, rows.values += rows.stride)
    __builtin_memcpy(copy + k * Count, rows.values, Count * sizeof(double));
  return {copy, Count};
}

LISSOM_KERNEL void subtract_products(const DensePanel& source, int first, int count, int row_begin,
                                     int row_end, const int* place, const DensePanel& target) {
  constexpr int group = width == 8 ? 6 : 3;  // only AVX-512 has the registers for 18 sums
  constexpr int most = DensePanel::most_columns;
  const int depth = source.columns, grouped = count / group * group;
  // The columns of a tall panel lie far apart and crowd each other out of the cache.
  const bool copies = row_end - row_begin >= 96 && count >= 18;
  alignas(64) double own_copy[most * tile_rows], others_copy[most * most];
  const auto rows_from = [&](int row) { return Rows{source.values + row, source.stride}; };
  for (int j = 0; copies && j < grouped; j += group)
    copied<group>(depth, rows_from(first + j), others_copy + j * depth);
  for (int row = row_begin; row < row_end; row += tile_rows) {
    const int rows = std::min(tile_rows, row_end - row), end = std::min(count, row + rows - first);
    const Rows own = copies ? copied<tile_rows>(depth, rows_from(row), own_copy) : rows_from(row);
    const Scatter scatter(place + row, rows);
    int j = 0;
    for (; j + group <= end; j += group) {
      subtract_tile<group>(depth, own, copies ? Rows{others_copy + j * depth, group} : rows_from(first + j),
                           scatter, place + first + j, target);
    }
    if (group > 3 && j < end)
      subtract_tile<3>(depth, own, rows_from(first + j), scatter, place + first + j, target);
  }
}

LISSOM_KERNEL bool factor(const DensePanel& panel) {
  for (int first = 0; first < panel.columns; first += 3) {
    double* const columns = panel.values + std::size_t(first) * panel.stride;
    for (int row = first / width * width; first > 0 && row < panel.rows; row += tile_rows) {
      double products[3][tile_rows];
      const int rows = std::min(tile_rows, panel.rows - row);
      multiply_tile(first, rows, {panel.values + row, panel.stride}, {panel.values + first, panel.stride},
                    products);
      for (int j = 0; j < 3; ++j) {
        double* const column = columns + j * panel.stride + row;
        for (int i = 0; i < rows; i += width) store(column + i, load(column + i) - load(products[j] + i));
      }
    }
    for (int j = 0; j < 3; ++j) {
      double* const column = columns + j * panel.stride;
      const int diagonal = first + j;
      // Whole packs: the rows above the diagonal are cleared below, and those past the end are zero.
      const int begin = diagonal / width * width;
      const double *const first_column = columns, *const second_column = columns + panel.stride;
      const double on_first = j > 0 ? first_column[diagonal] : 0,
                   on_second = j > 1 ? second_column[diagonal] : 0;
      const double pivot = column[diagonal] - on_first * on_first - on_second * on_second;
      if (!(pivot > 0)) return false;
      const double reciprocal = 1 / std::sqrt(pivot);
      for (int i = begin; i < panel.rows; i += width) {
        P value = load(column + i);
        if (j > 0) value -= P(on_first) * load(first_column + i);
        if (j > 1) value -= P(on_second) * load(second_column + i);
        store(column + i, P(reciprocal) * value);
      }
      for (int i = 0; i < diagonal; ++i) column[i] = 0;
      column[diagonal] = reciprocal;
    }
  }
  return true;
}

// Both substitutions take three columns at a time, and start on a whole pack: the zeros above the
// diagonal make the extra rows harmless.

template <class Real>
LISSOM_INLINE P load_doubles(const Real* from) {
  if constexpr (std::is_same_v<Real, double>) {
    return load(from);
  } else {
    double values[width];
    for (int lane = 0; lane < width; ++lane) values[lane] = from[lane];
    return load(values);
  }
}

template <class Real>
LISSOM_KERNEL void forward(const DensePanel& panel, const Real* values, double* vector) {
  for (int first = 0; first < panel.columns; first += 3) {
    const Real* const a = values + std::size_t(first) * panel.stride;
    const Real* const b = a + panel.stride;
    const Real* const c = b + panel.stride;
    const double x = vector[first] * a[first];
    const double y = (vector[first + 1] - x * a[first + 1]) * b[first + 1];
    const double z = (vector[first + 2] - x * a[first + 2] - y * b[first + 2]) * c[first + 2];
    for (int i = (first + 3) / width * width; i < panel.rows; i += width) {
      store(vector + i, load(vector + i) - P(x) * load_doubles(a + i) - P(y) * load_doubles(b + i) -
                            P(z) * load_doubles(c + i));
    }
    vector[first] = x;
    vector[first + 1] = y;
    vector[first + 2] = z;
  }
}

template <class Real>
LISSOM_KERNEL void backward(const DensePanel& panel, const Real* values, double* vector) {
  for (int first = panel.columns - 3; first >= 0; first -= 3) {
    const Real* const a = values + std::size_t(first) * panel.stride;
    const Real* const b = a + panel.stride;
    const Real* const c = b + panel.stride;
    const Vec3 known{vector[first], vector[first + 1], vector[first + 2]};
    vector[first] = vector[first + 1] = vector[first + 2] = 0;
    Vector3<P> sums{P(0.0), P(0.0), P(0.0)};
    for (int i = (panel.rows - 1) / width * width; i >= (first + 3) / width * width; i -= width) {
      sums += load(vector + i) * Vector3<P>{load_doubles(a + i), load_doubles(b + i), load_doubles(c + i)};
    }
    const double z = (known.z - sum_of_lanes(sums.z)) * c[first + 2];
    const double y = (known.y - sum_of_lanes(sums.y) - z * b[first + 2]) * b[first + 1];
    vector[first] = (known.x - sum_of_lanes(sums.x) - z * a[first + 2] - y * a[first + 1]) * a[first];
    vector[first + 1] = y;
    vector[first + 2] = z;
  }
}

}  // namespace

template <>
DenseKernels dense_kernels<compiled_set>() {
  return {subtract_products, factor, forward<double>, backward<double>, forward<float>, backward<float>};
}

}  // namespace lissom
