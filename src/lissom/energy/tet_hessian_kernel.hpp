// The second derivatives of linear tets, one tet to a SIMD lane.
#pragma once

#include "lissom/energy/solid.hpp"
#include "lissom/math/instruction_set.hpp"

namespace lissom {

/// After the first `count` tets the last is repeated, and gets a stencil of zeros.
struct TetRun {
  static constexpr int length = 8;  ///< whole packs of any instruction set

  int count;
  std::uint32_t corners[4][length];  ///< three times each vertex
  const Material* materials[length];
};

/// Fields as plain numbers. The start is read only if there is damping.
struct TetMotion {
  const double *rest, *position, *start;
  double inverse_dt;
};

/// Fills in the blocks of a stencil for each place in the run.
template <InstructionSet Set>
void tet_hessians(const TetRun& run, const TetMotion& motion, Curvature curvature, Stencil<4>* stencils);

}  // namespace lissom
