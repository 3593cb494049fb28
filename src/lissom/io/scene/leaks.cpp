#include "lissom/io/scene/leaks.hpp"

#include <fmt/format.h>

#include "lissom/geometry/surface.hpp"

namespace lissom::scene {

std::string leak_note(const Node& entry, const Mesh& surface) {
  const Node* path = entry.find("path");
  const EdgeCensus edges = count_edges(surface.triangles);
  return fmt::format(
      "{}: the surface {} is not closed ({}), so its inside is taken from the winding number, which is "
      "approximate near the leaks",
      (path != nullptr ? *path : entry).origin.text(),
      path != nullptr ? path->shown() : "of " + entry.label(),
      edges.open > 0 ? fmt::format("{} open edges", edges.open)
                     : fmt::format("{} edges with an odd number of faces", edges.odd));
}

}  // namespace lissom::scene
