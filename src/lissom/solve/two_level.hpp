#pragma once

#include "lissom/solve/anderson.hpp"
#include "lissom/solve/coarse_solver.hpp"
#include "lissom/solve/newton.hpp"

namespace lissom {

/// Vertex Block Descent with a coarse space and Anderson's acceleration, to the tolerance.
class TwoLevel final : public Minimiser {
 public:
  /// `max_iterations` of 0 takes the default.
  TwoLevel(Potential& potential, const ResidualMeter& meter, int max_iterations);

  Progress minimise(Iterate& iterate) override;
  void forget() override { factored_ = false; }

 private:
  bool improve(Iterate& iterate);

  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  CoarseSolver coarse_;
  Anderson anderson_;
  std::optional<Newton> newton_;
  Field swept_;
  Iterate other_;
  bool factored_ = false;
  double coarse_size_ = 1;
};

}  // namespace lissom
