// Division planes, and the laws that press on them.
#include <gtest/gtest.h>

#include "lissom/contact/barrier_contact.hpp"
#include "lissom/contact/division_planes.hpp"
#include "support/carriers.hpp"

namespace lissom::testing {
namespace {

constexpr double range = 0.05 * cell;

Mesh shifted(Mesh mesh, const Vec3& shift) {
  for (Vec3& vertex : mesh.vertices) vertex += shift;
  return mesh;
}

// Two blocks, one a little above the other, over a floor.
Model stack(ContactLaw law, double gap, bool is_carried, bool is_rough = true) {
  Model model;
  const std::array materials{material(Law::neo_hookean)};
  const Mesh block = is_rough ? rough_block({2, 2, 2}) : make_box({2 * cell, 2 * cell, 2 * cell}, {2, 2, 2});
  const Bounds bounds = bounds_of(block.vertices);
  model.add_solid("lower", shifted(block, {0, 0, gap - bounds.min.z}), materials);
  model.add_solid("upper",
                  shifted(block, {0.37 * cell, 0.21 * cell, 2 * gap + bounds.size().z - bounds.min.z}),
                  materials);
  model.contact = {
      .enabled = true, .colliders = {{.name = "floor"}}, .range = range, .law = law, .guard = Guard::planes};
  for (Index body = 0; body < 2 && is_carried; ++body) add_carrier(model, body, {.counts = {2, 2, 2}}, {});
  return model;
}

TEST(Truncation, LeavesNoVertexPastItsPlaneForAnyMotionOfTheCorners) {
  Random random;
  const Model model = carried_block({3, 3, 2}, {3, 2, 2});
  const Carrier& carrier = model.carriers[0];
  for (int trial = 0; trial < 300; ++trial) {
    const Field moves = random.shaken(Field(model.rest.size()), std::pow(10, 2 * random.number()));
    Field normals;
    std::vector<double> rooms, shares(moves.size(), 1.0);
    for (const Carrier::Site& site : carrier.sites) {
      normals.push_back(normalized(random.vector()));
      rooms.push_back(std::max(random.number() + 0.98, 0.0));
      std::vector<Approach> approaches;
      carrier.for_corners(site, [&](Index corner, double weight) {
        approaches.push_back({corner, -weight * dot(normals.back(), moves[corner])});
      });
      truncate_harmful(approaches, rooms.back(), shares);
    }
    Field made = moves;
    for (std::size_t i = 0; i < made.size(); ++i)
      made[i] = shares[i] * (trial % 2 == 0 ? 1 : std::abs(random.number())) * made[i];
    carrier.carry(made);
    for (std::size_t vertex = 0; vertex < rooms.size(); ++vertex)
      EXPECT_LE(-dot(normals[vertex], made[vertex]), rooms[vertex] + 1e-13);
  }
}

TEST(Truncation, LeavesHelpfulCornersAlone) {
  std::vector shares(3, 1.0);
  truncate_harmful(std::array<Approach, 3>{{{0, 3}, {1, -5}, {2, 1}}}, 2, shares);
  EXPECT_EQ(shares, (std::vector{0.5, 1.0, 0.5}));
}

// A vertex at the height h may use 0.9 of what is beyond the margin of h / 10.
TEST(Truncation, IsExactOnALattice) {
  Model model;
  const double height = 0.5 * range;
  model.add_solid("block", shifted(make_box({1, 1, 1}, {2, 2, 2}), {0, 0, height}),
                  std::array{material(Law::smith)});
  model.contact = {.enabled = true,
                   .self_collision = false,
                   .colliders = {{}},
                   .range = range,
                   .guard = Guard::planes,
                   .final_rounds = 0};
  add_carrier(model, 0, {.counts = {2, 2, 2}}, {});
  const Topology topology(model);
  BarrierContact contact(model, topology);
  for (unsigned seed = 0; seed < 50; ++seed) {
    const Field wanted = shaken_corners(model, 3 * height, seed);
    Field made = wanted;
    contact.begin_step(model.rest, {});
    contact.filter_step(model.rest, made, FilterScope::points);
    for (Index vertex = 0; vertex < model.body_vertex_count(); ++vertex) {
      const Vec3 move = wanted[vertex] - model.rest[vertex];
      const double fraction = move.z < 0 ? std::min(1.0, 0.81 * model.rest[vertex].z / -move.z) : 1;
      EXPECT_LT(norm(made[vertex] - model.rest[vertex] - fraction * move), 1e-14);
    }
  }
}

// The judge is continuous collision detection, on each straight round.
TEST(DivisionPlanes, LetNoSurfacePassAnother) {
  for (const bool is_carried : {false, true}) {
    for (const FilterScope scope : {FilterScope::points, FilterScope::objects, FilterScope::all}) {
      Model model = stack(ContactLaw::planes, 0.3 * range, is_carried);
      model.contact.final_rounds = 0;
      const Topology topology(model);
      BarrierContact contact(model, topology);
      Random random(3);
      Field from = model.rest;
      Detector detector(contact.surface(), range);
      Field first, last;
      std::vector<Impact> crossings;
      int cuts = 0;
      for (int move = 0; move < 150; ++move) {
        Field to = random.shaken(from, 0.1 * cell);
        for (Vec3& point : to) point.z -= 0.1 * cell * std::min(point.z / (4 * cell), 1.0);
        for (const Carrier& carrier : model.carriers) carrier.carry(to);
        contact.begin_step(from, {});
        cuts += int(contact.filter_step(from, to, scope) < 1);
        contact.surface().gather(from, first);
        contact.surface().gather(to, last);
        detector.find_impacts(first, last, 0, crossings);
        ASSERT_TRUE(crossings.empty()) << move;
        from = to;
      }
      EXPECT_GT(cuts, 50);
    }
  }
}

TEST(DivisionPlanes, LetALongMoveThroughAndStopItAtAnObstacle) {
  Model model = stack(ContactLaw::planes, 0.3 * range, true);
  model.contact.colliders.push_back(
      {.shape = Collider::Shape::sphere, .center = {30 * cell, cell, cell}, .radius = cell});
  const Topology topology(model);
  BarrierContact contact(model, topology);
  const auto reached = [&](double distance, FilterScope scope) {
    Field to = moved(model.rest, distance, Field(model.rest.size(), {1, 0, 0}));
    contact.begin_step(model.rest, {});
    return distance * contact.filter_step(model.rest, to, scope);
  };
  for (const FilterScope scope : {FilterScope::points, FilterScope::objects, FilterScope::all}) {
    EXPECT_EQ(reached(20 * cell, scope), 20 * cell);
    EXPECT_NEAR(reached(40 * cell, scope), 27 * cell, 0.5 * cell);
    EXPECT_GT(contact.truncation(), 0.05);
  }
}

TEST(Cushions, PushBothSidesEquallyAndOppositely) {
  for (const ContactLaw law : {ContactLaw::planes, ContactLaw::coupled}) {
    Model model = stack(law, 0.5 * range, false, false);
    model.contact.colliders.clear();
    model.contact.friction = 0.4;
    model.contact.damping = 0.3;
    const Topology topology(model);
    BarrierContact contact(model, topology);
    for (unsigned seed = 0; seed < 40; ++seed) {
      const Field position = Random(seed).shaken(model.rest, 0.2 * range);
      Field gradient(position.size());
      contact.begin_step(model.rest, {});
      contact.evaluate(position, gradient);
      contact.update_lagged(position, gradient);
      const auto middle = gradient.begin() + model.bodies[0].vertices.end;
      const Vec3 on_lower = std::accumulate(gradient.begin(), middle, Vec3()),
                 on_upper = std::accumulate(middle, gradient.end(), Vec3());
      EXPECT_GT(on_lower.z, 0);
      EXPECT_LT(norm(on_lower + on_upper), 1e-14 * norm(on_lower));
    }
  }
}

// The laws as they are written, for a fixed normal: heights a of one side and b of the other.
double plane_energy(std::span<const double> a, std::span<const double> b) {
  const auto energy_at = [&](double plane) {
    double sum = 0;
    for (const double height : a) sum += std::pow(std::max(range - (height - plane), 0.0), 3);
    for (const double height : b) sum += std::pow(std::max(range - (plane - height), 0.0), 3);
    return sum / (3 * range * range);
  };
  double low = -4 * range, high = 4 * range;
  for (int round = 0; round < 200; ++round) {
    const double third = (high - low) / 3;
    energy_at(low + third) < energy_at(high - third) ? high -= third : low += third;
  }
  return energy_at(low);
}

double coupled_energy(std::span<const double> a, std::span<const double> b) {
  const double sharpness = 10 / range;
  double lower = 0, upper = 0;
  for (const double height : a) lower += std::exp(-sharpness * height);
  for (const double height : b) upper += std::exp(sharpness * height);
  return std::pow(std::max(range + (std::log(lower) + std::log(upper)) / sharpness, 0.0), 3) /
         (3 * range * range);
}

TEST(Cushions, GiveTheGradientsOfTheirEnergies) {
  for (const ContactLaw law : {ContactLaw::planes, ContactLaw::coupled}) {
    const Model model = stack(law, 0.4 * range, false, false);
    const Topology topology(model);
    BarrierContact contact(model, topology);
    const Field position = Random().shaken(model.rest, 0.15 * range);
    Field gradient(position.size()), points;
    contact.begin_step(position, {});
    contact.update_lagged(position, gradient);
    contact.surface().gather(position, points);
    int tested = 0;
    for (std::size_t index = 0; index < contact.active_pairs().size(); ++index) {
      const auto& [pair, apart] = contact.active_pairs()[index];
      if (pair.kind == Pair::Kind::vertex_wall) continue;
      const Constraint& constraint = contact.constraints()[index];
      const double scale = contact.scales().barrier_of(pair).force,
                   force = -constraint.pressing(constraint.gap).slope;
      const std::size_t split = pair.kind == Pair::Kind::edge_edge ? 2 : 1;
      for (int corner = 0; corner < 4; ++corner) {
        double slope = 0;
        for (const double step : {1e-6 * range, -1e-6 * range}) {
          std::array<double, 4> heights{};
          for (int i = 0; i < 4; ++i) heights[i] = dot(apart.normal, points[pair.points[i]]);
          const double base = std::ranges::min(std::span(heights).first(split));
          for (double& height : heights) height -= base;
          heights[corner] += step;
          const auto energy = law == ContactLaw::planes ? plane_energy : coupled_energy;
          slope +=
              scale * energy(std::span(heights).first(split), std::span(heights).subspan(split)) / (2 * step);
        }
        EXPECT_NEAR(-force * contact.pressing_weights(index)[corner], slope, 1e-6 * scale);
      }
      ++tested;
    }
    EXPECT_GT(tested, 20);
  }
}

TEST(Cushions, DampOnlyWhatCloses) {
  const Barrier cubic{.range = 2, .force = 3, .power = 3, .damping = 0.5, .damped_below = 1.5};
  EXPECT_DOUBLE_EQ(cubic.at(1.75).slope, -3 * 0.125 * 0.125);
  EXPECT_DOUBLE_EQ(cubic.at(1).slope, -3 * 0.5 * 0.5 - 0.5 * 3 / 2 * 0.5);
  for (const std::uint8_t power : {2, 3}) {
    Barrier law = cubic;
    law.power = power;
    for (const double gap : {-1.0, 0.7, 1.8}) {
      const Slopes<double> slopes = slopes_of([&](const auto& at) { return law.energy(at); }, gap);
      EXPECT_NEAR(law.at(gap).slope, slopes.first, 1e-13);
      EXPECT_NEAR(law.at(gap).curvature, slopes.second, 1e-13);
    }
  }
}

}  // namespace
}  // namespace lissom::testing
