// The second derivatives of a solid's energy at one quadrature point, for elements of any number of vertices.
#pragma once

#include "lissom/energy/laws.hpp"
#include "lissom/energy/solid.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {

template <class S>
std::array<Vector3<S>, 4> tet_shapes(const Matrix3<S>& rest_inverse) {
  const Matrix3<S> rows = transposed(rest_inverse);
  return {-(rows.x + rows.y + rows.z), rows.x, rows.y, rows.z};
}

/// Fills in the blocks below the diagonal.
template <int N>
void mirror_blocks(Stencil<N>& stencil) {
  for (int i = 0; i < N; ++i) {
    for (int j = i + 1; j < N; ++j) stencil.blocks[j][i] = transposed(stencil.blocks[i][j]);
  }
}

struct LibraryEigenpairs {
  Eigenpairs operator()(const Mat3& symmetric) const { return eigenpairs(symmetric); }
};

/// Adds to a stencil's blocks on and above the diagonal. `S` is a double, with a `Material` and `LawSlopes`,
/// or a pack, with members of the same names.
template <int N, class Diagonalise = LibraryEigenpairs, class S = double>
class PointHessian {
 public:
  using Vector = Vector3<S>;
  using Matrix = Matrix3<S>;
  using Shapes = std::array<Vector, N>;

  /// F is the sum over the vertices of position x shape^T. The point stands for `volume` at rest.
  LISSOM_HD PointHessian(const Shapes& shapes, const Matrix& deformation, const S& volume, auto& stencil)
      : deformation_(deformation), shape_(shapes), blocks_(stencil.blocks) {
    using std::sqrt;
    for (Vector& shape : shape_) shape = sqrt(volume) * shape;  // each block has two
    stretched_ = mapped(deformation);
  }

  /// With the viscous potential damping / dt |E - E_start|^2, where E is Green's strain. That is blind to
  /// rigid motion. `start()` gives F at the step's start.
  LISSOM_HD void add_material(const auto& material, const auto& law, double inverse_dt, Curvature curvature,
                              const auto& start) {
    const S rate = material.damping * S(inverse_dt);
    if (curvature == Curvature::isotropic) {
      const S modulus = material.lam + S(2) * material.mu + S(2) * rate;
      return add([&](int i, int j) { return Matrix::diagonal(modulus * dot(shape_[i], shape_[j])); });
    }
    add_elastic(law, curvature);
    if (in_any_lane(S(0) < rate))
      add_viscous(rate, curvature == Curvature::exact ? metric_change(deformation_, start()) : Matrix());
  }

  LISSOM_HD void add_elastic(const auto& law, Curvature curvature) {
    const Shapes normal = mapped(cofactor(deformation_));
    add([&](int i, int j) {
      return Matrix::diagonal(S(2) * law.first.x * dot(shape_[i], shape_[j])) +
             outer(S(4) * law.second.x.x * stretched_[i], stretched_[j]) +
             outer(law.second.z.z * normal[i], normal[j]) -
             cross_matrix(law.first.z * (deformation_ * cross(shape_[i], shape_[j])));
    });
    if (!is_separable(law)) add_coupled(law, normal);
    if (curvature != Curvature::exact) cancel_negative_modes(law);
  }

 private:
  // `change` is F^T F less its value at the start; only its term can be negative.
  LISSOM_HD void add_viscous(const S& rate, const Matrix& change) {
    const Matrix spread = deformation_ * transposed(deformation_);
    add([&](int i, int j) {
      return rate * (Matrix::diagonal(dot(shape_[i], change * shape_[j])) +
                     outer(stretched_[j], stretched_[i]) + dot(shape_[i], shape_[j]) * spread);
    });
  }

  LISSOM_HD static bool is_separable(const auto& law) {
    return !in_any_lane(S(0) < squared_norm(law.second.y) + law.first.y * law.first.y +
                                   law.second.x.z * law.second.x.z);
  }

