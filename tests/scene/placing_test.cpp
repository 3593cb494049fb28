// Keys that find a place from the mesh, and notes on places that look mistaken.
#include "lissom/contact/scales.hpp"
#include "scenes.hpp"

namespace lissom::testing {
namespace {

using Placing = SceneTest;

/// A cube of one cell whose last corner is lower by `dip`, as at a rounded rim.
std::string dipped_cube(double dip) {
  return fmt::format(
      "bodies.0.mesh={{vertices: [[0,0,0], [1,0,0], [0,1,0], [1,1,0], [0,0,1], [1,0,1], [0,1,1], [1,1,{}]], "
      "elements: [[0,1,3,7], [0,3,2,7], [0,2,6,7], [0,6,4,7], [0,4,5,7], [0,5,1,7]]}}",
      1 - dip);
}

const std::string label = R"(bodies:
  - kind: film
    mesh: {sheet: {size: [0.06, 0.02], cells: [12, 2], radius: 0.03}}
    material: {young: 2.0e9, poisson: 0.3, density: 900, thickness: 1.0e-3}
selectors:
  hem: {side: -z}
solver: {dt: 0.01}
simulation: {steps: 1}
)";

const std::string dropped = R"(bodies:
  - name: block
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [1, 1, 1]}}
    material: {young: 1.0e9, poisson: 0.3, density: 1000}
contact:
  colliders: [{name: floor, offset: -0.8}]
body_force: [0, 0, -10]
solver: {dt: 0.001, integrator: euler}
simulation: {steps: 500}
)";

TEST_F(Placing, ASideIsTheFurthestFace) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const char sign : {'-', '+'}) {
      // The layers in z are a fortieth as thick as they are wide.
      const Scene scene = load(beam, {"bodies.0.mesh.box.cells=[4, 1, 40]",
                                      fmt::format("selectors.clamp={{side: {}{}}}", sign, "xyz"[axis])});
      const std::vector<Index>& picked = scene.selections[0].vertices;
      EXPECT_EQ(picked.size(), (std::array{3 * 81U, 9 * 81U, 9 * 3U}[axis]));
      for (const Index vertex : picked)
        EXPECT_NEAR(scene.model.rest[vertex][axis], sign == '-' ? 0 : axis == 0 ? 0.4 : 0.1, 1e-12);
    }
  }
  EXPECT_EQ(load(label).selections[0].vertices.size(), 13U);
  EXPECT_THAT(refusal(beam, {"selectors.clamp={side: top}"}), HasSubstr("+z"));
}

TEST_F(Placing, ASideIsOfItsBodyOrElseOfAll) {
  const std::string upper =
      "bodies.1={name: upper, kind: rigid, mass: 1, mesh: {box: {size: [1, 1, 1]}}, translate: [0, 0, 1]}";
  const Scene scene = load(beam, {upper, "selectors.all={side: +z}", "selectors.own={side: +z, body: beam}"});
  EXPECT_EQ(scene.selections[1].vertices.size(), 4U);
  EXPECT_EQ(scene.selections[2].vertices.size(), 9 * 3U);
}

TEST_F(Placing, ASideTakesInARoundedRimThatABoxMisses) {
  const std::string side = "selectors.clamp={side: +z}";
  const std::string box = "selectors.clamp={box: {min: [-1, -1, 1], max: [2, 2, 2]}}";
  EXPECT_THAT(load(beam, {dipped_cube(0.03), side, "bodies.0.order=1"}).selections[0].vertices,
              ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(load(beam, {dipped_cube(0.3), side, "bodies.0.order=1"}).selections[0].vertices,
              ElementsAre(4, 5, 6));
  EXPECT_THAT(
      load(beam, {dipped_cube(0.03), box}).notes,
      ElementsAre(AllOf(HasSubstr("selectors.clamp"), HasSubstr("a vertex that lies up to 0.03 off"))));
  EXPECT_THAT(load(beam, {dipped_cube(0.3), box}).notes, IsEmpty());
  EXPECT_THAT(load(beam, {dipped_cube(0.03), replaced(box, "-1, 1]", "-1, 0.9]")}).notes, IsEmpty());
}

TEST_F(Placing, ASheetIsWrappedFacingOutward) {
  const Model model = load(label).model;
  double furthest_turn = 0;
  for (const Vec3& point : model.rest) {
    EXPECT_NEAR(std::hypot(point.x, point.y), 0.03, 1e-15);
    furthest_turn = std::max(furthest_turn, std::atan2(point.y, point.x));
  }
  EXPECT_NEAR(furthest_turn, 2, 1e-12);
  EXPECT_NEAR(bounds_of(model.rest).max.z, 0.02, 1e-15);
  for (const Triangle& face : model.faces)
    EXPECT_GT(dot(area_vector(model.rest, face), model.rest[face[0]]), 0);
  EXPECT_THAT(refusal(label, {"bodies.0.mesh.sheet.radius=0.009"}), HasSubstr("its ends would meet"));
}

TEST_F(Placing, ATouchingPlaneLiesJustOutOfRange) {
  const std::string planes = "contact.colliders=[{touching: true}, {touching: true, normal: [0, 0, -2]}]";
  const Scene turned = load(dropped, {planes, "bodies.0.rotate={axis: [0, 1, 0], degrees: 45}"});
  const double reach = 0.1 / std::sqrt(2.0) + contact_range(turned.model);
  for (const Collider& plane : turned.model.contact.colliders) EXPECT_NEAR(plane.offset, -reach, 1e-15);
  EXPECT_THAT(turned.warnings, IsEmpty());
  const Scene thick = load(label, {planes});
  EXPECT_NEAR(thick.model.contact.colliders[0].offset, -0.5e-3 - contact_range(thick.model), 1e-15);
  EXPECT_THAT(refusal(dropped, {"contact.colliders.0.touching=true"}), HasSubstr("leave one of the two out"));
}

TEST_F(Placing, ABlowThatTheStepBluntsIsNoted) {
  EXPECT_THAT(load(dropped).notes,
              ElementsAre(AllOf(HasSubstr("'block' is due to strike 'floor' at a speed of 4."),
                                HasSubstr("crosses it in 0.0001"))));
  EXPECT_THAT(load(dropped, {"bodies.0.velocity=[0, 0, -3]"}).notes, ElementsAre(HasSubstr("a speed of 5.")));
  for (const Texts& harmless : {Texts{"solver.dt=5e-5", "simulation.steps=10000"},
                                {"solver.integrator=auto"},
                                {"simulation.steps=390"},
                                {"bodies.0.velocity=[0, 0, 3]"},
                                {"bodies.0.material.young=1e6"},
                                {"contact.colliders.0.offset=-0.01"},
                                {"body_force=[0, 0, 10]"},
                                {"selectors.top={side: +z}", "dirichlet=[{selector: top}]"}}) {
    EXPECT_THAT(load(dropped, harmless).notes, IsEmpty()) << harmless[0];
  }
}

}  // namespace
}  // namespace lissom::testing
