#include <fmt/ranges.h>

#include "lissom/base/checksum.hpp"
#include "lissom/io/scene/load_document.hpp"

namespace lissom::scene {
namespace {

std::string text_of(const Node& node) {
  if (node.is_null()) return "null";
  if (node.is_array()) {
    const std::vector<double>& values = node.array->values;
    return fmt::format(
        "an array of {} values with the checksum {:016x}", fmt::join(node.array->shape, " x "),
        checksum({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)}));
  }
  if (const std::optional<double> number = parse_number(node.text)) return fmt::format("{}", *number);
  if (!node.is_list()) return node.text;
  return fmt::format("[{}]", fmt::join(collected(node.children, text_of), ", "));
}

bool holds_maps(const Node& node) { return node.is_map() || std::ranges::any_of(node.children, holds_maps); }

void collect(const Node& node, std::vector<Setting>& settings) {
  const bool has_parts = holds_maps(node);
  const std::size_t before = settings.size();
  for (std::size_t i = 0; has_parts && i < node.children.size(); ++i) collect(node.children[i], settings);
  if (node.is_default || settings.size() > before) return;
  settings.emplace_back(node.path.value_or(""), has_parts ? "given with its defaults" : text_of(node));
}

}  // namespace

std::vector<Setting> settings_of(const Node& root) {
  std::vector<Setting> settings;
  collect(root, settings);
  return settings;
}

}  // namespace lissom::scene
