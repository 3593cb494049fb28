// The geometry of hinges, one to a SIMD lane.
#pragma once

#include "lissom/math/instruction_set.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

inline constexpr int hinge_block = 512;

/// Hinges that lie close together, and so share few points. Unused places are zero.
struct alignas(64) HingeBlock {
  std::uint32_t corners[4][hinge_block];  ///< offsets into the block's points, which are (x, y, z, unused)
  double crush[2][hinge_block];           ///< see HingeShape
  double rest_angle[hinge_block];
  double branch[hinge_block];  ///< the excess is taken within half a turn of this
  double excess[hinge_block];  ///< the angle less the rest angle
};

struct BendingKernels {
  /// Sets the excess of the first `count` hinges, and writes their turns. Both fill up their last pack.
  void (*measure)(HingeBlock& block, int count, const double* points, double* turns);
  /// Adds the turns' derivatives, each times its moment, to sums that are laid out as the points are.
  void (*spread)(const HingeBlock& block, int count, const double* points, const double* moments,
                 double* sums);
};

template <InstructionSet Set>
BendingKernels bending_kernels();

}  // namespace lissom
