#pragma once

#include "lissom/solve/factored_hessian.hpp"

namespace lissom {

/// The Hessian of the whole mesh in a `DeviceSystem`. The CPU assembles only the terms that are not tets, and
/// the constraints. It is not turned, since the device assembles it anew for less.
class DeviceHessian final : public FactoredHessian {
 public:
  /// The potential must have an accelerator. A `tangent` stands in for the membranes.
  explicit DeviceHessian(const Potential& potential, MembraneTangent* tangent = nullptr);

  /// The next direction, or `linearise`, takes the Hessian anew where it begins.
  void expire() { is_expired_ = true; }

  bool has_whole_factor() const override { return system_->is_whole(); }
  void invalidate() override;
  /// It has nothing that a later step could not do without.
  void serialise(Archive& /*archive*/, bool /*is_in_use*/) override {}

 private:
  void load(const Field& position, double lm_damping) override;
  void load_lm_damping(double lm_damping) override;
  bool update(const Field& position) override;
  void map_constraints() override;
  void gather(const Field& of_vertices, Field& of_nodes) override;
  void spread(const Field* from, double size, Field& to) const override;

  MembraneTangent* tangent_;
  std::unique_ptr<DeviceSystem> system_;
  Lists pattern_, restricted_pattern_;  // of the hosted part, by the vertices and by the unknowns
  bool is_expired_ = true;
};

}  // namespace lissom
