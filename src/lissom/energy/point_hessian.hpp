// The second derivatives of a solid's energy at one quadrature point, for elements of any number of vertices.
#pragma once

#include "lissom/energy/laws.hpp"
#include "lissom/energy/solid.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {

/// The derivatives of a law by |F|^2, by det F and by |cof F|^2.
struct LawSlopes {
  Slopes<double> stretch, volume, area{};

  bool has_area() const { return area.first != 0 || area.second != 0; }
};

inline LawSlopes law_slopes(const Material& material, const Mat3& deformation) {
  return with_law(material.law, [&](auto law) {
    using Number = Dual<Dual<double>>;
    const Moduli<Number> moduli = moduli_of<Number>(law, material);
    LawSlopes slopes{slopes_of([&](const Number& at) { return law.stretch_energy(moduli, at); },
                               squared_norm(deformation) - 3),
                     slopes_of([&](const Number& at) { return law.volume_energy(moduli, at); },
                               determinant(deformation) - 1)};
    if constexpr (has_area<decltype(law)>) {
      slopes.area = slopes_of([&](const Number& at) { return law.area_energy(moduli, at); },
                              second_invariant(deformation) - 3);
    }
    return slopes;
  });
}

inline Mat3 metric_change(const Mat3& deformation, const Mat3& start) {
  return transposed(deformation) * deformation - transposed(start) * start;
}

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

/// Adds to a stencil's blocks on and above the diagonal.
template <int N>
class PointHessian {
 public:
  using Shapes = std::array<Vec3, N>;

  /// F is the sum over the vertices of position x shape^T. The point stands for `volume` at rest.
  PointHessian(const Shapes& shapes, const Mat3& deformation, double volume, Stencil<N>& stencil)
      : deformation_(deformation), shape_(shapes), blocks_(stencil.blocks) {
    for (Vec3& shape : shape_) shape = std::sqrt(volume) * shape;  // each block has two
    stretched_ = mapped(deformation);
  }

  /// With the viscous potential damping / dt |E - E_start|^2, where E is Green's strain. That is blind to
  /// rigid motion. `start()` gives F at the step's start.
  void add_material(const Material& material, const LawSlopes& law, double inverse_dt, Curvature curvature,
                    const auto& start) {
    const double rate = material.damping * inverse_dt;
    if (curvature == Curvature::isotropic) {
      const double modulus = material.lam + 2 * material.mu + 2 * rate;
      return add([&](int i, int j) { return Mat3::diagonal(modulus * dot(shape_[i], shape_[j])); });
    }
    add_elastic(law, curvature);
    if (rate > 0)
      add_viscous(rate, curvature == Curvature::exact ? metric_change(deformation_, start()) : Mat3());
  }

  void add_elastic(const LawSlopes& law, Curvature curvature) {
    const Shapes normal = mapped(cofactor(deformation_));
    add([&](int i, int j) {
      return Mat3::diagonal(2 * law.stretch.first * dot(shape_[i], shape_[j])) +
             outer(4 * law.stretch.second * stretched_[i], stretched_[j]) +
             outer(law.volume.second * normal[i], normal[j]) -
             cross_matrix(law.volume.first * (deformation_ * cross(shape_[i], shape_[j])));
    });
    if (law.has_area()) add_area(law.area);
    if (curvature != Curvature::exact) cancel_negative_modes(law);
  }

 private:
  // `change` is F^T F less its value at the start; only its term can be negative.
  void add_viscous(double rate, const Mat3& change) {
    const Mat3 spread = deformation_ * transposed(deformation_);
    add([&](int i, int j) {
      return rate * (Mat3::diagonal(dot(shape_[i], change * shape_[j])) +
                     outer(stretched_[j], stretched_[i]) + dot(shape_[i], shape_[j]) * spread);
    });
  }

  void add_area(const Slopes<double>& area) {
    const Shapes pulled = mapped(area_direction(deformation_));
    const Mat3 across = Mat3::diagonal(squared_norm(deformation_)) - deformation_ * transposed(deformation_);
    add([&](int i, int j) {
      const Vec3 &first = stretched_[i], &second = stretched_[j];
      return 2 * area.first *
                 (outer(2 * first, second) - outer(second, first) - Mat3::diagonal(dot(first, second)) +
                  dot(shape_[i], shape_[j]) * across) +
             outer(4 * area.second * pulled[i], pulled[j]);
    });
  }

  // The area part's second derivatives by the singular values, whose products in pairs are `areas`.
  static Mat3 area_scalings(const Slopes<double>& area, const Vec3& values, const Vec3& areas) {
    const Vec3 others = squared_norm(values) * Vec3{1, 1, 1} - times(values, values);
    const Vec3 pulled = times(values, others), twice = 2 * areas;
    return 2 * area.first *
               Mat3{
                   {others.x, twice.z, twice.y}, {twice.z, others.y, twice.x}, {twice.y, twice.x, others.z}} +
           outer(4 * area.second * pulled, pulled);
  }

  // In the singular frame of F the Hessian splits into three twists, three shears and a 3x3 of scalings.
  void cancel_negative_modes(const LawSlopes& law) {
    const auto [left, values, right] = singular_values(deformation_);
    const auto cancel = [&](double eigenvalue, const Mat3& mode) {
      const Shapes moves = mapped(mode);
      add([&](int i, int j) { return outer(-eigenvalue * moves[i], moves[j]); });
    };
    for (int axis = 0; axis < 3; ++axis) {
      const int a = (axis + 1) % 3, b = (axis + 2) % 3;
      for (const double sign : {1.0, -1.0}) {
        const double eigenvalue =
            2 * law.stretch.first + sign * law.volume.first * values[axis] +
            2 * law.area.first * (values[axis] * values[axis] + sign * values[a] * values[b]);
        if (eigenvalue < 0)
          cancel(eigenvalue / 2, outer(left[a], right[b]) - sign * outer(left[b], right[a]));
      }
    }
    const Vec3 areas{values.y * values.z, values.z * values.x, values.x * values.y};
    const Mat3 swaps{{0, values.z, values.y}, {values.z, 0, values.x}, {values.y, values.x, 0}};
    const bool is_dominant = 2 * law.stretch.first >= 2 * std::abs(law.volume.first) * values.x;
    if (is_dominant && !law.has_area()) return;
    Mat3 block = Mat3::diagonal(2 * law.stretch.first) + outer(4 * law.stretch.second * values, values) +
                 outer(law.volume.second * areas, areas) + law.volume.first * swaps;
    if (law.has_area()) block += area_scalings(law.area, values, areas);
    const Eigenpairs scalings = eigenpairs(block);
    for (int i = 0; i < 3 && scalings.values[i] < 0; ++i) {
      const Vec3& mode = scalings.vectors[i];
      cancel(scalings.values[i], Mat3{mode.x * left.x, mode.y * left.y, mode.z * left.z} * transposed(right));
    }
  }

  Shapes mapped(const Mat3& map) const {
    Shapes images;
    for (int i = 0; i < N; ++i) images[i] = map * shape_[i];
    return images;
  }

  template <class Block>
  void add(const Block& block) {
    for (int i = 0; i < N; ++i) {
      for (int j = i; j < N; ++j) blocks_[i][j] += block(i, j);
    }
  }

  Mat3 deformation_;
  Shapes shape_, stretched_;  // the second is F times the first
  std::array<std::array<Mat3, N>, N>& blocks_;
};

}  // namespace lissom
