// The second derivatives of a solid's energy at one quadrature point, for elements of any number of vertices.
#pragma once

#include "lissom/energy/laws.hpp"
#include "lissom/energy/solid.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {

inline std::array<Vec3, 4> tet_shapes(const Mat3& rest_inverse) {
  const Mat3 rows = transposed(rest_inverse);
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

/// Adds to a stencil's blocks on and above the diagonal.
template <int N, class Diagonalise = LibraryEigenpairs>
class PointHessian {
 public:
  using Shapes = std::array<Vec3, N>;

  /// F is the sum over the vertices of position x shape^T. The point stands for `volume` at rest.
  LISSOM_HD PointHessian(const Shapes& shapes, const Mat3& deformation, double volume, Stencil<N>& stencil)
      : deformation_(deformation), shape_(shapes), blocks_(stencil.blocks) {
    for (Vec3& shape : shape_) shape = std::sqrt(volume) * shape;  // each block has two
    stretched_ = mapped(deformation);
  }

  /// With the viscous potential damping / dt |E - E_start|^2, where E is Green's strain. That is blind to
  /// rigid motion. `start()` gives F at the step's start.
  LISSOM_HD void add_material(const Material& material, const LawSlopes& law, double inverse_dt,
                              Curvature curvature, const auto& start) {
    const double rate = material.damping * inverse_dt;
    if (curvature == Curvature::isotropic) {
      const double modulus = material.lam + 2 * material.mu + 2 * rate;
      return add([&](int i, int j) { return Mat3::diagonal(modulus * dot(shape_[i], shape_[j])); });
    }
    add_elastic(law, curvature);
    if (rate > 0)
      add_viscous(rate, curvature == Curvature::exact ? metric_change(deformation_, start()) : Mat3());
  }

  LISSOM_HD void add_elastic(const LawSlopes& law, Curvature curvature) {
    const Shapes normal = mapped(cofactor(deformation_));
    add([&](int i, int j) {
      return Mat3::diagonal(2 * law.first.x * dot(shape_[i], shape_[j])) +
             outer(4 * law.second.x.x * stretched_[i], stretched_[j]) +
             outer(law.second.z.z * normal[i], normal[j]) -
             cross_matrix(law.first.z * (deformation_ * cross(shape_[i], shape_[j])));
    });
    if (!is_separable(law)) add_coupled(law, normal);
    if (curvature != Curvature::exact) cancel_negative_modes(law);
  }

 private:
  // `change` is F^T F less its value at the start; only its term can be negative.
  LISSOM_HD void add_viscous(double rate, const Mat3& change) {
    const Mat3 spread = deformation_ * transposed(deformation_);
    add([&](int i, int j) {
      return rate * (Mat3::diagonal(dot(shape_[i], change * shape_[j])) +
                     outer(stretched_[j], stretched_[i]) + dot(shape_[i], shape_[j]) * spread);
    });
  }

  LISSOM_HD static bool is_separable(const LawSlopes& law) {
    return law.first.y == 0 && law.second.y == Vec3() && law.second.x.z == 0;
  }

  // The part of |cof F|^2, and those that join two invariants.
  LISSOM_HD void add_coupled(const LawSlopes& law, const Shapes& normal) {
    const Shapes pulled = mapped(area_direction(deformation_));
    const Mat3 across = Mat3::diagonal(squared_norm(deformation_)) - deformation_ * transposed(deformation_);
    Mat3 coupling = law.second;
    coupling.x.x = coupling.z.z = 0;
    const auto slopes = [&](int i) { return Mat3{2 * stretched_[i], 2 * pulled[i], normal[i]}; };
    add([&](int i, int j) {
      const Vec3 &first = stretched_[i], &second = stretched_[j];
      return 2 * law.first.y *
                 (outer(2 * first, second) - outer(second, first) - Mat3::diagonal(dot(first, second)) +
                  dot(shape_[i], shape_[j]) * across) +
             slopes(i) * coupling * transposed(slopes(j));
    });
  }

  // In the singular frame of F the Hessian splits into three twists, three shears and a 3x3 of scalings.
  LISSOM_HD void cancel_negative_modes(const LawSlopes& law) {
    const auto [left, values, right] =
        singular_values(deformation_, Diagonalise()(transposed(deformation_) * deformation_));
    const auto cancel = [&](double eigenvalue, const Mat3& mode) {
      const Shapes moves = mapped(mode);
      add([&](int i, int j) { return outer(-eigenvalue * moves[i], moves[j]); });
    };
    for (int axis = 0; axis < 3; ++axis) {
      const int a = (axis + 1) % 3, b = (axis + 2) % 3;
      for (const double sign : {1.0, -1.0}) {
        const double eigenvalue =
            2 * law.first.x + sign * law.first.z * values[axis] +
            2 * law.first.y * (values[axis] * values[axis] + sign * values[a] * values[b]);
        if (eigenvalue < 0)
          cancel(eigenvalue / 2, outer(left[a], right[b]) - sign * outer(left[b], right[a]));
      }
    }
    if (is_separable(law) && law.first.x >= std::abs(law.first.z) * values.x) return;
    const Vec3 areas{values.y * values.z, values.z * values.x, values.x * values.y}, twice = 2 * areas;
    const Vec3 others = squared_norm(values) * Vec3{1, 1, 1} - times(values, values);
    const Mat3 slopes{2 * values, 2 * times(values, others), areas};
    const Mat3 of_area{
        {others.x, twice.z, twice.y}, {twice.z, others.y, twice.x}, {twice.y, twice.x, others.z}};
    const Mat3 of_volume{{0, values.z, values.y}, {values.z, 0, values.x}, {values.y, values.x, 0}};
    const Mat3 block = Mat3::diagonal(2 * law.first.x) + 2 * law.first.y * of_area + law.first.z * of_volume +
                       slopes * law.second * transposed(slopes);
    const Eigenpairs scalings = Diagonalise()(block);
    for (int i = 0; i < 3 && scalings.values[i] < 0; ++i) {
      const Vec3& mode = scalings.vectors[i];
      cancel(scalings.values[i], Mat3{mode.x * left.x, mode.y * left.y, mode.z * left.z} * transposed(right));
    }
  }

  LISSOM_HD Shapes mapped(const Mat3& map) const {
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

  Mat3 deformation_;
  Shapes shape_, stretched_;  // the second is F times the first
  std::array<std::array<Mat3, N>, N>& blocks_;
};

}  // namespace lissom
