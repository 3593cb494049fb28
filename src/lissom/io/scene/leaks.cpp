#include "lissom/io/scene/leaks.hpp"

#include <fmt/format.h>

#include "lissom/geometry/surface.hpp"

namespace lissom::scene {

std::string leak_note(const Node& path, const Mesh& surface) {
  const EdgeCensus edges = count_edges(surface.triangles);
  return fmt::format(
      "{}: the surface {} is not closed ({}), so its inside is taken from the winding number, which is "
      "approximate near the leaks",
      path.origin.text(), path.shown(),
      edges.open > 0 ? fmt::format("{} open edges", edges.open)
                     : fmt::format("{} edges with an odd number of faces", edges.odd));
}

}  // namespace lissom::scene
