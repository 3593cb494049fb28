#include <gtest/gtest.h>

#include "lissom/energy/point_hessian.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/model/topology.hpp"
#include "lissom/terms/element_term.hpp"
#include "lissom/terms/pressure/element.hpp"
#include "support/energies.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

class EachLaw : public ::testing::TestWithParam<Law> {
 protected:
  Material rubber = material(GetParam(), 1e5, 0.35);
  Random random;
};

INSTANTIATE_TEST_SUITE_P(, EachLaw, ::testing::ValuesIn(all_laws()),
                         [](const auto& law) { return std::string(law_names[std::size_t(law.param)]); });

/// The matrix whose entry `index`, counted down the columns, is `size`.
Mat3 single(int index, double size) {
  Mat3 matrix;
  matrix(index % 3, index / 3) = size;
  return matrix;
}

/// Of the stress, which in a tet that is inside out may be far above the modulus.
double size_at(const Material& material, const Mat3& gradient) {
  return material.mu + distance(elastic_stress(material, gradient), {});
}

// A vertex's Hessian is positive if both parts are convex, which the sweep counts on.
TEST(SweptLaws, HaveTheSlopesThatDualNumbersGiveAndAreConvex) {
  for (const double poisson : {-0.5, 0.3}) {
    for (const Law row : swept_laws()) {
      const Material tried = material(row, 1e5, poisson);
      with_law(row, [&](auto law) {
        if constexpr (!is_rubber<decltype(law)>) {
          using Number = Dual<Dual<double>>;
          const Moduli<Number> duals = moduli_of<Number>(law, tried);
          const Moduli<double> moduli = moduli_of<double>(law, tried);
          const auto expect_same = [&](const Slopes<double>& closed, const Slopes<double>& dual) {
            EXPECT_NEAR(closed.first, dual.first, 1e-10 * tried.mu);
            EXPECT_NEAR(closed.second, dual.second, 1e-9 * tried.mu);
            EXPECT_TRUE(closed.second >= 0 || poisson < 0);
          };
          for (const double at : {-3.0, -1.0, -0.9, -0.12, -1e-9, 0.0, 0.12, 0.4, 50.0}) {
            expect_same(law.stretch_slopes(moduli, at),
                        slopes_of([&](const Number& x) { return law.stretch_energy(duals, x); }, at));
            expect_same(law.volume_slopes(moduli, at),
                        slopes_of([&](const Number& x) { return law.volume_energy(duals, x); }, at));
          }
        }
      });
    }
  }
}

TEST_P(EachLaw, HasTheSlopesByItsConstantsThatDifferencesGive) {
  const Mat3 gradient = Mat3::identity() + 0.3 * random.matrix(), rate = random.matrix();
  const ConstantSlopes slopes = work_slopes(rubber, gradient, rate);
  const auto expect_slope = [&](double slope, const auto& constant) {
    Material less = rubber, more = rubber;
    const double step = 1e-5 * std::abs(constant(less));
    constant(less) -= step;
    constant(more) += step;
    const double change = contract(elastic_stress(more, gradient) - elastic_stress(less, gradient), rate);
    EXPECT_NEAR(2 * step * slope, change, 1e-6 * std::abs(change) + 1e-12 * rubber.mu);
  };
  expect_slope(slopes.mu, [](Material& one) -> double& { return one.mu; });
  expect_slope(slopes.lam, [](Material& one) -> double& { return one.lam; });
  for (std::size_t i = 0; i + 1 < keys_of(GetParam()).size(); ++i)
    expect_slope(slopes.extras[i], [&](Material& one) -> double& { return one.extras[i]; });
}

// The split of a quadratic tet counts on this.
TEST_P(EachLaw, GainsOnlyAQuadraticInTheVolumeFromMoreLam) {
  Material firmer = rubber;
  firmer.lam += 3e5;
  const Mat3 gradient = 1.5 * random.matrix();
  const double gain = 3e5 / 2 * std::pow(determinant(gradient) - 1, 2);
  EXPECT_NEAR(elastic_density(firmer, gradient) - elastic_density(rubber, gradient), gain,
              1e-12 * elastic_density(firmer, gradient));
}

