#include "lissom/sim/stepper.hpp"

#include <fmt/format.h>

#include <utility>

#include "lissom/base/archive.hpp"
#include "lissom/base/error.hpp"
#include "lissom/contact/contact.hpp"
#include "lissom/math/interrupt.hpp"
#include "lissom/sim/read_outs.hpp"
#include "lissom/sim/rest.hpp"
#include "lissom/sim/statics.hpp"
#include "lissom/sim/substeps.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

Stepper::Stepper(const Model& model, const SolverOptions& options)
    : model_(model),
      options_(options),
      solver_(model, options),
      state_(initial_state(model)),
      loading_(unloaded(model)) {}

std::unique_ptr<Stepper> Stepper::renewed() const {
  auto stepper = std::make_unique<Stepper>(model_, options_);
  stepper->state_ = state_;
  stepper->loading_ = loading_;
  stepper->may_cut_ = may_cut_;
  stepper->is_whole_ = is_whole_;
  return stepper;
}

void Stepper::set_state(State state) {
  check_fit(model_, state, solver_.knows(state.friction_states));
  state_ = std::move(state);
  loading_ = loading_of(model_, state_, options_.dt);
  solver_.invalidate();
  needed_barrier_ = false;
  resting_.reset();
}

// The formulas may have been replaced since, so they tell the last loading only to one that has not seen it.
void Stepper::resume(State state) {
  if (state.step != state_.step) loading_ = loading_of(model_, state, options_.dt);
  state_ = std::move(state);
}

void Stepper::serialise_state(Archive& archive, bool has_forces) {
  serialise(archive, state_, has_forces);
  if (archive.is_reading()) set_state(std::move(state_));
}

void Stepper::serialise_memory(Archive& archive) {
  solver_.minimiser().serialise(archive);
  archive(needed_barrier_);
}

const ContactSurface* Stepper::surface() {
  const Contact* contact = contact_of(solver_.potential().filter());
  return contact != nullptr ? &contact->surface() : nullptr;
}

// Standing still is tried where the last step hardly moved. Once it has changed nothing, the next would be
// the same solve, and needs none.
std::optional<StepReport> Stepper::rest() {
  std::optional<StepReport> last = std::exchange(resting_, std::nullopt);
  if (!may_cut_ || options_.is_static || !is_nearly_still(model_, state_, options_)) return {};
  Loading loading = loading_after(model_, state_.time, state_.travel, dt_);
  if (!is_undisturbed(model_, state_, loading_, loading)) return {};
  if (last) {
    loading_ = std::move(loading);
    state_.time += dt_;
    ++state_.step;
    return resting_ = std::move(last);
  }
  prepare();
  if (!solver_.stand_still(next_loading_, report_)) return {};
  const State start = state_;
  StepReport report = finish();
  state_.friction_states = start.friction_states;
  // A batch's settings may be times, at which its law changes.
  if (std::ranges::all_of(model_.batches, [](const Batch& batch) { return batch.settings.empty(); }) &&
      state_.position == start.position && state_.velocity == start.velocity &&
      state_.accelerations == start.accelerations && state_.history == start.history)
    resting_ = report;
  return report;
}

StepReport Stepper::step() {
  solver_.potential().profile.take();  // the time between steps may be another island's
  const bool needed_barrier = std::exchange(needed_barrier_, false);
  end_time_ = state_.time + options_.dt;
  if (std::optional<StepReport> report = rest()) return std::move(*report);
  prepare();
  if (options_.is_static) {
    increments_ = find_equilibrium(solver_, state_, loading_, next_loading_, report_);
  } else if (!attempt(may_cut_ ? Effort::tentative : Effort::full, !is_whole_)) {
    return step_in_substeps(needed_barrier);
  }
  return finish();
}

void Stepper::begin_step(const std::function<void(Minimiser&, Iterate&)>& take_over) {
  if (options_.is_static) throw InputError("only a dynamic simulation leaves its iterations to the caller");
  resting_.reset();
  end_time_ = state_.time + options_.dt;
  prepare();
  solver_.guess(next_loading_);
  refuse(solver_.begin(next_loading_, report_));
  take_over(solver_.minimiser(), solver_.iterate());
}

StepReport Stepper::end_step(const Progress& progress) {
  solver_.record(progress, report_);
  return finish();
}

// False if the step is to be cut. That keeps things from passing through each other, and helps where
// contacts will not settle, but not against rounding or a load that nothing bears.
bool Stepper::attempt(Effort effort, bool may_cut) {
  solver_.guess(next_loading_);
  if (may_cut && solver_.foreseen_passing() && !options_.is_fixed_work()) return false;
  if (dt_ < options_.dt) report_.shocked_body = solver_.take_blows(state_, next_loading_);
  std::optional<Obstacle> obstacle = solver_.solve(next_loading_, report_, effort);
  if (obstacle && obstacle->is_overlap && !obstacle->is_jammed && effort == Effort::full)
    obstacle = solve_apart();
  report_.was_unsettled =
      obstacle ? may_cut && may_open(*obstacle) : effort != Effort::full && is_far_from_balance();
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
  return !obstacle.is_shut ||
         (!obstacle.is_jammed && model_.contact.is_exact() && dt_ > tuning::blocked_substep * options_.dt);
}

