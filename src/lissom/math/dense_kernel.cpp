#include "lissom/math/dense_kernel.hpp"

#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
constexpr int width = lanes<double>;
constexpr int tile_packs = 3;
constexpr int tile_rows = tile_packs * width;

// The dot products, over the first `depth` columns, of `tile_rows` rows from `row` with `Count` rows
// from `other`. Each is summed in column order, so its bits do not depend on how the rows were tiled.
template <int Count>
LISSOM_INLINE void multiply_tile(const DensePanel& panel, int depth, int row, int other,
                                 double (&products)[Count][tile_rows]) {
  P sums[Count][tile_packs];
  for (auto& line : sums) {
    for (P& sum : line) sum = P(0.0);
  }
  const double* column = panel.values;
  for (int k = 0; k < depth; ++k, column += panel.stride) {
#pragma GCC unroll 6
    for (int j = 0; j < Count; ++j) {
      const P factor(column[other + j]);
#pragma GCC unroll 3
      for (int i = 0; i < tile_packs; ++i) sums[j][i] += load(column + row + i * width) * factor;
    }
  }
  for (int j = 0; j < Count; ++j) {
    for (int i = 0; i < tile_packs; ++i) store(products[j] + i * width, sums[j][i]);
  }
}

template <int Count>
LISSOM_INLINE void subtract_tile(const DensePanel& source, int row, int rows, int other, const int* place,
                                 const DensePanel& target) {
  double products[Count][tile_rows];
  multiply_tile(source, source.columns, row, other, products);
  const bool contiguous = rows == tile_rows && place[row + rows - 1] - place[row] == rows - 1;
  for (int j = 0; j < Count; ++j) {
    double* column = target.values + std::size_t(place[other + j]) * target.stride;
    if (contiguous) {
      column += place[row];
      for (int i = 0; i < tile_rows; i += width) store(column + i, load(column + i) - load(products[j] + i));
    } else {
      for (int i = 0; i < rows; ++i) column[place[row + i]] -= products[j][i];
    }
  }
}

LISSOM_KERNEL void subtract_products(const DensePanel& source, int first, int count, int row_begin,
                                     int row_end, const int* place, const DensePanel& target) {
  for (int row = row_begin; row < row_end; row += tile_rows) {
    const int rows = std::min(tile_rows, row_end - row);
    const int end = std::min(first + count, row + rows);
    int other = first;
    if constexpr (width == 8) {  // only AVX-512 has the registers for 18 sums
      for (; other + 6 <= end; other += 6) subtract_tile<6>(source, row, rows, other, place, target);
    }
    for (; other < end; other += 3) subtract_tile<3>(source, row, rows, other, place, target);
  }
}

LISSOM_KERNEL bool factor(const DensePanel& panel) {
  for (int first = 0; first < panel.columns; first += 3) {
    double* const columns = panel.values + std::size_t(first) * panel.stride;
    for (int row = first; first > 0 && row < panel.rows; row += tile_rows) {
      double products[3][tile_rows];
      multiply_tile(panel, first, row, first, products);
      const int rows = std::min(tile_rows, panel.rows - row);
      for (int j = 0; j < 3; ++j) {
        for (int i = 0; i < rows; ++i) columns[j * panel.stride + row + i] -= products[j][i];
      }
    }
    for (int j = 0; j < 3; ++j) {
      double* const column = columns + j * panel.stride;
      const int diagonal = first + j;
      for (int k = 0; k < j; ++k) {
        const double* const earlier = columns + k * panel.stride;
        const double multiple = earlier[diagonal];
        for (int i = diagonal; i < panel.rows; ++i) column[i] -= multiple * earlier[i];
      }
      if (!(column[diagonal] > 0)) return false;
      const double reciprocal = 1 / std::sqrt(column[diagonal]);
      for (int i = 0; i < diagonal; ++i) column[i] = 0;
      for (int i = diagonal + 1; i < panel.rows; ++i) column[i] *= reciprocal;
      column[diagonal] = reciprocal;
    }
  }
  return true;
}

// Both substitutions take three columns at a time, and start on a whole pack: the zeros above the
// diagonal make the extra rows harmless.

LISSOM_KERNEL void forward(const DensePanel& panel, double* vector) {
  for (int first = 0; first < panel.columns; first += 3) {
    const double* const a = panel.values + std::size_t(first) * panel.stride;
    const double* const b = a + panel.stride;
    const double* const c = b + panel.stride;
    const double x = vector[first] * a[first];
    const double y = (vector[first + 1] - x * a[first + 1]) * b[first + 1];
    const double z = (vector[first + 2] - x * a[first + 2] - y * b[first + 2]) * c[first + 2];
    for (int i = (first + 3) / width * width; i < panel.rows; i += width) {
      store(vector + i, load(vector + i) - P(x) * load(a + i) - P(y) * load(b + i) - P(z) * load(c + i));
    }
    vector[first] = x;
    vector[first + 1] = y;
    vector[first + 2] = z;
  }
}

LISSOM_KERNEL void backward(const DensePanel& panel, double* vector) {
  for (int first = panel.columns - 3; first >= 0; first -= 3) {
    const double* const a = panel.values + std::size_t(first) * panel.stride;
    const double* const b = a + panel.stride;
    const double* const c = b + panel.stride;
    const Vec3 known{vector[first], vector[first + 1], vector[first + 2]};
    vector[first] = vector[first + 1] = vector[first + 2] = 0;
    Vector3<P> sums{P(0.0), P(0.0), P(0.0)};
    for (int i = (panel.rows - 1) / width * width; i >= (first + 3) / width * width; i -= width) {
      sums += load(vector + i) * Vector3<P>{load(a + i), load(b + i), load(c + i)};
    }
    const double z = (known.z - hadd(sums.z)) * c[first + 2];
    const double y = (known.y - hadd(sums.y) - z * b[first + 2]) * b[first + 1];
    vector[first] = (known.x - hadd(sums.x) - z * a[first + 2] - y * a[first + 1]) * a[first];
    vector[first + 1] = y;
    vector[first + 2] = z;
  }
}

}  // namespace

template <>
DenseKernels dense_kernels<compiled_set>() {
  return {subtract_products, factor, forward, backward};
}

}  // namespace lissom
