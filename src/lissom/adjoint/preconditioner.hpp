#pragma once

#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/refactoring_policy.hpp"

namespace lissom {

/// About the inverse of a potential's stiffness, by the forward solver's own means: a kept coarse factor and
/// sweeps, which see a load so small that they are linear in it. A model with films or multipliers has a
/// whole factor.
class Preconditioner {
 public:
  Preconditioner(Potential& potential, double tolerance);

  /// The potential must have accepted the iterate, which must last. False if no factor can be made.
  bool begin_step(const Iterate& iterate);

  /// The next step has another inertia.
  void invalidate() {
    if (policy_) policy_->invalidate();
  }

  /// Tells it of iterations that were not enough, so that it may buy a better factor. False as above.
  bool spend(int iterations);

  /// The move, of embedded vertices too, that a load on the free unknowns causes.
  void solve(const Field& load, Field& move);

 private:
  Potential& potential_;
  std::optional<RefactoringPolicy> policy_;
  std::optional<HostHessian> whole_;
  FactoredHessian* hessian_ = nullptr;
  const Iterate* iterate_ = nullptr;
  double reach_;  // of the sweeps' moves
  std::vector<Mat3> rigid_rotations_;
  Field forces_, swept_;
};

/// The root of the mean squared edge of the tets, or 0 without any.
double typical_spacing(const Model& model);

}  // namespace lissom
