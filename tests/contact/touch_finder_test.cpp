#include "lissom/contact/exact/touch_finder.hpp"

#include <gtest/gtest.h>

#include "detection_scenes.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

// A cube stands on one corner, which is at the origin, over the edge x = 0 of a block whose top is z = 0.
Model corner_over_edge() {
  const Mat3 upright = rotation(normalized(Vec3{1, -1, 0}), std::acos(1 / std::sqrt(3.0)));
  Model model;
  for (const Mesh& mesh :
       {box_at({-1, -0.3, -1}, {1, 1, 1}, {1, 1, 1}), box_at({}, {1, 1, 1}, {1, 1, 1}, upright)})
    model.add_solid("body", mesh, std::array{material(Law::neo_hookean)});
  model.contact = {.enabled = true, .law = ContactLaw::exact};
  return model;
}

TEST(TouchFinder, ShortensTheSlideOfAPairOnlyWhileItWavers) {
  const DetectionScene scene(corner_over_edge());
  const Topology topology(scene.model);
  const ContactScales scales(scene.surface, topology);
  Cores cores(scene.surface, topology);
  TouchFinder finder(scene.surface, scales, cores);
  const double range = scales.range(), force = 3;

  Field points = scene.surface.rest, moves(points.size());
  std::vector<Touch> loaded;
  // An iterate with the corner at so many ranges along x. Returns the stiffest spring.
  const auto move_to = [&](double place) {
    const Field last = std::exchange(points, scene.shifted(1, {place * range, 0, range / 2}));
    for (std::size_t i = 0; i < points.size(); ++i) moves[i] = points[i] - last[i];
    std::vector<ActivePair> near;
    finder.find_near(cores.detector(), points, {points, moves, loaded}, near);
    loaded = finder.find(near, {points, moves, loaded});
    std::erase_if(loaded, [&](const Touch& touch) { return touch.apart.gap >= touch.law.range; });
    for (Touch& touch : loaded) touch.force = force;
    double stiffest = 0;
    for (const auto& spring : finder.trust_springs()) stiffest = std::max(stiffest, spring.stiffness);
    return stiffest;
  };

  for (const double place : {-90, -30, -70, -10}) EXPECT_EQ(move_to(place), 0) << "over the face";
  ASSERT_EQ(loaded.size(), 1);
  double stiffness = 0;
  for (int swing = 0; swing < 20; ++swing) stiffness = move_to(swing % 2 == 0 ? 10 : -10);
  EXPECT_GT(stiffness, force / (20 * range));
  EXPECT_LE(stiffness, 2 * force / range);
  for (int iteration = 0; iteration < 12; ++iteration) stiffness = move_to(-10);
  EXPECT_EQ(stiffness, 0);
}

}  // namespace
}  // namespace lissom::testing
