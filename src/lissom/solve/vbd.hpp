#pragma once

#include "lissom/solve/host_hessian.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// Plain Vertex Block Descent (Chen et al. 2024): a fixed number of sweeps, whatever the residual. The rigids
/// and carriers are one more block, which takes a step after each sweep.
class Vbd final : public Minimiser {
 public:
  Vbd(Potential& potential, const ResidualMeter& meter, VbdOptions options, Precision precision);

  Progress minimise(Iterate& iterate, Effort effort) override;
  void invalidate() override { rigids_factored_ = false; }
  void serialise(Archive& archive) override;

 private:
  std::vector<double> step_sizes_from(const Iterate& iterate) const;
  template <class Real>
  void sweep_all(Sweep<Real>& sweep, Iterate& iterate);
  void move_rigids(Iterate& iterate);

  Potential& potential_;
  const ResidualMeter& meter_;
  VbdOptions options_;
  std::optional<Sweep<float>> single_;
  std::optional<HostHessian> rigids_;
  bool rigids_factored_ = false;
  Iterate other_;
};

}  // namespace lissom
