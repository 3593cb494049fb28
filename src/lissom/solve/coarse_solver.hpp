#pragma once

#include "lissom/math/cholesky.hpp"
#include "lissom/solve/coarse_space.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// Newton steps within the coarse space, on a Hessian that was factored at some earlier position and is
/// turned with the material since.
class CoarseSolver {
 public:
  explicit CoarseSolver(const Potential& potential);

  /// Factors the Hessian at this position. False if it is not finite.
  bool rebuild(const Field& position);

  /// to = the iterate's position + size x the coarse step.
  void step(const Iterate& iterate, double size, Field& to);

 private:
  const Potential& potential_;
  CoarseSpace space_;
  Lists pattern_;
  Cholesky cholesky_;
  std::vector<Mat3> factored_rotations_, rotations_;
  Field vector_;
};

}  // namespace lissom
