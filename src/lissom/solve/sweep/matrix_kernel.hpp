// Gauss-Seidel on the rows of a block matrix, with one row in each lane, in single precision.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lissom/math/instruction_set.hpp"

namespace lissom {

/// Each row is divided by its diagonal block, which is left out.
struct MatrixArrays {
  float* move;         ///< (x, y, z, unused) for each lane of each batch
  const float* loads;  ///< four packs a batch: the move of each row on its own, and a factor on its sum
  const std::uint32_t* first_slot;  ///< for each batch, and one more
  const std::uint32_t* columns;     ///< for each slot and lane, an offset into `move`
  const float* blocks;              ///< nine packs a slot, by columns
  float relaxation;
};

struct MatrixKernel {
  int lanes;
  /// The rows of these batches must not meet.
  void (*relax)(const MatrixArrays& arrays, std::size_t begin, std::size_t end);
};

template <InstructionSet Set>
MatrixKernel matrix_kernel();

}  // namespace lissom
