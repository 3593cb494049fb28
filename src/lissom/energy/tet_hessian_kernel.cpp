#include "lissom/energy/tet_hessian_kernel.hpp"

#include "lissom/energy/point_hessian.hpp"
#include "lissom/math/jacobi_rotations.hpp"
#include "lissom/math/lane_access.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
constexpr int width = lanes<double>;

template <class Value>
Vector3<P> vectors_of(const Value& value_in) {
  return {pack_of([&](int lane) { return value_in(lane).x; }),
          pack_of([&](int lane) { return value_in(lane).y; }),
          pack_of([&](int lane) { return value_in(lane).z; })};
}

Matrix3<P> edges_in(const TetRun& run, int first, const double* field) {
  const auto at = [&](int corner) { return gather_vectors(field, run.corners[corner] + first); };
  const Vector3<P> origin = at(0);
  return {at(1) - origin, at(2) - origin, at(3) - origin};
}

// What `PointHessian` reads of a material and of its law. Lanes may differ in their law, so each asks alone.
struct Materials {
  P mu, lam, damping;
  Vector3<P> first;
  Matrix3<P> second;

  Materials(const Material* const* materials, const Matrix3<P>& deformation)
      : mu(pack_of([&](int lane) { return materials[lane]->mu; })),
        lam(pack_of([&](int lane) { return materials[lane]->lam; })),
        damping(pack_of([&](int lane) { return materials[lane]->damping; })) {
    Mat3 deformations[width];
    store_matrices(deformation, [&](int lane) -> Mat3& { return deformations[lane]; });
    LawSlopes slopes[width];
    for (int lane = 0; lane < width; ++lane) slopes[lane] = law_slopes(*materials[lane], deformations[lane]);
    first = vectors_of([&](int lane) { return slopes[lane].first; });
    second = {vectors_of([&](int lane) { return slopes[lane].second.x; }),
              vectors_of([&](int lane) { return slopes[lane].second.y; }),
              vectors_of([&](int lane) { return slopes[lane].second.z; })};
  }
};

struct PackedStencil {
  std::array<std::array<Matrix3<P>, 4>, 4> blocks;
};

}  // namespace

template <>
LISSOM_KERNEL void tet_hessians<compiled_set>(const TetRun& run, const TetMotion& motion, Curvature curvature,
                                              Stencil<4>* stencils) {
#pragma GCC unroll 1
  for (int first = 0; first < TetRun::length; first += width, stencils += width) {
    const Matrix3<P> rest = edges_in(run, first, motion.rest), rest_inverse = inverse(rest);
    const Matrix3<P> deformation = edges_in(run, first, motion.position) * rest_inverse;
    const P volume =
        determinant(rest) * pack_of([&](int lane) { return first + lane < run.count ? 1.0 / 6 : 0; });
    const Materials materials(run.materials + first, deformation);
    PackedStencil packed{};
    PointHessian<4, JacobiRotations, P>(tet_shapes(rest_inverse), deformation, volume, packed)
        .add_material(materials, materials, motion.inverse_dt, curvature,
                      [&] { return edges_in(run, first, motion.start) * rest_inverse; });
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j) {
        store_matrices(j < i ? transposed(packed.blocks[j][i]) : packed.blocks[i][j],
                       [&](int lane) -> Mat3& { return stencils[lane].blocks[i][j]; });
      }
    }
  }
}

}  // namespace lissom
