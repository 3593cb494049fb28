// An input is a line with the name of a scene, and then a whole partial file or else a checkpoint. That is
// stored here, so that checksums hide no code. A run that resumes takes one step and makes its output.
#include "fuzz/fuzzing.hpp"
#include "lissom/io/result/result_writer.hpp"
#include "lissom/io/scene/load_scene.hpp"
#include "lissom/run/run.hpp"

namespace lissom::testing {
namespace {

std::map<std::string, Scene> all_scenes() {
  std::map<std::string, Scene> scenes;
  for (const auto& entry : std::filesystem::directory_iterator(scenes_folder))
    (scenes[entry.path().stem()] = load_scene(entry)).solver.threads = 1;
  return scenes;
}

}  // namespace

void read_input(std::string_view input) {
  static const std::map<std::string, Scene> scenes = all_scenes();
  const std::size_t split = input.find('\n');
  const auto found = scenes.find(std::string(input.substr(0, split)));
  if (split == std::string_view::npos || found == scenes.end()) return;
  const Scene& scene = found->second;
  std::string stored(input.substr(split + 1));
  const bool is_whole = stored.starts_with("lissom partial");
  const std::filesystem::path output = written("out.npz.partial", is_whole ? stored : "").replace_extension();
  if (!is_whole) {
    ResultWriter(scene, output).partial().write_checkpoint([&](Archive& archive) {
      archive.block(std::span<char>(stored));
    });
  }
  ResultWriter writer(scene, output, Start::resume);
  if (!writer.partial().has_checkpoint()) return;
  const RunObserver stopper{.on_step = [](const State&, const StepReport&) { throw RunError("enough"); }};
  run_into(scene, {.writers = {&writer}, .threads = 1, .keeper = &writer}, stopper);
}

}  // namespace lissom::testing
