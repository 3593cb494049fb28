#pragma once

#include "lissom/solve/factored_hessian.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// Takes the step that a factored Hessian gives, halved until it lowers the potential. On success `other` is
/// the iterate that was left; otherwise `iterate` is where it was.
bool descend(Potential& potential, FactoredHessian& hessian, Iterate& iterate, Iterate& other,
             int link_rounds);

/// The same with the Hessian factored afresh. `iterations` are those of the step so far.
bool newton_iteration(Potential& potential, FactoredHessian& hessian, Iterate& iterate, Iterate& other,
                      int iterations);

/// Newton's method on the whole mesh, with a sparse factorisation and a line search.
class Newton final : public Minimiser {
 public:
  /// `max_iterations` of 0 takes the default.
  Newton(Potential& potential, const ResidualMeter& meter, int max_iterations);

  Progress minimise(Iterate& iterate, Effort effort) override;
  void keep(Archive& archive) override { hessian_.keep(archive, false); }

 private:
  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  FactoredHessian hessian_;
  Iterate other_;
};

}  // namespace lissom
