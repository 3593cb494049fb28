// Rigid bodies and regions, drives and sensors, from their keys to the model.
#include "lissom/model/state.hpp"
#include "scenes.hpp"
#include "support/near.hpp"

namespace lissom::testing {
namespace {

using Rigids = SceneTest;
using Kind = Sensor::Source::Kind;

const std::string block = R"(bodies:
  - {name: block, kind: rigid, mesh: {box: {size: [1, 2, 3]}}, material: {density: 1000}}
solver: {dt: 0.01}
simulation: {steps: 10}
)";

/// A soft cube of 27 vertices between two rigid ones of 8.
const std::string gripper = R"(bodies:
  - {name: left, kind: rigid, mesh: {box: {size: [1, 1, 1]}}, translate: [-2, 0, 0], mass: 500}
  - {name: pad, order: 1, mesh: {box: {size: [1, 1, 1], cells: [2, 2, 2]}}, material: {young: 1e6, poisson: 0.3, density: 1000}}
  - {name: right, kind: rigid, mesh: {box: {size: [1, 1, 1]}}, translate: [2, 0, 0], mass: 500}
selectors:
  back: {body: pad, box: {min: [0, 0, 0], max: [0, 1, 1]}}
  top: {box: {min: [0, 0, 1], max: [1, 1, 1]}}
  pivot: {body: left, points: [[-5, 0, 0], [-5, 1, 0]]}
  slide: {body: left}
contact: {colliders: [{name: floor, offset: -1}, {name: ball, kind: sphere, center: [0, 0, 9], motion: {translate: [0, 0, 1]}}]}
solver: {dt: 0.01}
simulation: {steps: 10}
)";

MassMoments moments_of(const Scene& scene) {
  const Index first = scene.model.rigids.at(0).first_control;
  return point_moments(scene.model.rest, scene.model.mass,
                       std::array{first, first + 1, first + 2, first + 3});
}

TEST_F(Rigids, TakeTheirMassFromTheShapeAsPlaced) {
  const Scene scene = load(block, {"bodies.0.scale=2", "bodies.0.rotate={axis: [0, 0, 1], degrees: 90}"});
  EXPECT_THAT(scene.notes, IsEmpty());
  EXPECT_THAT(scene.warnings, IsEmpty());
  const MassMoments moments = moments_of(scene);
  EXPECT_NEAR(moments.mass, 48000, 1e-8);
  EXPECT_TRUE(is_near(moments.center, {-2, 1, 3}));
  EXPECT_TRUE(
      is_near(moments.inertia(), 4000.0 * Mat3{{4 + 36, 0, 0}, {0, 16 + 36, 0}, {0, 0, 4 + 16}}, 1e-7));
  scratch.write("two.msh", two_tets);
  EXPECT_NEAR(moments_of(load(block, {"bodies.0.mesh=two.msh"})).mass, 1000 * (1.0 / 6 + 1.0 / 3), 1e-9);
}

TEST_F(Rigids, TakeAUrdfsInertiaInTheMeshsAxes) {
  const Scene scene =
      load(block, {"bodies.0.material=null", "bodies.0.mass=5", "bodies.0.center_of_mass=[1, 0, 2]",
                   "bodies.0.inertia=[4, 0.1, 0.2, 5, 0.3, 6]", "bodies.0.scale=2",
                   "bodies.0.rotate={axis: [0, 0, 1], degrees: 90}", "bodies.0.translate=[10, 0, 0]"});
  const MassMoments moments = moments_of(scene);
  EXPECT_NEAR(moments.mass, 5, 1e-12);
  EXPECT_TRUE(is_near(moments.center, {10, 1, 2}));
  EXPECT_TRUE(is_near(moments.inertia(), {{5, -0.1, -0.3}, {-0.1, 4, 0.2}, {-0.3, 0.2, 6}}));
  EXPECT_THAT(refusal(block, {"bodies.0.inertia=[1, 1, 3]"}),
              HasSubstr("no mass has the principal moments (1, 1, 3)"));
  EXPECT_THAT(refusal(block, {"bodies.0.inertia=[4, 5, 6, 0, 0, 0]"}), HasSubstr("the order is ixx, ixy"));
  EXPECT_THAT(refusal(block, {"bodies.0.inertia=[1, 1, 1, 1]"}), HasSubstr("a list of 4"));
  EXPECT_THAT(load(block, {"bodies.0.inertia=[1e9, 1e9, 1e9]"}).notes,
              ElementsAre(HasSubstr("check its units")));
  EXPECT_THAT(refusal(block, {"bodies.0.material=null"}), HasSubstr("needs a 'mass', or"));
}

