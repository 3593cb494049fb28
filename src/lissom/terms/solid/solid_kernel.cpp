#include "lissom/terms/solid/solid_kernel.hpp"

#include "lissom/energy/laws.hpp"
#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using Real = Pack<double>;
using Matrix = Matrix3<Real>;

// With F the deformation and D the adjoint's gradient, adjoint . gradient is the volume times the energy's
// slope along D. That depends only on F^T F and on its rate G = F^T D + D^T F, and on the determinant and its
// rate.
template <class Law>
LISSOM_INLINE void add_cotangents(Law law, TetBlock& block, int first, const TetPoints& points,
                                  double inverse_dt, Mat3* by_start) {
  const auto at = [&](const TetBlock::Row& row) { return load(row.data() + first); };
  const Real volume = at(block.volume);
  const auto add = [&](TetBlock::Row& row, const Real& density) {
    store(row.data() + first, at(row) + volume * density);
  };
  Matrix rest_inverse;
  for (int i = 0; i < 9; ++i) rest_inverse[i / 3][i % 3] = at(block.rest_inverse[i]);
  const auto gradient_of = [&](const double* values) {
    const auto corner = [&](int i) { return load_points(values, block.corners[i].data() + first); };
    const Vector3<Real> origin = corner(0);
    return Matrix{corner(1) - origin, corner(2) - origin, corner(3) - origin} * rest_inverse;
  };
  const Matrix deformation = gradient_of(points.position), adjoint = gradient_of(points.adjoint);
  const Matrix areas = cofactor(deformation), metric = transposed(deformation) * deformation;
  const Matrix half = transposed(deformation) * adjoint, rate = half + transposed(half);
  const Real size = dot(deformation.x, areas.x), size_rate = contract(areas, adjoint),
             stretch_rate = trace(rate);
  const Real stretch = trace(metric);

  // These laws are linear in mu and lam, on either side of lam = 0.
  const auto work_at = [&](double mu, double lam) {
    const Moduli<Real> unit = law.moduli(Real(mu), Real(lam));
    return law.stretch_slopes(unit, stretch - Real(3)).first * stretch_rate +
           law.volume_slopes(unit, size - Real(1)).first * size_rate;
  };
  add(block.by_mu, work_at(1, 0));
  add(block.by_lam, select(at(block.lam) < Real(0), work_at(1, 0) - work_at(1, -1), work_at(0, 1)));

  const Moduli<Real> moduli = law.moduli(at(block.mu), at(block.lam));
  const Slopes<Real> of_stretch = law.stretch_slopes(moduli, stretch - Real(3)),
                     of_volume = law.volume_slopes(moduli, size - Real(1));
  Matrix by_strain = Matrix::diagonal(of_stretch.first * stretch_rate - of_volume.second * size_rate * size) -
                     Real(2) * (of_stretch.first * rate + of_stretch.second * stretch_rate * metric);
  if (inverse_dt > 0) {
    const Matrix start = gradient_of(points.start), change = metric - transposed(start) * start;
    const Real work = Real(inverse_dt / 2) * contract(change, rate);
    add(block.by_damping, work);
    if (by_start != nullptr) {
      const Real viscosity = Real(inverse_dt) * at(block.damping);
      const Matrix product = change * rate;
      by_strain += Matrix::diagonal(at(block.damping) * work) - viscosity * (product + transposed(product));
      const Matrix edges = (-viscosity * volume) * (start * rate * transposed(rest_inverse));
      for (int i = 0; i < 9; ++i) {
        double values[lanes<double>];
        store(values, edges[i / 3][i % 3]);
        for (int lane = 0; lane < lanes<double>; ++lane) by_start[first + lane][i / 3][i % 3] = values[lane];
      }
    }
  }
  for (int i = 0; i < 3; ++i) {
    add(block.by_strain[i], by_strain(i, i));
    add(block.by_strain[3 + i], by_strain(i, (i + 1) % 3));
  }
}

LISSOM_KERNEL void add_block(TetBlock& block, const TetPoints& points, double inverse_dt, Mat3* by_start) {
  with_law(block.law, [&](auto law) {
    if constexpr (!is_rubber<decltype(law)>) {
      for (int first = 0; first < TetBlock::size; first += lanes<double>)
        add_cotangents(law, block, first, points, inverse_dt, by_start);
    }
  });
}

}  // namespace

template <>
TetAdjointKernel tet_adjoint_kernel<compiled_set>() {
  return add_block;
}

}  // namespace lissom
