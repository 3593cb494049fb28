#include "lissom/contact/lumping.hpp"

#include <gtest/gtest.h>

#include "lissom/math/field_algebra.hpp"
#include "support/random.hpp"

namespace lissom::testing {
namespace {

constexpr Index vertex_count = 12;

void add_forces(std::span<const Constraint> constraints, Field& forces) {
  for (const Constraint& constraint : constraints) {
    for (int i = 0; i < constraint.count; ++i)
      forces[constraint.vertices[i]] -= constraint.weights[i] * constraint.respond({}).gradient;
  }
}

// Ten constraints near each of four pairs of vertices, half of them with their sides the other way round.
std::vector<Constraint> crowd(double scatter) {
  Random random(1);
  std::vector<Constraint> constraints;
  for (Index i = 0; i < 40; ++i) {
    const double sign = i % 8 < 4 ? 1 : -1, aside = scatter * random.between(0, 1);
    constraints.push_back({.count = 3,
                           .vertices = {i % 4, 4 + i % 4, 8 + i % 3},
                           .weights = {sign, -sign * (1 - aside), -sign * aside},
                           .normal = sign * normalized(Vec3{0, 0, 1} + scatter * random.vector()),
                           .gap = 0.5 + 0.4 * aside,
                           .barrier = {1, random.between(1, 2)},
                           .slip = {sign * 0.05, 0, 0},
                           .friction = {random.between(0, 1), 0.1}});
  }
  return constraints;
}

TEST(Lumping, JoinsWhatIsAlikeAndKeepsEveryVertexsForce) {
  const std::vector<Constraint> constraints = crowd(0.03);
  std::vector<Constraint> lumps;
  std::vector<std::pair<Index, Vec3>> loose;
  lump_constraints(constraints, vertex_count, lumps, loose);
  ASSERT_EQ(lumps.size(), 4);
  Field expected(vertex_count), found(vertex_count);
  add_forces(constraints, expected);
  add_forces(lumps, found);
  add_scaled(-1, expected, found);
  EXPECT_LT(largest_magnitude(found), 0.1 * largest_magnitude(expected));
  for (const auto& [vertex, force] : loose) found[vertex] += force;
  EXPECT_LT(largest_magnitude(found), 1e-14 * largest_magnitude(expected));

  lump_constraints(crowd(0.9), vertex_count, lumps, loose);
  EXPECT_TRUE(lumps.empty() && loose.empty());
}

}  // namespace
}  // namespace lissom::testing
