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

/// Simulates the lean model, unless the start has velocities that only the whole one can take.
class LeanStepping : public Stepping {
 public:
  LeanStepping(const Scene& scene, const ThreadPool& pool) {
    if (scene.added_velocity.empty()) pool.run([&] { lean_.emplace(scene.model); });
    SolverOptions options = scene.solver;
    options.threads = pool.size();
    simulation_.emplace(lean_ ? lean_->model() : scene.model, options);
    if (!lean_) simulation_->set_state(scene.start());
  }

  StepReport step() override {
    StepReport report = simulation_->step();
    report.seconds += seconds_of([&] {
      if (lean_) lean_->widen(report);
      state_ = lean_ ? &lean_->widened(simulation_->state()) : &simulation_->state();
    });
    return report;
  }

  const State& state() const override { return *state_; }

 private:
  std::optional<LeanModel> lean_;
  std::optional<Simulation> simulation_;
  const State* state_ = nullptr;
};

class Run {
 public:
  Run(const Scene& scene, const RunSetup& setup, const RunObserver& observer)
      : scene_(scene), setup_(setup), observer_(observer), pool_(setup.threads), health_(scene) {}

  RunSummary perform() {
    Outcome& outcome = summary_.outcome;
    for (const Warning& warning : scene_.warnings) tell(observer_.on_warning, warning);
    simulate();
    tell(observer_.on_finish);

    outcome.threads = pool_.size();
    outcome.warnings = scene_.warnings;
    for (Warning& warning : health_.warnings()) outcome.warnings.push_back(std::move(warning));
    write([&](ResultWriter& writer) { writer.finish(outcome); });

    summary_.unconverged_steps = health_.unconverged_steps();
    summary_.last_step = last_report_;
    return summary_;
  }

 private:
  /// The simulation ends with this call, so that making the output does not add to the solver's memory.
  void simulate() {
    std::optional<LeanStepping> own;
    Stepping* stepping = nullptr;
    try {
      summary_.outcome.setup_seconds =
          seconds_of([&] { stepping = setup_.start ? &setup_.start() : &own.emplace(scene_, pool_); });
      tell(observer_.on_start);
      while (summary_.steps < scene_.run.steps) step(*stepping);
    } catch (const RunError& error) {
      summary_.outcome.stopped = error.what();
    }
    if (summary_.steps == 0) return;
    if (unstored_steps_ > 0) store(stepping->state());
    summary_.films = film_peaks(scene_.model, stepping->state().position);
  }

  void step(Stepping& stepping) {
    last_report_ = stepping.step();
    const State& state = stepping.state();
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
    write([&](ResultWriter& writer) { writer.add({state, last_report_, unstored_converged_}); });
    ++summary_.frames;
    unstored_steps_ = 0;
    unstored_converged_ = true;
  }

  void write(const std::function<void(ResultWriter&)>& work) {
    for (ResultWriter* writer : setup_.writers)
      summary_.output_seconds += seconds_of([&] { pool_.run([&] { work(*writer); }); });
  }

  const Scene& scene_;
  const RunSetup& setup_;
  const RunObserver& observer_;
  ThreadPool pool_;
  Health health_;
  RunSummary summary_;
  StepReport last_report_;
  int unstored_steps_ = 0;
  bool unstored_converged_ = true;
};

}  // namespace

RunSummary run_into(const Scene& scene, const RunSetup& setup, const RunObserver& observer) {
  return Run(scene, setup, observer).perform();
}

RunSummary run_scene(const Scene& scene, const std::filesystem::path& output, const RunObserver& observer) {
  check_solvable(scene.model, scene.solver, scene.run.steps);
  try {
    ResultWriter writer(scene, output);
    return run_into(scene, {{&writer}, scene.solver.threads}, observer);
  } catch (const WriteError& error) {
    throw WriteError(fmt::format("{}; '{}' is unchanged", error.what(), output.string()));
  }
}

}  // namespace lissom
