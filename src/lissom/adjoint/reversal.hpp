#pragma once

#include "lissom/adjoint/step_adjoint.hpp"
#include "lissom/sim/step_record.hpp"

namespace lissom {

/// Takes a loss's derivatives back through the steps of one `Stepper`, from the last on.
class Reversal {
 public:
  /// The model must outlive it and what it finds. Unless it `is_lenient`, a doubt is a RunError.
  Reversal(const Model& model, const SolverOptions& options, int steps, bool is_lenient);

  /// Adds a seed's positions and velocities, and refuses one that has no gradient.
  void sow(const Seed& seed);
  /// Of the seed it reads only the read-outs.
  void reverse(int step, const State& start, double end_time, const Solves& solves, const Seed& seed);
  void warn(const std::string& kind, double time, const std::string& body, const std::string& message);

  /// Ends the pass.
  std::shared_ptr<Cotangents> finish();

  const DofMap& dofs() const { return adjoint_.dofs(); }
  Cotangents& found() { return *found_; }

  /// By the state that the pass has reached. Of the second, only the friction states and the history count.
  MotionCotangents motion;
  StateCotangents by_state;

 private:
  MotionCotangents no_motion() const;
  void reverse_statics(int step, const State& start, const Solves& solves, const Seed& seed);
  void add_share(const Seed& seed, double share, bool is_last, Seed& sum) const;
  void reverse_stages(int step, const State& start, const Solves& solves, const Seed& seed);
  void reverse_solve(LoadShares shares, double start_fraction, const StepAdjoint::Solve& solve,
                     const MotionCotangents& by_origin, const Solves& solves);

  const Model& model_;
  const SolverOptions& options_;
  bool is_lenient_;
  std::vector<Output> outputs_ = outputs_of(model_);
  StepAdjoint adjoint_;
  std::shared_ptr<Cotangents> found_;
  MotionCotangents before_;  // by the state a stage before that
  Seed carried_;             // by the forces of the stage that led to it
  double end_time_ = 0;      // of the step
};

}  // namespace lissom
