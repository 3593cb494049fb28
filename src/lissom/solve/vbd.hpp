#pragma once

#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// Plain Vertex Block Descent: a fixed number of sweeps, whatever the residual.
class Vbd final : public Minimiser {
 public:
  Vbd(Potential& potential, const ResidualMeter& meter, VbdOptions options, Precision precision);

  Progress minimise(Iterate& iterate, Effort effort) override;

 private:
  template <class Real>
  void sweep_all(Sweep<Real>& sweep, Iterate& iterate);

  Potential& potential_;
  const ResidualMeter& meter_;
  VbdOptions options_;
  std::optional<Sweep<float>> single_;
};

}  // namespace lissom
