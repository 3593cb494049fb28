// Runs a scene under its own method, and then has Newton's method take some of the same steps from the same
// states. Prints JSON: the reports of both, and which steps were replayed.
//
// Usage: bench_replay SCENE SECONDS STEP...    No replay is begun once Newton's have taken SECONDS.
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "lissom/io/scene/load_scene.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom {
namespace {

using Json = nlohmann::json;

Json timed_step(Simulation& simulation) {
  const int step = simulation.state().step;
  const StepReport report = simulation.step();
  return {{"step", step},
          {"seconds", report.seconds},
          {"iterations", report.iterations},
          {"converged", report.converged},
          {"contacts", simulation.state().grips.size()}};
}

Json replay(const Scene& scene, double seconds, std::span<const int> steps) {
  SolverOptions options = scene.solver;
  options.threads = 1;
  Json result{{"vertices", scene.model.vertex_count()}, {"newton", Json::array()}};
  std::map<int, State> states;
  Simulation own(scene.model, options);
  for (int step = 0; step < scene.run.steps; ++step) {
    if (std::ranges::count(steps, step) > 0) states.emplace(step, own.state());
    result["own"].push_back(timed_step(own));
  }

  options.method = Method::newton;
  Simulation newton(scene.model, options);
  for (const int step : steps) {
    newton.set_state(states.at(step));
    result["newton"].push_back(timed_step(newton));
    seconds -= result["newton"].back()["seconds"].get<double>();
    if (seconds <= 0) break;
  }
  return result;
}

}  // namespace
}  // namespace lissom

int main(int count, char** arguments) try {
  if (count < 4) throw lissom::InputError("usage: bench_replay SCENE SECONDS STEP...");
  std::vector<int> steps;
  for (int i = 3; i < count; ++i) steps.push_back(std::stoi(arguments[i]));
  fmt::print("{}\n", lissom::replay(lissom::load_scene(arguments[1]), std::stod(arguments[2]), steps).dump());
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
