// The subcommands.
#pragma once

#include "lissom/run/run.hpp"

namespace CLI {
class App;
}

namespace lissom::cli {

/// `lissom run SCENE`. It throws RunError once the frames so far are in the output.
void add_run_command(CLI::App& app);

/// `lissom --config SCENE`: the same in diff-vbd's form. Call it when the app has all its subcommands.
void add_config_flags(CLI::App& app);

/// Writes a run's `name: value` lines to stdout: diff-vbd's, and then ours.
void print_summary(const Scene& scene, const std::filesystem::path& output, const RunSummary& summary);

/// Adds `lissom check`, which validates and describes a scene or a mesh, and `lissom schema`.
void add_check_command(CLI::App& app);

/// `lissom view RESULT [--out PAGE.html]`
void add_view_command(CLI::App& app);

/// Lists in the help those that the Python package serves. Its own table of them is in
/// python/lissom/__main__.py.
void add_python_commands(CLI::App& app);

/// If the first argument is one of them, replaces this process by the package. Throws if there is no Python.
void hand_over_to_python(std::span<char*> arguments);

/// Lets scenes have MJCF files, which the package then compiles in a process of its own. `program` is the
/// command's first word.
void compile_mjcf_in_python(const char* program);

}  // namespace lissom::cli
