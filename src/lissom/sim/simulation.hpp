#pragma once

#include <memory>

#include "lissom/math/threads.hpp"
#include "lissom/model/options.hpp"
#include "lissom/model/state.hpp"
#include "lissom/sim/peaks.hpp"
#include "lissom/sim/step_record.hpp"

namespace lissom {

class Archive;
class Islands;
class Minimiser;
class Stepper;
struct Iterate;
struct Progress;

/// Steps a model through time, or through its loads when the options say static.
/// The same model, options and states give the same bytes at any number of threads.
class Simulation {
 public:
  /// Does the solver's set-up and starts at `initial_state`. The model must outlive the simulation.
  Simulation(const Model& model, const SolverOptions& options);
  ~Simulation();

  const State& state() const;

  /// Goes on from another state of the same model.
  void set_state(State state);

  /// Between steps, writes the state, or reads it into a new simulation. Reading throws InputError for that
  /// of another model.
  /// That of a checkpoint of version 2 `is_old`.
  void serialise_state(Archive& archive, bool is_old = false);

  /// Likewise, what the solver has learned from its steps. With both, a simulation goes on to the same bytes
  /// as the one that wrote them. Only the release that wrote this part can read it.
  void serialise_memory(Archive& archive);

  /// From now on a step keeps its stages, as an adjoint needs. It is never left out at rest, and never ended
  /// by the barrier or by `Blows`.
  void record_stages();

  /// Takes one step, in as many substeps as it needs. One that falls short of the tolerance is
  /// kept, and its report says so. Throws RunError, and leaves the state alone, when a value is no longer
  /// finite or no equilibrium is found. An `InterruptScope` that throws leaves it alone too.
  StepReport step();

  /// `step` in two halves, for a dynamic simulation whose caller iterates in between: one step of implicit
  /// Euler, outside the energy account. `take_over` gets the minimiser and its first guess, which last until
  /// the end.
  void begin_step(const std::function<void(Minimiser&, Iterate&)>& take_over);
  StepReport end_step(const Progress& progress);

  /// Of the last step, which gave this report. Its stages must be recorded.
  StepRecord record(const StepReport& report) const;

  int threads() const;

 private:
  Stepper& whole();
  void use_solver(const std::function<void()>& work);

  const Model& model_;
  SolverOptions options_;
  ThreadPool pool_;
  PeakFinder peaks_;
  std::unique_ptr<Stepper> whole_;  // one of the two
  std::unique_ptr<Islands> islands_;
  bool is_torn_ = false;
};

/// Throws InputError for what would stop a run of `steps` steps for certain: an expression that is not
/// finite at a step's time, or, in statics, a loaded body that nothing holds or a film's projection.
void check_solvable(const Model& model, const SolverOptions& options, int steps);

}  // namespace lissom