  // The part of |cof F|^2, and those that join two invariants.
  LISSOM_HD void add_coupled(const auto& law, const Shapes& normal) {
    const Shapes pulled = mapped(area_direction(deformation_));
    const Matrix across =
        Matrix::diagonal(squared_norm(deformation_)) - deformation_ * transposed(deformation_);
    Matrix coupling = law.second;
    coupling.x.x = coupling.z.z = S(0);
    const auto slopes = [&](int i) { return Matrix{S(2) * stretched_[i], S(2) * pulled[i], normal[i]}; };
    add([&](int i, int j) {
      const Vector &first = stretched_[i], &second = stretched_[j];
      return S(2) * law.first.y *
                 (outer(S(2) * first, second) - outer(second, first) - Matrix::diagonal(dot(first, second)) +
                  dot(shape_[i], shape_[j]) * across) +
             slopes(i) * coupling * transposed(slopes(j));
    });
  }

  // In the singular frame of F the Hessian splits into three twists, three shears and a 3x3 of scalings.
  LISSOM_HD void cancel_negative_modes(const auto& law) {
    const auto [left, values, right] =
        singular_values(deformation_, Diagonalise()(transposed(deformation_) * deformation_));
    const auto cancel = [&](const S& eigenvalue, const Matrix& mode) {
      const S lack = greater(-eigenvalue, S(0));
      const Shapes moves = mapped(mode);
      add([&](int i, int j) { return outer(lack * moves[i], moves[j]); });
    };
    for (int axis = 0; axis < 3; ++axis) {
      const int a = (axis + 1) % 3, b = (axis + 2) % 3;
      for (const S sign : {S(1), S(-1)}) {
        const S eigenvalue =
            S(2) * law.first.x + sign * law.first.z * values[axis] +
            S(2) * law.first.y * (values[axis] * values[axis] + sign * values[a] * values[b]);
        if (in_any_lane(eigenvalue < S(0)))
          cancel(S(0.5) * eigenvalue, outer(left[a], right[b]) - sign * outer(left[b], right[a]));
      }
    }
    if (is_separable(law) && !in_any_lane(law.first.x < greater(law.first.z, -law.first.z) * values.x))
      return;
    const Vector areas{values.y * values.z, values.z * values.x, values.x * values.y}, twice = S(2) * areas;
    const Vector others = squared_norm(values) * Vector{S(1), S(1), S(1)} - times(values, values);
    const Matrix slopes{S(2) * values, S(2) * times(values, others), areas};
    const Matrix of_area{
        {others.x, twice.z, twice.y}, {twice.z, others.y, twice.x}, {twice.y, twice.x, others.z}};
    const Matrix of_volume{
        {S(0), values.z, values.y}, {values.z, S(0), values.x}, {values.y, values.x, S(0)}};
    const Matrix block = Matrix::diagonal(S(2) * law.first.x) + S(2) * law.first.y * of_area +
                         law.first.z * of_volume + slopes * law.second * transposed(slopes);
    const BasicEigenpairs<S> scalings = Diagonalise()(block);
    for (int i = 0; i < 3 && in_any_lane(scalings.values[i] < S(0)); ++i) {
      const Vector& mode = scalings.vectors[i];
      cancel(scalings.values[i],
             Matrix{mode.x * left.x, mode.y * left.y, mode.z * left.z} * transposed(right));
    }
  }

  LISSOM_HD Shapes mapped(const Matrix& map) const {
    Shapes images;
    for (int i = 0; i < N; ++i) images[i] = map * shape_[i];
    return images;
  }

  template <class Block>
  LISSOM_HD void add(const Block& block) {
    for (int i = 0; i < N; ++i) {
      for (int j = i; j < N; ++j) blocks_[i][j] += block(i, j);
    }
  }

  Matrix deformation_;
  Shapes shape_, stretched_;  // the second is F times the first
  std::array<std::array<Matrix, N>, N>& blocks_;
};

}  // namespace lissom
