// Times, on one thread, a scene's forward run, that with a recording, and the backward pass of a loss on
// every position and read-out of every step. It prints a line of JSON. "arrays" is the time to read out the
// gradients by all elements and the rest shape.
//
// Usage: bench_adjoint SCENE states|checkpoints [PATH=VALUE]...
#include <fmt/format.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "lissom/adjoint/recording.hpp"
#include "lissom/base/stopwatch.hpp"
#include "lissom/io/scene/load_scene.hpp"
#include "lissom/sim/outputs.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom {
namespace {

nlohmann::json measure(const Scene& scene, Storage storage) {
  const Model& model = scene.model;
  const int steps = scene.run.steps;
  nlohmann::json line{{"vertices", model.rest.size()}, {"steps", steps}};
  int iterations = 0;
  line["forward"] = seconds_of([&] {
    Simulation simulation(model, scene.solver);
    for (int step = 0; step < steps; ++step) iterations += simulation.step().iterations;
  });
  line["forward_iterations"] = double(iterations) / steps;

  std::optional<Recording> recording;
  line["recorded"] = seconds_of([&] {
    recording.emplace(model, scene.solver, steps, storage);
    for (int step = 0; step < steps; ++step) recording->step();
  });
  const OutputLayout layout(model);
  std::optional<Sensitivity> slopes;
  line["backward"] = seconds_of([&] {
    slopes = recording.value().backward([&](int /*step*/, Seed& seed) {
      seed.position.assign(model.rest.size(), Vec3{0.3, 0, 1} / double(model.rest.size()));
      seed.reactions.assign(model.fixtures.size(), {{0, 0, 1e-4}});
      seed.outputs.resize(layout.size());
      for (std::size_t i = 0; i < model.contact.colliders.size(); ++i)
        row_at<Wrench>(seed.outputs, layout.collider(i)) = {{1e-4, 0, 1e-4}};
    });
  });
  line["arrays"] = seconds_of([&] {
    line["parameters"] = 4 * slopes.value().elements().mu.size() + 3 * slopes.value().rest(0).size();
  });
  line["backward_iterations"] = double(slopes.value().iterations()) / steps;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  line["megabytes"] = double(usage.ru_maxrss) / 1024;
  return line;
}

}  // namespace
}  // namespace lissom

int main(int count, char** arguments) try {
  using namespace lissom;
  if (count < 3) throw InputError("usage: bench_adjoint SCENE states|checkpoints [PATH=VALUE]...");
  Scene scene = load_scene(arguments[1], std::vector<std::string>(arguments + 3, arguments + count));
  scene.solver.threads = 1;
  const bool keeps_all = std::string_view(arguments[2]) == "states";
  fmt::print("{}\n", measure(scene, keeps_all ? Storage::states : Storage::checkpoints).dump());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
