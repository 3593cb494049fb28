#include <gtest/gtest.h>

#include <set>

#include "contact/crowds.hpp"
#include "lissom/contact/detector.hpp"
#include "lissom/math/threads.hpp"

namespace lissom::testing {
namespace {

using Scene = DetectionScene;
using Shape = Collider::Shape;

// Results as values that compare exactly.
using Record = std::tuple<int, std::array<Index, 4>, Index, double, double>;

Record record_of(const Pair& pair, double gap, double time = 0) {
  return {int(pair.kind), pair.points, pair.wall, gap, time};
}

std::vector<Record> touches_of(Detector& detector, const Field& points) {
  std::vector<ActivePair> active_pairs;
  detector.find_active_pairs(points, active_pairs);
  std::vector<Record> records;
  records.reserve(active_pairs.size());
  for (const ActivePair& active : active_pairs)
    records.push_back(record_of(active.pair, active.separation.gap));
  return records;
}

std::vector<Record> records_of(const std::vector<Impact>& impacts) {
  std::vector<Record> records;
  records.reserve(impacts.size());
  for (const Impact& impact : impacts)
    records.push_back(record_of(impact.pair, impact.separation.gap, impact.time));
  return records;
}

std::vector<Impact> impacts_of(const Scene& scene, double range, const Field& to) {
  std::vector<Impact> impacts;
  Detector(scene.surface, range).find_impacts(scene.surface.rest, to, kept, impacts);
  return impacts;
}

double earliest(const std::vector<Impact>& impacts) {
  return impacts.empty() ? 1 : std::ranges::min(impacts, {}, &Impact::time).time;
}

// Leads one detector through large and small moves, retreats and jumps, and compares it with every pair.
void expect_complete(Model model, unsigned seed, int moves) {
  Random random(seed);
  model.contact.self_collision = seed % 4 != 0;
  const Scene scene(std::move(model));
  const double range = random.magnitude(-3, -1.3);
  const std::vector<Pair> pairs = every_pair(scene.surface);
  Detector detector(scene.surface, range);
  Field from = scene.surface.rest;
  std::vector<Impact> impacts;
  std::size_t touch_count = 0, impact_count = 0;
  for (int move = 0; move < moves; ++move) {
    const Field to = stirred(scene, from, random.magnitude(-3, -0.7), random);
    std::vector<Impact> all_impacts;
    std::vector<Record> all_touches;
    for (const Pair& pair : pairs) {
      if (const auto impact = impact_of(scene.surface, pair, from, to, kept, range))
        all_impacts.push_back(*impact);
      const double gap = separation(scene.surface, pair, to).gap;
      if (gap < range) all_touches.push_back(record_of(pair, gap));
    }
    if (random.below(4) > 0) {
      detector.find_impacts(from, to, kept, impacts);
      ASSERT_EQ(records_of(impacts), records_of(all_impacts)) << "seed " << seed << ", move " << move;
    }
    if (random.below(4) > 0) {
      ASSERT_EQ(touches_of(detector, to), all_touches) << "seed " << seed << ", move " << move;
    }
    touch_count += all_touches.size();
    impact_count += all_impacts.size();
    if (random.below(4) > 0) from = random.below(20) == 0 ? scene.surface.rest : to;
  }
  EXPECT_GT(touch_count, 0);
  EXPECT_GT(impact_count, 0);
}

TEST(Detector, FindsWhatEveryPairFinds) {
  for (unsigned seed = 1; seed <= 4; ++seed) expect_complete(crowd(), seed, 25);
}

TEST(Detector, FindsWhatEveryPairFindsAmongMovingCollidersAndFilms) {
  for (unsigned seed = 1; seed <= 4; ++seed) expect_complete(busy_crowd(), seed, 20);
}

TEST(DetectorFull, FindsWhatEveryPairFinds) {
  for (unsigned seed = 5; seed <= 20; ++seed)
    expect_complete(seed % 3 == 0 ? crowd() : busy_crowd(), seed, 80);
}

// Slow change is what wears a cached bound out.
TEST(Detector, DoesNotDependOnItsHistoryWhileABarIsCrushedAndCoiled) {
  const Scene scene(model_of({box_at({0, 0, 0}, {2, 0.3, 0.1}, {20, 3, 1})}));
  Detector detector(scene.surface, 0.02);
  Field from = scene.surface.rest;
  std::vector<Impact> warm, cold;
  std::size_t touch_count = 0, impact_count = 0;
  for (int step = 1; step <= 150; ++step) {
    const double fraction = step / 150.0, curvature = 3.3 * fraction;
    const Field to = scene.moved(scene.surface.rest, [&](const Vec3& point, Index) {
      const double radius = 1 / curvature + point.z * (1 - 0.9 * fraction), angle = curvature * point.x;
      return rotation(normalized(unit), 9 * fraction) *
             Vec3{radius * std::sin(angle), point.y, radius * std::cos(angle) - 1 / curvature};
    });
    Detector fresh(scene.surface, 0.02);
    detector.find_impacts(from, to, kept, warm);
    fresh.find_impacts(from, to, kept, cold);
    ASSERT_EQ(records_of(warm), records_of(cold)) << step;
    const std::vector<Record> active_pairs = touches_of(detector, to);
    ASSERT_EQ(active_pairs, touches_of(fresh, to)) << step;
    touch_count += active_pairs.size();
    impact_count += warm.size();
    from = to;
  }
  EXPECT_GT(touch_count, 0);
  EXPECT_GT(impact_count, 0);
}

TEST(Detector, DoesNotDependOnItsHistoryAmongManyPatches) {
  const Scene scene(
      model_of({box_at({-1, 0, 0}, {2, 0.4, 0.03}, {24, 5, 1}), box_at({0, 0, 0.1}, 0.3 * unit, {4, 4, 4}),
                box_at({0.5, 0, 0.2}, 0.1 * unit, {1, 1, 1})}));
  std::size_t touch_count = 0, impact_count = 0;
  for (unsigned seed = 1; seed <= 6; ++seed) {
    Random random(seed);
    const double range = random.between(0.002, 0.029);
    Detector detector(scene.surface, range);
    Field from = scene.surface.rest;
    std::vector<Impact> warm, cold;
    for (int move = 0; move < 60; ++move) {
      const Field to = stirred(scene, from, random.magnitude(-2.5, -1.1), random);
      detector.find_impacts(from, to, 0.5, warm);
      Detector(scene.surface, range).find_impacts(from, to, 0.5, cold);
      ASSERT_EQ(records_of(warm), records_of(cold)) << "seed " << seed << ", move " << move;
      impact_count += warm.size();
      if (random.below(4) == 0) continue;
      Detector fresh(scene.surface, range);
      const std::vector<Record> active_pairs = touches_of(detector, to);
      ASSERT_EQ(active_pairs, touches_of(fresh, to)) << "seed " << seed << ", move " << move;
      touch_count += active_pairs.size();
      from = to;
    }
  }
  EXPECT_GT(touch_count, 0);
  EXPECT_GT(impact_count, 0);
}

// The cells are finer than the film is thick.
TEST(Detector, LeavesACoresNeighboursOutOfRangeUntilTheyAreSqueezed) {
  Model model;
  model.add_film("film", make_sheet({1, 0.5}, {10, 5}), {1, 0, 1, 0.12});
  Scene scene(model);
  ContactSurface::Object& core = scene.surface.objects[0];
  core.skin = std::exchange(core.radius, 0);
  core.reach = 1.8 * core.skin;
  const std::vector<Pair> pairs = every_pair(scene.surface);
  Detector detector(scene.surface, 0);
  Field points = scene.surface.rest;
  EXPECT_TRUE(touches_of(detector, points).empty());
  Random random(1);
  std::vector<Record> expected;
  std::vector<Impact> impacts;
  for (int move = 0; move < 40; ++move) {
    const Field from = std::exchange(points, stirred(scene, points, 0.02, random));
    if (random.below(2) == 0) detector.find_impacts(from, points, kept, impacts);
    expected.clear();
    for (const Pair& pair : pairs) {
      const double gap = separation(scene.surface, pair, points).gap;
      if (gap < 1.8 * std::min(0.12, rest_gap_of(scene.surface, pair) / 2))
        expected.push_back(record_of(pair, gap));
    }
    ASSERT_EQ(touches_of(detector, points), expected) << move;
  }
  EXPECT_FALSE(expected.empty());
}

TEST(Detector, FindsTheTouchesOfAnEvenSqueeze) {
  const Scene scene(model_of({box_at({}, {1, 1, 0.03}, {10, 10, 1})}));
  Detector detector(scene.surface, 0.01);
  double least = forever;
  for (const Pair& pair : every_pair(scene.surface)) {
    least = std::min(least, separation(scene.surface, pair, scene.surface.rest).gap);
  }
  ASSERT_TRUE(least >= 0.01 && std::pow(0.96, 31) * least < 0.01) << "the squeeze must pass the range";
  for (int step = 0; step < 32; ++step) {
    const double squeeze = std::pow(0.96, step);
    const Mat3 map = rotation({0, 0, 1}, 2 * squeeze) * Mat3::diagonal(squeeze);
    const Field points =
        scene.moved(scene.surface.rest, [&](const Vec3& point, Index) { return map * point; });
    ASSERT_EQ(touches_of(detector, points).empty(), squeeze * least >= 0.01) << squeeze;
  }
}

TEST(Detector, SeesABodyPassThroughItselfInHalfATurn) {
  const Scene scene(model_of({box_at({0.1, 0.2, 0}, unit, {2, 2, 2})}));
  Detector detector(scene.surface, 1e-3);
  EXPECT_TRUE(touches_of(detector, scene.surface.rest).empty());
  std::vector<Impact> impacts;
  const Field to = scene.moved(scene.surface.rest, [](const Vec3& x, Index) {
    return Vec3{-x.x, -x.y, x.z};
  });
  detector.find_impacts(scene.surface.rest, to, kept, impacts);
  EXPECT_NEAR(earliest(impacts), 0.45, 0.005);
}

TEST(Detector, MeasuresEveryKindOfColliderAndHitsItInTime) {
  const Mesh sheet{.vertices = {{-5, -5, -0.5}, {9, 0, -0.5}, {0, 9, -0.5}}, .triangles = {{0, 1, 2}}};
  const std::vector<Collider> half_below{
      {.shape = Shape::plane, .offset = -0.5},
      {.shape = Shape::sphere, .center = {0.3, 0.6, -0.7}, .radius = 0.2},
      {.shape = Shape::capsule, .center = {-3, 0.4, -0.6}, .end = {3, 0.4, -0.6}, .radius = 0.1},
      {.shape = Shape::capsule, .center = {0.3, 0.6, -3}, .end = {0.3, 0.6, -0.6}, .radius = 0.1},
      {.shape = Shape::capsule, .center = {0.3, 0.6, -0.6}, .end = {0.3, 0.6, -0.6}, .radius = 0.1},
      {.shape = Shape::mesh, .mesh = sheet}};
  for (const Collider& collider : half_below) {
    const Scene scene(model_of({box_at({}, unit, {1, 1, 1})}, {collider}));
    std::vector<ActivePair> active_pairs;
    Detector(scene.surface, 0.01).find_active_pairs(scene.shifted(0, {0, 0, -0.495}), active_pairs);
    ASSERT_FALSE(active_pairs.empty());
    for (const ActivePair& active : active_pairs) EXPECT_NEAR(active.separation.gap, 0.005, 1e-14);
    for (const double fall : {1.0, 1e4}) {
      EXPECT_NEAR(fall * earliest(impacts_of(scene, 0.01, scene.shifted(0, {0, 0, -fall}))), 0.45, 1e-3);
    }
    EXPECT_TRUE(impacts_of(scene, 0.01, scene.shifted(0, {0, 0, -0.44})).empty());
  }
}

TEST(Detector, HitsAHollowSphereExactly) {
  const Scene scene(model_of({box_at({}, unit, {1, 1, 1})}, {{.shape = Shape::hollow_sphere, .radius = 2}}));
  for (const Vec3& shift : {Vec3{3, 0, 0}, Vec3{-4, -5, -3}}) {
    const std::vector<Impact> impacts = impacts_of(scene, 0.01, scene.shifted(0, shift));
    EXPECT_EQ(impacts.size(), 8);
    for (const Impact& impact : impacts) {
      const Vec3& start = scene.surface.rest[impact.pair.points[0]];
      EXPECT_NEAR(2 - norm(start + impact.time * shift), kept * (2 - norm(start)), 1e-14);
    }
  }
}

// The gap is sampled along the path. It may dip and recover, which the ends alone would not show.
TEST(Detector, HitsAMovingWallNoLaterThanItsGapIsUsedUp) {
  Random random(2);
  for (const Collider& wall :
       {Collider{.offset = -0.3}, Collider{.shape = Shape::hollow_sphere, .radius = 1.8}}) {
    Model model = model_of({}, {wall});
    model.contact.colliders[0].motion.emplace();
    model.add_film("film", make_sheet({1, 1}, {1, 1}), {1, 0, 1, 0.2});
    const Scene scene(model);
    const Field& from = scene.surface.rest;
    const Pair pair{Pair::Kind::vertex_wall, {3, 3, 3, 3}, 1};
    int impacts = 0;
    for (int trial = 0; trial < 300; ++trial) {
      Field to = stirred(scene, from, 1, random), between = from;
      const std::optional<Impact> impact = impact_of(scene.surface, pair, from, to, kept, 0.01);
      const double least = kept * separation(scene.surface, pair, from).gap;
      for (int sample = 1; sample <= 20; ++sample) {
        const double time = (impact ? impact->time : 1) * sample / 20;
        for (std::size_t i = 0; i < to.size(); ++i) between[i] = from[i] + time * (to[i] - from[i]);
        ASSERT_GT(separation(scene.surface, pair, between).gap, least - 1e-12);
      }
      if (impact) {
        EXPECT_LT(separation(scene.surface, pair, between).gap,
                  0.5 * least / kept);  // a turn is judged with caution
        ++impacts;
      }
    }
    EXPECT_GT(impacts, 30);
  }
}

TEST(Detector, LetsFlatSlideOnFlatAtATinyGapButNotSink) {
  Random random(1);
  for (int trial = 0; trial < 6; ++trial) {
    const Mat3 turn = trial < 2 ? Mat3::identity() : random.turn();
    const Scene scene(model_of({box_at({1, 1, 1e-5}, {2, 2, 1}, {2, 2, 1}, turn),
                                box_at({0, 0, -1}, {104, 5, 1}, {104, 5, 1}, turn)}));
    const Vec3 slide = trial % 2 == 0 ? Vec3{100, 0, 0} : Vec3{99.7, 0.6, 0};
    for (const double range : {2e-5, 0.05}) {
      EXPECT_TRUE(impacts_of(scene, range, scene.shifted(0, turn * slide)).empty()) << trial;
      const double time =
          earliest(impacts_of(scene, range, scene.shifted(0, turn * (slide - Vec3{0, 0, 2e-5}))));
      EXPECT_GT(time, 0.4) << trial;
      EXPECT_LT(time, 0.46) << trial;
      EXPECT_FALSE(impacts_of(scene, range, scene.shifted(0, turn * (slide - Vec3{0, 0, 0.99e-5}))).empty())
          << trial;
    }
  }
}

TEST(Detector, GivesASquashedTetAPositiveStep) {
  const Scene scene(
      model_of({{.vertices = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0.3, 0.3, 1e-6}}, .tets = {{0, 1, 2, 3}}}}));
  Field to = scene.surface.rest;
  to[3] += Vec3{0.1, 0.05, -1e-3};
  EXPECT_NEAR(earliest(impacts_of(scene, 1e-3, to)), 0.9e-3, 1e-5);
}

