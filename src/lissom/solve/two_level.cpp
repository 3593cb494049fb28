#include "lissom/solve/two_level.hpp"

#include <utility>

#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/rigid_motion.hpp"
#include "lissom/solve/smoother.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

TwoLevel::TwoLevel(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : tuning::most_iterations),
      policy_(make_hessian_policy(potential, meter.tolerance())) {
  potential.sweep().set_relaxation(tuning::over_relaxation);
}

// Tries Anderson's proposal, then the sweeps' own result with the vertices that would collide held back, then
// as much of that result as is safe. A move that the filter has cut is no step of the iteration that Anderson
// extrapolates.
bool TwoLevel::take_swept(const Iterate& iterate, int iterations) {
  const auto is_lower = [&] { return potential_.rise(iterate, other_) < 0; };
  const auto is_cut = [&](FilterScope scope) {
    return potential_.filter_step(iterate.position, other_.position, scope) < 1;
  };
  // Contact only adds energy, so a wild proposal is known before it is searched for collisions.
  const auto is_hopeful = [&] {
    potential_.evaluate_unfiltered(other_);
    return !potential_.is_clearly_above(other_, iterate);
  };
  if (is_newton_) {
    copy_field(swept_, other_.position);
  } else if (anderson_.mix(iterate.position, iterate.gradient, swept_, other_.position)) {
    potential_.prolong_rigidly(swept_, other_.position);
    // The exact law's energy changes with each iterate, so a proposal that is merely lower may undo the last
    // ones.
    const auto beats_swept = [&] {
      if (!potential_.model().contact.is_exact() || potential_.constraints().empty() ||
          iterations < tuning::mixing_checked_from)
        return true;
      Iterate plain{swept_}, mixed = other_;
      potential_.evaluate(plain);
      potential_.add_contact(mixed);
      return potential_.rise(plain, mixed) < tuning::mixing_slack * -potential_.rise(iterate, plain);
    };
    if (is_hopeful() && beats_swept() && !is_cut(FilterScope::all)) {
      potential_.add_contact(other_);
      if (is_lower()) return true;
    }
    other_.position = swept_;
  }
  if (!is_hopeful()) return false;
  for (const FilterScope scope : {FilterScope::points, FilterScope::objects, FilterScope::all}) {
    if (!is_cut(scope)) {
      potential_.add_contact(other_);
      return is_lower();
    }
    was_cut_ = true;
    anderson_.reset();
    potential_.evaluate(other_);
    if (is_lower()) return true;
    other_.position = swept_;
  }
  return false;
}

// The sweeps know only the contacts that were near, so even they may go too far.
bool TwoLevel::take_shorter(const Iterate& iterate) {
  if (potential_.filter() == nullptr) return false;
  other_.position = swept_;
  potential_.evaluate_unfiltered(other_);
  if (potential_.is_clearly_above(other_, iterate)) return false;
  potential_.filter_step(iterate.position, other_.position, FilterScope::all);
  for (int cut = 0; cut < tuning::most_quarterings; ++cut) {
    parallel_for(swept_.size(), light_grain, [&](std::size_t i) {
      other_.position[i] = iterate.position[i] + 0.25 * (other_.position[i] - iterate.position[i]);
    });
    potential_.evaluate(other_);
    if (potential_.rise(iterate, other_) < 0) return true;
  }
  return false;
}

void TwoLevel::adjust_lm_damping(double best_fraction, int iterations) {
  if (potential_.inverse_dt() == 0 || potential_.filter() == nullptr) return;
  const double last = lm_damping_.weight();
  // A step that only the materials have shortened needs no damping.
  lm_damping_.adapt(best_fraction * (was_cut_ ? step_size_ / 2 : 1), iterations >= tuning::damped_from);
  if (lm_damping_.weight() != last) anderson_.reset();
  if (lm_damping_.weight() > last) step_size_ *= 2;
}

bool TwoLevel::cycle(FactoredHessian& hessian, Iterate& iterate, const Progress& progress) {
  const int iterations = progress.iterations;
  if (std::exchange(was_cut_, false)) ease_tight_gaps(potential_, iterate, other_);
  potential_.lag_friction(friction_lag(iterations), iterate);
  hessian.set_accuracy(linear_accuracy(potential_, meter_, progress));
  const bool has_direction = hessian.find_direction(
      iterate, lm_damping_.weight() == 0 ? tuning::constraint_rounds : tuning::damped_constraint_rounds,
      lm_damping_.weight());
  const auto is_lower = [&](bool moves_parts) {
    hessian.move(iterate.position, step_size_ * hessian.best_fraction(), swept_);
    bend_into_rotation(potential_, iterate.position, swept_);
    if (moves_parts) potential_.relax_parts(swept_);
    if (!is_newton_ && policy_->is_on_full()) {
      potential_.relax(potential_.sweep(), swept_, tuning::sweeps, step_size_);
    } else if (!is_newton_) {
      sweeps_ = smooth(potential_, iterate, progress.residual.value / meter_.tolerance(), step_size_, swept_);
    }
    const bool lower =
        take_swept(iterate, iterations) || (step_size_ < tuning::short_step && take_shorter(iterate));
    if (!lower || step_size_ < 1) anderson_.reset();
    return lower;
  };
  for (; has_direction && step_size_ > tuning::least_step; step_size_ /= 4) {
    // Whole parts would move without their damping.
    const bool moves_parts = step_size_ > tuning::short_step && lm_damping_.weight() == 0 &&
                             progress.residual.value > tuning::swept_parts_residual;
    // Among steep contacts their moves may spoil every trial that is long enough to have them.
    const bool lower = is_lower(moves_parts) || (moves_parts && potential_.model().contact.is_exact() &&
                                                 iterations >= tuning::damped_from && is_lower(false));
    if (lower) {
      if (step_size_ < tuning::short_step && !was_cut_ && potential_.has_met() &&
          potential_.model().contact.is_exact())
        policy_->waste();
      hessian.announce(step_size_ * hessian.best_fraction());
      adjust_lm_damping(hessian.best_fraction(), iterations);
      step_size_ = std::min(1.0, 2 * step_size_);
      std::swap(iterate, other_);
      potential_.update_lagged(iterate);
      return true;
    }
  }
  step_size_ = 1;
  if (potential_.filter() != nullptr) potential_.filter()->drop_impacts();
  potential_.update_lagged(iterate);
  return false;
}

