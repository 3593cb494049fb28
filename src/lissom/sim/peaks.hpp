#pragma once

#include "lissom/sim/outputs.hpp"

namespace lissom {

/// Finds the largest sizes of a model's forces within a step.
class PeakFinder {
 public:
  /// The model must outlive it.
  PeakFinder(const Model& model, double dt) : outputs_(force_outputs_of(model)), dt_(dt) {}

  /// Raises a report's peaks to the forces of one moment.
  void observe(const StepReport& moment, const State& state, StepReport& report) const;

  /// To its samples, which it uses up, and to its own forces unless the step is too short to smooth them.
  void finish(const State& state, StepReport& report) const;

 private:
  std::vector<Output> outputs_;
  double dt_;
};

}  // namespace lissom
