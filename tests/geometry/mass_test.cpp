#include "lissom/geometry/mass.hpp"

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/surface.hpp"
#include "support/near.hpp"

namespace lissom::testing {
namespace {

Mesh box_surface(const Vec3& size) {
  Mesh box = make_box(size, {2, 1, 3});
  box.triangles = boundary_faces(box.tets, Index(box.vertices.size()));
  return box;
}

TEST(Mass, OfABoxThatIsTurnedAndFarFromTheOrigin) {
  Mesh box = box_surface({1, 2, 3});
  const Mat3 turn = rotation(normalized({1, 2, -1}), 0.7);
  const Vec3 far{1e6, -2e6, 3e6};
  for (Vec3& point : box.vertices) point = turn * point + far;
  const MassMoments moments = solid_moments(box.vertices, box.triangles);
  EXPECT_NEAR(moments.mass, 6, 1e-8);
  EXPECT_TRUE(is_near(moments.center, turn * Vec3{0.5, 1, 1.5} + far, 1e-8));
  const Mat3 inertia = 6.0 / 12 * Mat3{{4 + 9, 0, 0}, {0, 1 + 9, 0}, {0, 0, 1 + 4}};
  EXPECT_TRUE(is_near(moments.inertia(), turn * inertia * transposed(turn), 1e-7));
  EXPECT_TRUE(is_near(MassMoments::spread_for(moments.inertia()), moments.spread));
}

TEST(Mass, OfACornerTetHasProductsOfInertia) {
  const MassMoments moments = solid_moments(Field{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, tet_faces);
  EXPECT_NEAR(moments.mass, 1.0 / 6, 1e-15);
  EXPECT_TRUE(is_near(moments.center, {0.25, 0.25, 0.25}));
  EXPECT_TRUE(is_near(moments.inertia(), 1.0 / 480 * Mat3{{6, 1, 1}, {1, 6, 1}, {1, 1, 6}}));
}

TEST(Mass, OfAHollowCubeIsFiveEighteenths) {
  const Mesh cube = box_surface({2, 2, 2});
  const MassMoments moments = shell_moments(cube.vertices, cube.triangles);
  EXPECT_NEAR(moments.mass, 24, 1e-12);
  EXPECT_TRUE(is_near(moments.inertia(), Mat3::diagonal(5.0 / 18 * 24 * 4)));
}

TEST(Mass, OfADumbbellIsItsReducedMass) {
  const MassMoments moments =
      point_moments(Field{{1, 0, 0}, {9, 9, 9}, {5, 0, 0}}, std::array{3.0, 7.0, 1.0}, std::array{0, 2});
  EXPECT_TRUE(is_near(moments.center, {2, 0, 0}));
  EXPECT_TRUE(is_near(moments.inertia(), 0.75 * 16 * Mat3{{}, {0, 1, 0}, {0, 0, 1}}));
}

}  // namespace
}  // namespace lissom::testing
