#include "lissom/energy/solid.hpp"

#include "lissom/energy/point_hessian.hpp"

namespace lissom {

double elastic_density(const Material& material, const Mat3& deformation) {
  return with_law(material.law, [&](auto law) {
    const Moduli<double> moduli = moduli_of<double>(law, material);
    double density = law.stretch_energy(moduli, squared_norm(deformation) - 3) +
                     law.volume_energy(moduli, determinant(deformation) - 1);
    if constexpr (has_area<decltype(law)>)
      density += law.area_energy(moduli, second_invariant(deformation) - 3);
    return density;
  });
}

Mat3 elastic_stress(const Material& material, const Mat3& deformation) {
  const LawSlopes law = law_slopes(material, deformation);
  const Mat3 stress = 2 * law.stretch.first * deformation + law.volume.first * cofactor(deformation);
  return law.has_area() ? stress + 2 * law.area.first * area_direction(deformation) : stress;
}

double viscous_density(const Material& material, const Mat3& deformation, const Mat3& start, double dt) {
  return material.damping / (4 * dt) * squared_norm(metric_change(deformation, start));
}

void add_solid_hessian(const Model& model, const Field& position, const Field& start, double inverse_dt,
                       Curvature curvature, BlockMatrix& hessian) {
  hessian.add_stencils<4>(model.tets.size(), [&](std::size_t index, Stencil<4>& stencil) {
    const Tet& tet = stencil.vertices = model.tets[index];
    stencil.blocks = {};
    if (!model.bears_energy(Index(index))) return;
    const Material& material = model.material_of(Index(index));
    const Mat3 rest = edge_matrix(model.rest, tet), rest_inverse = inverse(rest);
    const Mat3 deformation = edge_matrix(position, tet) * rest_inverse;

    PointHessian<4> blocks(tet_shapes(rest_inverse), deformation, determinant(rest) / 6, stencil);
    if (curvature == Curvature::isotropic) {
      blocks.add_isotropic(material, material.damping * inverse_dt);
      return mirror_blocks(stencil);
    }
    blocks.add_elastic(law_slopes(material, deformation), curvature);
    if (const double rate = material.damping * inverse_dt; rate > 0) {
      const bool exact = curvature == Curvature::exact;
      blocks.add_viscous(rate,
                         exact ? metric_change(deformation, edge_matrix(start, tet) * rest_inverse) : Mat3());
    }
    mirror_blocks(stencil);
  });
}

}  // namespace lissom