TEST(OgdensLaw, IsTheSumOfThePowersOfItsStretches) {
  const std::array constants{4e5, 1.3, 3e3, 5.0, 1e4, -2.0};
  Material rubber = material_with_keys(law_named("ogden"), constants);
  rubber.lam = -2 * rubber.mu / 3;
  for (const Vec3& stretches :
       {Vec3{1.001, 1, 0.9995}, {8, 0.35, 0.35}, {4.5, 4.5, 0.05}, {0.3, 1.1, 2}, {2, 1, 0.5}}) {
    double expected = 0;
    const Vec3 isochoric = stretches / std::cbrt(stretches.x * stretches.y * stretches.z);
    for (std::size_t i = 0; i < constants.size(); i += 2) {
      const double alpha = constants[i + 1];
      for (int axis = 0; axis < 3; ++axis)
        expected += 2 * constants[i] / (alpha * alpha) * (std::pow(isochoric[axis], alpha) - 1);
    }
    const Mat3 gradient =
        rotation({0.6, 0, 0.8}, 1) * Mat3{{stretches.x, 0, 0}, {0, stretches.y, 0}, {0, 0, stretches.z}};
    EXPECT_NEAR(elastic_density(rubber, gradient) / expected, 1, 1e-6);
  }
}

TEST_P(EachLaw, HasNoEnergyOrStressAtRest) {
  EXPECT_EQ(elastic_density(rubber, Mat3::identity()), 0);
  EXPECT_LT(distance(elastic_stress(rubber, Mat3::identity()), {}), 1e-14 * rubber.mu);
}

TEST_P(EachLaw, IsHookesLawAtSmallStrain) {
  for (const double poisson : {-0.5, 0.0, 0.3, 0.499}) {
    const Material tried = material(GetParam(), 1e5, poisson);
    const Mat3 gradient = 1e-7 * random.matrix(), strain = 0.5 * (gradient + transposed(gradient));
    const Mat3 hooke = 2 * tried.mu * strain + Mat3::diagonal(tried.lam * trace(strain));
    EXPECT_LT(distance(elastic_stress(tried, Mat3::identity() + gradient), hooke),
              1e-5 * distance(hooke, {}));
  }
}

TEST_P(EachLaw, IsIsotropicAndBlindToRotation) {
  for (int trial = 0; trial < 20; ++trial) {
    const Mat3 gradient = 1.5 * random.matrix(), after = random.turn(), before = random.turn();
    const Mat3 turned = after * gradient * before;
    EXPECT_NEAR(elastic_density(rubber, turned), elastic_density(rubber, gradient),
                1e-12 * size_at(rubber, gradient));
    EXPECT_LT(distance(elastic_stress(rubber, turned), after * elastic_stress(rubber, gradient) * before),
              1e-11 * size_at(rubber, gradient));
  }
}

TEST_P(EachLaw, HasTheStressThatItsEnergyGives) {
  for (int trial = 0; trial < 20; ++trial) {
    const Mat3 gradient = trial == 0 ? Mat3() : 1.5 * random.matrix();
    Mat3 differenced;
    for (int i = 0; i < 9; ++i) {
      const double rise = elastic_density(rubber, gradient + single(i, 1e-6)) -
                          elastic_density(rubber, gradient - single(i, 1e-6));
      differenced += single(i, rise / 2e-6);
    }
    EXPECT_LT(distance(elastic_stress(rubber, gradient), differenced), 1e-7 * size_at(rubber, gradient));
  }
}

Dense differenced_stiffness(const Material& rubber, const Mat3& gradient) {
  Dense stiffness(9, std::vector(9, 0.0));
  for (int i = 0; i < 9; ++i) {
    const Mat3 change = elastic_stress(rubber, gradient + single(i, 1e-5)) -
                        elastic_stress(rubber, gradient - single(i, 1e-5));
    for (int j = 0; j < 9; ++j) {
      stiffness[i][j] += change(j % 3, j / 3) / 4e-5;
      stiffness[j][i] += change(j % 3, j / 3) / 4e-5;
    }
  }
  return stiffness;
}

TEST_P(EachLaw, HasAPositiveHessianThatIsTheExactOneWithItsEigenvaluesClamped) {
  std::vector<Mat3> gradients{
      Mat3::identity(), Mat3::diagonal(0.4), Mat3::diagonal(1.6),        Mat3::diagonal(-1),
      Mat3(),           single(0, 1),        single(0, 1) + single(4, 1)};
  for (int trial = 0; trial < 60; ++trial) {
    gradients.push_back(Mat3::diagonal(trial % 2) + 0.025 * trial * random.matrix());
  }
  for (const double poisson : {-0.5, 0.0, 0.45}) {
    const Material tried = material(GetParam(), 1, poisson);
    for (const Mat3& gradient : gradients) {
      const std::array shapes = tet_shapes(Mat3::identity() + 0.3 * random.matrix());
      Stencil<4> stencil{};
      PointHessian<4>(shapes, gradient, 1, stencil)
          .add_elastic(law_slopes(tried, gradient), Curvature::positive);
      mirror_blocks(stencil);
      const Dense exact = differenced_stiffness(tried, gradient), clamped = positive_part(exact);

      const Field a = random.shaken(Field(4), 1), b = random.shaken(Field(4), 1);
      Mat3 of_a, of_b;
      double found = 0, expected = 0, size = 1;
      for (int i = 0; i < 4; ++i) {
        of_a += outer(a[i], shapes[i]);
        of_b += outer(b[i], shapes[i]);
        for (int j = 0; j < 4; ++j) found += dot(a[i], stencil.blocks[i][j] * b[j]);
      }
      for (int i = 0; i < 9; ++i) {
        for (int j = 0; j < 9; ++j) {
          expected += of_a(i % 3, i / 3) * clamped[i][j] * of_b(j % 3, j / 3);
          size = std::max(size, std::abs(exact[i][j]));
        }
      }
      EXPECT_NEAR(found, expected, 1e-5 * size)
          << "nu " << poisson << ", case " << &gradient - gradients.data();
    }
  }
}

