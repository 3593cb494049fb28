#include <gtest/gtest.h>

#include "lissom/base/error.hpp"
#include "lissom/sim/simulation.hpp"
#include "lissom/terms/bond/glue.hpp"
#include "support/outputs.hpp"
#include "support/sheets.hpp"

namespace lissom::testing {
namespace {

// A square of 1 cm2 that breaks at an opening of 1 mm, and is lifted from a plane by this formula.
Model lifted_patch(const std::string& lift) {
  Model model =
      film_model(make_sheet({0.01, 0.01}, {2, 2}), {.young = 1e9, .density = 1000, .thickness = 1e-4});
  model.gravity = {};
  model.contact.enabled = true;
  model.contact.colliders.push_back({.name = "floor", .offset = -1e-4});
  std::vector<Index> all(model.rest.size());
  std::iota(all.begin(), all.end(), 0);
  model.fixtures.push_back(
      {.vertices = all, .components = {Expression(), Expression(), Expression::parse(lift)}});
  model.add(batch_of({.name = "glue",
                      .toughness = 50,
                      .strength = 1e5,
                      .collider = 0,
                      .points = glue(model, all, {.collider = 0}, 1e-5).points},
                     model));
  return model;
}

TEST(BondState, DamageThatIsHandedBackActs) {
  const Model model = lifted_patch("5e-4*t");
  const SolverOptions options{.dt = 1, .integrator = Integration::euler};
  Simulation first(model, options), second(model, options);
  EXPECT_NEAR(output_named(model, first.step(), "force/glue").z, 10 * 0.5 / 0.99, 1e-9);
  State broken = initial_state(model);
  std::ranges::fill(broken.history, 1);
  second.set_state(broken);
  const StepReport report = second.step();
  EXPECT_EQ(output_named(model, report, "force/glue"), Vec3());
  EXPECT_EQ(output_named(model, report, "bonded_area/glue").x, 0);
}

TEST(BondState, RefusesDamageThatDoesNotFit) {
  const Model model = lifted_patch("0");
  Simulation simulation(model, {});
  for (const double wrong : {-0.1, 1.1, std::nan("")}) {
    State state = initial_state(model);
    state.history[3] = wrong;
    EXPECT_THROW(simulation.set_state(state), InputError);
  }
  State state = initial_state(model);
  state.history.pop_back();
  EXPECT_THROW(simulation.set_state(state), InputError);
}

// The turn makes the step take two increments. The first tears the patch off, and the second meets a lid.
TEST(BondState, AStepThatThrowsLeavesNoDamage) {
  Model model = lifted_patch("0.004*t");
  model.fixtures[0].rotation = Rotation{.degrees = Expression::parse("60*t")};
  model.contact.colliders.push_back({.name = "lid", .normal = {0, 0, -1}, .offset = -0.003});
  Simulation simulation(model, {.dt = 1, .is_static = true});
  EXPECT_THROW(simulation.step(), RunError);
  EXPECT_EQ(std::ranges::max(simulation.state().history), 0);
}

}  // namespace
}  // namespace lissom::testing
