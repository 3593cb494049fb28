#pragma once

#include "lissom/solve/mixed_newton.hpp"
#include "lissom/solve/two_level.hpp"

namespace lissom {

/// A choice that is made for ever more steps while the alternative keeps failing.
class Backoff {
 public:
  explicit Backoff(int longest) : longest_(longest) {}

  /// Counts a step, and tells whether the alternative is still to be left alone.
  bool holds() { return left_ > 0 && left_-- > 0; }
  void failed() {
    left_ = next_;
    next_ = std::min(2 * next_, longest_);
  }
  void succeeded() { left_ = 0, next_ = std::max(1, next_ / 2); }
  void serialise(Archive& archive);

 private:
  int longest_, left_ = 0, next_ = 1;
};

/// The default minimiser of a model with films. Soft cloth and short steps suit the two-level method, and
/// stiff or slack film needs the mixed one. A step gives the first as many iterations as the second would
/// cost, and after a miss it is left out for ever more steps. What the second cannot finish goes back to the
/// first, which never raises the potential.
class FilmSolver final : public Minimiser {
 public:
  /// The Hessians hold bending at its narrowest, and widen by degrees to `widest` when that makes a step
  /// creep.
  FilmSolver(Potential& potential, const ResidualMeter& meter, const SolverOptions& options,
             Bandwidth widest);

  Progress minimise(Iterate& iterate, Effort effort) override;
  void invalidate() override;
  void serialise(Archive& archive) override;

 private:
  void sweep(Iterate& iterate, Effort effort, int iterations, Progress& progress);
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
