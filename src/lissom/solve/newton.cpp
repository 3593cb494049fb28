#include "lissom/solve/newton.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

double descend(Potential& potential, FactoredHessian& hessian, Iterate& iterate, Iterate& other,
               int constraint_rounds) {
  const bool has_direction = hessian.find_direction(iterate, constraint_rounds);
  double size = hessian.best_fraction();
  bool is_filtered = false;
  for (int halving = 0; has_direction && halving < tuning::most_halvings; ++halving, size /= 2) {
    hessian.move(iterate.position, size, other.position);
    potential.evaluate_unfiltered(other);
    if (potential.is_clearly_above(other, iterate)) continue;  // and contact only adds to that
    const double safe =
        is_filtered ? 1 : potential.filter_step(iterate.position, other.position, FilterScope::all);
    is_filtered = potential.model().rigids.empty();  // a shorter turn is not on the chord of a longer
    size *= safe;
    if (safe < 1) potential.evaluate_unfiltered(other);
    potential.add_contact(other);
    if (potential.rise(iterate, other) < 0) {
      hessian.announce(size);
      std::swap(iterate, other);
      potential.update_lagged(iterate);
      if (size < tuning::short_step) {
        Iterate scratch;
        ease_tight_gaps(potential, iterate, scratch);
      }
      return size;
    }
  }
  potential.update_lagged(iterate);
  return 0;
}

Newton::Newton(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : tuning::most_newton_iterations),
      hessian_(make_whole_hessian(potential)) {}

Iteration::Result Newton::improve(Iterate& iterate, const Progress& progress) {
  potential_.lag_friction(friction_lag(progress.iterations), iterate);
  hessian_->set_accuracy(linear_accuracy(potential_, meter_, progress));
  hessian_->set_least_shift(shift_ > 0 ? tuning::shifts[shift_] : 0);
  const bool is_factored = hessian_->factor(iterate.position);
  hessian_->set_least_shift(0);
  is_recent_ = is_factored && shift_ == 0;
  if (!is_factored) potential_.update_lagged(iterate);
  const int rounds =
      (potential_.model().contact.is_exact() && potential_.has_met()) || potential_.has_joints()
          ? tuning::constraint_rounds
          : 1;
  const double size = is_factored ? descend(potential_, *hessian_, iterate, other_, rounds) : 0;
  // Without inertia nothing may resist a rigid's turn, and then rounding along it swamps the step.
  if (potential_.inverse_dt() == 0 && !potential_.model().rigids.empty()) {
    if (size > 0 && size < tuning::swamped_step) shift_ = std::min(shift_ + 1, tuning::shifts.size() - 1);
    if (size == 1 && shift_ > 0) --shift_;
  }
  return {size > 0 ? Result::moved : Result::stuck, "newton", true};
}

FactoredHessian* Newton::hessian_at(const Field& position, bool must_be_new) {
  hessian_->set_accuracy(tuning::linear_accuracy);
  if (must_be_new) hessian_->invalidate();
  is_recent_ = must_be_new || !is_recent_ ? hessian_->factor(position) : hessian_->linearise(position);
  return is_recent_ ? hessian_.get() : nullptr;
}

Progress Newton::minimise(Iterate& iterate, Effort effort) {
  is_recent_ = false;
  shift_ = 0;
  Progress progress{meter_.measure(iterate)};
  first_strain_ = potential_.squared_strain(iterate);
  if (!progress.residual.rounding)
    run_loop(*this, potential_, meter_, effort, max_iterations_, iterate, progress);
  return progress;
}

}  // namespace lissom
