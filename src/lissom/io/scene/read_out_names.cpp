#include <fmt/format.h>

#include "lissom/io/scene/feature.hpp"
#include "lissom/io/scene/hints.hpp"

namespace lissom::scene {

void ReadOutNames::claim(const std::string& name, std::string_view what, const Node& entry,
                         std::optional<Sensor::Source> source) {
  const auto [first, is_new] =
      owners_.emplace(name, Owner{fmt::format("{} ({})", what, entry.origin.text()), source});
  if (is_new) return;
  const Node* own = entry.find("name");
  (own != nullptr && own->text == name ? *own : entry)
      .fail("'{0}' is also {1}, and both would be read out by that name, as in force/{0}; rename one", name,
            first->second.description);
}

Sensor::Source ReadOutNames::source_named(const Node& name) const {
  std::vector<std::string> known;
  for (const auto& [other, owner] : owners_) {
    if (!owner.source) continue;
    if (other == name.text) return *owner.source;
    known.push_back(other);
  }
  name.fail(no_such("enabled collider, rigid body, rigid region, fixture, bond or joint", name.text, known));
}

}  // namespace lissom::scene
