#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/commands.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/io/robot/robot.hpp"
#include "lissom/io/scene/describe.hpp"
#include "lissom/io/scene/load_scene.hpp"
#include "lissom/sim/simulation.hpp"

namespace lissom::cli {
namespace {

struct CheckArguments {
  std::string file;
  std::vector<std::string> overrides;
  bool json = false;
};

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

/// A file with a strange extension may be a mesh in a format that we do not read, so its errors say so.
Scene load(const CheckArguments& arguments) {
  try {
    return load_scene(arguments.file, arguments.overrides);
  } catch (const InputError& error) {
    const std::string extension = std::filesystem::path(arguments.file).extension();
    if (extension.empty() || extension == ".yaml" || extension == ".yml" || extension == ".json" ||
        robot::is_robot_file(arguments.file))
      throw;
    throw InputError(std::string(error.what()) + " (it was read as a scene, since " + extension +
                     " is no mesh format that Lissom reads)");
  }
}

std::string check(const CheckArguments& arguments) {
  const Style style = arguments.json ? Style::json : Style::text;
  if (is_mesh_file(arguments.file)) {
    if (!arguments.overrides.empty())
      throw InputError("--set changes a scene, but " + arguments.file + " is a mesh");
    Notes notes;
    const Mesh mesh = read_mesh(arguments.file, notes);
    return describe_mesh(mesh, notes, style);
  }
  const Scene scene = load(arguments);
  check_solvable(scene.model, scene.solver, scene.run.steps);
  return describe_scene(scene, style);
}

}  // namespace

void add_check_command(CLI::App& app) {
  const auto arguments = std::make_shared<CheckArguments>();
  CLI::App* command = app.add_subcommand("check", "Validate and describe a scene or a mesh");
  command->add_option("FILE", arguments->file, "A scene (YAML or JSON), a mesh, or a robot (URDF or MJCF)")
      ->required();
  command->add_flag("--json", arguments->json, "Describe it as JSON");
  command->add_option("--set", arguments->overrides, "Override a key of the scene")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);
  command->callback([arguments] { print(check(*arguments)); });

  app.add_subcommand("schema", "Print the JSON Schema of a scene, for editors")->callback([] {
    print(scene_schema());
  });
}

}  // namespace lissom::cli
