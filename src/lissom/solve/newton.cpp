#include "lissom/solve/newton.hpp"

namespace lissom {
namespace {

// A step that slides along a curved gap narrows it, and once cut short it hardly widens it again. Without
// this the gap would close further and further, and the steps shrink with its root.
void reopen_gaps(Potential& potential, Iterate& iterate) {
  Iterate swept{iterate.position};
  potential.relax(potential.sweep(), swept.position, 3);
  potential.guard(iterate.position, swept.position, Restraint::points);
  potential.evaluate(swept);
  if (!(potential.rise(iterate, swept) < 0)) return;
  iterate = std::move(swept);
  potential.follow(iterate);
}

}  // namespace

bool newton_iteration(Potential& potential, FactoredHessian& hessian, Iterate& iterate, Iterate& other) {
  if (!hessian.factor(iterate.position) || !hessian.aim(iterate, 1)) return false;
  double size = 1;
  bool guarded = false;
  constexpr int halvings = 50;
  for (int halving = 0; halving < halvings; ++halving, size /= 2) {
    hessian.move(iterate.position, size, other.position);
    potential.evaluate_unguarded(other);
    if (potential.is_clearly_above(other, iterate)) continue;  // and contact only adds to that
    const double safe = guarded ? 1 : potential.guard(iterate.position, other.position, Restraint::all);
    guarded = true;
    size *= safe;
    if (safe < 1) potential.evaluate_unguarded(other);
    potential.add_contact(other);
    if (potential.rise(iterate, other) < 0) {
      std::swap(iterate, other);
      potential.follow(iterate);
      if (size < 0.1 && !potential.links().empty()) reopen_gaps(potential, iterate);
      return true;
    }
  }
  return false;
}

Newton::Newton(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : 200),
      hessian_(potential, FactoredHessian::Space::full) {}

Progress Newton::minimise(Iterate& iterate, Effort effort) {
  Progress progress{meter_.measure(iterate)};
  while (!progress.residual.rounding && progress.iterations < max_iterations_ &&
         newton_iteration(potential_, hessian_, iterate, other_)) {
    progress.residual = meter_.measure(iterate);
    progress.newton_iterations = ++progress.iterations;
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
