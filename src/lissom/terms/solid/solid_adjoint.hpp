#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/math/aligned.hpp"
#include "lissom/terms/solid/solid_kernel.hpp"

namespace lissom {

/// Sums the derivatives of adjoint . (the solids' gradient) by each tet's material and rest shape.
class SolidAdjoint {
 public:
  /// The model must outlive it.
  explicit SolidAdjoint(const Model& model);

  /// Takes one solve. Damping also adds to `by_start`.
  void add(const Field& position, const Field& start, double inverse_dt, const Field& adjoint,
           Field& by_start);

  /// Adds the sums.
  void deposit(Constants& by_constants) const;

 private:
  const Model& model_;
  TetAdjointKernel kernel_;
  std::vector<TetBlock> blocks_;
  std::vector<Index> tet_in_;   // each lane of the blocks, or -1
  std::vector<Mat3> by_edges_;  // likewise; empty without damping
  std::array<AlignedVector<double>, 3> points_;
};

}  // namespace lissom
