#include "lissom/energy/rigidity.hpp"

#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

struct Shape {
  Shape(const Rigid& rigid, const Field& position) : images(rigid.deformation(position) * rigid.axes) {
    strain = transposed(images) * images - Mat3::identity();
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) weights[i][j] = std::pow(std::min(rigid.radii[i], rigid.radii[j]), 2);
      stress[i] = times(weights[i], strain[i]);
      for (int corner = 0; corner < 4; ++corner)
        shares[corner][i] = corner_signs[corner][i] / (4 * rigid.radii[i]);
    }
  }

  // Over the stiffness.
  double energy() const { return trace(stress * strain) / 4; }

  Mat3 images, strain, weights, stress;
  std::array<Vec3, 4> shares;  // of each corner in the three images
};

Mat3 positive_part(const Mat3& symmetric) {
  const auto [values, vectors] = eigenpairs(symmetric);
  Mat3 part;
  for (int i = 0; i < 3; ++i) part += outer(std::max(values[i], 0.0) * vectors[i], vectors[i]);
  return part;
}

}  // namespace

double Rigidity::evaluate(const Field& position, Field& gradient) const {
  double energy = 0;
  for (std::size_t index = 0; index < stiffness.size(); ++index) {
    const Rigid& rigid = model_.rigids[index];
    const Shape shape(rigid, position);
    energy += stiffness[index] * shape.energy();
    for (int corner = 0; corner < 4; ++corner)
      gradient[rigid.first_corner + corner] +=
          stiffness[index] * (shape.images * (shape.stress * shape.shares[corner]));
  }
  return energy;
}

void Rigidity::add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) const {
  hessian.add_stencils<4>(stiffness.size(), [&](std::size_t index, Stencil<4>& stencil) {
    const Rigid& rigid = model_.rigids[index];
    const Shape shape(rigid, position);
    const Mat3 stress = curvature == Curvature::exact ? shape.stress : positive_part(shape.stress);
    for (int a = 0; a < 4; ++a) {
      stencil.vertices[a] = rigid.first_corner + a;
      for (int b = 0; b < 4; ++b) {
        const Vec3 &left = shape.shares[a], &right = shape.shares[b];
        Mat3 block = Mat3::diagonal(dot(left, stress * right));
        for (int i = 0; i < 3; ++i) {
          for (int j = 0; j < 3; ++j) {
            block += outer(shape.weights(i, j) * left[i] * shape.images[j],
                           right[j] * shape.images[i] + right[i] * shape.images[j]);
          }
        }
        stencil.blocks[a][b] = stiffness[index] * block;
      }
    }
  });
}

}  // namespace lissom
