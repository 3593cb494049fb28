// An input is a scene, and after a line "@@" a value for `--set`.
#include "fuzz/fuzzing.hpp"
#include "lissom/io/scene/load_document.hpp"

namespace lissom::testing {
namespace {

// Large meshes are legal and slow, and named files are to stay within the folder.
bool is_small_and_local(const scene::Node& node, bool counts_cells) {
  counts_cells = counts_cells || node.key == "cells";
  if (counts_cells && scene::parse_number(node.text).value_or(0) > 8) return false;
  if (node.text.starts_with('/') || node.text.starts_with('\\') || node.text.find("..") != std::string::npos)
    return false;
  return std::ranges::all_of(
      node.children, [&](const scene::Node& child) { return is_small_and_local(child, counts_cells); });
}

}  // namespace

void read_input(std::string_view input) {
  static const auto poses = written("poses.csv", "time,x,y,z,yaw\n0,0,0,0,0\n1,0.1,0,0,0.5\n");
  const std::size_t split = input.find("\n@@\n");
  std::vector<scene::Override> changes;
  if (split != std::string_view::npos) {
    const scene::Override& change =
        changes.emplace_back(scene::parse_override(std::string(input.substr(split + 4))));
    if (!is_small_and_local(change.value, change.path.find("cells") != std::string::npos)) return;
  }
  scene::Node root = scene::read_scene(written("scene.yaml", input.substr(0, split)));
  if (!is_small_and_local(root, false)) return;
  const Scene scene = scene::load_document(root, scratch().folder(), changes);
  require(std::ranges::all_of(scene.model.rest, is_finite));
}

}  // namespace lissom::testing
