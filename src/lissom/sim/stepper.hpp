#pragma once

#include "lissom/model/state.hpp"
#include "lissom/sim/energy_meter.hpp"
#include "lissom/sim/force_meter.hpp"
#include "lissom/sim/load_increment.hpp"
#include "lissom/sim/report_joiner.hpp"
#include "lissom/sim/step_control.hpp"
#include "lissom/sim/step_solver.hpp"

namespace lissom {

struct ContactSurface;

/// Steps all of a model with one solver. `Simulation` says what the calls do that it shares.
///
/// A step is made of substeps, and each of those of one or two stages. A stage is one solve.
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

  void serialise_state(Archive& archive, bool is_old);
  void serialise_memory(Archive& archive);

  void record_stages() { is_recorded_ = true; }
  /// Its report has no peaks yet.
  StepReport step();
  void begin_step(const std::function<void(Minimiser&, Iterate&)>& take_over);
  StepReport end_step(const Progress& progress);
  const std::vector<LoadIncrement>& increments() const { return increments_; }

  /// Null without contact.
  const ContactSurface* surface();

 private:
  struct Substep;

  std::optional<StepReport> rest();

  // In stepper_substeps.cpp.

  StepReport take_substeps(bool needed_barrier);
  void take_course();
  bool try_substep(StepControl& control, Substep& substep);
  bool take_stage(StepControl& control, Substep& substep);
  void measure_means(Substep& substep);
  void settle_account(Substep& substep);
  void keep_course(const Substep& substep, double fraction, std::vector<ForceSample>& samples);
  StepReport finish_with_barrier();

  // In stepper_stage.cpp.

  void prepare(const Integrator& stage, bool forbids_overlap = false);
  bool attempt(const StepControl& control);
  bool may_open(const Obstacle& obstacle) const;
  bool is_far_from_balance() const;
  bool may_blame_contacts();
  std::optional<Obstacle> solve_apart();
  void refuse(const std::optional<Obstacle>& obstacle) const;
  void commit();
  StepReport read_stage();
  bool changes_the_unknowns(const Loading& loading) const;
  std::string not_finite(const StepReport& report) const;

  const Model& model_;
  SolverOptions options_;
  bool may_cut_ = options_.method == Method::automatic && options_.max_iterations == 0;  // to converge
  bool is_recorded_ = false;
  bool needed_barrier_ = false;  // to end the last step
  StepSolver solver_;
  EnergyMeter meter_;
  ForceMeter force_meter_{model_};
  ReportJoiner joiner_;
  std::vector<double> sizes_;     // of the bodies
  double finest_;                 // the shortest substep that an error may ask for, as a fraction
  double factored_coasting_ = 0;  // of the stages for which the solver's factors are

  State state_;
  Loading loading_;  // under which the state was reached
  std::vector<LoadIncrement> increments_;
  std::optional<StepReport> resting_;  // of the last step, if that changed nothing

  // Of the step in progress.
  double end_time_ = 0;
  State start_;
  Course course_;
  bool lacks_forces_ = false;  // that course, which is new in the middle of a run

  // Of its substep and its stage.
  State before_;  // where the substep began
  Integrator stage_;
  Loading next_loading_;
  StepReport report_;
};

}  // namespace lissom
