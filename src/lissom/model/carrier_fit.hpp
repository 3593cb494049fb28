// From a carried body's vertices back to its corners.
#pragma once

#include <memory>

#include "lissom/model/model.hpp"

namespace lissom {

/// The rigid motion that takes the body's vertices nearest to `position`, weighted by their masses.
Pose best_pose(const Model& model, const Carrier& carrier, const Field& position);

/// Corrects the corners' entries smoothly until they give nearly the embedded vertices', and then carries the
/// embedded vertices. Returns the largest change of an embedded vertex.
double fit_corners(const Carrier& carrier, Field& values);

/// The dimension of ker J, three for each independent way in which corners move and no vertex does.
Index null_space_dimension(const Carrier& carrier);

/// Rebuilds a carrier's corners from its vertices: of all that give the same vertices, and keep the held
/// axes, those whose departure from `best_pose` is the smoothest or the smallest. J may have any rank.
class CarrierReset {
 public:
  /// Makes the one factorisation. `free` is 0 on held axes. The model and the carrier must outlive it.
  CarrierReset(const Model& model, const Carrier& carrier, const Field& free);
  ~CarrierReset();

  /// Whether it was made for these held axes.
  bool suits(const Field& free) const;

  void apply(Field& position) const;

  /// Takes the derivatives of a loss by the result of `apply` back to those by `position`.
  void reverse(const Field& position, Field& slopes) const;

 private:
  struct System;
  const Model& model_;
  const Carrier& carrier_;
  std::unique_ptr<System> system_;
};

}  // namespace lissom
