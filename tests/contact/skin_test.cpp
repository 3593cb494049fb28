// The skins of films and of hard meshes, on prescribed positions.
#include <gtest/gtest.h>

#include "contact/detection_scenes.hpp"
#include "lissom/contact/barrier_contact.hpp"
#include "lissom/geometry/sheet.hpp"
#include "lissom/geometry/surface.hpp"
#include "support/lathe.hpp"
#include "support/random.hpp"

namespace lissom::testing {
namespace {

using Shape = Collider::Shape;
constexpr double range = 1e-3;

Mesh sheet_at(const Vec3& corner, double side, Index cells) {
  Mesh mesh = make_sheet({side, side}, {cells, cells});
  for (Vec3& vertex : mesh.vertices) vertex += corner;
  return mesh;
}

Model with_film(Model model, const Mesh& mesh, double thickness) {
  model.add_film("film", mesh, {1e6, 0.3, 1000, thickness});
  model.contact.range = range;
  return model;
}

Mesh joined(Mesh first, const Mesh& second) {
  const auto count = Index(first.vertices.size());
  first.vertices.insert(first.vertices.end(), second.vertices.begin(), second.vertices.end());
  for (const auto& [a, b, c] : second.triangles) first.triangles.push_back({a + count, b + count, c + count});
  return first;
}

/// The fraction of the move that may be made before any gap is gone.
double first_impact(const DetectionScene& scene, const Field& from, const Field& to) {
  std::vector<Impact> impacts;
  Detector(scene.surface, range).find_impacts(from, to, 0, impacts);
  return impacts.empty() ? 1 : std::ranges::min(impacts, {}, &Impact::time).time;
}

/// The barrier's force on all vertices, with the model moved as one.
Vec3 force_on(const Model& model, const Vec3& shift = {}) {
  const Topology topology(model);
  Field position = model.rest, gradient(position.size());
  for (Vec3& vertex : position) vertex += shift;
  EXPECT_LT(BarrierContact(model, topology).evaluate(position, gradient), forever);
  return -std::accumulate(gradient.begin(), gradient.end(), Vec3());
}

double energy_at_rest(const Model& model) {
  const Topology topology(model);
  Field gradient(model.rest.size());
  return BarrierContact(model, topology).evaluate(model.rest, gradient);
}

TEST(FilmSkin, StopsHalfAThicknessFromEverything) {
  const Mesh below = box_at({0.2, 0.2, -1}, {0.5, 0.5, 1}, {1, 1, 1});
  const Mesh hull{below.vertices, {}, boundary_faces(below.tets, 8)};
  Model rigid;
  rigid.add_rigid_surface("rigid", hull);
  const std::vector<std::pair<Model, double>> others{
      {model_of({}, {{.shape = Shape::plane}}), 0},
      {model_of({}, {{.shape = Shape::sphere, .center = {0.3, 0.4, -0.1}, .radius = 0.1}}), 0},
      {model_of({}, {{.shape = Shape::hollow_sphere, .center = {0.5, 0.5, 100}, .radius = 100}}), 0.0025},
      {model_of({}, {{.shape = Shape::mesh, .mesh = hull}}), 0},
      {model_of({below}), 0},
      {with_film({}, sheet_at({0.1, 0.2, 0}, 0.5, 3), 0.06), 0.03},
      {rigid, 0}};
  for (const auto& [other, top] : others) {
    Model model = with_film(other, sheet_at({0, 0, 0.5}, 1, 2), 0.02);
    if (model.bodies[0].kind == Body::Kind::rigid)
      model.add_rigid(0, point_moments(hull.vertices, std::vector(8, 1.0), vertices_of(hull.triangles, 8)));
    const DetectionScene scene(model);
    const Field to = scene.shifted(Index(model.bodies.size()) - 1, {0, 0, -1});
    EXPECT_NEAR(first_impact(scene, scene.surface.rest, to), 0.5 - 0.01 - top, 1e-5);
  }
}

TEST(FilmSkin, KeepsAFoldedFilmsLayersAThicknessApart) {
  for (const double thickness : {0.003, 0.12}) {  // the cells are 0.05 wide
    const DetectionScene scene(with_film({}, make_sheet({2, 0.2}, {40, 4}), thickness));
    EXPECT_EQ(energy_at_rest(scene.model), 0);
    // Round a half circle, with the far end of the upper layer at the height `end`.
    const auto folded = [&](double end) {
      return scene.moved(scene.surface.rest, [&](const Vec3& at, Index) {
        const double angle = std::clamp((at.x - 0.8) / 0.1, 0.0, std::numbers::pi),
                     beyond = at.x - 0.8 - 0.1 * angle;
        return Vec3{0.1 * std::sin(angle) - std::abs(beyond), at.y,
                    at.x > 1.6 ? end : 0.1 * (1 - std::cos(angle))};
      });
    };
    EXPECT_NEAR(first_impact(scene, folded(0.2), folded(0)), 1 - thickness / 0.2, 1e-6);
  }
}

TEST(FilmSkin, KeepsApartLayersThatAreCloseAtRest) {
  const DetectionScene scene(
      with_film({}, joined(sheet_at({}, 1, 3), sheet_at({0.1, 0.05, 0.012}, 0.8, 4)), 0.01));
  EXPECT_EQ(energy_at_rest(scene.model), 0);
  EXPECT_NEAR(first_impact(scene, scene.surface.rest, scene.shifted(1, {0, 0, -0.01})), 0.2, 1e-6);
}

TEST(FilmSkin, LetsTheSidesOfACutLieTogether) {
  for (const double thickness : {1e-5, 0.3}) {
    Mesh cut = joined(sheet_at({}, 1, 4), sheet_at({1, 0, 0}, 1, 4));
    for (Vec3& vertex : cut.vertices) vertex = rotation(normalized({1, 2, 3}), 1) * vertex + Vec3{4, 0, 0};
    const DetectionScene scene(with_film({}, cut, thickness));
    ASSERT_EQ(scene.surface.objects.size(), 2);
    EXPECT_EQ(energy_at_rest(scene.model), 0);
    EXPECT_EQ(first_impact(scene, scene.surface.rest, scene.shifted(1, {0.01, 0.02, 0})), 1);
  }
}

TEST(FilmSkin, HasABarrierThatItsLoadsCompressButDoNotCrush) {
  const FilmMaterial plastic{0.8e9, 0.45, 950, 15e-6}, paper{3e9, 0, 800, 1e-4}, cloth{1e5, 0.3, 300, 5e-4};
  for (const FilmMaterial& material : {plastic, paper, cloth}) {
    for (const double load : {0.0, 5.0}) {
      Model model = model_of({}, {{.offset = -material.thickness / 2}});
      model.add_film("film", make_sheet({0.04, 0.08}, {8, 16}), material);
      model.point_loads.push_back({.vertices = {0}, .shares = {1}, .force = {0.0, 0.0, -load}});
      const double borne = load + 9.81 * std::accumulate(model.mass.begin(), model.mass.end(), 0.0);
      const auto force_at = [&](double fraction) {
        return force_on(model, {0, 0, fraction * contact_range(model)}).z;
      };
      EXPECT_LT(force_at(0.95), borne);      // on the whole film
      EXPECT_GT(force_at(0.1) / 64, borne);  // on one square of two vertices' area
    }
  }
}

Model block_on(Mesh hard) {
  Model model = model_of({box_at({-0.2, -0.2, 0}, {0.4, 0.4, 0.1}, {7, 7, 1})},
                         {{.shape = Shape::mesh, .mesh = std::move(hard)}});
  model.materials = {Material::from_young(1e5, 0.3, 1000)};
  model.contact.range = range;
  return model;
}

TEST(HardSurface, PushesAlikeAndStraightHoweverAFloorIsMeshed) {
  const Vec3 lift{0, 0, range / 2};
  const double force = force_on(block_on(sheet_at({-9, -1, 0}, 10, 1)), lift).z;
  EXPECT_GT(force, 0);
  // The block's vertices lie beside a diagonal, whichever way that runs.
  const Mesh slab = box_at({-0.5003, -0.5, -1}, {1, 1, 1}, {5, 5, 1});
  Mesh dented{slab.vertices, {}, boundary_faces(slab.tets, 72)};
  const Mesh box = dented;
  dented.vertices[28].z += 0.3;
  for (const Mesh& floor :
       {sheet_at({-0.5003, -0.5, 0}, 1, 1), sheet_at({-0.5003, -0.5, 0}, 1, 100), box, dented})
    EXPECT_LT(norm(force_on(block_on(floor), lift) - Vec3{0, 0, force}), 1e-9 * force);
}

// Over the inner corner of an L, and off the rim of a box, where the nearest point passes from face to face.
TEST(HardSurface, PushesWithTheGradientOfAContinuousEnergy) {
  Mesh angle = sheet_at({-1, -1, 0}, 2, 4);
  std::erase_if(angle.triangles, [&](const Triangle& face) {
    const Vec3 sum = angle.vertices[face[0]] + angle.vertices[face[1]] + angle.vertices[face[2]];
    return sum.x > 0 && sum.y > 0;
  });
  const Mesh slab = box_at({-1, -1, -1}, {1, 1, 1}, {1, 1, 1});
  const Mesh spike{{{0, 0, 0}, {0.01, 0, 0.2}, {0, 0.01, 0.2}, {-0.01, -0.01, 0.2}}, {{0, 1, 2, 3}}};
  for (const Mesh& hard : {angle, Mesh{slab.vertices, {}, boundary_faces(slab.tets, 8)}}) {
    Model model = model_of({spike}, {{.shape = Shape::mesh, .mesh = hard}});
    model.contact.range = range;
    model.contact.stiffness = 1;
    const Topology topology(model);
    BarrierContact contact(model, topology);
    const auto on_circle = [&](double radians, Field& gradient) {
      Field position = model.rest;
      position[0] = 0.5 * range * Vec3{std::cos(radians), std::sin(radians), 0.8};
      return std::pair(contact.evaluate(position, gradient), position[0]);
    };
    Field unused(4);
    for (int i = 0; i < 2000; ++i) {
      Field gradient(4);
      const double step = 2 * std::numbers::pi / 2000;
      on_circle((i + 0.5) * step, gradient);
      const auto [before, from] = on_circle(i * step, unused);
      const auto [after, to] = on_circle((i + 1) * step, unused);
      ASSERT_NEAR(after - before, dot(gradient[0], to - from), 1e-4 * before) << i;
    }
  }
}

Mesh dome(Index cells) {
  Mesh mesh = sheet_at({-0.3, -0.3, 0}, 0.6, cells);
  for (Vec3& vertex : mesh.vertices) vertex.z = -squared_norm(vertex) / 2;
  return mesh;
}

TEST(HardSurface, OfADomeStopsGrowingAndPushesAlike) {
  const Model coarse = block_on(dome(20));
  for (const Index cells : {60, 180}) {
    const DetectionScene fine(block_on(dome(cells)));
    EXPECT_LT(fine.surface.faces.size(), 2500);
    // The same force, at a gap that differs by under a third of the range.
    const double force = force_on(fine.model, {0, 0, 0.5 * range}).z;
    EXPECT_LT(force, force_on(coarse, {0, 0, 0.17 * range}).z);
    EXPECT_GT(force, force_on(coarse, {0, 0, 0.83 * range}).z);
  }
}

TEST(HardSurface, StopsATipBeforeItReachesTheTrueMesh) {
  const Mesh mesh = dome(90);
  const Mesh spike{{{0, 0, 0.1}, {0.01, 0, 0.2}, {0, 0.01, 0.2}, {0, 0, 0.2}}, {{0, 1, 2, 3}}};
  Model model = model_of({spike}, {{.shape = Shape::mesh, .mesh = mesh}});
  model.contact.range = range;
  const DetectionScene scene(model);
  ASSERT_LT(scene.surface.faces.size(), mesh.triangles.size() / 4);
  Random random(3);
  for (int i = 0; i < 100; ++i) {
    const Vec3 aim = mesh.vertices[random.below(int(mesh.vertices.size()))];
    const double time = first_impact(scene, scene.shifted(0, aim), scene.shifted(0, aim - Vec3{0, 0, 1}));
    EXPECT_LE(time, 0.1);
    EXPECT_GT(time, 0.1 - 0.45 * range);
  }
}

}  // namespace
}  // namespace lissom::testing
