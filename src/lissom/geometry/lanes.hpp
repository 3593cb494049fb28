// For geometry that is written once, for one number and for a SIMD pack of them.
#pragma once

#include "lissom/math/choose.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// What a comparison gives: a bool, or one for each lane.
template <class S>
using MaskOf = decltype(S() < S());

template <class S>
LISSOM_INLINE Vector3<S> choose_vector(const MaskOf<S>& mask, const Vector3<S>& chosen,
                                       const Vector3<S>& otherwise) {
  return {choose(mask, chosen.x, otherwise.x), choose(mask, chosen.y, otherwise.y),
          choose(mask, chosen.z, otherwise.z)};
}

}  // namespace lissom
