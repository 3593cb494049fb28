#include "lissom/energy/solid.hpp"

#include "lissom/energy/point_hessian.hpp"

namespace lissom {

void add_solid_hessian(const Model& model, const Field& position, const Field& start, double inverse_dt,
                       Curvature curvature, BlockMatrix& hessian) {
  hessian.add_stencils<4>(model.tets.size(), [&](std::size_t index, Stencil<4>& stencil) {
    const Tet& tet = stencil.vertices = model.tets[index];
    stencil.blocks = {};
    if (!model.is_swept(Index(index))) return;
    const Material& material = model.material_of(Index(index));
    const Mat3 rest = edge_matrix(model.rest, tet), rest_inverse = inverse(rest);
    const Mat3 deformation = edge_matrix(position, tet) * rest_inverse;
    PointHessian<4>(tet_shapes(rest_inverse), deformation, determinant(rest) / 6, stencil)
        .add_material(material, law_slopes(material, deformation), inverse_dt, curvature,
                      [&] { return edge_matrix(start, tet) * rest_inverse; });
    mirror_blocks(stencil);
  });
}

}  // namespace lissom
