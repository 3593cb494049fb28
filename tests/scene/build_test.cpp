// Bodies, selectors, fixtures, loads and doubts on units.
#include <numeric>

#include "lissom/io/scene/warnings.hpp"
#include "scenes.hpp"

namespace lissom::testing {
namespace {

using Bodies = SceneTest;
using Selectors = SceneTest;
using Fixtures = SceneTest;
using Loads = SceneTest;
using Statics = SceneTest;
using Units = SceneTest;

const std::string linear = "bodies.0.order=1";  // so that only the given vertices are counted
const std::string twin =
    "bodies.1={name: twin, order: 1, mesh: {box: {size: [0.4, 0.1, 0.1], cells: [4, 1, 1]}}, translate: [0, "
    "0.5, 0], "
    "material: {young: 1e6, poisson: 0, density: 1000}}";
const std::string tip = "selectors.tip.box={min: [0.4, 0, 0], max: [1, 1, 1]}";

double total_mass(const Model& model) { return std::accumulate(model.mass.begin(), model.mass.end(), 0.0); }

TEST_F(Bodies, AreScaledThenRotatedThenTranslated) {
  const Model model =
      load(diff_vbd_beam, {"bodies.0.scale=10", "bodies.0.rotate={axis: [0, 0, 2], degrees: 90}",
                           "bodies.0.translate=[1, 2, 3]"})
          .model;
  EXPECT_LT(norm(model.rest.back() - Vec3{0, 6, 4}), 1e-14);  // from (0.4, 0.1, 0.1)
  EXPECT_NEAR(total_mass(model), 4000, 1e-9);
}

TEST_F(Bodies, TakeRegionsFromGroupsAndSelectors) {
  scratch.write("two.msh", two_tets);
  const Model grouped = load(beam, {"bodies.0.mesh.path=two.msh",
                                    "bodies.0.regions=[{group: far, material: {young: 2e6, density: 10}}]"})
                            .model;
  EXPECT_NEAR(total_mass(grouped), 1000.0 / 6 + 10.0 / 3, 1e-12);
  EXPECT_DOUBLE_EQ(grouped.material_of(0).mu, 4e5);
  EXPECT_DOUBLE_EQ(grouped.material_of(1).mu, 8e5);
  EXPECT_DOUBLE_EQ(grouped.material_of(1).poisson(), 0.25);

  const Scene boxed = load(beam, {"selectors.half.box={min: [0.2, 0, 0], max: [1, 1, 1]}",
                                  "selectors.end.box={min: [0.3, 0, 0], max: [1, 1, 1]}",
                                  "bodies.0.regions=[{selector: half, material: {density: 2000}}, {selector: "
                                  "end, material: {density: 5000}}]"});
  EXPECT_NEAR(total_mass(boxed.model), 1 + 1 + 2 + 5, 1e-12);
  EXPECT_THAT(boxed.notes, ElementsAre(HasSubstr("takes 6 tets")));

  EXPECT_THAT(refusal(beam, {"bodies.0.mesh=two.msh", "bodies.0.regions=[{group: fra, material: {}}]"}),
              HasSubstr("nearest is 'far'"));
  EXPECT_THAT(refusal(beam, {"bodies.0.mesh=two.msh", "bodies.0.regions=[{group: floor, material: {}}]"}),
              HasSubstr("has no tets"));
  EXPECT_THAT(refusal(beam, {"bodies.0.regions=[{selector: clamp, material: {}}]"}),
              HasSubstr("takes no tet"));
}

TEST_F(Selectors, PickTheSameVerticesAtEveryScale) {
  for (const double scale : {1e-4, 9e-4, 1e-3, 0.03, 0.1, 1.0, 7.7, 1e2, 3333.3, 1e4}) {
    for (const double offset : {0.0, -0.3, 100.1}) {
      const double low = offset * scale, high = (offset + 1) * scale, huge = 1e7 * scale;
      scratch.write("all.stl", box_stl({low, low, low}, {high, high, high}));
      scratch.write("face.stl", box_stl({-huge, -huge, -huge}, {low, huge, huge}));
      const Scene scene = load(
          diff_vbd_beam,
          {fmt::format("mesh.box={{size: [{0}, {0}, {0}], cells: [5, 5, 5]}}", scale),
           fmt::format("bodies.0.translate=[{0}, {0}, {0}]", low), "selectors.all=all.stl",
           "selectors.face=face.stl",
           fmt::format(
               "selectors.box.box={{min: [{0:.9g}, {0:.9g}, {0:.9g}], max: [{1:.9g}, {1:.9g}, {1:.9g}]}}",
               low, high),
           fmt::format("selectors.slab.box={{min: [-1e30, -1e30, -1e30], max: [{:.9g}, 1e30, 1e30]}}",
                       low + 0.6 * scale),
           fmt::format("selectors.short.box={{min: [-1e30, -1e30, -1e30], max: [{:.9g}, 1e30, 1e30]}}",
                       low + 0.599 * scale),
           fmt::format("selectors.ball.sphere={{center: [{0}, {0}, {0}], radius: {1}}}", low, 0.4 * scale)});
      std::vector<std::size_t> counts;
      for (const Selection& selection : scene.selections) counts.push_back(selection.vertices.size());
      // The ball holds the grid points with i^2 + j^2 + k^2 <= 4: a cell's 8 corners and 3 more.
      EXPECT_THAT(counts, ElementsAre(216, 36, 216, 4 * 36, 3 * 36, 11)) << scale << " at " << offset;
    }
  }
}

TEST_F(Selectors, KeepToOneSideOfAThinBody) {
  const Scene scene =
      load(beam, {"bodies.0.mesh.box.size=[100, 100, 1e-5]", "selectors.clamp.box.max=[100, 100, 0]"});
  EXPECT_EQ(scene.selections[0].vertices.size(), 9 * 3);
}

TEST_F(Selectors, UseASurfaceOrItsBoundingBox) {
  // The tet x / 0.4 + y / 0.1 + z / 0.1 <= 1 holds the beam's edge along x and two more corners.
  scratch.write("tet.stl", stl_of({{0, 0, 0}, {0.4, 0, 0}, {0, 0.1, 0}, {0, 0, 0.1}},
                                  {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}));
  EXPECT_EQ(load(beam, {linear, "selectors.clamp.path=tet.stl"}).selections[0].vertices.size(), 7);
  EXPECT_EQ(load(beam, {linear, "selectors.clamp.path=tet.stl", "selector_classification.mode=aabb"})
                .selections[0]
                .vertices.size(),
            20);
  scratch.write("leaky.stl", box_stl({0, 0, 0}, {1, 1, 1}, 11));
  scratch.write("tight.stl", box_stl({0, 0, 0}, {1, 1, 1}, 12));
  const Scene leaky = load(beam, {"selectors.clamp.path=leaky.stl"});
  EXPECT_EQ(leaky.selections[0].vertices,
            load(beam, {"selectors.clamp.path=tight.stl"}).selections[0].vertices);
  EXPECT_THAT(leaky.notes, Contains(AllOf(HasSubstr("'leaky.stl' is not closed (3 open edges)"),
                                          HasSubstr("winding number"))));
  scratch.write("flat.stl", box_stl({0, 0, 0}, {1, 1, 1}, 1));
  EXPECT_THAT(refusal(beam, {"selectors.clamp.path=flat.stl"}), HasSubstr("'flat.stl' has 3 open edges"));
}

TEST_F(Selectors, ReachAllBodiesOrOne) {
  EXPECT_THAT(load(beam, {linear, twin}).selections[0].vertices, ElementsAre(0, 1, 2, 3, 20, 21, 22, 23));
  EXPECT_THAT(load(beam, {linear, twin, "selectors.clamp.body=twin"}).selections[0].vertices,
              ElementsAre(20, 21, 22, 23));
  scratch.write("two.msh", two_tets);
  EXPECT_THAT(load(beam, {linear, twin, "bodies.twin.mesh=two.msh", "selectors.clamp.group=seam"})
                  .selections[0]
                  .vertices,
              ElementsAre(21, 22, 23));
}

TEST_F(Selectors, MustPickSomething) {
  EXPECT_THAT(refusal(replaced(beam, "min: [0, 0, 0]", "min: [0, 0.5, 0]")),
              AllOf(HasSubstr(":9: selectors.clamp: it picks no vertex"),
                    HasSubstr("(0, 0.5, 0) to (0, 1, 1)"), HasSubstr("(0, 0, 0) to (0.4, 0.1, 0.1)")));
  EXPECT_THAT(refusal(beam, {"selectors.clamp.box.min.1=2"}), HasSubstr("above max (0, 1, 1) in y"));
  EXPECT_THAT(refusal(beam, {"selectors.clamp.group=left"}), HasSubstr("no mesh group 'left'"));
  EXPECT_THAT(refusal(beam, {"selectors.clamp.body=bar"}), HasSubstr("no body 'bar'"));
}

TEST_F(Fixtures, CarryTheirMotion) {
  const Fixture fixture =
      load(beam, {"dirichlet.0={selector: clamp, mode: velocity, components: [1, 2*t, null], until: 0.05, "
                  "rotate: {axis: [0, 3, 0], center: [1, 2, 3], degrees: 90*t}}"})
          .model.fixtures.at(0);
  EXPECT_TRUE(fixture.is_velocity);
  EXPECT_EQ(fixture.components[0].value()(3), 1);
  EXPECT_EQ(fixture.components[1].value()(3), 6);
  EXPECT_FALSE(fixture.components[2]);
  EXPECT_EQ(fixture.until, 0.05);
  EXPECT_EQ(fixture.rotation.value().axis, (Vec3{0, 1, 0}));
  EXPECT_EQ(fixture.rotation.value().center, (Vec3{1, 2, 3}));
  EXPECT_EQ(fixture.rotation.value().degrees(2), 180);
}

TEST_F(Fixtures, ShareVerticesOnlyWithoutConflict) {
  const std::string base = "selectors.base.box={min: [0, 0, 0], max: [1, 1, 0]}";
  EXPECT_THAT(load(beam, {base, "dirichlet.0.components=[0, 0, null]",
                          "dirichlet.1={selector: base, components: [null, null, t]}"})
                  .notes,
              IsEmpty());
  EXPECT_THAT(load(beam, {base, "dirichlet.1={selector: base, mode: velocity}"}).notes,
              ElementsAre(HasSubstr("hold 2 vertices alike")));
  for (const char* differs :
       {"components: [0, 0, t]", "until: 0.05", "rotate: {axis: [1, 0, 0], degrees: t}"}) {
    EXPECT_THAT(refusal(beam, {base, fmt::format("dirichlet.1={{selector: base, {}}}", differs)}),
                HasSubstr("share 2 vertices"))
        << differs;
  }
  EXPECT_THAT(refusal(beam, {base, "dirichlet.0.components.0=1",
                             "dirichlet.1={selector: base, mode: velocity, components: [1, 0, 0]}"}),
              HasSubstr("their x axis"));
  EXPECT_THAT(refusal(beam, {"dirichlet.1.selector=clamp"}), HasSubstr("already has a fixture"));
  EXPECT_THAT(refusal(beam, {"dirichlet.0.components=[null, null, null]"}), HasSubstr("holds nothing"));
}

TEST_F(Loads, AreSharedByAreaOrByMass) {
  const Model model =
      load(beam, {linear, tip, twin,
                  "loads=[{selector: tip, body: beam, mass: 2}, {body: twin, force: [0, 0, -t]}]"})
          .model;
  EXPECT_THAT(model.point_loads[0].vertices, ElementsAre(16, 17, 18, 19));
  EXPECT_THAT(model.point_loads[0].shares,
              ::testing::Pointwise(::testing::DoubleEq(), {1.0 / 3, 1.0 / 6, 1.0 / 6, 1.0 / 3}));
  EXPECT_EQ(model.point_loads[0].mass, 2);
  Vec3 center;
  const PointLoad& force = model.point_loads[1];
  for (std::size_t i = 0; i < force.vertices.size(); ++i)
    center += force.shares[i] * model.rest[force.vertices[i]];
  EXPECT_LT(norm(center - Vec3{0.2, 0.55, 0.05}), 1e-14);
  EXPECT_THAT(refusal(beam, {"loads=[{mass: 1}]"}), HasSubstr("needs a selector or a body"));
  EXPECT_THAT(refusal(beam, {"loads=[{body: beam}]"}), HasSubstr("needs a mass, a force or a pressure"));
}

TEST_F(Loads, PressOnTheFacesThatArePicked) {
  const auto area = [&](const Texts& overrides) {
    const Model model = load(beam, overrides).model;
    Vec3 sum;
    for (std::size_t i = 0; i < model.batches.at(0).element_count(); ++i) {
      const std::span<const Index> face = model.batches[0].element(i);
      sum += area_vector(model.rest, {face[0], face[1], face[2]});
    }
    return sum;
  };
  EXPECT_EQ(load(beam, {twin, "loads=[{body: twin, pressure: 1}]"}).model.batches[0].element_count(), 36);
  EXPECT_LT(norm(area({tip, twin, "loads=[{body: twin, selector: tip, pressure: 1}]"}) - Vec3{0.01, 0, 0}),
            1e-15);

  // The group's corners also span the face x = 0, which is not one of its triangles.
  scratch.write("two.msh", two_tets);
  const std::string press = "loads=[{selector: clamp, pressure: 1}]";
  EXPECT_EQ(area({twin, "bodies.twin.mesh=two.msh", "selectors.clamp.group=floor", press}),
            (Vec3{0, -0.5, -0.5}));
  EXPECT_THAT(refusal(beam, {"bodies.0.mesh=two.msh", "selectors.clamp.group=seam", press}),
              HasSubstr("picks no boundary face"));
}

TEST_F(Statics, DefaultToOneUnitOfTime) {
  const Scene once = load(beam, {"simulation={static: true}", "solver=null"});
  EXPECT_EQ(once.run.steps, 1);
  EXPECT_EQ(once.solver.dt, 1);
  const Scene four =
      load(beam, {"simulation={static: true, steps: 4}", "solver=null", "bodies.0.material.damping=1"});
  EXPECT_EQ(four.solver.dt, 0.25);
  EXPECT_THAT(four.notes,
              ElementsAre(HasSubstr("damping has no effect in statics"), HasSubstr("nothing depends on t")));
  EXPECT_THAT(load(beam, {"simulation.static=true", "loads=[{body: beam, pressure: t}]"}).notes, IsEmpty());
  EXPECT_THAT(refusal(beam, {"solver=null"}), HasSubstr("solver.dt is missing"));
  EXPECT_THAT(refusal(beam, {"simulation=null"}), HasSubstr("simulation.steps is missing"));
}

Texts with_units(double scale, double gravity, double young, double density) {
  return {fmt::format("bodies.0.scale={}", scale), fmt::format("body_force.2={}", -gravity),
          "selectors.clamp.box.max=[0, 1e9, 1e9]",
          fmt::format("bodies.0.material={{young: {}, poisson: 0.3, density: {}}}", young, density)};
}

TEST_F(Units, ThatAgreeRaiseNoDoubt) {
  const Texts cases[] = {with_units(1, 9.81, 1e6, 1000),   with_units(1, 9.81, 2.1e11, 7850),
                         with_units(0.1, 9.81, 1e3, 1000), with_units(1, 9.81, 1e5, 20),
                         with_units(1e3, 9810, 1, 1e-9),   with_units(1e3, 9810, 2.1e5, 7.85e-9),
                         with_units(1e3, 9810, 1e3, 1e-6), with_units(1e3, 9.81e-3, 1, 1e-3),
                         with_units(100, 981, 1e7, 1),     with_units(1e3, 0, 1, 1e-9)};
  for (const Texts& overrides : cases) {
    EXPECT_TRUE(scene::unit_warnings(load(beam, overrides).model).empty()) << overrides.back();
  }
}

TEST_F(Units, ThatClashAreWarnedOf) {
  const std::pair<Texts, const char*> cases[] = {{with_units(500, 9.81, 1e6, 1000), "scale: 0.001"},
                                                 {with_units(1, 9.81, 2.5, 1100), "MPa"},
                                                 {with_units(1, 9.81, 210, 7850), "GPa"},
                                                 {with_units(1, 9.81, 2.1e5, 7850), "MPa"},
                                                 {with_units(1, 9.81, 2.1e11, 7.85), "g/cm^3"},
                                                 {with_units(1e3, 9.81, 1, 1e-9), "9810"},
                                                 {with_units(1e3, 9810, 1, 1000), "tonne/mm^3"},
                                                 {with_units(1, 50, 1e3, 1000), "own weight"},
                                                 {{twin, "bodies.twin.scale=1e-3"}, "different units"}};
  for (const auto& [overrides, advice] : cases) {
    const std::vector<Warning> warnings = load(beam, overrides).warnings;
    ASSERT_EQ(warnings.size(), 1) << advice;
    EXPECT_EQ(warnings[0].kind, "units");
    EXPECT_EQ(warnings[0].body, "beam");
    EXPECT_THAT(warnings[0].message, HasSubstr(advice));
  }
}

TEST_F(Units, ThatAreOnlyUnusualDoNotWarnARun) {
  const Scene loaded = load(beam, with_units(1, 9.81, 1e6, 1.1));
  EXPECT_THAT(loaded.warnings, IsEmpty());
  EXPECT_EQ(scene::unit_warnings(loaded.model).size(), 1);
}

}  // namespace
}  // namespace lissom::testing
