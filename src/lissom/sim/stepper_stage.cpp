// One solve of a `Stepper`.
#include <fmt/format.h>

#include <utility>

#include "lissom/base/error.hpp"
#include "lissom/sim/read_outs.hpp"
#include "lissom/sim/stepper.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

void Stepper::prepare(const Integrator& stage, bool forbids_overlap) {
  stage_ = stage;
  report_ = {};
  solver_.forbid_overlap(forbids_overlap);
  next_loading_ = loading_within(model_, options_, end_time_, state_.time, state_.travel,
                                 options_.is_static ? options_.dt : stage.span);
  if (changes_the_unknowns(next_loading_)) solver_.invalidate();
  if (options_.is_static) return;
  solver_.set_stage(stage, state_, next_loading_, &before_);
  predict_motion(solver_.potential(), state_, stage.coasting, options_.method, solver_.iterate().position);
}

// False if the substep is to be cut. That keeps things from passing through each other, and helps where
// contacts will not settle, but not against rounding or a load that nothing bears.
bool Stepper::attempt(const StepControl& control) {
  const bool may_cut = control.may_cut(),
             is_whole = control.next() == 1 && options_.integrator != Integration::automatic;
  const Effort effort = !may_cut_ || !control.is_patient() ? Effort::full
                        : is_whole                         ? Effort::tentative
                                                           : Effort::hasty;
  const double ratio = stage_.coasting / factored_coasting_;
  if (!(ratio < tuning::stale_coasting && ratio * tuning::stale_coasting > 1)) {
    solver_.invalidate();
    factored_coasting_ = stage_.coasting;
  }
  solver_.guess(next_loading_);
  if (may_cut && solver_.foreseen_passing() && !options_.is_fixed_work()) return false;
  if (control.is_cut() && control.scheme() == Scheme::euler && !is_recorded_)
    report_.shocked_body = solver_.take_blows(state_, next_loading_);
  std::optional<Obstacle> obstacle = solver_.solve(next_loading_, report_, effort);
  if (obstacle && obstacle->is_overlap && !obstacle->is_jammed && effort == Effort::full)
    obstacle = solve_apart();
  report_.was_unsettled = obstacle ? may_cut && may_open(*obstacle)
                                   : effort != Effort::full && is_far_from_balance() && may_blame_contacts();
  if (report_.was_unsettled) return false;
  refuse(obstacle);
  const StepSolver::Passing passing = solver_.find_passing();
  if (passing && !may_cut) {
    throw RunError(
        fmt::format("in the step to t = {:g}, {} and {} would pass through each other, and the step cannot "
                    "be cut; lower solver.dt",
                    end_time_, (*passing)[0], (*passing)[1]));
  }
  return !passing;
}

bool Stepper::may_open(const Obstacle& obstacle) const {
  return !obstacle.is_shut || (!obstacle.is_jammed && model_.contact.is_exact() &&
                               stage_.span > tuning::blocked_substep * options_.dt);
}

bool Stepper::is_far_from_balance() const {
  return !report_.converged && !(report_.residual <= SolverOptions().tolerance);
}

// The exact law's may be for a solve that has diverged, too.
bool Stepper::may_blame_contacts() {
  return (std::isfinite(report_.residual) || model_.contact.is_exact()) && solver_.potential().has_met();
}

// The last resort of a step whose surfaces still overlap.
std::optional<Obstacle> Stepper::solve_apart() {
  const int spent = report_.iterations;
  prepare(stage_, true);
  report_.iterations = spent;
  solver_.guess(next_loading_);
  return solver_.solve(next_loading_, report_, Effort::full);
}

void Stepper::refuse(const std::optional<Obstacle>& obstacle) const {
  if (obstacle) throw RunError(obstacle->message(end_time_));
}

// The terms may project the solution, or reset it.
void Stepper::commit() {
  if (!std::isfinite(report_.residual)) throw RunError(not_finite(report_));
  Potential& potential = solver_.potential();
  for (const auto& term : potential.terms()) term->project(potential, solver_.iterate(), report_);
  const Field& solved = solver_.iterate().position;
  Field reset;
  if (potential.any_term(&Term::has_reset)) {
    reset = solved;
    for (const auto& term : potential.terms()) term->reset(potential.inertia.free, reset);
  }
  stage_.finish(reset.empty() ? solved : reset, before_, state_);
  for (std::size_t i = 0; i < next_loading_.fixtures.size(); ++i)
    state_.travel[i] = next_loading_.fixtures[i].travel;
  if (report_.shocked_body) state_.accelerations.clear();  // they would mislead the next guess
  solver_.finish(state_);
  state_.time = next_loading_.time;
  ++state_.step;
  loading_ = next_loading_;
  if (!is_recorded_ || options_.is_static) return;
  State reached = state_;
  reached.accelerations.resize(options_.integrator == Integration::euler ? 0
                                                                         : 1);  // for the next stage's lead
  increments_.push_back({{}, stage_, std::move(reached), reset.empty() ? Field() : solved});
}

StepReport Stepper::read_stage() {
  read_out(solver_.potential(), loading_, solver_.iterate(), report_);
  return std::move(report_);
}

bool Stepper::changes_the_unknowns(const Loading& loading) const {
  return (!options_.is_static && loading.masses != loading_.masses) ||
         !std::ranges::equal(loading.fixtures, loading_.fixtures, {}, &FixturePose::holds,
                             &FixturePose::holds);
}

std::string Stepper::not_finite(const StepReport& report) const {
  return fmt::format("the state of body '{}' is no longer finite in the step to t = {:g}; {}",
                     model_.bodies[report.worst_body].name, end_time_,
                     options_.method == Method::vbd
                         ? "its sweeps may have diverged, so try solver.method: auto"
                         : "check the loads, the motions and their units");
}

}  // namespace lissom
