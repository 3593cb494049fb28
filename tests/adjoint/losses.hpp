// A loss that weighs all that a run gives, and its check against central differences.
#pragma once

#include <regex>

#include "lissom/adjoint/recording.hpp"
#include "lissom/math/field_algebra.hpp"
#include "lissom/sim/outputs.hpp"
#include "lissom/sim/simulation.hpp"
#include "scene/scenes.hpp"
#include "support/models.hpp"

namespace lissom::testing {

/// The sizes of the random weights on positions, velocities, and forces. Torques have those over `length`.
struct Weights {
  double position = 0, velocity = 0, force = 0, length = 0.1;
};

inline Seed seed_for(const Model& model, const Weights& weights, int step) {
  Random random(step);
  const auto field = [&](double size) {
    return random.shaken(Field(model.rest.size(), {size, -size, size}), size);
  };
  Seed seed{field(weights.position), field(weights.velocity)};
  // Rounding chooses the corners of a cube.
  for (Field* one : {&seed.position, &seed.velocity})
    std::fill(one->begin() + model.body_vertex_count(), one->end(), Vec3());
  for (const Output& output : outputs_of(model)) {
    if (!output.add_to_seed || output.name.starts_with("position/")) continue;
    const double size = weights.force / (output.name.starts_with("torque/") ? weights.length : 1);
    const Vec3 by = output.width == 1 ? Vec3{size} : random.shaken(Field(1), size)[0];
    output.add_to_seed(std::array{by.x, by.y, by.z}.data(), seed);
  }
  return seed;
}

inline double loss_of(const Scene& scene, const Weights& weights, const std::optional<State>& start = {}) {
  Simulation simulation(scene.model, scene.solver);
  if (start) simulation.set_state(*start);
  double loss = 0;
  for (int step = 1; step <= scene.run.steps; ++step) {
    const StepReport report = simulation.step();
    EXPECT_TRUE(report.converged) << "step " << step << ": " << report.residual;
    const Seed seed = seed_for(scene.model, weights, step);
    loss += dot_product(seed.position, simulation.state().position) +
            dot_product(seed.velocity, simulation.state().velocity);
    for (std::size_t i = 0; i < seed.reactions.size(); ++i) {
      loss += dot(seed.reactions[i].force, report.reactions[i].force) +
              dot(seed.reactions[i].torque, report.reactions[i].torque);
    }
    for (std::size_t i = 0; i < seed.outputs.size(); ++i) loss += seed.outputs[i] * report.outputs[i];
  }
  return loss;
}

inline Sensitivity sensitivity_of(const Scene& scene, const Weights& weights,
                                  Storage storage = Storage::states, const std::optional<State>& start = {}) {
  Recording recording(scene.model, scene.solver, scene.run.steps, storage, start);
  for (int step = 0; step < scene.run.steps; ++step) recording.step();
  return recording.backward([&](int step, Seed& seed) { seed = seed_for(scene.model, weights, step); });
}

/// The keys of a material under this law, but for poisson. Each number is marked as a parameter.
inline std::string marked_constants(Law law) {
  std::string text = fmt::format("model: {}", law_names[std::size_t(law)]);
  if (law == law_named("ogden"))
    return text + ", terms: [{mu: <6e4>, alpha: <1.5>}, {mu: <1e4>, alpha: <-3>}]";
  double value = 5e4;
  for (const LawKey& key : keys_of(law)) text += fmt::format(", {}: <{}>", key.name, value /= 2);
  return keys_of(law).empty() ? text + ", young: <2e5>" : text;
}

/// Its scenes mark each parameter as <value>.
class AdjointTest : public SceneTest {
 protected:
  /// With parameter `which` scaled. `label` gets the text before it, or nothing if there are fewer.
  Scene varied(const std::string& text, int which = -1, double factor = 1,
               std::string* label = nullptr) const {
    static const std::regex mark("<([-0-9.e]+)>");
    std::string made, rest = text;
    if (label != nullptr) label->clear();
    std::smatch match;
    for (int index = 0; std::regex_search(rest, match, mark); ++index, rest = match.suffix()) {
      made += match.prefix();
      if (index == which && label != nullptr) *label = made.substr(made.rfind('\n') + 1) + match.str();
      made += fmt::format("{:.17e}", std::stod(match[1]) * (index == which ? factor : 1));
    }
    Scene scene = load(made + rest);
    if (scene.solver.integrator == Integration::automatic) scene.solver.integrator = integrator;
    return scene;
  }

  void expect_differences(const std::string& text, const Weights& weights, double tolerance,
                          double step) const {
    const Scene scene = varied(text);
    const Sensitivity sensitivity = sensitivity_of(scene, weights);
    double worst = 0;
    int which = 0;
    for (std::string label;; ++which) {
      const Scene minus = varied(text, which, 1 - step, &label), plus = varied(text, which, 1 + step);
      if (label.empty()) break;
      const double ratio =
          sensitivity.change(minus.model, plus.model) / (loss_of(plus, weights) - loss_of(minus, weights));
      EXPECT_NEAR(ratio, 1, tolerance) << label;
      worst = std::max(worst, std::abs(ratio - 1));
    }
    EXPECT_GT(which, 0);
    RecordProperty("worst", fmt::format("{:.1e} of {}", worst, which));
  }

  /// In place of the default, whose substeps may differ between the runs of a difference.
  Integration integrator = Integration::trbdf2;
};

}  // namespace lissom::testing
