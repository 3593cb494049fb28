// A run of indices.
#pragma once

#include "lissom/math/vector.hpp"

namespace lissom {

/// The indices from `begin` up to but not including `end`.
struct IndexRange {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
  bool contains(Index index) const { return begin <= index && index < end; }
};

}  // namespace lissom