TEST_F(Rigids, FillALeakyMeshAndAreAShellOnAnOpenOne) {
  scratch.write("leaky.stl", box_stl({0, 0, 0}, {1, 2, 3}, 11));
  const Scene leaky = load(block, {"bodies.0.mesh=leaky.stl"});
  EXPECT_NEAR(moments_of(leaky).mass, 6000, 1e-9);
  EXPECT_THAT(leaky.notes, ElementsAre(HasSubstr("3 open edges")));

  scratch.write("plate.stl", stl_of({{0, 0, 0}, {2, 0, 0}, {2, 1, 0}, {0, 1, 0}}, {{0, 1, 2}, {0, 2, 3}}));
  EXPECT_THAT(refusal(block, {"bodies.0.mesh=plate.stl"}),
              AllOf(HasSubstr("4 open edges"), HasSubstr("give it a 'mass'")));
  const Scene plate = load(block, {"bodies.0.mesh=plate.stl", "bodies.0.mass=12"});
  EXPECT_TRUE(is_near(moments_of(plate).inertia(), {{1, 0, 0}, {0, 4, 0}, {0, 0, 5}}, 1e-5));
  EXPECT_THAT(plate.notes,
              ElementsAre(HasSubstr("thin shell"), HasSubstr("density has no effect beside a mass")));
}

TEST_F(Rigids, FillALeakyMeshThatIsGivenInPlace) {
  // The unit tet, less a small triangle at its right-angled corner.
  const std::string mesh =
      "bodies.0.mesh={vertices: [[0,0,0], [1,0,0], [0,1,0], [0,0,1], [0.01,0,0], [0,0.01,0], [0,0,0.01]], "
      "elements: [[1,2,3], [4,2,1], [4,5,2], [5,3,2], [5,6,3], [6,1,3], [6,4,1], [0,5,4], [0,6,5]]}";
  const Scene leaky = load(block, {mesh});
  EXPECT_NEAR(moments_of(leaky).mass, 1000.0 / 6, 1e-9);
  EXPECT_THAT(leaky.notes, ElementsAre(HasSubstr("of bodies.block.mesh is not closed (3 open edges)")));
}

TEST_F(Rigids, NoteElasticKeysAndDoubtMillimetres) {
  EXPECT_THAT(load(block, {"bodies.0.material.young=1e9"}).notes,
              ElementsAre(HasSubstr("young has no effect on a rigid body")));
  for (const char* mass : {"bodies.0.material.density=1200", "bodies.0.mass=0.03"}) {
    const Scene scene = load(block, {"bodies.0.scale=20", mass});
    ASSERT_EQ(scene.warnings.size(), 1);
    EXPECT_THAT(scene.warnings[0].message, HasSubstr("scale: 0.001"));
  }
}

TEST_F(Rigids, StartWithTheirSpin) {
  const Scene scene = load(block, {"bodies.0.velocity=[0, 0, 1]", "bodies.0.angular_velocity=[0, 0, 2]"});
  EXPECT_TRUE(is_near(initial_state(scene.model).velocity[0], {2, -1, 1}));
}

