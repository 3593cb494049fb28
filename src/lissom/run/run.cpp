#include "lissom/run/run.hpp"

#include <fmt/core.h>

#include <chrono>

#include "lissom/io/result/result_writer.hpp"
#include "lissom/math/threads.hpp"
#include "lissom/run/health.hpp"
#include "lissom/run/lean_model.hpp"
#include "lissom/sim/fields.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom {
namespace {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Callback, class... Arguments>
void tell(const Callback& callback, const Arguments&... arguments) {
  if (callback) callback(arguments...);
}

std::vector<FilmPeak> film_peaks(const Model& model, const Field& position) {
  std::vector<FilmPeak> peaks;
  for (Index index = 0; index < Index(model.bodies.size()); ++index) {
    const Body& body = model.bodies[index];
    if (body.kind != Body::Kind::film) continue;
    FilmPeak& peak = peaks.emplace_back(FilmPeak{index, -forever});
    for (Index face = body.faces.begin; face < body.faces.end; ++face) {
      const FilmFields fields = film_fields(model, body, position, face);
      peak.tension = std::max(peak.tension, fields.principal[0]);
      peak.von_mises = std::max(peak.von_mises, fields.von_mises);
    }
  }
  return peaks;
}

class Run {
 public:
  Run(const Scene& scene, const std::filesystem::path& output, const RunObserver& observer)
      : scene_(scene),
        observer_(observer),
        pool_(scene.solver.threads),
        writer_(scene, output),
        health_(scene) {}

  RunSummary perform() {
    Outcome& outcome = summary_.outcome;
    for (const Warning& warning : scene_.warnings) tell(observer_.on_warning, warning);
    simulate();
    tell(observer_.on_finish);

    outcome.threads = pool_.size();
    outcome.warnings = scene_.warnings;
    for (Warning& warning : health_.warnings()) outcome.warnings.push_back(std::move(warning));
    write([&] { writer_.finish(outcome); });

    summary_.unconverged_steps = health_.unconverged_steps();
    summary_.frames = writer_.frames();
    summary_.last_step = last_report_;
    return summary_;
  }

 private:
  /// The simulation ends with this call, so that making the output does not add to the solver's memory.
  void simulate() {
    std::optional<LeanModel> lean;
    std::optional<Simulation> simulation;
    try {
      summary_.outcome.setup_seconds = seconds_of([&] {
        pool_.run([&] { lean.emplace(scene_.model); });
        simulation.emplace(lean->model(), scene_.solver);
      });
      tell(observer_.on_start);
      while (simulation && summary_.steps < scene_.run.steps) step(*lean, *simulation);
    } catch (const RunError& error) {
      summary_.outcome.stopped = error.what();
    }
    if (summary_.steps == 0) return;
    const State& state = lean->widened(simulation->state());
    if (unstored_steps_ > 0) store(state);
    summary_.films = film_peaks(scene_.model, state.position);
  }

  void step(LeanModel& lean, Simulation& simulation) {
    last_report_ = simulation.step();
    const auto solved = std::chrono::steady_clock::now();
    lean.widen(last_report_);
    const State& state = lean.widened(simulation.state());
    last_report_.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - solved).count();
    count(state, last_report_);
    for (const Warning& warning : health_.observe(state, last_report_)) tell(observer_.on_warning, warning);
    if (unstored_steps_ == scene_.run.save_every) store(state);
    tell(observer_.on_step, state, last_report_);
    if (!last_report_.converged && scene_.run.stop_when_unconverged) {
      throw RunError(
          fmt::format("step {} (t = {:g}) did not converge, with a residual of {:.3g} against {:g}, "
                      "and solver.on_unconverged is stop",
                      state.step, state.time, last_report_.residual, scene_.solver.tolerance));
    }
  }

  void count(const State& state, const StepReport& report) {
    ++summary_.steps;
    ++unstored_steps_;
    unstored_converged_ = unstored_converged_ && report.converged;
    summary_.final_time = state.time;
    summary_.worst_residual = std::max(summary_.worst_residual, report.residual);
    summary_.iterations += report.iterations;
    summary_.outcome.solver_seconds += report.seconds;
  }

  void store(const State& state) {
    write([&] { writer_.add({state, last_report_, unstored_converged_}); });
    unstored_steps_ = 0;
    unstored_converged_ = true;
  }

  void write(const std::function<void()>& work) {
    summary_.output_seconds += seconds_of([&] { pool_.run(work); });
  }

  const Scene& scene_;
  const RunObserver& observer_;
  ThreadPool pool_;
  ResultWriter writer_;
  Health health_;
  RunSummary summary_;
  StepReport last_report_;
  int unstored_steps_ = 0;
  bool unstored_converged_ = true;
};

}  // namespace

RunSummary run_scene(const Scene& scene, const std::filesystem::path& output, const RunObserver& observer) {
  check_solvable(scene.model, scene.solver, scene.run.steps);
  try {
    return Run(scene, output, observer).perform();
  } catch (const WriteError& error) {
    throw WriteError(fmt::format("{}; '{}' is unchanged", error.what(), output.string()));
  }
}

}  // namespace lissom
