#pragma once

namespace CLI {
class App;
}

namespace lissom::cli {

/// `lissom view RESULT [--out PAGE.html]`
void add_view_command(CLI::App& app);

}  // namespace lissom::cli
