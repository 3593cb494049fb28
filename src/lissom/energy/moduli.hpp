#pragma once

#include "lissom/math/dual.hpp"
#include "lissom/math/vector.hpp"
#include "lissom/model/material.hpp"

namespace lissom {

/// The two constants of an elastic law, chosen so that it has the material's Lame constants at small strain.
template <class S>
struct Moduli {
  S shear, bulk;
};

}  // namespace lissom
