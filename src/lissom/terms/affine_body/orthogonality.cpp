// The orthogonality potential of affine body dynamics (Lan et al. 2022), which keeps a rigid in shape. With u
// the images of its principal axes, r its radii and k its stiffness,
//   energy = k/4 sum over i, j of min(r_i, r_j)^2 (u_i . u_j - [i = j])^2,
// so a force F moves its points by about F / k, across a thin plate as along it.
#include "lissom/adjoint/taped_step.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

struct Shape {
  Shape(const Rigid& rigid, const Field& position) : images(rigid.deformation(position) * rigid.axes) {
    strain = transposed(images) * images - Mat3::identity();
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) weights[i][j] = std::pow(std::min(rigid.radii[i], rigid.radii[j]), 2);
      stress[i] = times(weights[i], strain[i]);
      for (int corner = 0; corner < 4; ++corner)
        shares[corner][i] = control_signs[corner][i] / (4 * rigid.radii[i]);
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

class Orthogonality final : public BodyTerm {
 public:
  Orthogonality(const Model& model, const Topology& topology)
      : BodyTerm(Role::constraint, model, topology), corners_(corners_pattern(model, topology)) {}

  void begin_step(const Stage& stage) override { stiffness_ = stage.rigidity; }
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override;
  void add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) override;
  void add_stiffness(std::span<double> of_parts) const override {
    for (std::size_t i = 0; i < stiffness_.size(); ++i)
      of_parts[topology_.part_of[model_.rigids[i].first_control]] += stiffness_[i];
  }
  // At the strain that it may have.
  double cancelled(const EnergySums& /*sums*/) const override {
    double sum = 0;
    for (std::size_t i = 0; i < stiffness_.size(); ++i)
      sum += 1e-6 * stiffness_[i] * model_.rigids[i].radii.x * model_.rigids[i].radii.x;
    return sum;
  }

  void linearise(TapedStep& step) override {
    add_hessian(step.view().position, Curvature::exact, hessian_.emplace(corners_));
  }
  void end_backward(Cotangents& cotangents) const override {
    for (const Rigid& rigid : model_.rigids) {
      if (rigid.body >= 0) continue;
      for (const Index vertex : rigid.embedded)
        cotangents.without_rest.emplace(model_.body_index_of(vertex),
                                        "has a rigid region; attach a rigid body instead");
    }
  }

 private:
  Lists corners_;
  std::span<const double> stiffness_;
};

void Orthogonality::evaluate(const Field& position, Field& gradient, EnergySums& sums) {
  double energy = 0;
  for (std::size_t index = 0; index < stiffness_.size(); ++index) {
    const Rigid& rigid = model_.rigids[index];
    const Shape shape(rigid, position);
    energy += stiffness_[index] * shape.energy();
    for (int corner = 0; corner < 4; ++corner)
      gradient[rigid.first_control + corner] +=
          stiffness_[index] * (shape.images * (shape.stress * shape.shares[corner]));
  }
  sums.total += energy;
}

void Orthogonality::add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) {
  hessian.add_stencils<4>(stiffness_.size(), [&](std::size_t index, Stencil<4>& stencil) {
    const Rigid& rigid = model_.rigids[index];
    const Shape shape(rigid, position);
    const Mat3 stress = curvature == Curvature::exact ? shape.stress : positive_part(shape.stress);
    for (int a = 0; a < 4; ++a) {
      stencil.vertices[a] = rigid.first_control + a;
      for (int b = 0; b < 4; ++b) {
        const Vec3 &left = shape.shares[a], &right = shape.shares[b];
        Mat3 block = Mat3::diagonal(dot(left, stress * right));
        for (int i = 0; i < 3; ++i) {
          for (int j = 0; j < 3; ++j) {
            block += outer(shape.weights(i, j) * left[i] * shape.images[j],
                           right[j] * shape.images[i] + right[i] * shape.images[j]);
          }
        }
        stencil.blocks[a][b] = stiffness_[index] * block;
      }
    }
  });
}

}  // namespace

std::unique_ptr<Term> make_orthogonality_term(const Model& model, const Topology& topology) {
  return model.rigids.empty() ? nullptr : std::make_unique<Orthogonality>(model, topology);
}

}  // namespace lissom
