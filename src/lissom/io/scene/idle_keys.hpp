#pragma once

#include <fmt/format.h>

#include "lissom/io/scene/document.hpp"

namespace lissom::scene {

/// Gathers the keys that are idle for one reason.
class IdleKeys {
 public:
  IdleKeys& add(const Node& node) {
    paths_.push_back(node.label());
    return *this;
  }

  /// Those of `keys` that the user wrote in `map`.
  IdleKeys& add(const Node& map, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
      if (const Node* entry = map.given(key)) add(*entry);
    }
    return *this;
  }

  void note(std::string_view reason, Notes& notes) const {
    if (paths_.empty()) return;
    notes.push_back(
        fmt::format("{} {} no effect {}", listed(paths_), paths_.size() == 1 ? "has" : "have", reason));
  }

 private:
  std::vector<std::string> paths_;
};

}  // namespace lissom::scene
