#include "lissom/geometry/coarsen.hpp"

#include <gtest/gtest.h>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/cover.hpp"
#include "lissom/geometry/sheet.hpp"
#include "lissom/geometry/surface.hpp"
#include "support/lathe.hpp"
#include "support/random.hpp"

namespace lissom::testing {
namespace {

/// The farthest of all vertices and some random points of one surface from another, by trying every triangle.
double farthest(const Field& vertices, std::span<const Triangle> from, std::span<const Triangle> to) {
  Random random(1);
  Field points;
  for (const Index vertex : vertices_of(from, Index(vertices.size()))) points.push_back(vertices[vertex]);
  for (int i = 0; i < 1000; ++i) {
    const auto& [a, b, c] = from[random.below(int(from.size()))];
    const Vec3 on_edge = vertices[a] + random.between(0, 1) * (vertices[b] - vertices[a]);
    points.push_back(on_edge + (i % 2) * random.between(0, 1) * (vertices[c] - on_edge));
  }
  double most = 0;
  for (const Vec3& point : points) {
    double least = Bounds::far;
    for (const Triangle& face : to) least = std::min(least, distance_to(vertices, face, point));
    most = std::max(most, least);
  }
  return most;
}

TEST(Coarsen, LeavesTwelveTrianglesOfATurnedBoxInSinglePrecision) {
  Mesh box = make_box({1, 1, 0.2}, {9, 9, 9});
  box.triangles = boundary_faces(box.tets, Index(box.vertices.size()));
  for (Vec3& vertex : box.vertices) {
    vertex = rotation(normalized({1, 2, 3}), 1) * vertex;
    vertex = {std::ldexp(std::round(std::ldexp(vertex.x, 24)), -24), vertex.y, vertex.z};
  }
  const CoarseSurface coarse = coarsen(box.vertices, box.triangles, 1e-6);
  EXPECT_EQ(coarse.triangles.size(), 12);
  EXPECT_NEAR(enclosed_volume(box.vertices, coarse.triangles), 0.2, 1e-6);
}

TEST(Coarsen, HoldsEveryPointWithinItsSkin) {
  Mesh waves = make_sheet({1, 1}, {30, 30}), needle = make_sheet({1, 1}, {30, 30}), holed = globe(24);
  for (Vec3& vertex : waves.vertices) vertex.z = 0.05 * std::sin(7 * vertex.x) * std::sin(5 * vertex.y);
  needle.vertices[400].z = 0.011;
  holed.triangles.erase(holed.triangles.begin() + 1000);
  for (const Mesh& mesh : {waves, needle, cup(200), globe(32), holed}) {
    const CoarseSurface coarse = coarsen(mesh.vertices, mesh.triangles, 0.01);
    EXPECT_LT(coarse.triangles.size(), 0.6 * mesh.triangles.size());
    EXPECT_LE(coarse.skin, 0.01);
    EXPECT_LE(farthest(mesh.vertices, mesh.triangles, coarse.triangles), coarse.skin + 1e-15);
    // The other way round is not proved. The repair of starts leaves room for 1.45 tolerances.
    EXPECT_LE(farthest(mesh.vertices, coarse.triangles, mesh.triangles), 0.0145);
    EXPECT_EQ(count_edges(coarse.triangles).open > 0, count_edges(mesh.triangles).open > 0);
    EXPECT_EQ(count_edges(coarse.triangles).non_manifold, 0);
  }
}

TEST(Cover, SeesWhatLiesBetweenTheCorners) {
  // A bent square, split along either diagonal: they have the same corners, and their middles are 0.1 apart.
  const Field vertices{{0, 0, 0}, {1, 0, 0.1}, {1, 1, 0}, {0, 1, 0.1}};
  const std::vector<Triangle> valley{{0, 1, 2}, {0, 2, 3}}, ridge{{0, 1, 3}, {1, 2, 3}};
  const double depth = 0.1 / std::sqrt(1.02);
  EXPECT_FALSE(measure_cover(vertices, valley, ridge, 0.99 * depth).faults.empty());
  const Cover cover = measure_cover(vertices, valley, ridge, 1.05 * depth);
  EXPECT_TRUE(cover.faults.empty());
  EXPECT_GE(cover.distance, depth - 1e-15);
}

}  // namespace
}  // namespace lissom::testing
