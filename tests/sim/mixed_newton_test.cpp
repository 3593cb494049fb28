#include <gtest/gtest.h>

#include "lissom/energy/tension_cone.hpp"
#include "lissom/sim/simulation.hpp"
#include "support/membranes.hpp"
#include "support/sheets.hpp"

namespace lissom::testing {
namespace {

/// Level at first, and held by two corners.
Model falling_sheet(const FilmMaterial& film, Index cells) {
  Model model = film_model(grained_sheet(Grain::jittered, {1, 1}, {cells, cells}), film);
  model.gravity = {0, 0, -9.81};
  model.fixtures.push_back({.name = "pins", .vertices = {0, cells}, .components = {0.0, 0.0, 0.0}});
  return model;
}

TEST(TensionCone, ScalesTheTensionOntoTheWrinkleAndHasTheSlopeOfTheInverse) {
  const Vec3 tension{3, 1, -2}, wrinkle{0.5, -0.1, 0.3}, change{0.3, -0.7, 0.2};
  EXPECT_LT(norm(cone::scaling(tension, wrinkle) * tension - wrinkle), 1e-14);
  constexpr double step = 1e-6;
  const Vec3 slope =
      (cone::inverse(tension + step * change) - cone::inverse(tension - step * change)) / (2 * step);
  EXPECT_LT(norm(cone::scaling(tension, cone::inverse(tension)) * change + slope), 1e-8);
}

// With a tension field and no bending the potential is convex, so any method must find the one minimum.
TEST(MixedNewton, FindsTheMinimumThatPlainNewtonFinds) {
  FilmMaterial film = polyethylene;
  film.wrinkling = Wrinkling::always;
  film.young = 1e7;
  for (const bool has_limiter : {false, true}) {
    if (has_limiter) film.limiter = Limiter{.cap = 0.002, .softness = 0.01}, film.damping = 1e4;
    const Model model = falling_sheet(film, 5);
    Simulation mixed(model, {.dt = 1.0 / 30, .tolerance = 1e-6});
    Simulation plain(model,
                     {.dt = 1.0 / 30, .method = Method::newton, .tolerance = 1e-6, .max_iterations = 3000});
    int factors = 0;
    for (int step = 0; step < 6; ++step) {
      const State start = mixed.state();
      plain.set_state(start);
      const StepReport report = mixed.step();
      factors += report.newton_iterations;
      ASSERT_TRUE(report.converged && plain.step().converged);
      EXPECT_LT(distance(mixed.state().position, plain.state().position),
                1e-4 * distance(start.position, plain.state().position));
    }
    EXPECT_GT(factors, 0);
  }
}

TEST(MixedNewton, ConvergesOnSlackPackagingFilmWithTheSameBytesAtAnyNumberOfThreads) {
  const Model model = falling_sheet(polyethylene, 24);
  SolverOptions options{.dt = 1.0 / 60, .integrator = Integration::euler, .threads = 1};
  Simulation one(model, options);
  options.threads = 2;
  Simulation two(model, options);
  for (int step = 0; step < 8; ++step) {
    const StepReport report = one.step();
    EXPECT_TRUE(report.converged);
    EXPECT_LT(report.newton_iterations, 60);
    two.step();
  }
  EXPECT_EQ(one.state().position, two.state().position);
}

}  // namespace
}  // namespace lissom::testing
