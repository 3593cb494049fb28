// For geometry that is written once, for one number and for a SIMD pack of them.
#pragma once

#include "lissom/math/choose.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// What a comparison gives: a bool, or one for each lane.
template <class S>
using MaskOf = decltype(S() < S());

}  // namespace lissom
