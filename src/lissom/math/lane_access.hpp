// Packs from values that lie apart, for the files named *_kernel.cpp.
#pragma once

#include "lissom/math/pack.hpp"

namespace lissom {

/// Of `value_in(lane)`.
template <class Value>
LISSOM_INLINE Pack<double> pack_of(const Value& value_in) {
  double values[lanes<double>];
  for (int lane = 0; lane < lanes<double>; ++lane) values[lane] = value_in(lane);
  return load(values);
}

/// One vector into each lane, from an array of (x, y, z); `places` count numbers.
LISSOM_INLINE Vector3<Pack<double>> gather_vectors(const double* field, const std::uint32_t* places) {
  return {gather(field, places), gather(field + 1, places), gather(field + 2, places)};
}

}  // namespace lissom
