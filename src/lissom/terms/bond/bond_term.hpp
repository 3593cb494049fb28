#pragma once

#include "lissom/energy/ties.hpp"

namespace lissom {

/// Cohesive zones with a bilinear law (Camanho and Davila 2002): a link for each bond point, in their order,
/// and then one for each hinge of a seam.
///
/// Every link begins as one that cannot soften. A broken bond has no force, so any guess that opens a bond
/// far enough is a minimum; the one that a real motion reaches is found by softening only the bonds that a
/// balance has overloaded. A step that is solved once softens those that are damaged already.
class BondTerm final : public TieTerm {
 public:
  explicit BondTerm(const Model& model) : model_(model) {}

  void begin_step(const Stage& stage) override;
  void finish(const Field& position, State& end) const override;
  void read_out(const Field& position, const EnergySums& sums, StepReport& report) const override;
  bool has_branches() const override { return true; }
  bool revise(const Field& position) override;
  void linearise(TapedStep& step) override;

 private:
  const Model& model_;
};

}  // namespace lissom
