// The derivatives by the rest shape of rigids.
//
// An embedded vertex lies at centre + F (rest - centre at rest), where F is the rigid's deformation. So a
// move of its rest position acts as F times that move of its position, and moves the adjoint there likewise.
#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/geometry/mass.hpp"

namespace lissom {

/// Adds those of one solve. `forces` are R and `by_position` the derivatives of the loss plus adjoint . R,
/// before either is gathered at the control points. They must lack what keeps the rigid in shape.
void add_through_embedding(const Rigid& rigid, const Field& position, const Field& adjoint,
                           const Field& forces, const Field& by_position, Field& by_rest);

/// Adds those of first positions or velocities, whose derivatives are yet to be gathered.
void add_through_start(const Model& model, const Rigid& rigid, const Field& values, const Field& by_values,
                       Field& by_rest);

/// Principal axes jump where two moments are equal, as a cube's are. So this gives a model that is nearly
/// `base` the control points which have its inertia and lie nearest to those of `base`.
Model with_nearest_controls(const Model& base, Model other);

/// The derivatives by a rigid body's mass, centre and spread, through its control points.
MassMoments by_mass_moments(const Cotangents& found, const Rigid& rigid);

}  // namespace lissom
