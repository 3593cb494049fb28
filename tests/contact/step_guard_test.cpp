#include "lissom/contact/ccd_filter.hpp"

#include <gtest/gtest.h>

#include "contact/crowds.hpp"

namespace lissom::testing {
namespace {

using Scene = DetectionScene;
using Shape = Collider::Shape;

void expect_no_crossing(const Scene& scene) {
  const std::vector<Pair> pairs = every_pair(scene.surface);
  for (const FilterScope scope : {FilterScope::points, FilterScope::objects, FilterScope::all}) {
    Random random(7);
    Detector detector(scene.surface, 0.01);
    Field from = scene.surface.rest;
    std::vector<Impact> impacts;
    std::vector<double> shares;
    int saved = 0;
    for (int move = 0; move < 16; ++move) {
      if (move % 4 == 0) from = scene.surface.rest;
      const Field proposed = stirred(scene, from, random.magnitude(-1.5, 0.5), random);
      Field to = proposed, between = from;
      filter_move(scene.surface, detector, scope, kept, from, to, impacts, shares);
      saved += int(has_crossing(scene.surface, proposed));
      for (const double time : {0.3, 0.7, 1.0}) {
        for (std::size_t i = 0; i < to.size(); ++i) between[i] = from[i] + time * (to[i] - from[i]);
        ASSERT_FALSE(has_crossing(scene.surface, between)) << move;
      }
      for (const Pair& pair : pairs) ASSERT_GT(separation(scene.surface, pair, to).gap, 0) << move;
      for (std::size_t i = 0; i < to.size(); ++i) {
        const double fraction = impacts.empty() ? 1 : shares[i];
        ASSERT_EQ(to[i], fraction == 1 ? proposed[i] : from[i] + fraction * (proposed[i] - from[i]));
      }
      from = to;
    }
    EXPECT_GT(saved, 4);
  }
}

TEST(StepGuard, NeverLetsAMoveCross) { expect_no_crossing(Scene(crowd())); }

TEST(StepGuard, NeverLetsAMovingColliderCross) { expect_no_crossing(Scene(busy_crowd())); }

// A stack of three falls on a floor. A fourth block falls beside them, from higher up.
TEST(StepGuard, HoldsBackAStackTogetherAndNothingElse) {
  const auto block = [](double x, double z) { return box_at({x, 0.3 * x, z}, unit, {2, 2, 2}); };
  const Scene scene(
      model_of({block(0, 0.5), block(0.1, 1.501), block(0.2, 2.502), block(5, 9)}, {Collider{}}));
  const Field& from = scene.surface.rest;
  for (const FilterScope scope : {FilterScope::objects, FilterScope::all}) {
    Field to = scene.moved(from, [](const Vec3& point, Index) { return point - Vec3{0, 0, 1}; });
    Detector detector(scene.surface, 0.01);
    std::vector<Impact> impacts;
    std::vector<double> shares;
    filter_move(scene.surface, detector, scope, kept, from, to, impacts, shares);
    for (std::size_t i = 0; i < to.size(); ++i) {
      const bool is_free = scope == FilterScope::objects && scene.surface.object_of[i] == 3;
      ASSERT_NEAR(shares[i], is_free ? 1 : 0.45, 1e-12);
    }
  }
}

TEST(StepGuard, StopsAPairWithoutAGapAndNothingElse) {
  const Scene scene(
      model_of({box_at({}, unit, {1, 1, 1}), box_at({5, 0, 5}, unit, {1, 1, 1})}, {Collider{}}));
  Field to = scene.moved(scene.surface.rest, [](const Vec3& point, Index) {
    return point - Vec3{0, 0, 0.1};
  });
  Detector detector(scene.surface, 0.01);
  std::vector<Impact> impacts;
  std::vector<double> shares;
  filter_move(scene.surface, detector, FilterScope::points, kept, scene.surface.rest, to, impacts, shares);
  for (std::size_t i = 0; i < to.size(); ++i) EXPECT_EQ(shares[i], scene.surface.rest[i].z > 0 ? 1 : 0);
}

// Holding one end of two close strips holds their next points, and so on for more rounds than the filter has.
TEST(StepGuard, EndsALongChainOfHitsSafely) {
  const Scene scene(
      model_of({box_at({0, 0, 0}, {80, 1, 9}, {80, 1, 1}), box_at({0.5, 0.3, 9.001}, {80, 1, 9}, {80, 1, 1}),
                box_at({0, 50, 0}, unit, {1, 1, 1})},
               {{.shape = Shape::sphere, .center = {0.8, 0.6, 9.02}, .radius = 0.01}}));
  Field to = scene.moved(scene.surface.rest, [](const Vec3& point, Index) {
    return point + Vec3{0, 0, 0.7};
  });
  Detector detector(scene.surface, 0.01);
  std::vector<Impact> impacts;
  std::vector<double> shares;
  filter_move(scene.surface, detector, FilterScope::points, kept, scene.surface.rest, to, impacts, shares);
  EXPECT_FALSE(has_crossing(scene.surface, to));
  EXPECT_LT(shares[scene.surface.vertex_of.size() - 9], 1);
  EXPECT_EQ(shares[scene.surface.vertex_of.size() - 1], 1);
}

TEST(StepGuard, HoldsBackOnlyThePointsNearAHit) {
  const Collider ball{.shape = Shape::sphere, .center = {0.4, 0.3, -0.21}, .radius = 0.2};
  const Scene scene(model_of({box_at({}, {10, 1, 1}, {10, 1, 1})}, {ball}));
  Field to = scene.shifted(0, {0, 0, -0.1});
  Detector detector(scene.surface, 0.02);
  std::vector<Impact> impacts;
  std::vector<double> shares;
  filter_move(scene.surface, detector, FilterScope::points, kept, scene.surface.rest, to, impacts, shares);
  EXPECT_NEAR(std::ranges::min(shares), 0.09, 1e-3);
  for (std::size_t i = 0; i < to.size(); ++i) EXPECT_TRUE(scene.surface.rest[i].x < 2 || shares[i] == 1);
}

}  // namespace
}  // namespace lissom::testing
