#pragma once

#include "lissom/math/instruction_set.hpp"
#include "lissom/math/vector.hpp"
#include "lissom/model/material.hpp"

namespace lissom {

/// Tets of one law, each number in a row of its own. Those that pad a block have no volume.
struct alignas(64) TetBlock {
  static constexpr int size = 8;
  using Row = std::array<double, size>;

  std::array<Row, 9> rest_inverse;  ///< by columns
  Row volume, mu, lam, damping;

  // Sums over the steps, of the derivatives of adjoint . gradient.
  Row by_mu, by_lam, by_damping;
  /// By a strain of the rest shape: xx, yy, zz, xy, yz, xz.
  std::array<Row, 6> by_strain;

  std::array<std::array<std::uint32_t, size>, 4> corners;  ///< offsets into arrays of points
  Law law;
};

/// Arrays of (x, y, z, unused).
struct TetPoints {
  const double *position, *start, *adjoint;
};

/// Adds to a block's sums. If `by_start` is not null it gets, for each tet, the derivative by the three edges
/// at the start.
using TetAdjointKernel = void (*)(TetBlock& block, const TetPoints& points, double inverse_dt,
                                  Mat3* by_start);

template <InstructionSet Set>
TetAdjointKernel tet_adjoint_kernel();

}  // namespace lissom
