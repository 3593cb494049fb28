#pragma once

#include "lissom/sim/outputs.hpp"

namespace lissom {

/// The shorter steps that stand in for one that would not converge: their lengths, and their joint report.
///
/// A substep that fails is quartered, and the next after an easy one is doubled. Once they have cost too many
/// iterations, all that is left is tried as one substep, which is cut only if something would pass through.
class Substeps {
 public:
  /// With the report of the attempt at the whole step.
  Substeps(const Model& model, const StepReport& failure);

  bool is_complete() const { return left_ == 0; }

  /// Of the whole step.
  double next_fraction() const { return double(next_) / whole; }

  /// Whether the next substep may be rejected.
  bool may_cut() const { return next_ > 1; }
  /// Whether it may be for contacts that will not settle.
  bool is_patient() const;
  /// Whether the exact law should give up: its contacts do not settle however short the substeps, or too
  /// slowly.
  /// If it `gave_up` in the last step, it does at its first failure.
  bool is_hopeless(bool gave_up) const;

  void reject(const StepReport& failure);
  void accept(StepReport substep);
  /// As one substep, all that is left.
  void accept_rest(StepReport rest);

  /// Its forces are the means over time, so they balance the step's change of momentum. Its health is that of
  /// the worst substep, and all else is of the last.
  StepReport report() const;

 private:
  static constexpr int whole = 65536;

  void spend(const StepReport& report, int next);
  bool was_unsettled() const { return shortest_unsettled_ <= whole; }
  void join(StepReport& substep, const StepReport& earlier, double fraction) const;

  std::vector<Output> outputs_;
  std::vector<VertexField> fields_;
  int left_ = whole, next_ = whole;
  int iterations_ = 0, newton_iterations_ = 0;
  int shortest_unsettled_ = whole + 1;
  StepReport joint_;
};

}  // namespace lissom
