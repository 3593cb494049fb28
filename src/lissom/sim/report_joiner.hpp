#pragma once

#include "lissom/sim/outputs.hpp"

namespace lissom {

/// Makes one report of those of stages and substeps. In each call the earlier has this fraction of their
/// time.
class ReportJoiner {
 public:
  explicit ReportJoiner(const Model& model);

  /// Forces become means over time, so they balance the change of momentum.
  void blend(Forces& later, const Forces& earlier, double fraction) const;

  /// That, with the health of the worse and the sum of their accounts. All else stays that of the later.
  void join(StepReport& later, const StepReport& earlier, double fraction) const;

 private:
  std::vector<OverSubsteps> ways_;  // for each of a report's outputs
  std::vector<VertexField> fields_;
};

}  // namespace lissom
