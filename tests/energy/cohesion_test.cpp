#include <gtest/gtest.h>

#include "lissom/terms/bond/bond.hpp"
#include "lissom/terms/bond/bond_constraints.hpp"
#include "support/near.hpp"

namespace lissom::testing {
namespace {

constexpr double toughness = 380, strength = 4e5, area = 2e-6, end = 2 * toughness / strength;

Constraint bond(double damage = 0) {
  return {.normal = {0, 0, 1},
          .kind = Constraint::Kind::bond,
          .softens = true,
          .cohesion = Cohesion<>::of(toughness, strength, area, damage)};
}

// Along straight legs, with the damage kept after each small step.
double work_along(Constraint& constraint, const Field& corners) {
  constexpr int steps = 20000;
  double work = 0;
  for (std::size_t leg = 1; leg < corners.size(); ++leg) {
    const Vec3 move = end / steps * (corners[leg] - corners[leg - 1]);
    for (int step = 0; step < steps; ++step) {
      const Vec3 middle = end * corners[leg - 1] + (step + 0.5) * move;
      work += dot(constraint.respond(middle).gradient, move);
      constraint.cohesion = constraint.cohesion.after(norm(constraint.opening_of(middle + 0.5 * move)));
    }
  }
  return work;
}

TEST(Cohesion, TakesItsToughnessOnAnyPath) {
  const std::vector<Field> paths{
      {{}, {0, 0, 1.1}},
      {{}, {1.1, 0, 0}},
      {{}, {0.6, -0.6, 0.6}},
      {{}, {0, 0, 0.4}, {}, {0.2, 0, -0.3}, {0.2, 0, 0}, {0.7, 0.1, 0}, {0, 0.1, 0.1}, {-1, 0.5, 0.5}}};
  for (const Field& path : paths) {
    Constraint constraint = bond();
    EXPECT_NEAR(work_along(constraint, path) / (toughness * area), 1, 1e-4);
    EXPECT_EQ(constraint.cohesion.damage, 1);
    EXPECT_EQ(constraint.respond({0, 0, 0.1 * end}).gradient, Vec3());
  }
}

TEST(Cohesion, PeaksAtItsStrength) {
  double most = 0;
  for (int i = 0; i <= 1000; ++i) most = std::max(most, bond().respond({0, 0, i * end / 1000}).gradient.z);
  EXPECT_NEAR(most / (strength * area), 1, 1e-12);
}

TEST(Cohesion, ALoopDissipatesTheShareThatIsItsDamage) {
  Constraint constraint = bond();
  const double work = work_along(constraint, {{}, {0.3, 0, 0.3}, {}});
  EXPECT_NEAR(work / (toughness * area), constraint.cohesion.damage, 1e-4);
  EXPECT_GT(constraint.cohesion.damage, 0.4);
  EXPECT_NEAR(work_along(constraint, {{}, {0, 0.4, 0}, {}}), 0, 1e-9 * work);
}

TEST(Cohesion, ClosingDamagesNothing) {
  Constraint constraint = bond();
  EXPECT_GT(work_along(constraint, {{}, {0, 0, -2}}), toughness * area);
  EXPECT_EQ(constraint.cohesion.damage, 0);
}

TEST(Cohesion, ForceAndStiffnessMatchDifferences) {
  constexpr double step = 1e-7 * end;
  for (const Vec3& place :
       Field{{0.002, 0.003, 0.004}, {0.1, 0.1, -0.2}, {0.4, -0.2, 0.3}, {0.5, 0.3, -0.1}, {1, 1, 1}}) {
    for (const Constraint& constraint : {bond(), bond(0.3)}) {
      const Vec3 at = end * place, opening = constraint.opening_of(at);
      const Response response = constraint.respond(at);
      Vec3 slope;
      Mat3 curvature;
      for (int axis = 0; axis < 3; ++axis) {
        const Vec3 move = Mat3::diagonal(step)[axis];
        const Response ahead = constraint.respond(at + move), behind = constraint.respond(at - move);
        slope[axis] = (ahead.energy - behind.energy) / (2 * step);
        curvature[axis] = (ahead.gradient - behind.gradient) / (2 * step);
      }
      EXPECT_TRUE(is_near(response.gradient, slope, 1e-6 * strength * area));
      // Along an opening that grows, the solver sees a stiffness that is not negative.
      const bool grows = norm(opening) > constraint.cohesion.reached();
      const Mat3 across = Mat3::identity() - outer(double(grows) * opening, opening / squared_norm(opening));
      EXPECT_TRUE(is_near(response.hessian * across, curvature * across, 1e-5 * strength * area / end));
      EXPECT_GE(dot(opening, response.hessian * opening), 0);
    }
  }
}

TEST(Cohesion, TheStandInIsConvexAndMatchesDifferences) {
  constexpr double step = 1e-7 * end;
  Constraint constraint = bond(0.3);
  constraint.softens = false;
  for (const Vec3& place : Field{{0.1, 0.1, -0.2}, {0.4, -0.2, 0.3}, {5, 3, -1}}) {
    const Response response = constraint.respond(end * place);
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 move = Mat3::diagonal(step)[axis];
      const Response ahead = constraint.respond(end * place + move),
                     behind = constraint.respond(end * place - move);
      EXPECT_NEAR(response.gradient[axis], (ahead.energy - behind.energy) / (2 * step),
                  1e-6 * strength * area);
      EXPECT_TRUE(is_near(response.hessian[axis], (ahead.gradient - behind.gradient) / (2 * step),
                          1e-5 * strength * area / end));
    }
    EXPECT_GT(determinant(response.hessian), 0);
  }
}

TEST(Cohesion, ALeverHasTheGradientOfItsTurningOffset) {
  Model model;
  model.rest = {{}, {}, {1, 0, 0}, {0, 1, 0}};
  const BondPoint point{{0, 1, 2, 3}, {1, -0.2, -0.5, -0.3}, 4, {0, 0, -0.2 * end}, {0, 0, -1}, {1, 2, 3},
                        area};
  const Batch glue = batch_of({.toughness = toughness, .strength = strength, .points = {point}}, model);
  Field position{{0.4, 0.5, -0.6}, {0, 0, 0.1}, {1, 0.1, 0}, {0.2, 0.9, 0.3}};
  for (Vec3& place : position) place = end * place;
  const auto energy = [&](Field& gradient) {
    const State start;
    const Schedule schedule;
    const PlainStep at{model, position, start, schedule};
    Constraint constraint = point_constraint(at, glue, 0, 0.0, {});
    constraint.softens = true;
    gradient.clear();
    for (int i = 0; i < constraint.count; ++i) gradient.push_back(constraint.shared(i, constraint.pull()));
    return constraint.respond({}).energy;
  };
  Field gradient, unused;
  energy(gradient);
  constexpr double step = 1e-6 * end;
  for (std::size_t i = 0; i < 3 * position.size(); ++i) {
    double& coordinate = position[i / 3][int(i % 3)];
    coordinate += step;
    const double ahead = energy(unused);
    coordinate -= 2 * step;
    EXPECT_NEAR(gradient[i / 3][int(i % 3)], (ahead - energy(unused)) / (2 * step), 1e-7 * strength * area);
    coordinate += step;
  }
}

TEST(Cohesion, DifferentiatesByToughnessThroughItsHistory) {
  const auto force = [](auto tough) {
    using S = decltype(tough);
    return Cohesion<S>::of(tough, strength, area, 0).after(S(0.5 * end)).secant(S(0.2 * end));
  };
  const double difference = (force(toughness + 1e-3) - force(toughness - 1e-3)) / 2e-3;
  EXPECT_NEAR(force(Dual<double>(toughness, 1)).slopes[0] / difference, 1, 1e-7);
}

}  // namespace
}  // namespace lissom::testing
