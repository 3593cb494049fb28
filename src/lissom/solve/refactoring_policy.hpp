#pragma once

#include "lissom/solve/factored_hessian.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

/// Chooses the factored Hessian that the two-level solver uses, and when to renew it.
///
/// The coarse one is kept for as long as steps stay short. The cost of iterations beyond those is summed, and
/// once that excess equals the cost of a remedy, the remedy is applied: first a new coarse factor, then one
/// of the whole mesh, which slivers, hinges and nearly incompressible solids need. This is the break-even
/// rule of ski rental, and spends at most twice what hindsight would. Costs are estimated from sizes and
/// never timed, so that results repeat.
class RefactoringPolicy {
 public:
  RefactoringPolicy(const Potential& potential, double tolerance);

  /// `is_eased` says that the coarse level will have the potential's `easing`.
  void begin_step(bool is_eased = false);

  /// Each iteration begins with this.
  void choose_level();
  /// Tells it of an iteration whose direction was of little use, which the whole factor might have spared.
  void waste() { overspent_ += is_on_full() ? 0 : tuning::wasted_iterations * coarse_.costs.iteration; }
  /// Then makes ready for it from this position. True if the Hessian has changed.
  bool prepare(const Field& position);

  /// The Hessian to use, or none if it could not be factored.
  FactoredHessian* current() { return level().factored ? &level().hessian : nullptr; }

  /// Whether that is the Hessian of the whole mesh.
  bool is_on_full() const { return steps_on_full_ > 0; }

  /// Since the step began, on this level.
  int iterations() const { return iterations_; }

  /// The Hessian is of no more use.
  void invalidate() { level().factored = false; }

  /// As `Minimiser::serialise`.
  void serialise(Archive& archive);

  /// Of a two-level iteration, and of a factor with so many entries and multiplications.
  struct Costs {
    double iteration, factoring;
  };
  static Costs costs_of(const Potential& potential, double entries, double multiplications);

 private:
  struct Level {
    Level(const Potential& potential, FactoredHessian::Space space, double iterations);

    FactoredHessian hessian;
    Costs costs;
    double short_step;  // the iterations that a step may take without excess
    double usual_step = short_step;
    double excess = 0;
    bool factored = false;
    int age = 0;  // steps begun since it was factored
  };

  Level& level() { return steps_on_full_ > 0 ? *full_ : coarse_; }
  bool full_would_pay();
  double step_cost(const Costs& full) const;
  bool foresees_full(const Costs& full) const;

  const Potential& potential_;
  double digits_;
  double largest_lam_ = 0;  // over mu, among quadratic tets
  bool is_eased_ = false;
  Level coarse_;
  std::optional<Level> full_;
  int iterations_ = 0;     // in this step, on this level
  double overspent_ = 0;   // on the coarse level, beyond what the full one would have cost
  int steps_on_full_ = 0;  // that remain before the coarse level is tried again
  int next_stay_ = tuning::first_stay;
};

}  // namespace lissom
