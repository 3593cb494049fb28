#include <gtest/gtest.h>

#include "lissom/base/archive.hpp"
#include "lissom/geometry/hulls.hpp"
#include "lissom/sim/simulation.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

// A cube lands on one that lies on the floor, and a third is thrown at both. The last comes to rest alone.
Model four_cubes() {
  Model model;
  for (const auto& [place, velocity] : {std::pair<Vec3, Vec3>{{0, 0, 1e-4}, {}},
                                        {{0.02, 0.01, 0.12}, {}},
                                        {{-0.3, 0.03, 0.1}, {2, 0, 0}},
                                        {{1, 0, 1e-4}, {}}}) {
    Mesh mesh = make_box({0.1, 0.1, 0.1}, {2, 2, 2});
    for (Vec3& vertex : mesh.vertices) vertex += place;
    model.add_solid("cube", mesh, std::array{material(Law::neo_hookean, 1e6)}).velocity = velocity;
  }
  model.contact = {.enabled = true, .colliders = {Collider()}, .friction = 0.3, .law = ContactLaw::exact};
  return model;
}

std::string stored(Simulation& simulation) {
  std::string bytes;
  Archive archive = Archive::writing([&](std::string_view more) { bytes += more; });
  simulation.serialise_state(archive);
  simulation.serialise_memory(archive);
  return bytes;
}

TEST(Islands, GoOnToTheSameBytesFromAnyStepAndOnAnyThreads) {
  const Model model = four_cubes();
  Simulation steady(model, {.threads = 1});
  bool has_met = false;
  for (int step = 0; step < 50; ++step) {
    const std::string bytes = stored(steady);
    Simulation resumed(model, {.threads = 3});
    Archive archive = Archive::reading(bytes);
    resumed.serialise_state(archive);
    resumed.serialise_memory(archive);
    const StepReport first = steady.step(), second = resumed.step();
    ASSERT_EQ(steady.state().position, resumed.state().position) << "step " << step;
    ASSERT_EQ(first.outputs, second.outputs) << "step " << step;
    ASSERT_EQ(first.residual, second.residual) << "step " << step;
    has_met = has_met || first.body_contacts.size() > 1;
  }
  EXPECT_TRUE(has_met);
  EXPECT_EQ(steady.state().velocity.back(), Vec3());
}

// Whole and in islands, the two number their surfaces alike.
TEST(Islands, TakeAndGiveTheFrictionStatesOfTheWholeModel) {
  Model model = four_cubes();
  model.gravity = {2, 0, -9.81};
  const SolverOptions options{.integrator = Integration::euler, .tolerance = 1e-8};
  Simulation apart(model, options), whole(model, options);
  whole.record_stages();
  for (int step = 0; step < 8; ++step) whole.step();
  apart.set_state(whole.state());
  whole.step();
  apart.step();
  const auto &expected = whole.state().friction_states, &found = apart.state().friction_states;
  ASSERT_EQ(found.size(), expected.size());
  ASSERT_GT(found.size(), 9);
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_EQ(found[i].pair, expected[i].pair);
    EXPECT_NEAR(found[i].force, expected[i].force, 1e-4);
    EXPECT_NEAR(norm(found[i].slip - expected[i].slip), 0, 1e-8);
  }
}

TEST(Hulls, AreApartByTheirDistanceHoweverTheyAreTurned) {
  Random random(5);
  for (int trial = 0; trial < 200; ++trial) {
    // Two clouds that face each other across a slab, each with a point on its side of it.
    const Mat3 turn = rotation(normalized(random.shaken(Field(1), 1)[0]), trial);
    const double gap = 0.02 + 0.002 * trial;
    Field low = random.shaken(Field(12), 1), high = random.shaken(Field(12), 1);
    low[3] = high[7] = {};
    for (Vec3& point : low) point = turn * Vec3{point.x, point.y, -std::abs(point.z)};
    for (Vec3& point : high) point = turn * Vec3{point.x, point.y, gap + std::abs(point.z)};
    const SweptHull first{std::span(low).first(6), std::span(low).last(6)},
        second{std::span(high).first(6), std::span(high).last(6)};
    EXPECT_TRUE(are_apart(first, second, 0.9 * gap)) << trial;
    EXPECT_FALSE(are_apart(first, second, 1.001 * gap)) << trial;
    EXPECT_FALSE(are_apart({first.from, second.to}, second, 0)) << trial;
  }
}

}  // namespace
}  // namespace lissom::testing
