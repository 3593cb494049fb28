#pragma once

namespace CLI {
class App;
}

namespace lissom::cli {

/// Adds `lissom check`, which validates and describes a scene or a mesh, and `lissom schema`.
void add_check_command(CLI::App& app);

}  // namespace lissom::cli
