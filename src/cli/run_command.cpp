#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <utility>

#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "lissom/io/result/result_writer.hpp"
#include "lissom/io/scene/load_scene.hpp"
#include "lissom/run/checkpoint.hpp"
#include "lissom/solve/accelerator.hpp"

namespace lissom::cli {
namespace {

namespace fs = std::filesystem;

constexpr int most_threads = 1024;

/// The command line, as typed.
struct RunRequest {
  std::string scene;
  std::optional<std::string> output, steps, threads, precision, platform, preallocate;
  std::optional<double> memory_fraction;
  std::vector<std::string> overrides;
  bool quiet = false;
  bool resume = false;
  bool traces = false;
  bool is_diff_vbd_form = false;
};

/// Always decimal: CLI11 would read 010 as eight.
int whole_number(std::string_view flag, const std::string& text, int least, int most) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    throw InputError(fmt::format("{} is '{}'; give a whole number from {} to {}", flag, text, least, most));
  }
  return value;
}

/// A line of the table that `--trace` prints. The first brings the header.
void print_trace(const IterationTrace& trace) {
  static bool has_header = false;
  if (!std::exchange(has_header, true)) {
    say(fmt::format("{:>11} {:>8} {:>9} {:>9} {:>11} {:>7} {:>8}_ms", "time", "method", "iteration",
                    "residual", "step_length", "pairs", fmt::join(IterationTrace::part_names, "_ms ")));
  }
  IterationTrace::Seconds milliseconds = trace.seconds;
  for (double& part : milliseconds) part *= 1e3;
  say(fmt::format("{:11.6g} {:>8} {:9} {:9.2e} {:11.2e} {:7} {:11.3f}", trace.time, trace.method,
                  trace.iteration, trace.residual, trace.step_length, trace.pairs,
                  fmt::join(milliseconds, " ")));
}

Scene requested_scene(const RunRequest& request, Defaults defaults = Defaults::present) {
  const int threads = request.threads ? whole_number("--threads", *request.threads, 0, most_threads) : 0;
  std::vector<std::string> overrides = request.overrides;
  if (request.steps) {
    const int steps = whole_number("--steps", *request.steps, 1, std::numeric_limits<int>::max());
    overrides.push_back(fmt::format("simulation.steps={}", steps));
  }
  if (request.precision) overrides.push_back("solver.precision=" + *request.precision);
  if (request.platform) overrides.push_back("solver.platform=" + *request.platform);
  Scene scene = load_scene(request.scene, overrides, defaults);
  if (request.threads) scene.solver.threads = threads;
  if (request.traces) scene.solver.trace = print_trace;
  if (scene.solver.platform == Platform::gpu) {
    Gpu::linked->limit_memory({request.preallocate == "true", request.memory_fraction});
  } else if ((request.preallocate || request.memory_fraction) && request.platform != "gpu") {
    scene.notes.emplace_back("the GPU's memory flags have no effect: the run is on the CPU");
  }
  if (scene.solver.precision == Precision::float32 &&
      (scene.solver.method != Method::vbd || scene.solver.platform == Platform::gpu)) {
    scene.notes.push_back(fmt::format(
        "float32 only sets the type of the stored arrays: method {} solves in float64{}",
        name_in_scene(scene.solver.method), scene.solver.method == Method::vbd ? " on a GPU" : ""));
  }
  return scene;
}

/// Adds `.npz` to a name without extension, and in diff-vbd's form to any unknown one, as NumPy does.
fs::path completed(fs::path output, bool is_diff_vbd_form) {
  std::error_code ignored;
  const bool is_open = is_diff_vbd_form ? !is_result_file(output) : !output.has_extension();
  if (is_open && output.has_filename() && !fs::is_directory(output, ignored)) output += ".npz";
  return output;
}

