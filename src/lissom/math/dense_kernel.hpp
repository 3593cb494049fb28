// The dense inner loops of the sparse Cholesky factorisation.
#pragma once

#include "lissom/math/instruction_set.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// Consecutive columns of the factor that share their rows. The first `columns` rows are the diagonal block,
/// which holds reciprocals on its diagonal.
///
/// It is cut into strips of rows, each stored by columns. So a product streams through memory, and needs no
/// packed copy of its operands.
struct DensePanel {
  /// A strip is whole nodes, and whole packs of any instruction set.
  static constexpr int strip_nodes = 8, strip_rows = 3 * strip_nodes, most_columns = 96;

  double* values;
  int rows, columns;  ///< multiples of 3; the rows that fill up the last strip are zero

  LISSOM_INLINE std::size_t place(unsigned row, unsigned column = 0) const {
    return (std::size_t(row / strip_rows) * columns + column) * strip_rows + row % strip_rows;
  }
};

/// The product of a panel's rows with those of them that are columns of a later panel. It counts in nodes.
struct PanelUpdate {
  DensePanel source;
  const Index* ranks;  ///< of the source's rows
  Index first, count;  ///< the rows that are columns of the target
  Index begin, end;    ///< the rows to subtract
};

struct DenseKernels {
  /// Subtracts it from the target, whose node `place_of[rank]` has that rank. It writes to all of each strip
  /// that it reaches. Entries above the diagonal get no meaningful value.
  void (*subtract_products)(const PanelUpdate& update, const Index* place_of, const DensePanel& target);
  /// Factors some strips in place, after any earlier ones of the diagonal block. False if that block is not
  /// positive definite.
  bool (*factor)(const DensePanel& panel, int first_strip, int end_strip);
  /// Substitutions on a vector with an entry for each row of the panel's strips.
  void (*forward)(const DensePanel& panel, const double* values, double* vector);
  void (*backward)(const DensePanel& panel, const double* values, double* vector);
  /// Likewise, with a copy of the panel's values in single precision.
  void (*rough_forward)(const DensePanel& panel, const float* values, double* vector);
  void (*rough_backward)(const DensePanel& panel, const float* values, double* vector);
};

template <InstructionSet Set>
DenseKernels dense_kernels();

}  // namespace lissom
