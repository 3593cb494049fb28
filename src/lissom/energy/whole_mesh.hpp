// The energies of a whole model, from the same laws that the sweep applies to one vertex at a time.
// The bending of films depends on their clamps, and has its own class.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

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
