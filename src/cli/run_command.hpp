#pragma once

namespace CLI {
class App;
}

namespace lissom::cli {

/// `lissom run SCENE`. It throws RunError once the frames so far are in the output.
void add_run_command(CLI::App& app);

/// `lissom --config SCENE`: the same in diff-vbd's form. Call it when the app has all its subcommands.
void add_config_flags(CLI::App& app);

}  // namespace lissom::cli
