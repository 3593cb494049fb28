#include <gtest/gtest.h>

#include <numbers>

#include "lissom/sim/simulation.hpp"
#include "support/energies.hpp"
#include "support/sheets.hpp"

namespace lissom::testing {
namespace {

constexpr FilmMaterial paper{.young = 3e9, .poisson = 0, .density = 800, .thickness = 1e-4};
constexpr double mass_per_area = paper.density * paper.thickness;

// A level strip along x, whose first cell is clamped.
Model cantilever(Grain grain, double length, const std::array<Index, 2>& cells,
                 const FilmMaterial& material = paper) {
  const double margin = length / cells[0];
  Mesh mesh = grained_sheet(grain, {length + margin, cells[1] * margin}, {cells[0] + 1, cells[1]});
  for (Vec3& point : mesh.vertices) point.x = std::abs(point.x - margin) < margin / 2 ? 0 : point.x - margin;
  Model model = film_model(mesh, material);
  model.contact.enabled = false;
  clamp_left(model);
  return model;
}

// The tip's drop over its reach, from theta'' = -gamma (1 - s) cos(theta): bisection on the moment at the
// clamp.
double master_curve(double gamma) {
  double low = 0, high = gamma / 2, drop = 0, reach = 0;
  for (int round = 0; round < 50; ++round) {
    constexpr int steps = 2000;
    double angle = 0, curvature = (low + high) / 2;
    drop = reach = 0;
    for (int i = 0; i < steps && curvature >= 0 && angle < std::numbers::pi / 2; ++i) {
      const double middle = angle + curvature / (2 * steps);
      drop += std::sin(middle), reach += std::cos(middle);
      curvature -= gamma * (1 - (i + 0.5) / steps) * std::cos(middle) / steps;
      angle = middle + curvature / (2 * steps);
    }
    (curvature < 0 ? low : high) = (low + high) / 2;
  }
  return drop / reach;
}

void expect_master_curve(Method method, Grain grain, const std::array<Index, 2>& cells, double gamma) {
  const double length = std::cbrt(gamma * paper.rigidity() / (mass_per_area * 9.81));
  const Model model = cantilever(grain, length, cells);
  Simulation simulation(model, {.is_static = true, .method = method});
  const StepReport report = simulation.step();
  const Vec3 tip = simulation.state().position[model.vertex_count() - 1 - cells[1] / 2];
  const double error = -tip.z / tip.x / master_curve(gamma) - 1;
  EXPECT_LT(std::abs(error), 0.03) << grain_names[std::size_t(grain)] << ", gamma " << gamma;
  const double weight = 9.81 * std::accumulate(model.mass.begin(), model.mass.end(), 0.0);
  EXPECT_NEAR(report.reactions[0].force.z, -weight, 1e-3 * weight);
}

TEST(PaperStrip, FollowsTheMasterCurve) {
  EXPECT_NEAR(master_curve(0.01), 0.01 / 8, 1e-7);
  for (const double gamma : {1, 10})
    expect_master_curve(Method::automatic, Grain::alternating, {40, 2}, gamma);
}

TEST(PaperStripFull, FollowsTheMasterCurveOnEveryGrain) {
  expect_master_curve(Method::automatic, Grain::alternating, {40, 2}, 100);
  expect_master_curve(Method::automatic, Grain::one_way, {40, 1}, 100);
  // On a rough mesh the membrane resists a sharp bend too, unless the strip is several cells wide.
  expect_master_curve(Method::automatic, Grain::jittered, {40, 4}, 30);
  expect_master_curve(Method::automatic, Grain::jittered, {40, 8}, 100);
}

// Implicit Euler multiplies a mode by the roots z of (1 + r w^2 dt + w^2 dt^2) z^2 - (2 + r w^2 dt) z + 1,
// with r the viscosity over the shear modulus.
TEST(PaperStrip, SwingsAndDiesDownAsAViscousBeam) {
  const double length = 0.05, dt = 1e-3, retardation = 2e-3;
  FilmMaterial damped = paper;
  damped.damping = retardation * paper.young / 2;
  Model model = cantilever(Grain::alternating, length, {30, 2}, damped);
  model.gravity = {};
  model.bodies[0].velocity = {0, 0, 1e-3};
  Simulation simulation(model, {.dt = dt, .method = Method::newton, .integrator = Integration::euler});
  std::vector<double> tip;
  for (int step = 0; step < 50; ++step) {
    ASSERT_TRUE(simulation.step().converged);
    tip.push_back(simulation.state().position.back().z);
  }
  // The higher modes are gone by now, so each height follows from the two before it.
  const double first = tip[30], second = tip[31], third = tip[32];
  const double squared = -(third - 2 * second + first) / (dt * (dt * third + retardation * (third - second)));
  const double expected = 3.5160 * std::sqrt(paper.rigidity() / mass_per_area) / (length * length);
  EXPECT_NEAR(std::sqrt(squared), expected, 0.005 * expected);
}

TEST(PaperStrip, HasABeamsEnergyInItsReportAndOverTheWholeMesh) {
  const double length = 0.01, load = mass_per_area * 9.81, dt = 0.01, retardation = 2e-3;
  FilmMaterial damped = paper;
  damped.damping = retardation * paper.young / 2;
  const Model model = cantilever(Grain::alternating, length, {20, 2}, damped);
  Simulation simulation(model, {.is_static = true, .method = Method::newton});
  const double reported = simulation.step().elastic_energy;
  const Field& position = simulation.state().position;
  const double expected = length / 10 * load * load * std::pow(length, 5) / (40 * paper.rigidity());
  EXPECT_NEAR(reported / expected, 1, 0.02);
  EXPECT_NEAR(elastic_energy(model, position) / reported, 1, 1e-9);
  EXPECT_NEAR(viscous_energy(model, position, model.rest, dt) / reported, retardation / dt, 1e-4);
}

TEST(PaperStrip, SweepsReachNewtonsStep) {
  for (const double young : {1e4, 1e5, 1e7}) {
    Model model = cantilever(Grain::jittered, 0.1, {8, 4},
                             {.young = young, .poisson = 0.3, .density = 1000, .thickness = 1e-3});
    Simulation swept(model, {.dt = 2e-3, .method = Method::vbd, .vbd = {.sweeps = 2000}});
    Simulation solved(
        model, {.dt = 2e-3, .method = Method::newton, .integrator = Integration::euler, .tolerance = 1e-7});
    for (int step = 0; step < 5; ++step) swept.step(), solved.step();
    EXPECT_LT(distance(swept.state().position, solved.state().position),
              1e-4 * distance(solved.state().position, model.rest));
  }
}

TEST(PaperStrip, AReleasedClampBendsLikeTheRest) {
  Model free = cantilever(Grain::alternating, 0.05, {6, 2});
  Model released = free;
  released.fixtures[0].until = 0.01;
  free.fixtures[0].until = -1;
  const SolverOptions options{
      .dt = 0.01, .method = Method::newton, .integrator = Integration::euler, .tolerance = 1e-7};
  Simulation first(released, options), second(free, options);
  first.step();
  second.set_state(first.state());
  const Field start = first.state().position;
  first.step(), second.step();
  EXPECT_LT(distance(first.state().position, second.state().position), 1e-6 * distance(start, free.rest));
}

}  // namespace
}  // namespace lissom::testing
