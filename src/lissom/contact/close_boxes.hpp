#pragma once

#include "lissom/contact/pair.hpp"
#include "lissom/contact/patch.hpp"

namespace lissom {

/// The points of some pairs, by their kinds.
struct ClosePairs {
  std::vector<std::array<Index, 4>> with_face, of_edges;
};

/// The pairs between two patches, or within one, whose boxes come within `width` on the path. They are valid
/// until the thread's next call.
const ClosePairs& close_boxes(const Patch& first, const Patch& second, const Path& path, double width);

}  // namespace lissom
