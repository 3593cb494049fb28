#pragma once

#include "lissom/model/state.hpp"
#include "lissom/sim/load_increment.hpp"
#include "lissom/sim/step_solver.hpp"

namespace lissom {

struct ContactSurface;

/// Steps all of a model with one solver. `Simulation` says what the calls do that it shares.
class Stepper {
 public:
  /// The model must outlive it.
  Stepper(const Model& model, const SolverOptions& options);

  /// At the same state, with a solver that has taken no step.
  std::unique_ptr<Stepper> renewed() const;

  const State& state() const { return state_; }
  void set_state(State state);
  /// Takes back its own last state, which another has kept, without forgetting what it has learned.
  void resume(State state);

  void serialise_state(Archive& archive, bool has_forces);
  void serialise_memory(Archive& archive);

  void keep_steps_whole() { may_cut_ = false, is_whole_ = true; }
  StepReport step();
  void begin_step(const std::function<void(Minimiser&, Iterate&)>& take_over);
  StepReport end_step(const Progress& progress);
  const std::vector<LoadIncrement>& increments() const { return increments_; }

  /// Null without contact.
  const ContactSurface* surface();

 private:
  Integrator integrator() const {
    return options_.is_static ? Integrator::statics() : Integrator::euler(dt_);
  }
  std::optional<StepReport> rest();
  bool attempt(Effort effort, bool may_cut);
  bool may_open(const Obstacle& obstacle) const;
  bool is_far_from_balance();
  std::optional<Obstacle> solve_apart();
  void set_dt(double dt);
  StepReport finish_with_barrier();
  StepReport step_in_substeps(bool needed_barrier);
  void prepare(bool forbids_overlap = false);
  void refuse(const std::optional<Obstacle>& obstacle) const;
  StepReport finish();
  bool changes_the_unknowns(const Loading& loading) const;
  const Field& reset(const Potential& potential);
  void commit(const Loading& loading, const Field& position);
  std::string not_finite(const StepReport& report) const;

  const Model& model_;
  SolverOptions options_;
  double dt_ = options_.dt;  // of the substep of a step that is in progress
  double end_time_ = 0;      // of that whole step
  bool may_cut_ = options_.method == Method::automatic && options_.max_iterations == 0;  // to converge
  bool is_whole_ = false;        // no step is cut for any reason
  bool needed_barrier_ = false;  // to end the last step
  StepSolver solver_;
  Field reset_position_;
  State state_;
  Loading loading_;  // under which the state was reached
  Loading next_loading_;
  StepReport report_;  // of the step in progress
  std::vector<LoadIncrement> increments_;
  std::optional<StepReport> resting_;  // of the last step, if that changed nothing
};

}  // namespace lissom
