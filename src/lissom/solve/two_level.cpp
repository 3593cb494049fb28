#include "lissom/solve/two_level.hpp"

#include <utility>

#include "lissom/solve/newton.hpp"
#include "lissom/solve/rigid_turn.hpp"

namespace lissom {
namespace {

// These were the fastest over beams and real meshes, within a flat optimum.
constexpr int sweeps = 3, link_rounds = 8, ballasted_rounds = 24, ballasted_from = 15;
constexpr double over_relaxation = 1.25;

}  // namespace

TwoLevel::TwoLevel(Potential& potential, const ResidualMeter& meter, int max_iterations)
    : potential_(potential),
      meter_(meter),
      max_iterations_(max_iterations > 0 ? max_iterations : usual_iteration_limit),
      ladder_(potential, meter.tolerance()) {
  potential.sweep().set_relaxation(over_relaxation);
}

// Tries Anderson's proposal, then the sweeps' own result with the vertices that would collide held back, then
// as much of that result as is safe. A move that the guard has cut is no step of the iteration that Anderson
// extrapolates.
bool TwoLevel::take_swept(const Iterate& iterate) {
  const auto is_lower = [&] { return potential_.rise(iterate, other_) < 0; };
  const auto is_cut = [&](Restraint restraint) {
    return potential_.guard(iterate.position, other_.position, restraint) < 1;
  };
  // Contact only adds energy, so a wild proposal is known before it is searched for collisions.
  const auto is_hopeful = [&] {
    potential_.evaluate_unguarded(other_);
    return !potential_.is_clearly_above(other_, iterate);
  };
  if (anderson_.mix(iterate.position, swept_, other_.position)) {
    potential_.embedding().place_rigidly(swept_, other_.position);
    if (is_hopeful() && !is_cut(Restraint::all)) {
      potential_.add_contact(other_);
      if (is_lower()) return true;
    }
    anderson_.reset();
    anderson_.mix(iterate.position, swept_, other_.position);
  }
  if (!is_hopeful()) return false;
  for (const Restraint restraint : {Restraint::points, Restraint::objects, Restraint::all}) {
    if (!is_cut(restraint)) {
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
  if (potential_.contact() == nullptr) return false;
  other_.position = swept_;
  potential_.evaluate_unguarded(other_);
  if (potential_.is_clearly_above(other_, iterate)) return false;
  potential_.guard(iterate.position, other_.position, Restraint::all);
  for (int cut = 0; cut < 8; ++cut) {
    parallel_for(swept_.size(), light_grain, [&](std::size_t i) {
      other_.position[i] = iterate.position[i] + 0.25 * (other_.position[i] - iterate.position[i]);
    });
    potential_.evaluate(other_);
    if (potential_.rise(iterate, other_) < 0) return true;
  }
  return false;
}

void TwoLevel::adjust_ballast(double best_share, int iterations) {
  if (potential_.inverse_dt() == 0 || potential_.contact() == nullptr) return;
  const double last = ballast_.weight();
  // A step that only the materials have shortened needs no ballast.
  ballast_.follow(best_share * (was_cut_ ? step_size_ / 2 : 1), iterations >= ballasted_from);
  if (ballast_.weight() != last) anderson_.reset();
  if (ballast_.weight() > last) step_size_ *= 2;
}

bool TwoLevel::improve(FactoredHessian& hessian, Iterate& iterate, int iterations) {
  if (std::exchange(was_cut_, false)) ease_tight_gaps(potential_, iterate, other_);
  potential_.lag_friction(friction_lag(iterations), iterate);
  const bool aimed =
      hessian.aim(iterate, ballast_.weight() == 0 ? link_rounds : ballasted_rounds, ballast_.weight());
  for (; aimed && step_size_ > 1e-6; step_size_ /= 4) {
    hessian.move(iterate.position, step_size_ * hessian.best_share(), swept_);
    bend_into_rotation(potential_, iterate.position, swept_);
    // Whole parts would move without their ballast.
    if (step_size_ > 0.1 && ballast_.weight() == 0) potential_.relax_parts(swept_);
    potential_.relax(potential_.sweep(), swept_, sweeps);
    const bool lower = take_swept(iterate) || (step_size_ < 0.1 && take_shorter(iterate));
    if (!lower || step_size_ < 1) anderson_.reset();
    if (lower) {
      adjust_ballast(hessian.best_share(), iterations);
      step_size_ = std::min(1.0, 2 * step_size_);
      std::swap(iterate, other_);
      potential_.follow(iterate);
      return true;
    }
  }
  step_size_ = 1;
  if (potential_.contact() != nullptr) potential_.contact()->forget_hits();
  potential_.follow(iterate);
  return false;
}

Progress TwoLevel::minimise(Iterate& iterate, Effort effort) {
  Progress progress{meter_.measure(iterate)};
  const double first_strain = potential_.squared_strain(iterate);
  if (progress.residual.rounding || !std::isfinite(progress.residual.value)) return progress;
  ladder_.begin_step();
  anderson_.reset();
  step_size_ = 1;
  ballast_ = {};
  was_cut_ = true;
  constexpr int patience = 100;  // iterations on the full Hessian before Newton's method takes over
  int on_full = 0;
  while (progress.iterations < max_iterations_) {
    bool improved = false, can_retry = false;
    if (on_full < patience || ballast_.weight() > 0) {
      const bool renewed = ladder_.prepare(iterate.position);
      if (renewed) anderson_.reset();
      if (ladder_.current() == nullptr) break;
      if (ladder_.full() != nullptr && ballast_.weight() == 0) ++on_full;
      improved = improve(*ladder_.current(), iterate, progress.iterations);
      can_retry = !renewed;
      if (!improved) ladder_.forget();
    } else {
      improved = newton_iteration(potential_, *ladder_.full(), iterate, other_, progress.iterations);
      ++progress.newton_iterations;
    }
    ++progress.iterations;
    progress.residual = meter_.measure(iterate);  // even a failed iteration may have eased a gap
    if (!improved && !can_retry) break;
    if (runs_away(progress, first_strain, potential_.squared_strain(iterate))) break;
    if (gives_up(effort, progress, potential_)) break;
    if (effort == Effort::rough && is_roughly_done(progress)) break;
    if (improved && has_settled(potential_, meter_, progress.residual, other_, iterate, progress.iterations))
      break;
  }
  if (ladder_.current() != nullptr && ladder_.current()->has_ballast()) ladder_.forget();
  return progress;
}

}  // namespace lissom
