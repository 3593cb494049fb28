#pragma once

#include "lissom/solve/mixed_newton.hpp"
#include "lissom/solve/two_level.hpp"

namespace lissom {

/// The default minimiser of a model with films. Soft cloth and short steps suit the two-level method, and
/// stiff or slack film needs the mixed one. A step gives the first as many iterations as the second would
/// cost, and after a miss it is left out for ever more steps. What the second cannot finish goes back to the
/// first, which never raises the potential.
class FilmSolver final : public Minimiser {
 public:
  /// The Hessians hold bending at its narrowest, and widen towards `widest` for the mixed method, and again
  /// if that creeps or fails.
  FilmSolver(Potential& potential, const ResidualMeter& meter, const SolverOptions& options,
             Bandwidth widest);

  Progress minimise(Iterate& iterate, Effort effort) override;
  void invalidate() override;
  void serialise(Archive& archive) override;

 private:
  void sweep(Iterate& iterate, Effort effort, int iterations, Progress& progress);
  void set_width(Bandwidth width);
  bool mix(Iterate& iterate, Effort effort, Progress& progress);
  int sweeping_budget() const;

  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  Bandwidth widest_, width_;
  std::optional<TwoLevel> two_level_;  // both are made when they are first needed
  std::optional<MixedNewton> mixed_;
  Backoff skips_sweeps_{tuning::longest_without_sweeps};
  double mixed_iterations_ = 3;  // of a recent step
};

}  // namespace lissom
