#include "lissom/solve/newton.hpp"

namespace lissom {

std::optional<Curvature> factor_best(Cholesky& cholesky, bool try_exact,
                                     const std::function<BlockMatrix(Curvature)>& assemble) {
  // The shift only mends matrices that are singular: a free mode in statics, a redundant coarse node.
  constexpr double least_shift = 1e-13;
  if (try_exact && cholesky.factor(assemble(Curvature::exact), least_shift)) return Curvature::exact;
  const BlockMatrix positive = assemble(Curvature::positive);
  for (const double shift : {least_shift, 1e-11, 1e-9, 1e-6, 1e-3}) {
    if (cholesky.factor(positive, shift)) return Curvature::positive;
  }
  return std::nullopt;
}

Newton::Newton(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : 200),
      cholesky_(potential.topology().neighbours) {}

bool Newton::improve(Iterate& iterate) {
  const auto assemble = [&](Curvature curvature) { return potential_.hessian(iterate.position, curvature); };
  if (!factor_best(cholesky_, true, assemble)) return false;
  const std::size_t count = iterate.position.size();
  step_.resize(count);
  other_.position.resize(count);
  for (std::size_t i = 0; i < count; ++i) step_[i] = -times(potential_.anchors.free[i], iterate.gradient[i]);
  cholesky_.solve(step_);

  constexpr int halvings = 50;
  for (int halving = 0; halving < halvings; ++halving) {
    const double size = std::ldexp(1.0, -halving);
    for (std::size_t i = 0; i < count; ++i) other_.position[i] = iterate.position[i] + size * step_[i];
    potential_.evaluate(other_);
    if (potential_.rise(iterate, other_) < 0) {
      std::swap(iterate, other_);
      potential_.follow(iterate);
      return true;
    }
  }
  return false;
}

Progress Newton::minimise(Iterate& iterate) {
  Progress progress{meter_.measure(iterate)};
  while (!progress.residual.rounding && progress.iterations < max_iterations_ && improve(iterate)) {
    progress.residual = meter_.measure(iterate);
    progress.newton_iterations = ++progress.iterations;
    // Newton's error falls with its square, so a residual far below the tolerance vouches for the position.
    if (progress.residual.value < 0.01 * meter_.tolerance() ||
        has_settled(potential_, meter_, progress.residual, other_, iterate)) {
      break;
    }
  }
  return progress;
}

}  // namespace lissom
