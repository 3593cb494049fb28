#pragma once

#include "lissom/solve/anderson.hpp"
#include "lissom/solve/ballast.hpp"
#include "lissom/solve/hessian_ladder.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// Vertex Block Descent to the tolerance. Each iteration is a Newton step on a kept factor, which removes
/// the smooth error; sweeps, which remove the rough; and Anderson's mixing. None may raise the potential.
/// A step that stalls is finished by Newton's method.
class TwoLevel final : public Minimiser {
 public:
  /// `max_iterations` of 0 takes the default.
  TwoLevel(Potential& potential, const ResidualMeter& meter, int max_iterations);

  Progress minimise(Iterate& iterate, Effort effort) override;
  void set_max_iterations(int count) { max_iterations_ = count; }
  void forget() override { ladder_.forget(); }
  void keep(Archive& archive) override { ladder_.keep(archive); }

 private:
  bool take_swept(const Iterate& iterate);
  bool take_shorter(const Iterate& iterate);
  void adjust_ballast(double best_share, int iterations);
  bool improve(FactoredHessian& hessian, Iterate& iterate, int iterations);

  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  HessianLadder ladder_;
  Anderson anderson_;
  Ballast ballast_;
  Field swept_;
  Iterate other_;         // the trial; after an iteration, the iterate before it
  bool was_cut_ = false;  // whether the guard has cut the last move
  double step_size_ = 1;  // of the Newton step
};

}  // namespace lissom
