// The subcommands that the Python package serves. Its own table of them is in python/lissom/__main__.py.
#pragma once

#include <span>

namespace CLI {
class App;
}

namespace lissom::cli {

/// Lists them in the help.
void add_python_commands(CLI::App& app);

/// If the first argument is one of them, replaces this process by the package. Throws if there is no Python.
void hand_over_to_python(std::span<char*> arguments);

}  // namespace lissom::cli
