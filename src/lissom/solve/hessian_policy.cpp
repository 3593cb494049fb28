#include "lissom/solve/hessian_policy.hpp"

#include "lissom/solve/device_hessian.hpp"
#include "lissom/solve/refactoring_policy.hpp"

namespace lissom {
namespace {

// The device decides for itself when to factor.
class DevicePolicy final : public HessianPolicy {
 public:
  explicit DevicePolicy(const Potential& potential) : hessian_(potential) {}

  void begin_step(bool /*is_eased*/) override {}
  bool prepare(const Field& /*position*/) override {
    hessian_.expire();
    return false;
  }
  FactoredHessian* current() override { return &hessian_; }
  bool is_on_full() const override { return true; }
  int iterations() const override { return 0; }
  void invalidate() override { hessian_.invalidate(); }
  void serialise(Archive& /*archive*/) override {}

 private:
  DeviceHessian hessian_;
};

}  // namespace

std::unique_ptr<HessianPolicy> make_hessian_policy(const Potential& potential, double tolerance) {
  if (potential.has_tets_on_device()) return std::make_unique<DevicePolicy>(potential);
  return std::make_unique<RefactoringPolicy>(potential, tolerance);
}

}  // namespace lissom
