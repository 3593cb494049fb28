// Branches that read the same for a number, a dual number and a SIMD pack.
#pragma once

#include <type_traits>

#include "lissom/math/vector.hpp"

namespace lissom {

template <class Mask, class S>
LISSOM_INLINE S choose(const Mask& condition, const S& chosen, const S& otherwise) {
  if constexpr (std::is_integral_v<Mask>) {
    return condition ? chosen : otherwise;
  } else {
    return select(condition, chosen, otherwise);
  }
}

template <class Mask, class S>
LISSOM_INLINE Vector3<S> choose(const Mask& condition, const Vector3<S>& chosen,
                                const Vector3<S>& otherwise) {
  return {choose(condition, chosen.x, otherwise.x), choose(condition, chosen.y, otherwise.y),
          choose(condition, chosen.z, otherwise.z)};
}

template <class Mask>
LISSOM_INLINE bool in_any_lane(const Mask& condition) {
  if constexpr (std::is_integral_v<Mask>) {
    return condition;
  } else {
    return any(condition);
  }
}

template <class S>
LISSOM_INLINE S lesser(const S& a, const S& b) {
  return choose(b < a, b, a);
}

template <class S>
LISSOM_INLINE S greater(const S& a, const S& b) {
  return choose(a < b, b, a);
}

}  // namespace lissom
