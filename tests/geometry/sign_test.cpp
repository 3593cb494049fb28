// Inside and outside, where rays graze and where surfaces leak.
#include <gtest/gtest.h>

#include <map>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/closure.hpp"
#include "lissom/geometry/inside.hpp"
#include "lissom/geometry/surface.hpp"
#include "support/lathe.hpp"
#include "support/random.hpp"

namespace lissom::testing {
namespace {

// The reference works on a lattice. Coordinates stay under 2^39, so determinants fit in 128 bits.
using Wide = __int128;
using Site = Vector3<Wide>;
constexpr double cup_scale = 0x1p35;

int sign(Wide value) { return int(value > 0) - int(value < 0); }

Wide rounded(double value, Wide step = 1) { return std::llround(value / double(step)) * step; }

Site site_near(const Vec3& point, Wide step = 1) {
  return {rounded(point.x, step), rounded(point.y, step), rounded(point.z, step)};
}

/// Counts crossings on the way to `end`. It has no rule for ties: if the way grazes anything, it has no
/// answer.
std::optional<Location> locate_by(const Site& point, const Site& end, std::span<const Site> sites,
                                  std::span<const Triangle> triangles) {
  const Site way = end - point;
  bool is_odd = false;
  for (const auto& [i, j, k] : triangles) {
    const Site a = sites[i] - point, b = sites[j] - point, c = sites[k] - point;
    const int sides[]{sign(dot(way, cross(a, b))), sign(dot(way, cross(b, c))), sign(dot(way, cross(c, a)))};
    if (std::ranges::min(sides) < 0 && std::ranges::max(sides) > 0) continue;
    const int facing = sign(sides[0] + sides[1] + sides[2]), height = sign(dot(a, cross(b, c)));
    if (facing == 0) return {};
    if (height == 0) return Location::boundary;
    if (height != facing) continue;
    if (std::ranges::count(sides, 0) > 0) return {};
    is_odd = !is_odd;
  }
  return is_odd ? Location::inside : Location::outside;
}

/// A point on a line through a vertex or an edge: along our own ray, another axis, an edge, or any way.
Site planted(std::span<const Site> sites, const Triangle& face, Random& random) {
  const int corner = random.below(3);
  const Site from = sites[face[corner]], edge = sites[face[(corner + 1) % 3]] - from;
  const Site sixteenth{edge.x / 16, edge.y / 16, edge.z / 16};
  Site point = from + Wide(random.below(2) * random.below(16)) * sixteenth;
  const Wide length =
      rounded(random.between(-1, 1) * cup_scale * (random.below(4) > 0 ? 1 : random.magnitude(-11, 0)));
  switch (random.below(6)) {
    case 0: point[random.below(2)] += length; break;
    case 1: point += Wide(random.below(33) - 16) * sixteenth; break;
    case 2: point += (length / 8) * site_near(8 * random.vector()); break;
    default: point.z += length;
  }
  if (random.below(4) == 0) point += site_near(random.vector());
  return point;
}

void expect_right_signs(int poses, int points_a_pose) {
  const Mesh rest = cup();
  Random random(5);
  std::map<Location, int> seen;
  for (int pose = 0; pose < poses; ++pose) {
    // Upright, the cup's walls lie along the ray. Far from the origin, a lattice step is the last bit.
    const Mat3 turn = pose % 5 == 0 ? rotation({0, 0, 1}, 0.1 * pose) : random.turn();
    const Vec3 shift = cup_scale * random.vector(), origin = (pose % 2) * Vec3{0x1.8p52, -0x1.8p52, 0x1.8p52};
    const auto placed = [&](const Site& site) {
      return 0x1p-40 * (origin + Vec3{double(site.x), double(site.y), double(site.z)});
    };
    std::vector<Site> sites;
    Field vertices;
    for (const Vec3& vertex : rest.vertices) {
      sites.push_back(site_near(cup_scale * (turn * vertex) + shift, 16));
      vertices.push_back(placed(sites.back()));
    }
    const Enclosure enclosure(vertices, rest.triangles);
    for (int i = 0; i < points_a_pose; ++i) {
      const Site point = planted(sites, rest.triangles[random.below(int(rest.triangles.size()))], random);
      std::optional<Location> truth;
      while (!truth)
        truth = locate_by(point, point + site_near(cup_scale * random.vector()), sites, rest.triangles);
      ASSERT_EQ(enclosure.locate(placed(point)), *truth) << "pose " << pose << ", point " << i;
      ++seen[*truth];
    }
  }
  for (const Location location : {Location::inside, Location::boundary, Location::outside})
    EXPECT_GT(seen[location], poses * points_a_pose / 20);
}

TEST(Sign, IsRightAlongRaysThroughAMovingCup) { expect_right_signs(20, 1000); }

TEST(SignFull, IsRightAtAMillionPointsAlongRaysThroughAMovingCup) { expect_right_signs(200, 5000); }

Mesh box_surface(const Vec3& size, Index cells) {
  const Mesh solid = make_box(size, {cells, cells, cells});
  return {solid.vertices, {}, boundary_faces(solid.tets, Index(solid.vertices.size()))};
}

Mesh without_lid(Mesh mesh) {
  const double top = bounds_of(mesh.vertices).max.z;
  std::erase_if(mesh.triangles, [&](const Triangle& face) {
    return std::ranges::all_of(face, [&](Index corner) { return mesh.vertices[corner].z == top; });
  });
  return mesh;
}

TEST(Winding, LacksTheSolidAngleOfTheHole) {
  for (const Index cells : {1, 40}) {
    const Mesh open = without_lid(box_surface({2, 2, 2}, cells));
    const WindingNumber winding(open.vertices, open.triangles);
    Random random(1);
    for (int i = 0; i < 500; ++i) {
      const Vec3 at = Vec3{1, 1, 1} + 1.5 * random.vector();
      double lid = 0;
      for (const double x : {at.x, 2 - at.x}) {
        for (const double y : {at.y, 2 - at.y})
          lid += std::atan(x * y / ((2 - at.z) * norm({x, y, 2 - at.z})));
      }
      const bool is_within = largest_magnitude(at - Vec3{1, 1, 1}) < 1;
      ASSERT_NEAR(winding.at(at), double(is_within) - lid / (4 * std::numbers::pi), 0.01);
    }
  }
}

TEST(Winding, SignsALeakyGlobeOfAHundredThousandTriangles) {
  Mesh leaky = globe(160);
  Random random(2);
  std::erase_if(leaky.triangles, [&](const Triangle&) { return random.below(100) == 0; });
  ASSERT_GT(leaky.triangles.size(), 100'000);
  for (int winding = 0; winding < 2; ++winding) {
    const Enclosure enclosure(leaky.vertices, leaky.triangles);
    for (int i = 0; i < 2000; ++i) {
      const Vec3 point = 1.2 * random.vector();
      if (std::abs(norm(point) - 1) < 1e-3) continue;
      ASSERT_EQ(enclosure.locate(point), norm(point) < 1 ? Location::inside : Location::outside);
    }
    for (Triangle& face : leaky.triangles) std::swap(face[0], face[1]);
  }
}

TEST(Winding, SeesThroughAnInnerWall) {
  Mesh walled = box_surface({1, 1, 1}, 1);
  const auto corner = [&](const Vec3& at) {
    return Index(std::ranges::find(walled.vertices, at) - walled.vertices.begin());
  };
  walled.triangles.push_back({corner({0, 0, 0}), corner({1, 0, 0}), corner({1, 1, 1})});
  walled.triangles.push_back({corner({0, 0, 0}), corner({1, 1, 1}), corner({0, 1, 1})});
  ASSERT_EQ(count_edges(walled.triangles).open, 0);
  const Enclosure enclosure(walled.vertices, walled.triangles);
  EXPECT_EQ(enclosure.locate({0.4, 0.6, 0.2}), Location::inside);
  EXPECT_EQ(enclosure.locate({0.4, 0.6, 0.9}), Location::inside);
  EXPECT_EQ(enclosure.locate({0.4, 0.6, -1}), Location::outside);
}

TEST(Closure, TellsALeakFromAnOpening) {
  const auto closure = [](const Mesh& mesh) { return closure_of(mesh.vertices, mesh.triangles); };
  Mesh cube = box_surface({1, 1, 1}, 1);
  EXPECT_EQ(closure(cube), Closure::closed);
  EXPECT_EQ(closure(without_lid(cube)), Closure::vessel);
  cube.triangles.pop_back();
  EXPECT_EQ(closure(cube), Closure::leaky);
  cube.triangles.resize(1);
  EXPECT_EQ(closure(cube), Closure::sheet);
  EXPECT_EQ(closure(globe(20, 0.99)), Closure::leaky);
  EXPECT_EQ(closure(globe(20, 0.9)), Closure::vessel);
  EXPECT_EQ(closure(globe(20, 0.3)), Closure::sheet);
  EXPECT_EQ(closure(lathe({{1, 0}, {1, 100}, {1, 200}}, 12)), Closure::vessel);
}

}  // namespace
}  // namespace lissom::testing
