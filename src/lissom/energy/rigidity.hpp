#pragma once

#include "lissom/energy/solid.hpp"

namespace lissom {

/// The energy that keeps the corners of each rigid in shape. With u the images of its principal axes, r its
/// radii and k its stiffness,
///   energy = k/4 sum over i, j of min(r_i, r_j)^2 (u_i . u_j - [i = j])^2,
/// so a force F moves its points by about F / k, across a thin plate as along it.
class Rigidity {
 public:
  /// The model must outlive it.
  explicit Rigidity(const Model& model) : stiffness(model.rigids.size(), 0.0), model_(model) {}

  std::vector<double> stiffness;  ///< for each rigid, a force per length

  /// Adds to the gradient and returns the energy.
  double evaluate(const Field& position, Field& gradient) const;

  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) const;

 private:
  const Model& model_;
};

}  // namespace lissom
