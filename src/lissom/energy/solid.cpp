#include "lissom/energy/solid.hpp"

#include "lissom/energy/laws.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

// The derivatives of a law by I = |F|^2 and by J = det F.
struct LawSlopes {
  Slopes<double> stretch, volume;
};

LawSlopes law_slopes(const Material& material, const Mat3& deformation) {
  return with_law(material.law, [&](auto law) {
    using Number = Dual<Dual<double>>;
    const Moduli<Number> moduli = law.moduli(Number(material.mu), Number(material.lam));
    return LawSlopes{slopes_of([&](const Number& at) { return law.stretch_energy(moduli, at); },
                               squared_norm(deformation) - 3),
                     slopes_of([&](const Number& at) { return law.volume_energy(moduli, at); },
                               determinant(deformation) - 1)};
  });
}

// Adds the blocks of a tet's Hessian on and above the diagonal, per rest volume.
class TetHessian {
 public:
  TetHessian(const Mat3& rest_inverse, const Mat3& deformation, Stencil<4>& stencil)
      : deformation_(deformation), blocks_(stencil.blocks) {
    const Mat3 rows = transposed(rest_inverse);
    shape_ = {-(rows.x + rows.y + rows.z), rows.x, rows.y, rows.z};
    stretched_ = mapped(deformation);
    blocks_ = {};
  }

  void add_elastic(const LawSlopes& law) {
    const std::array<Vec3, 4> normal = mapped(cofactor(deformation_));
    add([&](int i, int j) {
      return Mat3::diagonal(2 * law.stretch.first * dot(shape_[i], shape_[j])) +
             outer(4 * law.stretch.second * stretched_[i], stretched_[j]) +
             outer(law.volume.second * normal[i], normal[j]) -
             cross_matrix(law.volume.first * (deformation_ * cross(shape_[i], shape_[j])));
    });
  }

  // In the singular frame of F the Hessian splits into three twists, three shears and a 3x3 of scalings.
  void cancel_negative_modes(const LawSlopes& law) {
    const auto [left, values, right] = singular_values(deformation_);
    const auto cancel = [&](double eigenvalue, const Mat3& mode) {
      const std::array<Vec3, 4> moves = mapped(mode);
      add([&](int i, int j) { return outer(-eigenvalue * moves[i], moves[j]); });
    };
    for (int axis = 0; axis < 3; ++axis) {
      const int a = (axis + 1) % 3, b = (axis + 2) % 3;
      for (const double sign : {1.0, -1.0}) {
        const double eigenvalue = 2 * law.stretch.first + sign * law.volume.first * values[axis];
        if (eigenvalue < 0)
          cancel(eigenvalue / 2, outer(left[a], right[b]) - sign * outer(left[b], right[a]));
      }
    }
    const Vec3 areas{values.y * values.z, values.z * values.x, values.x * values.y};
    const Mat3 swaps{{0, values.z, values.y}, {values.z, 0, values.x}, {values.y, values.x, 0}};
    if (2 * law.stretch.first >= 2 * std::abs(law.volume.first) * values.x) return;  // diagonally dominant
    const Eigenpairs scalings =
        eigenpairs(Mat3::diagonal(2 * law.stretch.first) + outer(4 * law.stretch.second * values, values) +
                   outer(law.volume.second * areas, areas) + law.volume.first * swaps);
    for (int i = 0; i < 3 && scalings.values[i] < 0; ++i) {
      const Vec3& mode = scalings.vectors[i];
      cancel(scalings.values[i], Mat3{mode.x * left.x, mode.y * left.y, mode.z * left.z} * transposed(right));
    }
  }

  // `change` is F^T F less its value at the start; only its term can be negative.
  void add_viscous(double rate, const Mat3& change) {
    const Mat3 spread = deformation_ * transposed(deformation_);
    add([&](int i, int j) {
      return rate * (Mat3::diagonal(dot(shape_[i], change * shape_[j])) +
                     outer(stretched_[j], stretched_[i]) + dot(shape_[i], shape_[j]) * spread);
    });
  }

  void finish(double rest_volume) {
    for (int i = 0; i < 4; ++i) {
      for (int j = i; j < 4; ++j) {
        blocks_[i][j] = rest_volume * blocks_[i][j];
        if (j > i) blocks_[j][i] = transposed(blocks_[i][j]);
      }
    }
  }

 private:
  std::array<Vec3, 4> mapped(const Mat3& map) const {
    return {map * shape_[0], map * shape_[1], map * shape_[2], map * shape_[3]};
  }

  template <class Block>
  void add(const Block& block) {
    for (int i = 0; i < 4; ++i) {
      for (int j = i; j < 4; ++j) blocks_[i][j] += block(i, j);
    }
  }

  Mat3 deformation_;
  std::array<Vec3, 4> shape_;      // F is the sum over the corners of position x shape^T
  std::array<Vec3, 4> stretched_;  // F shape
  std::array<std::array<Mat3, 4>, 4>& blocks_;
};

Mat3 metric_change(const Mat3& deformation, const Mat3& start) {
  return transposed(deformation) * deformation - transposed(start) * start;
}

}  // namespace

double elastic_density(const Material& material, const Mat3& deformation) {
  return with_law(material.law, [&](auto law) {
    const Moduli<double> moduli = law.moduli(material.mu, material.lam);
    return law.stretch_energy(moduli, squared_norm(deformation) - 3) +
           law.volume_energy(moduli, determinant(deformation) - 1);
  });
}

Mat3 elastic_stress(const Material& material, const Mat3& deformation) {
  const LawSlopes law = law_slopes(material, deformation);
  return 2 * law.stretch.first * deformation + law.volume.first * cofactor(deformation);
}

double viscous_density(const Material& material, const Mat3& deformation, const Mat3& start, double dt) {
  return material.damping / (4 * dt) * squared_norm(metric_change(deformation, start));
}

void add_solid_hessian(const Model& model, const Field& position, const Field& start, double inverse_dt,
                       Curvature curvature, BlockMatrix& hessian) {
  hessian.add_stencils<4>(model.tets.size(), [&](std::size_t index, Stencil<4>& stencil) {
    const Tet& tet = stencil.vertices = model.tets[index];
    const Material& material = model.material_of(Index(index));
    const Mat3 rest = edge_matrix(model.rest, tet), rest_inverse = inverse(rest);
    const Mat3 deformation = edge_matrix(position, tet) * rest_inverse;
    const LawSlopes law = law_slopes(material, deformation);

    TetHessian blocks(rest_inverse, deformation, stencil);
    blocks.add_elastic(law);
    if (curvature == Curvature::positive) blocks.cancel_negative_modes(law);
    if (const double rate = material.damping * inverse_dt; rate > 0) {
      const bool exact = curvature == Curvature::exact;
      blocks.add_viscous(rate,
                         exact ? metric_change(deformation, edge_matrix(start, tet) * rest_inverse) : Mat3());
    }
    blocks.finish(determinant(rest) / 6);
  });
}

}  // namespace lissom
