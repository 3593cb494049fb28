#pragma once

#include "lissom/solve/factored_hessian.hpp"

namespace lissom {

/// Chooses the factored Hessian that the two-level solver uses, and when to renew it.
///
/// The coarse one is kept for as long as steps stay short. Iterations beyond those count as a debt, and a
/// costlier remedy is bought once the debt would have paid for it: first a new coarse factor, then one of
/// the whole mesh, which slivers, hinges and nearly incompressible solids need. Costs are estimated from
/// sizes and never timed, so that results repeat.
class HessianLadder {
 public:
  HessianLadder(const Potential& potential, double tolerance);

  void begin_step();

  /// Makes ready for one more iteration from this position. True if the Hessian has changed.
  bool prepare(const Field& position);

  /// The Hessian to use, or none if it could not be factored.
  FactoredHessian* current() { return rung().factored ? &rung().hessian : nullptr; }

  /// The Hessian of the whole mesh, if it is in use.
  FactoredHessian* full() { return steps_on_full_ > 0 ? &full_->hessian : nullptr; }

  /// The Hessian is of no more use.
  void forget() { rung().factored = false; }

  /// As `Minimiser::keep`.
  void keep(Archive& archive);

  /// Of a two-level iteration, and of a factor with so many entries and multiplications.
  struct Costs {
    double iteration, factoring;
  };
  static Costs costs_of(const Potential& potential, double entries, double multiplications);

 private:
  struct Rung {
    Rung(const Potential& potential, FactoredHessian::Space space, double iterations);

    FactoredHessian hessian;
    Costs costs;
    double short_step;  // the iterations that a step may take without debt
    double usual_step = short_step;
    double debt = 0;
    bool factored = false;
    int age = 0;  // steps begun since it was factored
  };

  Rung& rung() { return steps_on_full_ > 0 ? *full_ : coarse_; }
  bool full_would_pay();

  const Potential& potential_;
  double digits_;
  Rung coarse_;
  std::optional<Rung> full_;
  int iterations_ = 0;     // in this step, on this rung
  double overspent_ = 0;   // on the coarse rung, beyond what the full one would have cost
  int steps_on_full_ = 0;  // that remain before the coarse rung is tried again
  int next_stay_ = 4;
};

}  // namespace lissom
