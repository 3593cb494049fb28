// The energies of a whole model, from the same laws that the sweep applies to one vertex at a time.
#pragma once

#include "lissom/terms/bending/bending.hpp"

namespace lissom {

/// Of all films, with the clamps that the model's fixtures make before any release. The viscous part is that
/// of a step from `start`; `inverse_dt` is zero for none.
BendingEnergy bending_energy(const Model& model, const Field& position, const Field& start,
                             double inverse_dt);

/// Of solids, carriers, membranes and bending.
double elastic_energy(const Model& model, const Field& position);

/// The potential of the strain-rate damping over a step of `dt` from `start`.
double viscous_energy(const Model& model, const Field& position, const Field& start, double dt);

/// The sum of mass / (2 dt^2) |position - target|^2.
double inertia_energy(const Model& model, const Field& position, const Field& target, double dt);

/// The sum of the three: what a step of implicit Euler minimises, when `target` is
/// start + dt velocity + dt^2 gravity and the model has no other loads.
double variational_energy(const Model& model, const Field& position, const Field& target, const Field& start,
                          double dt);

}  // namespace lissom
