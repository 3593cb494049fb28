#include "lissom/solve/newton.hpp"

namespace lissom {

bool descend(Potential& potential, FactoredHessian& hessian, Iterate& iterate, Iterate& other,
             int link_rounds) {
  const bool aimed = hessian.aim(iterate, link_rounds);
  double size = hessian.best_share();
  bool guarded = false;
  constexpr int halvings = 50;
  for (int halving = 0; aimed && halving < halvings; ++halving, size /= 2) {
    hessian.move(iterate.position, size, other.position);
    potential.evaluate_unguarded(other);
    if (potential.is_clearly_above(other, iterate)) continue;  // and contact only adds to that
    const double safe = guarded ? 1 : potential.guard(iterate.position, other.position, Restraint::all);
    guarded = potential.model().rigids.empty();  // a shorter turn is not on the chord of a longer
    size *= safe;
    if (safe < 1) potential.evaluate_unguarded(other);
    potential.add_contact(other);
    if (potential.rise(iterate, other) < 0) {
      std::swap(iterate, other);
      potential.follow(iterate);
      if (size < 0.1) {
        Iterate scratch;
        ease_tight_gaps(potential, iterate, scratch);
      }
      return true;
    }
  }
  potential.follow(iterate);
  return false;
}

bool newton_iteration(Potential& potential, FactoredHessian& hessian, Iterate& iterate, Iterate& other,
                      int iterations) {
  potential.lag_friction(friction_lag(iterations), iterate);
  if (hessian.factor(iterate.position)) return descend(potential, hessian, iterate, other, 1);
  potential.follow(iterate);
  return false;
}

Newton::Newton(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : 200),
      hessian_(potential, FactoredHessian::Space::full) {}

Progress Newton::minimise(Iterate& iterate, Effort effort) {
  Progress progress{meter_.measure(iterate)};
  const double first_strain = potential_.squared_strain(iterate);
  while (!progress.residual.rounding && progress.iterations < max_iterations_ &&
         newton_iteration(potential_, hessian_, iterate, other_, progress.iterations)) {
    progress.residual = meter_.measure(iterate);
    progress.newton_iterations = ++progress.iterations;
    if (runs_away(progress, first_strain, potential_.squared_strain(iterate))) break;
    if (effort == Effort::rough && is_roughly_done(progress)) break;
    // Newton's error falls with its square, so a residual far below the tolerance vouches for the position.
    if (progress.residual.value < 0.01 * meter_.tolerance() ||
        has_settled(potential_, meter_, progress.residual, other_, iterate)) {
      break;
    }
  }
  return progress;
}

}  // namespace lissom
