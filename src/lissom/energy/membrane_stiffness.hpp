// The second derivatives of a membrane's triangle, for a number or a pack. Tensors are those of
// `tension_cone.hpp`.
#pragma once

#include "lissom/energy/membrane_law.hpp"
#include "lissom/energy/solid.hpp"
#include "lissom/energy/tension_cone.hpp"

namespace lissom {

template <class S>
LISSOM_INLINE Vector3<S> vector_of(const PlaneTensor<S>& tensor) {
  return {tensor.mean, tensor.skew, tensor.shear};
}
template <class S>
LISSOM_INLINE PlaneTensor<S> tensor_of(const Vector3<S>& vector) {
  return {vector.x, vector.y, vector.z};
}

/// With an axis that does not bear condensed out.
template <class S>
LISSOM_INLINE PlaneModuli<S> wrinkled_moduli(const MembraneState<S>& state) {
  const Principal<S>& principal = state.principal;
  const PlaneModuli<S>& own = principal.moduli;
  const auto both_bear = principal.first_bears && principal.second_bears;
  const S lost = choose(both_bear, S(0),
                        own.coupling * own.coupling / choose(principal.first_bears, own.second, own.first));
  return {
      choose(principal.first_bears, own.first - lost, S(0)),
      choose(principal.second_bears, own.second - lost, S(0)), choose(both_bear, own.coupling, S(0)),
      choose(principal.is_plain, own.twice_shear, greater(lesser(state.twice_shear, own.twice_shear), S(0)))};
}

/// A tension s resists a change of strain in its plane by at least s over the largest squared stretch.
template <class S>
LISSOM_INLINE PlaneModuli<S> made_positive(const PlaneModuli<S>& own, const Principal<S>& principal,
                                           const Tangents<S>& at) {
  const auto is_concave =
      lesser(lesser(own.first, own.second),
             lesser(own.twice_shear, own.first * own.second - own.coupling * own.coupling)) < S(0);
  if (!in_any_lane(is_concave)) return own;
  const S largest = greater(S(1) + S(2) * cone::larger(vector_of(at.strain())), S(1));
  const S a = greater(principal.first, S(0)) / largest, b = greater(principal.second, S(0)) / largest;
  const S first = own.first + a, second = own.second + b;
  const S least = cone::smaller<S>({S(0.5) * (first + second), S(0.5) * (first - second), own.coupling});
  const S lack = choose(is_concave, greater(-least, S(0)), S(0));
  return {own.first + lack, own.second + lack, own.coupling,
          greater(own.twice_shear, choose(S(0) < a * b, S(-2) * a * b / (a + b), S(0)))};
}

/// The derivative of a state's stress by its strain. If the law is not convex in the strain,
/// `Curvature::positive` adds as much as its tension cannot make up for in a triangle with these tangents.
template <class S>
LISSOM_INLINE Matrix3<S> membrane_modulus(const MembraneState<S>& state, const Tangents<S>& at,
                                          Curvature curvature) {
  PlaneModuli<S> own = wrinkled_moduli(state);
  if (curvature != Curvature::exact) own = made_positive(own, state.principal, at);
  // The cosine and the sine of twice the principal axis's angle.
  const auto has_axes = S(1e-17) < state.radius;
  const S cosine = choose(has_axes, state.strain.skew / state.radius, S(1)),
          sine = choose(has_axes, state.strain.shear / state.radius, S(0));
  const Vector3<S> turning{S(0), -sine, cosine}, splitting{S(0), cosine, sine};
  const S mean = S(0.5) * (own.first + own.second);
  Matrix3<S> modulus =
      outer(own.twice_shear * turning, turning) + outer((mean - own.coupling) * splitting, splitting);
  modulus.x = S(0.5) * (own.first - own.second) * splitting;
  modulus.y.x = modulus.x.y;
  modulus.z.x = modulus.x.z;
  modulus.x.x = mean + own.coupling;
  return modulus;
}

/// The stress that resists turning. `Curvature::positive` leaves out its compressive part.
template <class S>
LISSOM_INLINE Vector3<S> geometric_stress(const Vector3<S>& stress, Curvature curvature) {
  const auto is_pressed = cone::smaller(stress) < S(0);
  if (curvature == Curvature::exact || !in_any_lane(is_pressed)) return stress;
  return choose(is_pressed, cone::with_values(stress, greater(cone::larger(stress), S(0)), S(0)), stress);
}

/// Calls `use(row, column, block)` with each block of a triangle's Hessian. The modulus and the stress are
/// multiplied by its stiffness and area already.
template <class S, class Use>
LISSOM_INLINE void for_stiffness_blocks(const RestTriangle<S>& rest, const Tangents<S>& at,
                                        const Matrix3<S>& modulus, const Vector3<S>& stress, const Use& use) {
  const Vector3<S> a = rest.slopes(S(1), S(0)), b = rest.slopes(S(0), S(1));
  std::array<Matrix3<S>, 3> slopes;  // twice the strain's, by each corner
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) slopes[i] = {at.along(a[i], b[i]), at.along(a[i], -b[i]), at.along(b[i], a[i])};
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    const Matrix3<S> left = slopes[i] * (S(0.5) * modulus);
    const S x = (stress.x + stress.y) * a[i] + stress.z * b[i],
            y = stress.z * a[i] + (stress.x - stress.y) * b[i];
#pragma GCC unroll 3
    for (int j = i; j < 3; ++j) {
      const Matrix3<S> block = left * transposed(slopes[j]) + Matrix3<S>::diagonal(x * a[j] + y * b[j]);
      use(i, j, block);
      if (j > i) use(j, i, transposed(block));
    }
  }
}

}  // namespace lissom
