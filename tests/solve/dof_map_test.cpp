#include <gtest/gtest.h>

#include "lissom/geometry/surface.hpp"
#include "lissom/sim/integrator.hpp"
#include "lissom/solve/potential.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

// A soft block with a rigid plate on its far end, and a rigid region in its middle.
Model block_with_rigids() {
  Model model = solid(make_box({3 * cell, cell, cell}, {3, 1, 1}), {material(Law::neo_hookean)});
  Mesh plate = make_box({0.2 * cell, 2 * cell, 3 * cell}, {1, 1, 1});
  plate.triangles = boundary_faces(plate.tets, 8);
  for (Vec3& vertex : plate.vertices) vertex.x += 3 * cell;
  const auto layer = [&](int index) {
    std::vector<Index> vertices;
    for (Index vertex = 0; vertex < model.bodies[0].vertices.end; ++vertex) {
      if (std::lround(model.rest[vertex].x / cell) == index) vertices.push_back(vertex);
    }
    return vertices;
  };
  model.add_rigid_surface("plate", plate);
  MassMoments moments = solid_moments(plate.vertices, plate.triangles);
  moments.mass *= 500;
  moments.spread = 500.0 * moments.spread;
  model.add_rigid(1, moments, layer(3));
  model.add_rigid_region("middle", layer(1));
  return model;
}

// A potential whose rigids are soft enough for differences to see the rest.
struct Problem {
  explicit Problem(Model made) : model(std::move(made)) {
    Integrator::euler(0.01).begin(state, state, loading_after(model, 0, state.travel, 0.01), potential);
    std::ranges::fill(potential.rigidity, 1e5);
    here = at(moved(model.rest, 1, direction(1)));
  }

  Iterate at(Field position) {
    Iterate iterate{std::move(position)};
    potential.evaluate(iterate);
    return iterate;
  }

  // A random move that the map allows.
  Field direction(unsigned seed) const {
    Field to = Random(seed).shaken(model.rest, 0.01 * cell);
    place_fixtures(model, unloaded(model), to);
    potential.dofs().prolong(to);
    return moved(to, -1, model.rest);
  }

  Model model;
  Topology topology{model};
  Potential potential{model, topology};
  State state = initial_state(model);
  Iterate here;
};

Model hinged(Model model) {
  const Index first = model.bodies[1].vertices.begin;
  model.fixtures.push_back({.name = "hinge", .vertices = {first, first + 1}, .components = {0.0, 0.0, 0.0}});
  model.fixtures.push_back({.name = "stop", .vertices = {first + 6}, .components = {0.0, {}, {}}});
  return model;
}

double dot(const Field& a, const Field& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                            [](const Vec3& one, const Vec3& other) { return lissom::dot(one, other); });
}

TEST(DofMap, TheCornersHaveTheBodysInertia) {
  const Model model = block_with_rigids();
  const Index first = model.rigids[0].first_control;
  const MassMoments moments =
      point_moments(model.rest, model.mass, std::array{first, first + 1, first + 2, first + 3});
  const double mass = 500 * 1.2 * std::pow(cell, 3), unit = mass * cell * cell / 12;
  EXPECT_NEAR(moments.mass, mass, 1e-12);
  EXPECT_LT(distance(moments.inertia(), unit * Mat3{{13, 0, 0}, {0, 9.04, 0}, {0, 0, 4.04}}), 1e-9 * unit);
}

TEST(DofMap, TheFoldedDerivativesAreThoseOfTheEnergy) {
  for (const Model& model : {block_with_rigids(), hinged(block_with_rigids())}) {
    Problem problem(model);
    const Field along = problem.direction(2), across = problem.direction(3);
    const double step = 1e-4;
    const Iterate ahead = problem.at(moved(problem.here.position, step, along));
    const Iterate behind = problem.at(moved(problem.here.position, -step, along));
    const double slope = dot(problem.here.gradient, along);
    EXPECT_NEAR((ahead.energy.total - behind.energy.total) / (2 * step), slope, 1e-6 * std::abs(slope));
    const BlockMatrix hessian = problem.potential.hessian(problem.here.position, Curvature::exact);
    const double curvature = dot(product(hessian, along), across);
    EXPECT_NEAR(dot(moved(ahead.gradient, -1, behind.gradient), across) / (2 * step), curvature,
                1e-6 * std::abs(curvature));
  }
}

TEST(DofMap, PlacingAndFoldingTwiceChangeNothing) {
  Problem problem(hinged(block_with_rigids()));
  Iterate again = problem.here;
  problem.potential.dofs().prolong(again.position);
  problem.potential.dofs().restrict(again.gradient);
  EXPECT_EQ(again.position, problem.here.position);
  EXPECT_LT(distance(again.gradient, problem.here.gradient), 1e-12 * length(again.gradient));
}

TEST(DofMap, ALinearTurnIsBentIntoARotation) {
  const Problem problem(block_with_rigids());
  Field to = problem.model.rest;
  for (Vec3& place : to) place += cross({0.1, -0.2, 0.3}, place);
  problem.potential.dofs().retract(problem.model.rest, to);
  for (const Rigid& rigid : problem.model.rigids) {
    const Mat3 turn = rigid.deformation(to);
    EXPECT_LT(distance(transposed(turn) * turn, Mat3::identity()), 1e-12);
    EXPECT_NEAR(turn(1, 0) - turn(0, 1), 0.6, 0.05);
  }
}

}  // namespace
}  // namespace lissom::testing
