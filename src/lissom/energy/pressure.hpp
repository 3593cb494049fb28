#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

/// A pressure on triangles, along their current normals. Each corner takes a third of a face's force.
class PressureTerm final : public Term {
 public:
  /// The faces must outlive the term. Its energy is zero at `reference`.
  PressureTerm(std::span<const Triangle> faces, double pressure, const Field& reference);

  double evaluate(const Field& position, Field& gradient) const override;
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) const override;
  void follow(const Field& position) override;

 private:
  using Corners = std::array<Vec3, 3>;
  double energy(const Field& position) const;

  std::span<const Triangle> faces_;
  double pressure_;
  std::vector<Corners> reference_;
  double reference_energy_ = 0;
};

}  // namespace lissom
