#pragma once

#include <span>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The values at these places, or none if there are none at all.
template <class Value>
std::vector<Value> picked(const std::vector<Value>& all, std::span<const Index> places) {
  std::vector<Value> some(all.empty() ? 0 : places.size());
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[places[i]];
  return some;
}

}  // namespace lissom
