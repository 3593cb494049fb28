// An input is a file of weights. A network that is accepted must also answer a query.
#include "fuzz/fuzzing.hpp"
#include "lissom/io/scene/load_scene.hpp"
#include "lissom/learned/network.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom::testing {

void read_input(std::string_view input) {
  static const Scene scene = load_scene(scenes_folder / "learned.yaml");
  SolverOptions options = scene.solver;
  options.threads = 1;
  options.learned.network = std::make_shared<const Network>(WeightsFile::parse(input, "weights"));
  require(std::ranges::all_of(Simulation(scene.model, options).step().reactions,
                              [](const Wrench& reaction) { return is_finite(reaction.force); }));
}

}  // namespace lissom::testing
