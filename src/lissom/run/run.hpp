// A whole run: a scene in, a result file out.
#pragma once

#include <functional>

#include "lissom/io/result/format.hpp"

namespace lissom {

/// How a caller follows a run. Each is optional, and is called in the caller's thread.
struct RunObserver {
  std::function<void()> on_start;  ///< the checks and the set-up are done
  std::function<void(const State&, const StepReport&)> on_step;
  std::function<void(const Warning&)> on_warning;  ///< when its cause first shows
  std::function<void()> on_finish;                 ///< the steps are over, and the output is made next
  std::function<void(int)> on_resume;  ///< before `on_start`, with the steps that a checkpoint has restored
};

/// The largest values over a film's faces.
struct FilmPeak {
  Index body = 0;
  double tension = 0, von_mises = 0;
};

struct NamedForce {
  std::string name;  ///< of its read-out
  Vec3 force;
};

/// The largest magnitude of a force over all steps, stored or not.
struct PeakForce {
  double force = 0, time = 0;
};

struct RunSummary {
  Outcome outcome;
  int steps = 0;  ///< those taken, before a resume too
  int unconverged_steps = 0;
  std::size_t frames = 0;
  double final_time = 0;
  double worst_residual = 0;
  std::int64_t iterations = 0;
  double output_seconds = 0;
  StepReport last_step;            ///< its lists are empty if no step was completed
  std::vector<FilmPeak> films;     ///< after the last step
  std::vector<NamedForce> forces;  ///< likewise
  std::vector<PeakForce> peaks;    ///< for each of those
};

/// Simulates the scene and replaces `output`, whose extension picks the format.
///
/// A run that cannot go on returns too: `outcome.stopped` says why, and the output has the frames so far.
/// Throws InputError before the first step, and WriteError; both leave an earlier output as it was.
///
/// `Start::resume` goes on from the last checkpoint of a run to this output that was cut short, if there is
/// one. It refuses another scene, which it knows by `Scene::settings`, the meshes and the tables.
RunSummary run_scene(const Scene& scene, const std::filesystem::path& output,
                     const RunObserver& observer = {}, Start start = Start::afresh);

class ResultWriter;

/// What takes the steps of a run, with states and reports of the scene's whole model.
class Stepping {
 public:
  virtual ~Stepping() = default;
  virtual StepReport step() = 0;
  virtual const State& state() const = 0;
};

/// Where a run goes, and how it is made.
struct RunSetup {
  std::vector<ResultWriter*> writers;  ///< each gets every frame, and is finished
  int threads = 0;
  std::function<Stepping&()> start;  ///< sets up what takes the steps in place of a `Simulation`, if given
  /// The one among the writers whose partial file has the checkpoints, if any. It excludes `start`.
  ResultWriter* keeper = nullptr;
  std::string caller = "the command";  ///< only the same one can resume the run
};

/// As `run_scene`, for a scene that has passed `check_solvable`.
RunSummary run_into(const Scene& scene, const RunSetup& setup, const RunObserver& observer = {});

}  // namespace lissom
