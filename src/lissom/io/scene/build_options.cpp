#include <fmt/ranges.h>

#include "lissom/io/scene/build.hpp"
#include "lissom/learned/network.hpp"
#include "lissom/solve/accelerator.hpp"

namespace lissom::scene {
namespace {

/// diff-vbd's form has no default for the setting of a switch that the file turns on.
void demand_setting(const Node& block, Form form, const std::vector<std::string>& settings) {
  const Node* enabled = block.given("enabled");
  if (form != Form::diff_vbd || enabled == nullptr || enabled->origin.line == 0) return;
  if (std::ranges::any_of(settings, [&](const std::string& key) { return block.given(key) != nullptr; }))
    return;
  block.fail("when enabled, it needs " + listed(settings, "or"));
}

std::optional<double> chebyshev_rho(const Node& acceleration, Form form) {
  if (!acceleration["enabled"].boolean()) return std::nullopt;
  demand_setting(acceleration, form, {"rho"});
  const Node& rho = acceleration["rho"];
  if (rho.number() == 0 || rho.number() == 1)
    rho.fail(rho.shown() + " is out of range: it must be above 0 and below 1");
  return rho.number();
}

std::vector<double> step_sizes(const Node& search, Form form) {
  if (!search["enabled"].boolean()) return {};
  demand_setting(search, form, {"num_alphas", "alphas"});
  if (const Node* alphas = search.find("alphas")) {
    std::vector<double> sizes = collected(alphas->children, &Node::number);
    if (std::ranges::max(sizes) == 0)
      alphas->fail("every step size is 0, so nothing could move; add one above 0");
    return sizes;
  }
  std::vector<double> sizes;
  const int last = search["num_alphas"].integer() - 1;
  for (int i = last; i >= 0; --i) sizes.push_back(double(i) / last);
  return sizes;
}

RunOptions run_options(const Node& root) {
  const Node& simulation = root["simulation"];
  const Node* steps = simulation.find("steps");
  if (steps == nullptr && !simulation["static"].boolean()) {
    simulation.origin.fail(
        "simulation.steps is missing; give the number of steps, as in 'simulation: {steps: 100}'");
  }
  return {.steps = steps != nullptr ? steps->integer() : 1,
          .save_every = simulation["save_every"].integer(),
          .stop_when_unconverged = root["solver"]["on_unconverged"].text == "stop",
          .element_frames = choice_of<ElementFrames>(simulation["element_frames"])};
}

double time_step(const Node& solver, bool is_static, int steps) {
  const Node* dt = solver.find("dt");
  if (dt == nullptr && is_static) return 1.0 / steps;
  if (dt == nullptr)
    solver.origin.fail("solver.dt is missing; give the time step, as in 'solver: {dt: 0.01}'");
  if (!std::isnormal(dt->number() * dt->number()))
    dt->fail(dt->shown() + " is out of range: its square does not fit a number");
  return dt->number();
}

}  // namespace

void build_options(const Node& root, Form form, Scene& scene) {
  scene.run = run_options(root);

  const Node& solver = root["solver"];
  SolverOptions& options = scene.solver;
  options.is_static = root["simulation"]["static"].boolean();
  options.dt = time_step(solver, options.is_static, scene.run.steps);
  options.method = choice_of<Method>(solver["method"]);
  const bool has_carrier = std::ranges::any_of(root["bodies"].children, [](const Node& body) {
    return body["kind"].text == "solid" && body.find("carrier") != nullptr;
  });
  // Implicit Euler is part of the methods that these name.
  if (form == Form::diff_vbd || options.method == Method::vbd || options.method == Method::learned ||
      has_carrier || scene.defaults == Defaults::first_release)
    options.integrator = Integration::euler;
  if (const Node* integrator = solver.find("integrator"))
    options.integrator = choice_of<Integration>(*integrator);
  if (const Node* tolerance = solver.find("tolerance")) options.tolerance = tolerance->number();
  if (const Node* limit = solver.find("max_iterations")) options.max_iterations = limit->integer();
  if (const Node* platform = solver.find("platform")) options.platform = choice_of<Platform>(*platform);
  options.precision = solver["precision"].text == "float32" ? Precision::float32 : Precision::float64;
  options.vbd = {.sweeps = solver["num_iterations"].integer(),
                 .chebyshev_rho = chebyshev_rho(solver["acceleration"], form),
                 .step_sizes = step_sizes(solver["line_search"], form)};
}

void settle_platform(Scene& scene) {
  if (scene.solver.platform != Platform::gpu) return;
  if (const std::optional<std::string> reason = why_not_on_gpu(scene.model, scene.solver)) {
    scene.solver.platform = Platform::cpu;
    scene.notes.push_back("the run is on the CPU: " + *reason);
  } else if (const std::vector<std::string_view> hosted = hosted_physics(scene.model); !hosted.empty()) {
    scene.notes.push_back(fmt::format("the GPU has the {}linear solves, and the CPU the rest: {}",
                                      scene.model.tets.empty() ? "" : "tets and the ",
                                      fmt::join(hosted, ", ")));
  }
}

void build_learned(const Site& site) {
  const Node& solver = site.root["solver"];
  Scene& scene = site.scene;
  if (scene.model.carriers.empty()) {
    solver["method"].fail(
        "'learned' moves the cells of carriers, and no body has one; give a solid 'carrier: {cells: 200}', "
        "or take method auto");
  }
  LearnedOptions& options = scene.solver.learned;
  if (const Node* queries = solver.given("num_iterations")) options.queries = queries->integer();
  const Node* weights = solver.find("weights");
  if (weights == nullptr) return;
  const std::filesystem::path& file = scene.tables.emplace_back(named_file(*weights, site.folder));
  options.network =
      blaming(*weights, [&] { return std::make_shared<const Network>(WeightsFile::read(file)); });
}

}  // namespace lissom::scene
