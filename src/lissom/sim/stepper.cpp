#include "lissom/sim/stepper.hpp"

#include <utility>

#include "lissom/base/archive.hpp"
#include "lissom/base/error.hpp"
#include "lissom/contact/contact.hpp"
#include "lissom/math/interrupt.hpp"
#include "lissom/sim/rest.hpp"
#include "lissom/sim/statics.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

Stepper::Stepper(const Model& model, const SolverOptions& options)
    : model_(model),
      options_(options),
      solver_(model, options),
      meter_(solver_.potential()),
      joiner_(model),
      sizes_(body_sizes(model)),
      finest_(std::min(
          tuning::finest_substep,
          tuning::finest_crossing * least_node_time(model, solver_.potential().topology()) / options.dt)),
      state_(initial_state(model)),
      loading_(unloaded(model)) {}

std::unique_ptr<Stepper> Stepper::renewed() const {
  auto stepper = std::make_unique<Stepper>(model_, options_);
  stepper->state_ = state_;
  stepper->loading_ = loading_;
  stepper->is_recorded_ = is_recorded_;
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

void Stepper::serialise_state(Archive& archive, bool is_old) {
  serialise(archive, model_, state_, is_old);
  if (archive.is_reading()) set_state(std::move(state_));
}

void Stepper::serialise_memory(Archive& archive) {
  solver_.minimiser().serialise(archive);
  archive(needed_barrier_, factored_coasting_);
}

const ContactSurface* Stepper::surface() {
  const Contact* contact = contact_of(solver_.potential().filter());
  return contact != nullptr ? &contact->surface() : nullptr;
}

// Standing still is tried where the last step hardly moved. Once it has changed nothing, the next would be
// the same solve, and needs none.
std::optional<StepReport> Stepper::rest() {
  std::optional<StepReport> last = std::exchange(resting_, std::nullopt);
  if (!may_cut_ || is_recorded_ || !is_nearly_still(model_, sizes_, state_, options_)) return {};
  Loading loading = loading_within(model_, options_, end_time_, state_.time, state_.travel, options_.dt);
  if (!is_undisturbed(model_, state_, loading_, loading)) return {};
  if (last) {
    loading_ = std::move(loading);
    state_.time += options_.dt;
    ++state_.step;
    resting_ = last;
  } else {
    prepare(Integrator::euler(options_.dt));
    if (!solver_.stand_still(next_loading_, report_)) return {};
    const State start = state_;
    const InterruptScope shield(nullptr);
    commit();
    last = read_stage();
    last->stored_energy = meter_.read(loading_, solver_.iterate(), state_.velocity, *last, false).stored;
    state_.friction_states = start.friction_states;
    // A batch's settings may be times, at which its law changes.
    if (std::ranges::all_of(model_.batches, [](const Batch& batch) { return batch.settings.empty(); }) &&
        state_.position == start.position && state_.velocity == start.velocity &&
        state_.accelerations == start.accelerations && state_.history == start.history)
      resting_ = last;
  }
  for (Course& course : state_.courses)
    course = {course.bodies, {.debt = std::max(course.pace.debt - tuning::solves_a_step, 0.0)}};
  return last;
}

StepReport Stepper::step() {
  solver_.potential().profile.take();  // the time between steps may be another island's
  const bool needed_barrier = std::exchange(needed_barrier_, false);
  end_time_ = state_.time + options_.dt;
  increments_.clear();
  if (options_.is_static) {
    prepare(Integrator::statics());
    increments_ = find_equilibrium(solver_, state_, loading_, next_loading_, report_);
    report_.substeps = report_.increments;
    const InterruptScope shield(nullptr);
    commit();
    return read_stage();
  }
  if (std::optional<StepReport> report = rest()) return std::move(*report);
  copy_state(state_, start_);
  const Loading first_loading = loading_;
  try {
    StepReport report = take_substeps(needed_barrier);
    state_.time = end_time_;
    state_.step = start_.step + 1;
    state_.account += report.account;
    state_.courses = {std::move(course_)};
    return report;
  } catch (...) {
    state_ = start_;
    loading_ = first_loading;
    throw;
  }
}

void Stepper::begin_step(const std::function<void(Minimiser&, Iterate&)>& take_over) {
  if (options_.is_static) throw InputError("only a dynamic simulation leaves its iterations to the caller");
  resting_.reset();
  end_time_ = state_.time + options_.dt;
  prepare(Integrator::euler(options_.dt));
  solver_.guess(next_loading_);
  refuse(solver_.begin(next_loading_, report_));
  take_over(solver_.minimiser(), solver_.iterate());
}

StepReport Stepper::end_step(const Progress& progress) {
  solver_.record(progress, report_);
  const InterruptScope shield(nullptr);
  commit();
  state_.courses.clear();
  StepReport report = read_stage();
  report.kinetic_energy = meter_.kinetic_energy(state_.velocity, loading_.masses);
  return report;
}

}  // namespace lissom
