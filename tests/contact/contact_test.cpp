#include "lissom/contact/barrier_contact.hpp"

#include <gtest/gtest.h>

#include "contact/detection_scenes.hpp"
#include "lissom/contact/mollifier.hpp"

namespace lissom {
namespace {

using testing::box_at, testing::model_of;
constexpr double range = 0.02;
const Vec3 unit{1, 1, 1};

// Uneven, so that no pair lies where its closest features change.
Field rippled(Field points, double reach, double phase) {
  for (Vec3& point : points) {
    for (int axis = 0; axis < 3; ++axis) point[axis] += reach * std::sin(phase += 1.7 + phase / 50);
  }
  return points;
}

struct Census {
  std::array<int, 3> kinds{};
  int mollified = 0;
};

// Holds the gradient against differences of the energy, and tells which pairs took part.
Census expect_true_gradient(Model model, double friction) {
  model.materials.assign(model.materials.size(), Material::from_young(1e5, 0.3, 1000));
  model.contact.range = range;
  model.contact.friction = friction;
  const Topology topology(model);
  BarrierContact contact(model, topology);
  const Field followed = rippled(model.rest, 0.05 * range, 0);
  Field gradient(followed.size()), unused(followed.size());
  contact.begin_step(model.rest, {});
  contact.update_lagged(followed, unused);

  Census census;
  Field points;
  contact.surface().gather(followed, points);
  for (const ActivePair& active : contact.active_pairs()) {
    ++census.kinds.at(std::size_t(active.pair.kind));
    if (Mollifier(contact.surface(), active.pair, points).value < 1) ++census.mollified;
  }

  Field position = rippled(followed, 0.01 * range, 1);
  EXPECT_GT(contact.evaluate(position, gradient), 0);
  const double largest = norm(std::ranges::max(gradient, {}, [](const Vec3& one) { return norm(one); }));
  for (std::size_t vertex = 0; vertex < position.size(); ++vertex) {
    for (int axis = 0; axis < 3; ++axis) {
      const double kept = position[vertex][axis];
      double difference = 0;
      for (const double step : {1e-6 * range, -1e-6 * range}) {
        position[vertex][axis] = kept + step;
        difference += contact.evaluate(position, unused) / (2 * step);
      }
      position[vertex][axis] = kept;
      EXPECT_NEAR(gradient[vertex][axis], difference, 1e-6 * largest) << "vertex " << vertex;
    }
  }
  return census;
}

Model stacked(double radians) {
  return model_of({box_at({-0.5, -0.5, -1}, unit, {1, 1, 1}),
                   box_at({-0.3, -0.495, range / 2}, unit, {2, 1, 1}, rotation({0, 0, 1}, radians))});
}

TEST(Contact, HasTheGradientOfItsEnergyBetweenBodies) {
  for (const double friction : {0.0, 0.5}) {
    const Census census = expect_true_gradient(stacked(0.4), friction);
    EXPECT_GT(census.kinds[std::size_t(Pair::Kind::vertex_face)], 0);
    EXPECT_GT(census.kinds[std::size_t(Pair::Kind::edge_edge)], 0);
  }
}

TEST(Contact, HasTheGradientOfItsEnergyBetweenNearlyParallelEdges) {
  for (const double friction : {0.0, 0.5})
    EXPECT_GT(expect_true_gradient(stacked(0.015), friction).mollified, 0);
}

TEST(Contact, HasTheGradientOfItsEnergyAtEachRoundOrFlatCollider) {
  using enum Collider::Shape;
  constexpr double gap = range / 2;
  const std::vector<Collider> colliders{
      {.shape = plane, .normal = {0, 0, 1}, .offset = -gap},
      {.shape = sphere, .center = {0.3, 0.6, -0.2 - gap}, .radius = 0.2},
      {.shape = hollow_sphere, .center = unit / 2, .radius = std::sqrt(0.75) + gap},
      {.shape = capsule, .center = {0.3, -1, -0.2 - gap}, .end = {0.4, 2, -0.2 - gap}, .radius = 0.2}};
  for (const Collider& collider : colliders) {
    for (const double friction : {0.0, 0.5})
      expect_true_gradient(model_of({box_at({}, unit, {1, 1, 1})}, {collider}), friction);
  }
}

}  // namespace
}  // namespace lissom