/// Ctrl-C still kills at once, as the last checkpoint is at most a second behind the step in progress.
void advise_on_interrupt() {
  const auto advise = [](int signal) {
    constexpr std::string_view line = "\ninterrupted; the same command with --resume goes on from here\n";
    std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  if (std::signal(SIGINT, advise) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
}

RunSummary run_and_report(const Scene& scene, const fs::path& output, const RunRequest& request) {
  std::optional<Progress> progress;
  int resumed_steps = 0;
  RunObserver observer;
  observer.on_resume = [&](int steps) { resumed_steps = steps; };
  observer.on_start = [&] {
    advise_on_interrupt();
    if (request.quiet) return;
    if (resumed_steps > 0) say(fmt::format("note: resuming after step {}", resumed_steps));
    if (request.resume && resumed_steps == 0)
      say("note: there is nothing to resume, so the run starts afresh");
    if (!request.traces) progress.emplace(resumed_steps, scene.run.steps);
  };
  observer.on_step = [&](const State& state, const StepReport& /*report*/) {
    if (progress) progress->update(state.step);
  };
  observer.on_warning = [&](const Warning& warning) {
    if (progress) progress->clear();
    say(fmt::format("warning ({}): {}", warning.kind, warning.message));
  };
  observer.on_finish = [&] {
    if (progress) progress->finish();
  };
  try {
    return run_scene(scene, output, observer, request.resume ? Start::resume : Start::afresh);
  } catch (const WriteError& error) {
    throw WriteError(fmt::format("{}. Once that is mended, --resume goes on from here", error.what()));
  }
}

void perform(const RunRequest& request) {
  // A bad --out is refused before a large mesh is read.
  if (request.output) check_result_path(completed(*request.output, request.is_diff_vbd_form));

  Scene scene = requested_scene(request);
  const fs::path output =
      completed(request.output ? fs::path(*request.output) : scene.output.value_or("simulation_export.npz"),
                request.is_diff_vbd_form);
  if (request.resume && defaults_to_resume(output) == Defaults::first_release)
    scene = requested_scene(request, Defaults::first_release);
  if (!request.quiet) {
    for (const std::string& note : scene.notes) say("note: " + note);
  }

  const RunSummary summary = run_and_report(scene, output, request);
  print_summary(scene, output, summary);
  if (summary.outcome.stopped) {
    throw RunError(fmt::format("{}; '{}' has the frames so far ({})", *summary.outcome.stopped,
                               output.string(), summary.frames));
  }
}

std::vector<CLI::Option*> add_flags(CLI::App& app, RunRequest& request) {
  const auto text = [&](const char* name, std::optional<std::string>& value, const char* type,
                        const char* help) {
    const auto keep = [&value](const std::string& given) { value = given; };
    return app.add_option_function<std::string>(name, keep, help)->type_name(type);
  };
  const auto take_fraction = [&request](double given) {
    if (!(given > 0 && given <= 1))
      throw InputError(
          fmt::format("--gpu-mem-fraction is {:g}; give a number above 0, and at most 1", given));
    request.memory_fraction = given;
  };
  return {
      text("--out", request.output, "PATH",
           "The result: .npz, .pvd or .csv [the scene's output, or simulation_export.npz]"),
      text("--steps", request.steps, "N", "The number of steps [simulation.steps]"),
      text("--threads", request.threads, "N", "The number of threads [every core]"),
      app.add_option("--set", request.overrides, "Change one value of the scene; may be repeated")
          ->type_name("PATH=VALUE")
          ->allow_extra_args(false),
      text("--precision", request.precision, "TEXT", "Of the stored arrays and of vbd's sweeps [float64]")
          ->check(CLI::IsMember({"float32", "float64"})),
      app.add_flag("--quiet", request.quiet, "Print no progress and no notes"),
      app.add_flag("--trace", request.traces, "Print a line for each iteration of the solver"),
      app.add_flag("--resume", request.resume, "Go on from where a run to this output was cut short"),
      text("--platform", request.platform, "TEXT", "Where to run [solver.platform, or cpu]")
          ->check(CLI::IsMember({"cpu", "gpu"})),
      text("--gpu-preallocate", request.preallocate, "TEXT", "Take the GPU's memory at the start [false]")
          ->check(CLI::IsMember({"true", "false"})),
      app.add_option_function<double>("--gpu-mem-fraction", take_fraction,
                                      "The most of it to take [1, or 0.75 if it is taken at the start]"),
  };
}

}  // namespace

void add_run_command(CLI::App& app) {
  const auto request = std::make_shared<RunRequest>();
  CLI::App& command = *app.add_subcommand("run", "Simulate a scene");
  command.add_option("SCENE", request->scene, "A YAML or JSON scene")->required()->type_name("");
  add_flags(command, *request);
  command.callback([request] { perform(*request); });
}

void add_config_flags(CLI::App& app) {
  const auto request = std::make_shared<RunRequest>(RunRequest{.is_diff_vbd_form = true});
  CLI::Option* config =
      app.add_option("--config", request->scene, "diff-vbd's way to say `run SCENE`")->type_name("SCENE");
  for (CLI::Option* flag : add_flags(app, *request)) flag->needs(config)->group("With --config");
  for (CLI::App* command : app.get_subcommands({})) command->excludes(config);
  app.callback([request, config] {
    if (config->count() > 0) perform(*request);
  });
}

}  // namespace lissom::cli
