// A rigid body's mesh does not change its motion, so a finely meshed box must move as a plain one does.
#include "lissom/run/lean_model.hpp"

#include <gtest/gtest.h>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom {
namespace {

// A rigid lid, hinged along one lower edge and pushed at a point, falls on a soft block that comes after it.
Model lid_on_block(Index cells) {
  Model model{.contact = {.enabled = true}};
  Mesh lid = make_box({0.1, 0.1, 0.01}, {2, cells, 2}), block = make_box({0.03, 0.03, 0.03}, {2, 2, 2});
  lid.triangles = boundary_faces(lid.tets, Index(lid.vertices.size()));
  for (Vec3& vertex : block.vertices) vertex += Vec3{0.06, 0.03, -0.031};
  model.add_rigid_surface("lid", lid);
  model.add_solid("block", block, std::array{Material::from_young(1e4, 0.3, 1000)});
  model.add_rigid(0, {.mass = 0.1, .center = {0.05, 0.05, 0.005}, .spread = Mat3::diagonal(1e-4)});
  Fixture fixture{.components = {0.0, 0.0, 0.0}};
  model.fixtures = {fixture, fixture};
  for (Index vertex = 0; vertex < model.body_vertex_count(); ++vertex) {
    const Vec3& at = model.rest[vertex];
    if (at.x == 0 && at.z == 0) model.fixtures[0].vertices.push_back(vertex);
    if (at.z < -0.03) model.fixtures[1].vertices.push_back(vertex);
    if (norm(at - Vec3{0.05, 0.05, 0.01}) < 1e-9)
      model.point_loads.push_back({.vertices = {vertex}, .shares = {1}, .force = {0.0, 0.0, -0.5}});
  }
  return model;
}

TEST(LeanModel, MovesAFineRigidBodyAsAPlainOne) {
  const Model plain = lid_on_block(2), fine = lid_on_block(100);
  LeanModel lean(fine);
  EXPECT_LT(lean.model().vertex_count(), 50);
  const SolverOptions options{.dt = 0.01, .integrator = Integration::euler, .tolerance = 1e-6};
  Simulation first(plain, options), second(lean.model(), options);
  StepReport expected, report;
  State state = initial_state(fine);
  for (int step = 0; step < 8; ++step) {
    expected = first.step();
    report = second.step();
    lean.widen(report);
    const Field before = state.position;
    state = lean.widened(second.state());
    for (std::size_t i = 0; i < before.size(); ++i)
      ASSERT_LT(norm(before[i] + 0.01 * state.velocity[i] - state.position[i]), 1e-12);
  }
  const Pose pose = plain.pose_of(plain.rigids[0], first.state().position);
  EXPECT_GT(std::abs(pose.rotation.x.z), 0.01);
  for (const Index vertex : fine.rigids[0].embedded)
    EXPECT_LT(norm(state.position[vertex] - pose(fine.rest[vertex])), 1e-6);
  for (int fixture = 0; fixture < 2; ++fixture)
    EXPECT_LT(norm(report.reactions[fixture].force - expected.reactions[fixture].force), 1e-3);
  for (Index i = 0; i < 27; ++i) {
    EXPECT_NEAR(report.fields.at("contact_pressure").at(fine.bodies[1].vertices.begin + i),
                expected.fields.at("contact_pressure").at(plain.bodies[1].vertices.begin + i), 5);
  }
}

TEST(LeanModel, IsTheWholeWhereNoVertexIsIdle) {
  Model model;
  model.add_solid("block", make_box({1, 1, 1}, {2, 2, 2}), std::array{Material::from_young(1e4, 0.3, 1000)});
  EXPECT_EQ(&LeanModel(model).model(), &model);
}

}  // namespace
}  // namespace lissom
