#pragma once

#include "lissom/adjoint/taped_step.hpp"

namespace lissom {

/// The transposed derivative of a solve's unbalanced forces by the positions. Friction, pressure and bonds
/// make it unsymmetric.
class StepJacobian {
 public:
  /// With `is_rough`, a model without films takes the swept terms' part from a difference of the sweep's
  /// gradients. That is good to five digits, and takes a hundredth of the time of assembling a Hessian.
  StepJacobian(Potential& potential, bool is_rough);
  bool is_differenced() const { return reach_ > 0; }

  /// The view must last until the next call.
  void begin_step(const SolveView& view);

  /// slopes = the derivative of `of_constraints` . (the gradient of constraints) + `of_smooth` . (that of all
  /// else), and of the loss that the tape holds if `with_loss`.
  void apply(const Field& of_constraints, const Field& of_smooth, bool with_loss, Field& derivatives);

  /// Adds the other derivatives of the last such sum, but for those of the inertia term, to the view's.
  void deposit(const Field& of_smooth);

 private:
  void apply_sweep(const Field& adjoint, Field& derivatives);

  Potential& potential_;
  const SolveView* view_ = nullptr;
  double reach_;  // of the difference's step; 0 for an assembled Hessian
  Field gradient_, moved_;
  TapedStep taped_;
};

}  // namespace lissom