TEST(Detector, LeavesOutWhatCoincidesAtRest) {
  // A ring of three tets whose ends meet along an edge without sharing its second vertex.
  const Field vertices{{0, 0, 0}, {0, 0, 1}, {1, 0, 0}, {-1, 1, 0}, {-1, -1, 0}, {0, 0, 1}};
  const Scene scene(model_of({{.vertices = vertices, .tets = {{0, 2, 3, 1}, {0, 3, 4, 1}, {0, 4, 2, 5}}}}));
  Detector detector(scene.surface, 1e-3);
  EXPECT_TRUE(touches_of(detector, scene.surface.rest).empty());
  EXPECT_TRUE(impacts_of(scene, 1e-3, scene.shifted(0, unit)).empty());
}

TEST(Detector, DropsNoneOfTenThousandContactsAtAnyNumberOfThreads) {
  const Scene scene(model_of({box_at({0.3, 0.4, 1e-3}, {99, 99, 1}, {99, 99, 1}),
                              box_at({-1, -1, -1}, {102, 102, 1}, {17, 17, 1})}));
  const Field to = scene.shifted(0, {0.01, 0, -2e-3});
  std::vector<Record> first_touches, first_impacts;
  for (const int threads : {1, 2, 8}) {
    ThreadPool(threads).run([&] {
      Detector detector(scene.surface, 2e-3);
      const std::vector<Record> active_pairs = touches_of(detector, scene.surface.rest);
      std::vector<Impact> impacts;
      detector.find_impacts(scene.surface.rest, to, kept, impacts);
      if (threads == 1) first_touches = active_pairs, first_impacts = records_of(impacts);
      EXPECT_TRUE(active_pairs == first_touches && records_of(impacts) == first_impacts);
    });
  }
  for (const std::vector<Record>& records : {first_touches, first_impacts}) {
    std::set<Index> vertices;
    for (const auto& [kind, points, wall, gap, time] : records) {
      if (kind == int(Pair::Kind::vertex_face) && scene.surface.object_of[points[0]] == 0)
        vertices.insert(points[0]);
    }
    EXPECT_EQ(vertices.size(), 100 * 100);
  }
}

TEST(Detector, RecoversFromPointsThatAreNotFinite) {
  const Scene scene(crowd());
  Detector detector(scene.surface, 0.05);
  const std::vector<Record> before = touches_of(detector, scene.surface.rest);
  EXPECT_FALSE(before.empty());
  EXPECT_TRUE(touches_of(detector, scene.shifted(1, {0, std::nan(""), 0})).empty());
  EXPECT_EQ(touches_of(detector, scene.surface.rest), before);
}

}  // namespace
}  // namespace lissom::testing
