// A film of one of the solids' rubber laws. It keeps its volume, so its thickness follows from its area.
#pragma once

#include "lissom/energy/membrane_law.hpp"
#include "lissom/model/material.hpp"

namespace lissom {

/// A `Material` as a row of constants. Without a shear modulus it stands for none.
template <class S>
struct FilmRubber {
  S law, mu;
  Extras<S> extras;

  LISSOM_HD bool exists() const { return S(0) < mu; }
};

/// The slopes of W by I1 and by I2 are in the stresses s1 = 2 (W1 + W2 c2) (1 - h / c1), and likewise s2,
/// with h = 1 / (c1 c2). The film is slack at the strain at which the neo-Hookean one is, and its floor is
/// its own stress there. `S` is a double or a taped number.
template <class S>
struct RubberFloor {
  StressFloor<S> floor;
  const FilmRubber<S>* rubber;
  bool has_moduli = true;  ///< they cost several times the stress. A taped number never has them

  ShrunkLaw<S, RubberFloor> for_stiffness_over(const S& fraction) const { return {*this, fraction}; }

  /// Poisson's ratio is 1/2.
  Principal<S> at(const S& first, const S& second, const S& poisson) const;
};

}  // namespace lissom
