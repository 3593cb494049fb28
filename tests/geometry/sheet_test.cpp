#include "lissom/geometry/sheet.hpp"

#include <gtest/gtest.h>

#include <set>

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

TEST(Sheet, FillsItsRectangleAndFacesUp) {
  const Mesh mesh = make_sheet({0.3, 0.7}, {3, 5});
  EXPECT_EQ(mesh.vertices.size(), 24);
  EXPECT_EQ(bounds_of(mesh.vertices).min, Vec3());
  EXPECT_EQ(bounds_of(mesh.vertices).max, (Vec3{0.3, 0.7, 0}));
  std::set<std::pair<Index, Index>> edges;
  for (const Triangle& face : mesh.triangles) {
    EXPECT_NEAR(area_vector(mesh.vertices, face).z, 0.3 * 0.7 / 30, 1e-16);
    for (int i = 0; i < 3; ++i) edges.emplace(face[i], face[(i + 1) % 3]);
  }
  EXPECT_EQ(edges.size(), 90);
  EXPECT_EQ(std::ranges::count_if(edges,
                                  [&](const auto& edge) {
                                    return !edges.contains({edge.second, edge.first});
                                  }),
            16);
}

TEST(Sheet, IsItsOwnMirrorImageAcrossAnEvenCountOfCells) {
  std::set<std::set<Index>> faces, mirrored;
  for (const auto& [a, b, c] : make_sheet({1, 1}, {3, 4}).triangles) {
    const auto mirror = [](Index vertex) { return vertex / 5 * 5 + 4 - vertex % 5; };
    faces.insert({a, b, c});
    mirrored.insert({mirror(a), mirror(b), mirror(c)});
  }
  EXPECT_EQ(faces, mirrored);
}

}  // namespace
}  // namespace lissom