TEST(Viscosity, IsBlindToRigidMotionAndDissipatesTwiceItsValueTimesTheSquaredRate) {
  const double damping = 40, dt = 0.01;
  const Model model = solid(make_box({1, 2, 3}, {2, 2, 2}), {material(Law::smith, 1e5, 0.3, damping)});
  Random random;
  const Field start = random.shaken(model.rest, 0.1);
  const Mat3 turn = random.turn();
  Field carried = start, sheared = model.rest;
  for (Vec3& point : carried) point = turn * point + Vec3{1, 2, 3};
  EXPECT_LT(viscous_energy(model, carried, start, dt), 1e-20);

  // Simple shear at this rate dissipates damping x rate^2 per volume; the potential is half of a step's work.
  const double rate = 1e-3;
  for (Vec3& point : sheared) point.x += rate * dt * point.z;
  EXPECT_NEAR(viscous_energy(model, sheared, model.rest, dt) / (6 * damping * rate * rate * dt / 2), 1, 1e-8);
}

class Pressure : public ::testing::Test {
 protected:
  static constexpr double pressure = 300;
  Model model = solid(rough_block({2, 2, 1}), {material(Law::smith)});
  Random random;
  Field position = random.shaken(model.rest, 0.4 * cell), ignored = Field(position.size());

  std::unique_ptr<Term> term_on(std::span<const Triangle> faces) {
    press(model, faces, pressure);
    auto term = std::make_unique<ElementTerm<PressedFace>>(model.batches[0]);
    term->begin_step({initial_state(model), loading_after(model, 0, {}, 1), {}, {}, 0});
    return term;
  }
  static Field gradient_of(Term& term, const Field& at) {
    Field gradient(at.size());
    EnergySums sums;
    term.evaluate(at, gradient, sums);
    return gradient;
  }
  double energy_of(Term& term, const Field& at) {
    EnergySums sums;
    term.evaluate(at, ignored, sums);
    return sums.total;
  }
};

TEST_F(Pressure, OnAClosedSurfaceIsThePotentialOfItsVolume) {
  const auto made = term_on(model.faces);
  Term& term = *made;
  const double gained = enclosed_volume(position, model.faces) - enclosed_volume(model.rest, model.faces);
  EXPECT_NEAR(energy_of(term, position) / (pressure * gained), 1, 1e-12);

  const Field gradient = gradient_of(term, position);
  const auto energy = [&](const Field& at) { return energy_of(term, at); };
  EXPECT_LT(distance(gradient, differenced_gradient(energy, position)), 1e-8 * length(gradient));

  const Topology topology(model);
  BlockMatrix hessian(topology.neighbours);
  term.add_hessian(position, Curvature::exact, hessian);
  const Field direction = random.shaken(Field(position.size()), 1), image = product(hessian, direction);
  const auto slope = [&](const Field& at) { return gradient_of(term, at); };
  EXPECT_LT(distance(image, differenced_along(slope, position, direction)), 1e-8 * length(image));
}

TEST_F(Pressure, OnAnOpenPatchKeepsItsEnergyAndMatchesItsGradientWhereItFollows) {
  const auto made = term_on(std::span(model.faces).first(5));
  Term& term = *made;
  const auto energy = [&](const Field& at) { return energy_of(term, at); };
  const double before = energy(position);
  term.update_lagged(position, ignored);
  EXPECT_DOUBLE_EQ(energy(position), before);
  const Field gradient = gradient_of(term, position);
  EXPECT_LT(distance(gradient, differenced_gradient(energy, position)), 1e-8 * length(gradient));
}

}  // namespace
}  // namespace lissom::testing
