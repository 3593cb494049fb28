#pragma once

#include "lissom/sim/integrator.hpp"
#include "lissom/sim/report.hpp"
#include "lissom/solve/dof_map.hpp"

namespace lissom {

/// Tells a chaotic run by the growth of the loss's derivative by the velocities.
///
/// In a stable motion a disturbance gains no energy. So one of the velocities changes later ones by no more
/// than itself, and the positions by that times the time, in the norm of the masses. Forces have no such
/// bound, and the unknowns of carriers and rigid regions have no masses.
class Growth {
 public:
  /// Both must outlive it.
  Growth(const Model& model, const DofMap& dofs)
      : model_(model),
        dofs_(dofs),
        is_bounded_(model.carriers.empty() &&
                    std::ranges::none_of(model.rigids, [](const Rigid& rigid) { return rigid.body < 0; })) {}

  /// Is told of each step, from the last on, with the derivatives by its start.
  void observe(const Seed& seed, double dt, const Field& by_velocity);

  /// The largest of those derivatives over its bound.
  double factor() const { return factor_; }

 private:
  double size_of(Field derivatives) const;

  const Model& model_;
  const DofMap& dofs_;
  bool is_bounded_;
  double by_position_ = 0, by_velocity_ = 0;  // the bounds
  double factor_ = 0;
};

}  // namespace lissom
