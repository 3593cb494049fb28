// The tests of many pairs at once, one in each SIMD lane. They fuse no operations, so every instruction set
// gives the bits of the tests of one pair.
#pragma once

#include "lissom/geometry/distance.hpp"
#include "lissom/math/instruction_set.hpp"

namespace lissom {

/// Some pairs of one kind, and what a kernel finds of them. The kernels fill up the last pack.
struct PairBlock {
  static constexpr int capacity = 64;
  using Column = std::array<double, capacity>;

  // Leaves the columns as they are.
  explicit PairBlock(Primitives kind) : primitives(kind) {}

  Closest nearest(int i) const {
    return {distance[i],
            {normal[0][i], normal[1][i], normal[2][i]},
            {weights[0][i], weights[1][i], weights[2][i], weights[3][i]}};
  }

  alignas(64) Column radius, range, distance, bound, time;
  std::array<Column, 3> normal;
  std::array<Column, 4> weights;
  std::array<std::array<Index, 4>, capacity> points;
  Primitives primitives;
  int count = 0;
};

struct PairKernels {
  /// Sets `nearest`.
  void (*measure)(PairBlock& block, const Vec3* points);
  /// Sets the `distance` at `from`, and a lower `bound` on it all the way to `to`. It takes no pains to raise
  /// a bound that is above `enough`.
  void (*bound)(PairBlock& block, const Vec3* from, const Vec3* to, double enough);
  /// Sets the `time` and the `nearest` of each pair's `hit_of`, from its `radius` and its `range`.
  void (*hit)(PairBlock& block, const Vec3* from, const Vec3* to, double kept);
};

template <InstructionSet Set>
PairKernels pair_kernels();

}  // namespace lissom
