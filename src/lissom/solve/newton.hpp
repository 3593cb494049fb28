#pragma once

#include "lissom/solve/factored_hessian.hpp"
#include "lissom/solve/loop.hpp"

namespace lissom {

/// Takes the step that a factored Hessian gives, halved until it lowers the potential. Returns the fraction
/// that it took, and `other` is the iterate that was left; or 0, and `iterate` is where it was.
double descend(Potential& potential, FactoredHessian& hessian, Iterate& iterate, Iterate& other,
               int constraint_rounds);

/// Projected Newton on the whole mesh (Teran et al. 2005), with the filtered line search of IPC (Li et al.
/// 2020).
class Newton final : public Minimiser, Iteration {
 public:
  /// `max_iterations` of 0 takes the default.
  Newton(Potential& potential, const ResidualMeter& meter, int max_iterations);

  Progress minimise(Iterate& iterate, Effort effort) override;
  FactoredHessian* hessian_at(const Field& position, bool must_be_new) override;
  bool has_whole_hessian() const override { return hessian_->has_whole_factor(); }
  void invalidate() override { hessian_->invalidate(); }
  void serialise(Archive& archive) override { hessian_->serialise(archive, false); }

 private:
  Result improve(Iterate& iterate, const Progress& progress) override;
  const Iterate& previous() const override { return other_; }
  bool goes_on(const Iterate& iterate, const Progress& progress) override {
    return !runs_away(progress, first_strain_, potential_.squared_strain(iterate));
  }

  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  std::unique_ptr<FactoredHessian> hessian_;
  Iterate other_;
  double first_strain_ = 0;
  bool is_recent_ = false;  // whether there is a factor from the last solve
  std::size_t shift_ = 0;   // the first of `tuning::shifts` to try
};

}  // namespace lissom
