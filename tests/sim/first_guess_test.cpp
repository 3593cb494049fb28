#include "lissom/sim/first_guess.hpp"

#include <gtest/gtest.h>

#include "lissom/sim/simulation.hpp"
#include "lissom/sim/step_solver.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

// The predicted move of a cube on a floor that has this speed along x, and has been braked steadily.
double predicted_move(double speed, double braking, double dt) {
  Mesh mesh = make_box({0.1, 0.1, 0.1}, {1, 1, 1});
  for (Vec3& vertex : mesh.vertices) vertex.z += 1e-4;
  Model model = solid(mesh, {material(Law::neo_hookean, 1e6)});
  model.contact = {.enabled = true, .colliders = {Collider()}, .law = ContactLaw::exact};
  const SolverOptions options{.dt = dt, .integrator = Integration::euler};
  Simulation simulation(model, options);
  simulation.step();
  State state = simulation.state();
  EXPECT_FALSE(state.friction_states.empty());
  state.velocity.assign(model.rest.size(), {speed, 0, 0});
  state.accelerations.assign(remembered_steps, Field(model.rest.size(), {-braking, 0, 0}));
  StepSolver solver(model, options);
  solver.set_stage(Integrator::euler(dt), state,
                   loading_within(model, options, 2 * dt, dt, state.travel, dt));
  Field guess;
  predict_motion(solver.potential(), state, dt, Method::automatic, guess);
  return guess[0].x - state.position[0].x;
}

TEST(FirstGuess, CarriesABrakingOnButNotPastAStop) {
  const double dt = 0.01, braking = 10;
  EXPECT_NEAR(predicted_move(1, braking, dt), dt * (1 - dt * braking), 1e-9);
  EXPECT_NEAR(predicted_move(0.01, braking, dt), dt * 0.01, 1e-9);
}

}  // namespace
}  // namespace lissom::testing
