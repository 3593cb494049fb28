// Stress and strain, read from positions.
#pragma once

#include "lissom/model/model.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

/// A symmetric tensor in ParaView's order: xx, yy, zz, xy, yz, xz.
using Symmetric = std::array<double, 6>;

inline Symmetric packed(const Mat3& tensor) {
  return {tensor.x.x, tensor.y.y, tensor.z.z, tensor.x.y, tensor.y.z, tensor.x.z};
}

struct TetFields {
  Symmetric stress;  ///< Cauchy's, in world axes; elastic, without the viscous part
  Symmetric strain;  ///< Green and Lagrange's, (F^T F - 1) / 2, in the axes of the rest shape
};

/// Of a film's membrane; elastic, and with a stress limiter's part but not a projection's.
struct FilmFields {
  Symmetric tension;                ///< Cauchy's force per length, in world axes
  std::array<double, 2> principal;  ///< its values in the plane, the larger first
  Symmetric strain;                 ///< as for a tet; a wrinkle counts as compression
  Symmetric stress;                 ///< Cauchy's in the material, whose volume is taken to be that at rest
  double von_mises;                 ///< of that stress
};

/// `face` counts through the model, and must be one of this film's.
FilmFields film_fields(const Model& model, const Body& film, const Field& position, Index face);

/// The worst face of each film that is past its yield stress. A film without one counts once it is stretched
/// by half, on top of any limiter's cap.
std::vector<Overload> find_overloads(const Model& model, const Field& position);

double von_mises(const Symmetric& stress);

/// The principal strain of largest magnitude, with its sign.
double largest_principal(const Symmetric& strain);

/// Likewise for many, which is several times as fast.
void largest_principals(std::span<const Symmetric> strains, std::span<double> principals);

}  // namespace lissom
