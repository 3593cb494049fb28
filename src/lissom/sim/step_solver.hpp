#pragma once

#include "lissom/sim/first_guess.hpp"
#include "lissom/sim/obstacle.hpp"
#include "lissom/sim/report.hpp"
#include "lissom/solve/device_check.hpp"
#include "lissom/solve/stability.hpp"

namespace lissom {

/// Solves one step, or one increment of a static load: brings the fixtures and the colliders into place
/// through the filter, and minimises.
class StepSolver {
 public:
  /// The model must outlive the solver.
  StepSolver(const Model& model, const SolverOptions& options);

  const SolverOptions& options() const { return options_; }
  Potential& potential() { return potential_; }

  /// Its position is the guess before `solve`, and the result after.
  Iterate& iterate() { return iterate_; }

  void set_stage(const Integrator& integrator, const State& start, const Loading& loading,
                 const State* before = nullptr) {
    integrator.begin(start, before != nullptr ? *before : start, loading, potential_,
                     options_.is_fixed_work());
  }

  /// A second guess for the next solve, which is taken if it has less energy.
  void offer(Field guess) { offered_ = std::move(guess); }

  /// The names of two objects of which one would pass through the other, on the straight path from the start.
  using Passing = std::optional<std::array<std::string, 2>>;
  /// By the first guess of a dynamic step, and so far that solving it is not worth while. It follows `guess`.
  const Passing& foreseen_passing() const { return foreseen_; }
  /// By the solution. The iterates never cross an obstacle, but they may find a way round it.
  Passing find_passing();

  /// Makes the first iterate. The stage must be set for this loading.
  void guess(const Loading& loading);
  /// May follow that in a substep. Where the guess has met a shock, it begins again with the `Blows` that
  /// stand in for it, and returns the body that was hit.
  std::optional<Index> take_blows(const State& start, const Loading& loading);
  /// Follows either. Sets the report's convergence and adds to its iterations.
  std::optional<Obstacle> solve(const Loading& loading, StepReport& report, Effort effort = Effort::full);

  /// Like `solve`, where the fixtures and the colliders are in place at the stage's start, from a position
  /// that is safe to reach from there. If that `is_balanced` still, it stays.
  void solve_from(const Field& position, bool is_balanced, StepReport& report);

  /// In place of `guess` and `solve`, where nothing drives the step: whether its start is so well balanced
  /// that it may stay.
  bool stand_still(const Loading& loading, StepReport& report);

  /// In their place too: makes the stage's start the iterate, with the colliders where they are then.
  void evaluate_start();

  /// The way down from a static solve's result, if that is unstable.
  std::optional<Escape> find_escape() { return stability_.find_escape(iterate_); }

  /// The part of `solve` that comes before the minimiser's own.
  std::optional<Obstacle> begin(const Loading& loading, StepReport& report, Effort effort = Effort::full);
  Minimiser& minimiser() { return *minimiser_; }
  /// Enters what a minimiser has done in the report.
  void record(const Progress& progress, StepReport& report) const;

  /// Writes what the terms carry on from the last solve.
  void finish(State& end) const;

  /// Whether these could be the friction states of this model.
  bool knows(std::span<const FrictionState> friction_states) const;

  /// As `StepFilter::forbid_overlap`, before the stage is set.
  void forbid_overlap(bool is_forbidden);

  void invalidate() { minimiser_->invalidate(); }

 private:
  void free_fixtures(const Loading& loading, Field goal);
  void carry_along(const Loading& loading);
  std::optional<Obstacle> drive_fixtures(const Loading& loading, StepReport& report, Effort effort);
  std::optional<Obstacle> part_surfaces(const Loading& loading, Effort effort, StepReport& report);
  void minimise_in_rounds(Effort last, StepReport& report);
  void minimise(Effort effort, StepReport& report);
  void converge(Effort effort, StepReport& report);
  void take_out_drift(StepReport& report);
  bool refine(StepReport& report);

  const Model& model_;
  SolverOptions options_;
  Topology topology_;
  Potential potential_;
  ResidualMeter meter_;
  std::unique_ptr<Minimiser> minimiser_;
  Stability stability_;
  DeviceCheck device_check_;
  FixtureDrag drag_;
  Iterate iterate_;
  Field offered_;
  Residual residual_;  // of that
  bool guess_was_cut_ = false;
  Passing foreseen_;
};

}  // namespace lissom