// And contacts may be to blame, as the exact law's may for a solve that has diverged.
bool Stepper::is_far_from_balance() {
  return !report_.converged && !(report_.residual <= SolverOptions().tolerance) &&
         (std::isfinite(report_.residual) || model_.contact.is_exact()) && solver_.potential().has_met();
}

// The last resort of a step whose surfaces still overlap.
std::optional<Obstacle> Stepper::solve_apart() {
  const int spent = report_.iterations;
  prepare(true);
  report_.iterations = spent;
  solver_.guess(next_loading_);
  return solver_.solve(next_loading_, report_, Effort::full);
}

void Stepper::set_dt(double dt) {
  if (std::exchange(dt_, dt) != dt) solver_.invalidate();
}

// Where bodies are crushed or crumpled, the barrier's wide range still leads downhill when the exact law's
// pairs no longer settle. The hard surfaces stay those of the exact law, so the two can take turns.
StepReport Stepper::finish_with_barrier() {
  Model model = model_;
  model.contact.gaps = contact_gaps(model_);
  model.contact.law = ContactLaw::barrier;
  SolverOptions options = options_;
  options.dt = end_time_ - state_.time;
  Stepper stepper(model, options);
  stepper.state_ = state_;
  stepper.state_.friction_states.clear();
  stepper.loading_ = loading_;
  StepReport report = stepper.step();
  state_ = std::move(stepper.state_);
  state_.friction_states.clear();
  loading_ = std::move(stepper.loading_);
  solver_.invalidate();
  report.barrier_range = contact_range(model);
  return report;
}

StepReport Stepper::step_in_substeps(bool needed_barrier) {
  const State start = state_;
  const Loading first_loading = loading_;
  Substeps substeps(model_, report_);
  try {
    while (!substeps.is_complete()) {
      if (may_cut_ && model_.contact.is_exact() && substeps.is_hopeless(needed_barrier)) {
        substeps.accept_rest(finish_with_barrier());
        needed_barrier_ = true;
        break;
      }
      set_dt(substeps.next_fraction() * options_.dt);
      prepare();
      if (attempt(may_cut_ && substeps.is_patient() ? Effort::hasty : Effort::full, substeps.may_cut())) {
        substeps.accept(finish());
      } else {
        substeps.reject(report_);
      }
    }
  } catch (...) {
    set_dt(options_.dt);
    state_ = start;
    loading_ = first_loading;
    throw;
  }
  set_dt(options_.dt);
  state_.time = end_time_;
  state_.step = start.step + 1;
  return substeps.report();
}

void Stepper::prepare(bool forbids_overlap) {
  report_ = {};
  solver_.forbid_overlap(forbids_overlap);
  next_loading_ = loading_after(model_, state_.time, state_.travel, dt_);
  if (changes_the_unknowns(next_loading_)) solver_.invalidate();
  if (options_.is_static) return;
  solver_.set_stage(integrator(), state_, next_loading_);
  predict_motion(solver_.potential(), state_, dt_, options_.method, solver_.iterate().position);
}

void Stepper::refuse(const std::optional<Obstacle>& obstacle) const {
  if (obstacle) throw RunError(obstacle->message(end_time_));
}

StepReport Stepper::finish() {
  if (!std::isfinite(report_.residual)) throw RunError(not_finite(report_));
  Potential& potential = solver_.potential();
  for (const auto& term : potential.terms()) term->project(potential, solver_.iterate(), report_);
  const Field& position = reset(potential);
  const InterruptScope shield(nullptr);
  commit(next_loading_, position);
  read_out(potential, loading_, solver_.iterate(), state_.velocity, report_);
  return std::move(report_);
}

bool Stepper::changes_the_unknowns(const Loading& loading) const {
  return (!options_.is_static && loading.masses != loading_.masses) ||
         !std::ranges::equal(loading.fixtures, loading_.fixtures, {}, &FixturePose::holds,
                             &FixturePose::holds);
}

const Field& Stepper::reset(const Potential& potential) {
  const Field& solved = solver_.iterate().position;
  if (!potential.any_term(&Term::has_reset)) return solved;
  if (!options_.is_static) increments_ = {{1, integrator(), {solved}}};
  reset_position_ = solved;
  for (const auto& term : potential.terms()) term->reset(potential.inertia.free, reset_position_);
  return reset_position_;
}

void Stepper::commit(const Loading& loading, const Field& position) {
  integrator().finish(position, state_);
  for (std::size_t i = 0; i < loading.fixtures.size(); ++i) state_.travel[i] = loading.fixtures[i].travel;
  if (report_.shocked_body) state_.accelerations.clear();  // they would mislead the next guess
  solver_.finish(state_);
  state_.time += dt_;
  ++state_.step;
  loading_ = loading;
}

std::string Stepper::not_finite(const StepReport& report) const {
  return fmt::format("the state of body '{}' is no longer finite in the step to t = {:g}; {}",
                     model_.bodies[report.worst_body].name, end_time_,
                     options_.method == Method::vbd
                         ? "its sweeps may have diverged, so try solver.method: auto"
                         : "check the loads, the motions and their units");
}

}  // namespace lissom
