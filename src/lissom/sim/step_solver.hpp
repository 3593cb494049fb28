#pragma once

#include "lissom/sim/first_guess.hpp"
#include "lissom/sim/report.hpp"
#include "lissom/solve/stability.hpp"

namespace lissom {

/// What a fixture or a collider could not be driven past.
struct Obstacle {
  std::string fixture, first, second;
  Vec3 place;
  bool is_collider = false;  ///< whether `fixture` names one
  bool is_shut = true;       ///< false if the way was only too slow to clear, as a shorter step's may not be

  std::string message(double time) const;
};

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

  void set_stage(const Integrator& integrator, const State& start, const Loading& loading) {
    integrator.begin(start, loading, potential_, options_.is_fixed_work());
  }

  /// A second guess for the next solve, which is taken if it has less energy.
  void offer(Field guess) { offered_ = std::move(guess); }

  /// The stage must be set for this loading. Sets the report's convergence and adds to its iterations.
  std::optional<Obstacle> solve(const Loading& loading, StepReport& report, Effort effort = Effort::full);

  /// Like `solve`, where the fixtures and the colliders are in place at the stage's start, from a position
  /// that is safe to reach from there. If that `is_balanced` still, it stays.
  void solve_from(const Field& position, bool is_balanced, StepReport& report);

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

  void invalidate() { minimiser_->invalidate(); }

 private:
  void start_from_guess(const Loading& loading);
  void free_fixtures(const Loading& loading, Field goal);
  std::optional<Obstacle> drive_fixtures(const Loading& loading, StepReport& report, Effort effort);
  std::optional<Detour> find_detour();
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
  FixtureDrag drag_;
  Iterate iterate_;
  Field offered_;
  Residual residual_;  // of that
  bool guess_was_cut_ = false;
};

}  // namespace lissom
