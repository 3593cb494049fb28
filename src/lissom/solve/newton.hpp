#pragma once

#include "lissom/math/cholesky.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// Factors `assemble(curvature)`: exact if that is positive definite and `try_exact` allows it, or else
/// positive, with as small a shift as will do. Returns the curvature used, or none if the matrix is not finite.
std::optional<Curvature> factor_best(Cholesky& cholesky, bool try_exact,
                                     const std::function<BlockMatrix(Curvature)>& assemble);

/// Newton's method on the whole mesh, with a sparse factorisation and a line search.
class Newton final : public Minimiser {
 public:
  /// `max_iterations` of 0 takes the default.
  Newton(Potential& potential, const ResidualMeter& meter, int max_iterations);

  Progress minimise(Iterate& iterate) override;

  /// One iteration. False, with the iterate as it was, if no step lowers the potential.
  bool improve(Iterate& iterate);

 private:
  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  Cholesky cholesky_;
  Field step_;
  Iterate other_;  // the trial; after an iteration, the iterate before it
};

}  // namespace lissom
