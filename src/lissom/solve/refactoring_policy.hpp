#pragma once

#include "lissom/solve/hessian_policy.hpp"
#include "lissom/solve/host_hessian.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

/// Chooses the factored Hessian that the two-level solver uses, and when to renew it.
///
/// The coarse one is kept for as long as steps stay short. The cost of iterations beyond those is summed, and
/// once that excess equals the cost of a remedy, the remedy is applied: first a new coarse factor, then one
/// of the whole mesh, which slivers, hinges and nearly incompressible solids need. This is the break-even
/// rule of ski rental, and spends at most twice what hindsight would. Costs are estimated from sizes and
/// never timed, so that results repeat.
class RefactoringPolicy final : public HessianPolicy {
 public:
  RefactoringPolicy(const Potential& potential, double tolerance);

  void begin_step(bool is_eased) override;
  void choose_level() override;
  void waste() override {
    overspent_ += is_on_full() ? 0 : tuning::wasted_iterations * coarse_.costs.iteration;
  }
  bool prepare(const Field& position) override;
  FactoredHessian* current() override { return level().factored ? &level().hessian : nullptr; }
  bool is_on_full() const override { return steps_on_full_ > 0; }
  int iterations() const override { return iterations_; }
  void invalidate() override { level().factored = false; }
  void serialise(Archive& archive) override;

  /// Of a two-level iteration, and of a factor with so many entries and multiplications.
  struct Costs {
    double iteration, factoring;
  };
  static Costs costs_of(const Potential& potential, double entries, double multiplications);

 private:
  struct Level {
    Level(const Potential& potential, HostHessian::Space space, double iterations);

    HostHessian hessian;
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
