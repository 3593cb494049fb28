#pragma once

#include "lissom/solve/anderson.hpp"
#include "lissom/solve/hessian_policy.hpp"
#include "lissom/solve/lm_damping.hpp"
#include "lissom/solve/loop.hpp"

namespace lissom {

/// Vertex Block Descent (Chen et al. 2024) as the smoother of a two-level method. Each iteration is a Newton
/// step on a kept factor of a Galerkin coarse space, which removes the smooth error; sweeps, which remove the
/// rough; and Anderson acceleration (Peng et al. 2018). None may raise the potential.
///
/// A device solves with the whole mesh's present Hessian, by two levels of its own. Sweeps and acceleration
/// would add nothing to that, and what is left is Newton's method with this one's line search and damping.
class TwoLevel final : public Minimiser, Iteration {
 public:
  /// `max_iterations` of 0 takes the default.
  TwoLevel(Potential& potential, const ResidualMeter& meter, int max_iterations);

  Progress minimise(Iterate& iterate, Effort effort) override;
  void set_max_iterations(int count) { max_iterations_ = count; }
  FactoredHessian* hessian_at(const Field& position, bool must_be_new) override;
  bool has_whole_hessian() const override;
  void invalidate() override;
  void serialise(Archive& archive) override;

 private:
  bool take_swept(const Iterate& iterate, int iterations);
  bool take_shorter(const Iterate& iterate);
  void adjust_lm_damping(double best_fraction, int iterations);
  bool cycle(FactoredHessian& hessian, Iterate& iterate, const Progress& progress);
  void update_easing(Iterate& iterate);
  Result improve(Iterate& iterate, const Progress& progress) override;
  const Iterate& previous() const override { return other_; }
  bool goes_on(const Iterate& iterate, const Progress& progress) override;
  void restart(const Iterate& /*iterate*/) override { anderson_.reset(); }

  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  bool is_newton_ = potential_.has_tets_on_device();
  std::unique_ptr<HessianPolicy> policy_;
  Anderson anderson_;
  LmDamping lm_damping_;
  Field swept_;
  Iterate other_;         // the trial; after an iteration, the iterate before it
  bool was_cut_ = false;  // whether the filter has cut the last move
  double step_size_ = 1;  // of the Newton step
  int sweeps_ = 0;        // of the last iteration on the coarse level
  Effort effort_ = Effort::full;
  double first_strain_ = 0;
  double last_residual_ = 0;    // before the last iteration
  int earlier_iterations_ = 0;  // of the last solve, if it was slow
  double update_below_ = 0;     // the residual for the next update of the easing
  bool may_ease_ = false;
  bool has_begun_ = false;  // whether the policy knows of the last solve
};

}  // namespace lissom
