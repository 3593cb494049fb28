// Runs a scene under its own method, and then has Newton's method take the last COUNT of those steps from
// the same states. Neither begins a step once it has used up its seconds. A step prints a line of JSON as
// it begins and as it ends, so a caller may give up one that takes too long.
//
// Usage: bench_replay SCENE OWN_SECONDS NEWTON_SECONDS COUNT
#include <fmt/format.h>

#include <chrono>
#include <deque>
#include <nlohmann/json.hpp>

#include "lissom/io/scene/load_scene.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom {
namespace {

void print(const nlohmann::json& line) {
  fmt::print("{}\n", line.dump());
  std::fflush(stdout);
}

void timed_step(Simulation& simulation, bool is_replay, double& seconds_left) {
  const int step = simulation.state().step;
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  print({{"step", step}, {"replay", is_replay}, {"began", now.count()}});
  const StepReport report = simulation.step();
  seconds_left -= report.seconds;
  print({{"step", step},
         {"replay", is_replay},
         {"seconds", report.seconds},
         {"iterations", report.iterations},
         {"converged", report.converged},
         {"vertices", simulation.state().position.size()},
         {"contacts", simulation.state().friction_states.size()}});
}

void replay(const Scene& scene, double own_seconds, double newton_seconds, std::size_t count) {
  SolverOptions options = scene.solver;
  options.threads = 1;
  std::deque<State> states;
  Simulation own(scene.model, options);
  do {
    states.push_back(own.state());
    if (states.size() > count) states.pop_front();
    timed_step(own, false, own_seconds);
  } while (own.state().step < scene.run.steps && own_seconds > 0);

  options.method = Method::newton;
  Simulation newton(scene.model, options);
  for (const State& state : states) {
    newton.set_state(state);
    timed_step(newton, true, newton_seconds);
    if (newton_seconds <= 0) break;
  }
}

}  // namespace
}  // namespace lissom

int main(int count, char** arguments) try {
  if (count != 5) throw lissom::InputError("usage: bench_replay SCENE OWN_SECONDS NEWTON_SECONDS COUNT");
  lissom::replay(lissom::load_scene(arguments[1]), std::stod(arguments[2]), std::stod(arguments[3]),
                 std::stoul(arguments[4]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
