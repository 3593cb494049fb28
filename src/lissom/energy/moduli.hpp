// What the elastic laws share: their constants, and the optional members that one may have.
#pragma once

#include "lissom/energy/law_keys.hpp"
#include "lissom/math/dual.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// The constants of an elastic law, chosen so that it has the material's Lame constants at small strain.
template <class S>
struct Moduli {
  S shear, bulk;
  Extras<S> extras{};
};

template <class ElasticLaw>
inline constexpr bool has_keys = requires {
  ElasticLaw::keys;
};

/// A law of the isochoric invariants. Any other is a sum of a stretch part and a volume part.
template <class ElasticLaw>
inline constexpr bool is_rubber = requires(const Moduli<double>& moduli) {
  ElasticLaw::distortion_energy(moduli, 0.0, 0.0);
};

/// All but the volume part is then a sum over edges.
template <class ElasticLaw>
inline constexpr bool is_laplacian = requires {
  requires ElasticLaw::linear_in_stretch;
};

/// Below this J a law's logarithms and negative powers go on as quadratics, so a tet may be inside out.
inline constexpr double crushed_volume = 0.05;

template <class ElasticLaw>
constexpr int extra_count() {
  if constexpr (has_keys<ElasticLaw>) return int(ElasticLaw::keys.size()) - 1;
  return 0;
}

template <class S, class ElasticLaw>
LISSOM_INLINE Moduli<S> moduli_of(ElasticLaw law, const S& mu, const S& lam,
                                  [[maybe_unused]] const Extras<S>& extras) {
  if constexpr (has_keys<ElasticLaw>) {
    return law.moduli(mu, lam, extras);
  } else {
    return law.moduli(mu, lam);
  }
}

template <class S, class ElasticLaw>
LISSOM_INLINE Moduli<S> moduli_of(ElasticLaw law, const Material& material) {
  Extras<S> extras;
  for (std::size_t i = 0; i < most_extras; ++i) extras[i] = S(material.extras[i]);
  return moduli_of<S>(law, S(material.mu), S(material.lam), extras);
}

/// The second invariant of F^T F: the sum of the squared ratios of area.
LISSOM_HD inline double second_invariant(const Mat3& deformation) {
  return squared_norm(cofactor(deformation));
}

/// Half its derivative by F.
template <class S>
LISSOM_INLINE Matrix3<S> area_direction(const Matrix3<S>& deformation) {
  return squared_norm(deformation) * deformation - deformation * (transposed(deformation) * deformation);
}

}  // namespace lissom
