// Transfers between a coarse grid and the vertices, with the corners of a cell in the lanes.
#pragma once

#include "lissom/math/instruction_set.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// A vector at each corner of a cell.
struct alignas(64) CellVectors {
  double values[3][8];  ///< [axis][corner]

  Vec3 at(int corner) const { return {values[0][corner], values[1][corner], values[2][corner]}; }
};

/// These have an entry for each vertex.
struct TransferArrays {
  const Vec3* fractions;  ///< its place in its cell, from 0 to 1
  const Index* patch_of;  ///< -1 for none
  const Mat3* turns;
};

struct TransferKernels {
  /// Sums weight x turn^T fine over the `count` vertices of a patch. `listed` vertices can be read.
  void (*gather)(const TransferArrays& arrays, const Index* vertices, std::size_t count, std::size_t listed,
                 const Vec3* fine, CellVectors& sums);
  /// to = from + turn x the value in its patch's cell, for a range of vertices. `from` may be null.
  void (*spread)(const TransferArrays& arrays, std::size_t begin, std::size_t end, const CellVectors* cells,
                 const Vec3* from, Vec3* to);
};

template <InstructionSet Set>
TransferKernels transfer_kernels();

}  // namespace lissom