TEST_F(Rigids, AreMarkedHeldAndLoadedAnywhere) {
  const Scene scene =
      load(gripper, {"dirichlet=[{selector: pivot}]", "loads=[{body: right, force: [1, 0, 0]}]"});
  const Model& model = scene.model;
  EXPECT_EQ(model.body_vertex_count(), 10 + 27 + 8);
  ASSERT_THAT(model.fixtures[0].vertices, ElementsAre(8, 9));
  EXPECT_TRUE(is_near(model.rest[9], {-5, 1, 0}));
  EXPECT_THAT(scene.selections[3].vertices, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  for (const Index vertex : scene.selections[0].vertices) EXPECT_EQ(model.rest[vertex].x, 0);
  ASSERT_EQ(model.point_loads[0].vertices.size(), 1);
  EXPECT_TRUE(is_near(model.rest[model.point_loads[0].vertices[0]], {2.5, 0.5, 0.5}));
  EXPECT_THAT(refusal(gripper, {"selectors.pivot.body=pad"}), HasSubstr("'pad' is not rigid"));
  EXPECT_THAT(refusal(gripper, {"selectors.pivot.body=null"}), HasSubstr("name it with the key 'body'"));
}

TEST_F(Rigids, CarrySoftVerticesButShareNone) {
  EXPECT_EQ(load(gripper, {"bodies.left.attach=[back, top]"}).model.rigids[0].embedded.size(), 10 + 15 + 1);
  const Scene region = load(gripper, {"rigid=[top]"});
  EXPECT_EQ(region.model.rigids[2].body, -1);
  EXPECT_EQ(region.model.rigids[2].embedded.size(), 9 + 1);
  EXPECT_THAT(refusal(gripper, {"bodies.left.attach=[back]", "rigid=[top]"}),
              HasSubstr("3 vertices of 'top' already move with 'left'"));
  EXPECT_THAT(refusal(gripper, {"bodies.right.attach=[slide]"}), HasSubstr("no vertex of a soft body"));
  EXPECT_THAT(refusal(gripper, {"rigid=[top]", "selectors.top.box.max.1=0"}),
              HasSubstr("3 vertices on a line"));
  EXPECT_THAT(refusal(gripper, {"rigid=[top, top]"}), HasSubstr("'top' is also a rigid region"));
  EXPECT_THAT(refusal(gripper, {"rigid=[tip]"}), HasSubstr("the nearest is 'top'"));
  EXPECT_EQ(load(diff_vbd_beam, {"selectors.end={box: {min: [0.4, 0, 0], max: [1, 1, 1]}}", "rigid=[end]"})
                .model.rigids.at(0)
                .name,
            "end");
}

TEST_F(Rigids, AreDrivenByName) {
  const std::string driven =
      gripper + "drives: [{body: right, mirror: left, direction: [-2, 0, 0], distance: t/2, max_force: 5}]\n";
  const Model model = load(driven).model;
  const Batch& drive = model.batches.at(0);
  EXPECT_EQ(drive.name, "right_drive");
  EXPECT_EQ(drive.vertices, (std::vector{model.rigids[1].center(), model.rigids[0].center()}));
  EXPECT_EQ(drive.constants, (std::vector<double>{-1, 0, 0}));
  EXPECT_EQ(drive.formulas[0](3), 1.5);
  EXPECT_THAT(refusal(driven, {"drives.0.body=pad"}), HasSubstr("'pad' is a soft body"));
  EXPECT_THAT(refusal(driven, {"drives.0.mirror=right"}), HasSubstr("the driven body itself"));
  EXPECT_THAT(refusal(driven, {"drives.0.max_force=-5"}), HasSubstr("'-5' is out of range"));
}

TEST_F(Rigids, AreSensedFromWhatMoves) {
  const Sensor wrist = load(gripper, {"sensors=[{name: wrist, sum: [left, right]}]"}).model.sensors.at(0);
  EXPECT_TRUE(is_near(wrist.point, {0.5, 0.5, 0.5}));
  EXPECT_EQ(wrist.mount.value_or(Sensor::Source{}).kind, Kind::rigid);

  // The ball starts 1 above its rest shape, so the middle of the two is 5 up, and 4 in that shape.
  const Sensor both =
      load(gripper, {"sensors=[{name: both, sum: [floor, ball]}]", "contact.colliders.floor.offset=0"})
          .model.sensors.at(0);
  EXPECT_EQ(both.mount.value_or(Sensor::Source{}).index, 1);
  EXPECT_TRUE(is_near(both.point, {0, 0, 4}));
  EXPECT_FALSE(load(gripper, {"sensors=[{name: scale, sum: [floor]}]"}).model.sensors.at(0).mount);
  EXPECT_TRUE(
      is_near(load(gripper, {"sensors=[{name: s, sum: [floor], on: right}]"}).model.sensors.at(0).point,
              {2.5, 0.5, 0.5}));
  EXPECT_THAT(refusal(gripper, {"sensors=[{name: s, sum: [pad]}]"}),
              HasSubstr("fixture, bond or joint 'pad'"));
  EXPECT_THAT(refusal(gripper, {"sensors=[{name: s, sum: [left, left]}]"}), HasSubstr("count twice"));
}

TEST_F(Rigids, ShareOneNamespaceWithAllReadOuts) {
  EXPECT_THAT(refusal(gripper, {"contact.colliders.0.name=left"}),
              AllOf(HasSubstr("'left' is also a rigid body"), HasSubstr("scene.yaml:2")));
  EXPECT_THAT(refusal(gripper, {"sensors=[{name: floor, sum: [left]}]"}),
              HasSubstr("'floor' is also a collider"));
  EXPECT_THAT(refusal(gripper, {"rigid=[top]", "dirichlet=[{selector: top}]"}),
              HasSubstr("'top' is also a rigid region"));
  EXPECT_EQ(load(block, {"bodies.0.name=plane", "contact.colliders=[{offset: -1}]"})
                .model.contact.colliders[0]
                .name,
            "plane_0");
}

}  // namespace
}  // namespace lissom::testing
