// Stress and strain, read from positions.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// A symmetric tensor in ParaView's order: xx, yy, zz, xy, yz, xz.
using Symmetric = std::array<double, 6>;

struct TetFields {
  Symmetric stress;  ///< Cauchy's, in world axes; elastic, without the viscous part
  Symmetric strain;  ///< Green and Lagrange's, (F^T F - 1) / 2, in the axes of the rest shape
};

TetFields tet_fields(const Model& model, const Field& position, Index tet);

double von_mises(const Symmetric& stress);

/// The principal strain of largest magnitude, with its sign.
double largest_principal(const Symmetric& strain);

}  // namespace lissom
