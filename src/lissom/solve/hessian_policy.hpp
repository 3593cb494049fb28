#pragma once

#include "lissom/solve/factored_hessian.hpp"

namespace lissom {

/// Gives the two-level solver the Hessian for each iteration.
class HessianPolicy {
 public:
  virtual ~HessianPolicy() = default;

  /// `is_eased` says that the coarse level will have the potential's `easing`.
  virtual void begin_step(bool is_eased) = 0;

  /// Each iteration begins with this.
  virtual void choose_level() {}
  /// Tells it of an iteration whose direction was of little use, which the whole factor might have spared.
  virtual void waste() {}
  /// Then makes ready for it from this position. True if it has factored the Hessian there.
  virtual bool prepare(const Field& position) = 0;

  /// The Hessian to use, or none if it could not be factored.
  virtual FactoredHessian* current() = 0;
  /// Whether that is the Hessian of the whole mesh.
  virtual bool is_on_full() const = 0;
  /// Since the step began, on this level.
  virtual int iterations() const = 0;

  /// The Hessian is of no more use.
  virtual void invalidate() = 0;
  /// As `Minimiser::serialise`.
  virtual void serialise(Archive& archive) = 0;
};

/// A `RefactoringPolicy`; or where the tets are on a device, the whole mesh's Hessian anew in each iteration.
std::unique_ptr<HessianPolicy> make_hessian_policy(const Potential& potential, double tolerance);

}  // namespace lissom
