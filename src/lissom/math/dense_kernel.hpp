// The dense inner loops of the sparse Cholesky factorisation.
#pragma once

#include "lissom/math/instruction_set.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// Consecutive columns of the factor that share their rows, stored by columns. The first `columns` rows
/// are the diagonal block, which holds reciprocals on its diagonal and zeros above it.
struct DensePanel {
  double* values;
  int rows, columns;  ///< multiples of 3
  int stride;         ///< a multiple of `alignment`; the rows that it adds are zero

  static constexpr int most_columns = 96, alignment = 8;
  static constexpr int overread = 32;  ///< numbers past the end that a kernel may read, and ignores
};

struct DenseKernels {
  /// For rows i in [row_begin, row_end) and j in [first, first + count) of `source`, subtracts their dot
  /// product from target(place[i], place[j]). Entries above the diagonal get no meaningful value.
  void (*subtract_products)(const DensePanel& source, int first, int count, int row_begin, int row_end,
                            const int* place, const DensePanel& target);
  /// Factors the panel in place. False if it is not positive definite.
  bool (*factor)(const DensePanel& panel);
  /// Substitutions on a vector with `stride` entries, one for each row of the panel.
  void (*forward)(const DensePanel& panel, const double* values, double* vector);
  void (*backward)(const DensePanel& panel, const double* values, double* vector);
  /// Likewise, with a copy of the panel's values in single precision.
  void (*rough_forward)(const DensePanel& panel, const float* values, double* vector);
  void (*rough_backward)(const DensePanel& panel, const float* values, double* vector);
};

template <InstructionSet Set>
DenseKernels dense_kernels();

}  // namespace lissom
