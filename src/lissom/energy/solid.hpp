// The elastic and viscous energies of tets, one tet at a time.
#pragma once

#include "lissom/math/block_matrix.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// `positive` drops each stencil's negative curvature, so that the sum can always be factored. `isotropic`
/// does too, and gives a solid the same stiffness against any displacement gradient, whatever its state: its
/// largest at rest.
enum class Curvature : std::uint8_t { exact, positive, isotropic };

/// The deformation gradient F.
inline Mat3 deformation(const Model& model, const Field& position, Index tet) {
  return edge_matrix(position, model.tets[tet]) * inverse(edge_matrix(model.rest, model.tets[tet]));
}

/// Adds the second derivatives of both. `inverse_dt` is zero in statics, which have no viscosity.
void add_solid_hessian(const Model& model, const Field& position, const Field& start, double inverse_dt,
                       Curvature curvature, BlockMatrix& hessian);

}  // namespace lissom
