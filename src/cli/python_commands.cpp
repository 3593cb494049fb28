#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <filesystem>

#include "cli/commands.hpp"

namespace lissom::cli {
namespace {

namespace fs = std::filesystem;

struct PythonCommand {
  std::string_view name, summary;
};

constexpr std::array<PythonCommand, 4> commands{{
    {"fit", "Fit a scene's parameters to measured data"},
    {"mesh", "Fill a surface with tets, or make an asset library of a folder of surfaces"},
    {"train", "Train the network of the learned solver"},
    {"evaluate", "Measure such networks on held-out scenes"},
}};

constexpr const char* advice =
    "install the Python package with 'pip install .' in Lissom's source folder, and set LISSOM_PYTHON to "
    "that "
    "interpreter unless it is python3";

/// As `python -m lissom`, but blind to the working folder, and with advice in place of a traceback. Its
/// arguments are the advice, a folder in which to look first, and then the command's.
constexpr const char* launcher = R"(import importlib.util, runpy, sys
advice, folder = sys.argv.pop(1), sys.argv.pop(1)
sys.path[:] = filter(None, [folder, *sys.path])
if importlib.util.find_spec("lissom") is None:
    sys.exit(f"error: {sys.executable} has no package lissom, which serves 'lissom {sys.argv[1]}'; {advice}")
runpy.run_module("lissom", run_name="__main__", alter_sys=True))";

/// The one that is asked for, that of the build folder, the one beside this program, or any.
std::string interpreter(const fs::path& folder) {
  if (const char* given = std::getenv("LISSOM_PYTHON"); given != nullptr && *given != '\0') return given;
  for (const char* name : {"venv/bin/python", "python3"}) {
    if (::access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return "python3";
}

}  // namespace

void add_python_commands(CLI::App& app) {
  for (const auto& [name, summary] : commands) app.add_subcommand(std::string(name), std::string(summary));
}

void hand_over_to_python(std::span<char*> arguments) {
  if (arguments.size() < 2 || std::ranges::count(commands, arguments[1], &PythonCommand::name) == 0) return;
  std::error_code unknown;
  fs::path folder = fs::read_symlink("/proc/self/exe", unknown).parent_path();
  if (unknown) folder = fs::absolute(arguments[0]).parent_path();
  const std::string python = interpreter(folder);
  const bool is_built_here = fs::exists(folder / "python/lissom/__main__.py", unknown);
  const std::string package = is_built_here ? (folder / "python").string() : "";

  std::vector<const char*> words{python.c_str(), "-c", launcher, advice, package.c_str()};
  words.insert(words.end(), arguments.begin() + 1, arguments.end());
  words.push_back(nullptr);
  ::execvp(words[0], const_cast<char**>(words.data()));
  throw std::runtime_error(fmt::format("'lissom {}' needs Python, but '{}' cannot be started ({}); {}",
                                       arguments[1], python, std::generic_category().message(errno), advice));
}

}  // namespace lissom::cli