// An update costs Anderson its history, so it waits while that is needed to make progress.
void TwoLevel::update_easing(Iterate& iterate) {
  const Residual before = meter_.measure(iterate);
  if (before.value > std::max({update_below_, meter_.tolerance(), potential_.easing()->miss_of(before.part)}))
    return;
  potential_.easing()->update(iterate.position);
  potential_.evaluate(iterate);
  anderson_.reset();
  update_below_ = tuning::eased_progress * meter_.measure(iterate).value;
}

void TwoLevel::invalidate() {
  policy_->invalidate();
  if (potential_.easing() != nullptr) potential_.easing()->forget();
}

void TwoLevel::serialise(Archive& archive) {
  policy_->serialise(archive);
  if (potential_.easing() != nullptr) potential_.easing()->serialise(archive);
}

Iteration::Result TwoLevel::improve(Iterate& iterate, const Progress& progress) {
  policy_->choose_level();
  potential_.ease(may_ease_ && !policy_->is_on_full(), iterate);
  const double before = std::exchange(last_residual_, progress.residual.value);
  const bool is_kept = is_newton_ && potential_.constraints().empty() && potential_.dofs().is_identity() &&
                       last_residual_ < tuning::kept_progress * before;
  const bool is_renewed = !is_kept && (policy_->prepare(iterate.position) || is_newton_);
  if (is_renewed) anderson_.reset();
  const std::string_view level = is_newton_ ? "device" : policy_->is_on_full() ? "whole" : "coarse";
  if (policy_->current() == nullptr) return {Result::stuck, level};
  sweeps_ = 0;
  if (cycle(*policy_->current(), iterate, progress)) {
    if (is_newton_ && potential_.constraints().empty()) return {Result::moved, level, true};
    if (potential_.is_eased()) update_easing(iterate);
    // A soft mode that slowed the last solve is still there, though a good guess may hide it. Multipliers
    // double the iterations without one.
    const int shown = potential_.constraints().empty() && !policy_->is_on_full() ? earlier_iterations_ : 0;
    // Further sweeps lower the residual, but not the smooth error that one step on a kept factor leaves.
    // Ending there made the error of a beam's run sixty times as large.
    const bool may_settle = progress.iterations > 0 || sweeps_ <= tuning::sweeps;
    return {Result::moved, level, false,
            std::max(progress.iterations + 1, shown) / (potential_.is_eased() ? 2 : 1), may_settle};
  }
  policy_->invalidate();
  // The multipliers of a solid that is confined all round move nothing.
  if (potential_.is_eased() && is_renewed) {
    potential_.ease(may_ease_ = false, iterate);
    return {Result::retry, level};
  }
  return {is_renewed ? Result::stuck : Result::retry, level};
}

bool TwoLevel::goes_on(const Iterate& iterate, const Progress& progress) {
  return !runs_away(progress, first_strain_, potential_.squared_strain(iterate)) &&
         !gives_up(effort_, progress, potential_);
}

FactoredHessian* TwoLevel::hessian_at(const Field& position, bool must_be_new) {
  if (!std::exchange(has_begun_, true)) policy_->begin_step(false);
  if (must_be_new) policy_->invalidate();
  policy_->choose_level();
  if (!policy_->prepare(position) && !policy_->current()->linearise(position)) {
    policy_->invalidate();
    return nullptr;
  }
  if (policy_->current() != nullptr) policy_->current()->set_accuracy(tuning::linear_accuracy);
  return policy_->current();
}

bool TwoLevel::has_whole_hessian() const {
  return is_newton_ ? policy_->current()->has_whole_factor() : policy_->is_on_full();
}

Progress TwoLevel::minimise(Iterate& iterate, Effort effort) {
  Progress progress{meter_.measure(iterate)};
  has_begun_ = !progress.residual.rounding && std::isfinite(progress.residual.value);
  if (!has_begun_) return progress;
  // Statics are checked for stability, which takes the true stiffness.
  const bool could_ease = may_ease_ = potential_.inverse_dt() > 0;
  earlier_iterations_ = policy_->iterations() > tuning::slow_iterations ? policy_->iterations() : 0;
  policy_->begin_step(may_ease_);
  anderson_.reset();
  step_size_ = 1;
  lm_damping_ = {};
  last_residual_ = 0;
  was_cut_ = true;
  update_below_ = forever;
  effort_ = effort;
  first_strain_ = potential_.squared_strain(iterate);

  run_loop(*this, potential_, meter_, effort, max_iterations_, iterate, progress);
  if (may_ease_ != could_ease || (policy_->current() != nullptr && policy_->current()->has_lm_damping()))
    policy_->invalidate();
  return progress;
}

}  // namespace lissom
