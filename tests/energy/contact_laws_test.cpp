#include <gtest/gtest.h>

#include "lissom/energy/constraint.hpp"
#include "support/dense.hpp"

namespace lissom::testing {
namespace {

template <class Rule>
void expect_curve_of_energy(const Rule& rule, double at, double force, double length) {
  const Curve curve = rule.at(at);
  const Slopes<double> dual = slopes_of([&](const auto& x) { return rule.energy(x); }, at);
  const auto expect_same = [&](double found, double expected, double scale) {
    EXPECT_NEAR(found, expected, 1e-11 * (std::abs(expected) + scale)) << "at " << at;
  };
  expect_same(curve.value, rule.energy(at), force * length);
  expect_same(curve.slope, dual.first, force);
  expect_same(curve.curvature, dual.second, force / length);
}

TEST(Barrier, HasTheSlopesThatDualNumbersGive) {
  for (const bool penalty : {false, true}) {
    const Barrier barrier{.range = 2e-3, .force = 7, .penalty = penalty};
    for (const double share : {1e-9, 1e-3, 0.09, 0.11, 0.5, 0.999})
      expect_curve_of_energy(barrier, share * barrier.range, barrier.force, barrier.range);
  }
}

TEST(Barrier, WhenSteepHasTheSlopesThatDifferencesGiveAndAnInverse) {
  const Barrier barrier{.range = 2e-3, .force = 7, .is_steep = true};
  for (const double share : {1e-6, 0.03, 0.5, 0.989, 0.991, 0.9999}) {
    const double gap = share * barrier.range, step = 1e-4 * std::min(gap, barrier.range - gap);
    const Curve curve = barrier.at(gap), low = barrier.at(gap - step), high = barrier.at(gap + step);
    EXPECT_NEAR((high.value - low.value) / (2 * step), curve.slope, -1e-5 * curve.slope) << share;
    EXPECT_NEAR((high.slope - low.slope) / (2 * step), curve.curvature, 1e-5 * curve.curvature) << share;
    EXPECT_NEAR(barrier.gap_at(-curve.slope), gap, 1e-12 * gap);
    expect_curve_of_energy(barrier, gap, barrier.force, barrier.range);
  }
}

TEST(Barrier, FadesOutAtItsRangeAndHasNoBoundAtContact) {
  for (const bool penalty : {false, true}) {
    const Barrier barrier{.range = 2e-3, .force = 7, .penalty = penalty};
    EXPECT_NEAR(barrier.at((1 - 1e-9) * barrier.range).slope, 0, 1e-8 * barrier.force);
    EXPECT_EQ(barrier.at(barrier.range).value, 0);
    EXPECT_EQ(barrier.at(3 * barrier.range).slope, 0);
    EXPECT_LT(barrier.at(1e-12 * barrier.range).slope, -1e10 * barrier.force);
  }
}

TEST(Friction, HasTheSlopesThatDualNumbersGive) {
  const Friction<> friction{.limit = 3, .stick_distance = 1e-4};
  for (const double share : {0.0, 1e-6, 0.3, 0.999, 1.001, 50.0})
    expect_curve_of_energy(friction, share * friction.stick_distance, friction.limit,
                           friction.stick_distance);
}

TEST(Friction, HasASecantAndAnInverseThatFitItsForce) {
  const Friction<> friction{.limit = 3, .stick_distance = 1e-4};
  for (const double share : {1e-3, 0.3, 0.99, 1.0, 50.0}) {
    const double slip = share * friction.stick_distance, force = friction.at(slip).slope;
    EXPECT_NEAR(friction.secant(slip) * slip, force, 1e-12);
    if (share < 1) {
      EXPECT_NEAR(friction.slip_at(force), slip, 1e-9 * slip);
    } else {
      EXPECT_EQ(force, friction.limit);
    }
  }
}

TEST(Constraint, HasTheGradientAndHessianThatDifferencesGive) {
  constexpr double range = 1e-3, step = 1e-7 * range;
  Random random;
  for (const double gap : {-0.3, 0.01, 0.4, 0.9, 1.5}) {  // beyond the least gap, in range and out of it
    for (const double slip : {0.0, 0.03, 0.5}) {          // at rest, stuck and sliding
      Constraint constraint{.normal = normalized(random.vector()), .gap = range / 2, .least_gap = range / 50};
      constraint.barrier = {.range = range, .force = 5};
      constraint.friction = {.limit = 2, .stick_distance = range / 10};
      constraint.slip = range / 20 * normalized(cross(constraint.normal, random.vector()));
      const Vec3 offset = (gap * range - constraint.gap) * constraint.normal - constraint.slip +
                          slip * range * normalized(cross(constraint.normal, random.vector()));
      const Response response = constraint.respond(offset);
      EXPECT_EQ(constraint.respond<false>(offset).gradient, response.gradient);
      EXPECT_EQ(constraint.gradient_at(offset), response.gradient);
      EXPECT_EQ(squared_norm(constraint.linearised_at(offset).hessian - response.hessian), 0);
      for (int axis = 0; axis < 3; ++axis) {
        const Vec3 move = step * Mat3::identity()[axis];
        const Response above = constraint.respond(offset + move), below = constraint.respond(offset - move);
        EXPECT_NEAR((above.energy - below.energy) / (2 * step), response.gradient[axis],
                    1e-6 * (1 + norm(response.gradient)));
        EXPECT_LT(norm((above.gradient - below.gradient) / (2 * step) - response.hessian[axis]),
                  1e-5 * trace(response.hessian));
      }
    }
  }
}

}  // namespace
}  // namespace lissom::testing
