// Times one sweep of Vertex Block Descent under each instruction set and precision, and prints JSON:
// nanoseconds per vertex and sweep, by "SET/PRECISION".
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "lissom/io/scene/load_scene.hpp"
#include "lissom/sim/integrator.hpp"
#include "lissom/sim/simulation.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {
namespace {

constexpr int sweeps = 10, least_samples = 3;
constexpr double least_seconds = 0.08;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A sample is a step's worth of sweeps from the same start, so that none runs on a converged state.
template <class Real>
double median_nanoseconds(const Potential& potential, InstructionSet set) {
  Sweep<Real> sweep(potential.model(), potential.topology(), set);
  sweep.begin_step(potential.inertia, potential.start(), potential.inverse_dt());
  std::vector<double> samples;
  for (const double end = now() + least_seconds; samples.size() < least_samples || now() < end;) {
    sweep.load(potential.start());
    const double began = now();
    for (int i = 0; i < sweeps; ++i) sweep.relax();
    samples.push_back(now() - began);
  }
  std::sort(samples.begin(), samples.end());
  return 1e9 * samples[samples.size() / 2] / sweeps / potential.model().vertex_count();
}

State bent_state(const Scene& scene) {
  Simulation simulation(scene.model, scene.solver);
  for (int i = 0; i < scene.run.steps; ++i) simulation.step();
  return simulation.state();
}

void print_figures(const Scene& scene, int threads, bool only_fastest) {
  const State state = bent_state(scene);
  const double dt = scene.solver.dt;
  const Topology topology(scene.model);
  Potential potential(scene.model, topology);
  Integrator::euler(dt).begin(state, state, loading_after(scene.model, state.time, state.travel, dt),
                              potential);
  std::vector<std::string> entries;
  ThreadPool(threads).run([&] {
    for (const InstructionSet set : supported_instruction_sets()) {
      if (only_fastest && set != preferred_instruction_set()) continue;
      entries.push_back(fmt::format(R"("{0}/float64": {1}, "{0}/float32": {2})", name_of(set),
                                    median_nanoseconds<double>(potential, set),
                                    median_nanoseconds<float>(potential, set)));
    }
  });
  fmt::print("{{{}}}\n", fmt::join(entries, ", "));
}

}  // namespace
}  // namespace lissom

int main(int count, char** arguments) try {
  if (count != 4) throw lissom::InputError("usage: bench_sweep SCENE THREADS all|fastest");
  lissom::print_figures(lissom::load_scene(arguments[1]), std::stoi(arguments[2]),
                        arguments[3] == std::string_view("fastest"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
