#pragma once

#include "lissom/contact/pair.hpp"
#include "lissom/contact/patch.hpp"

namespace lissom {

/// The pairs between two patches, or within one, whose boxes come within `width` on the path. They are valid
/// until the thread's next call.
std::span<const Pair> close_boxes(const Patch& first, const Patch& second, const Path& path, double width);

}  // namespace lissom
