// The membrane laws: plane stress, with bounds on what a film bears.
//
// With e the principal strains of Green and s the principal second Piola stresses over the stretch stiffness,
// every law is s1 = e1 + nu e2, s2 = e2 + nu e1 at small strain. A bounded one applies its plain form to e
// less a free strain, such as a wrinkle's, which takes the value of least energy. So its stress is
// continuous. Everything here is templated on its scalar: a number, a pack or a dual number.
#pragma once

#include <cmath>
#include <utility>

#include "lissom/math/choose.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// A symmetric tensor of the plane: mean x identity + [[skew, shear], [shear, -skew]].
template <class S>
struct PlaneTensor {
  S mean, skew, shear;

  /// Half the difference of the principal values. It is never quite zero, so one may divide by it.
  LISSOM_INLINE S radius() const {
    using std::sqrt;
    return sqrt(skew * skew + shear * shear + S(1e-36));
  }
  LISSOM_INLINE friend PlaneTensor operator+(const PlaneTensor& a, const PlaneTensor& b) {
    return {a.mean + b.mean, a.skew + b.skew, a.shear + b.shear};
  }
  LISSOM_INLINE friend PlaneTensor operator-(const PlaneTensor& a, const PlaneTensor& b) {
    return {a.mean - b.mean, a.skew - b.skew, a.shear - b.shear};
  }
  LISSOM_INLINE friend PlaneTensor operator*(const S& s, const PlaneTensor& a) {
    return {s * a.mean, s * a.skew, s * a.shear};
  }
  LISSOM_INLINE friend S contract(const PlaneTensor& a, const PlaneTensor& b) {
    return S(2) * (a.mean * b.mean + a.skew * b.skew + a.shear * b.shear);
  }
};

/// A triangle's deformation gradient F: the images of its two rest axes.
template <class S>
struct Tangents {
  Vector3<S> x, y;

  /// Green's, (F^T F - 1) / 2.
  LISSOM_INLINE PlaneTensor<S> strain() const {
    const S xx = dot(x, x), yy = dot(y, y);
    return {S(0.25) * (xx + yy) - S(0.5), S(0.25) * (xx - yy), S(0.5) * dot(x, y)};
  }
  LISSOM_INLINE Vector3<S> along(const S& first, const S& second) const { return first * x + second * y; }
};

/// A triangle at rest, in axes of which x runs along its first edge. It takes the two edges from the first
/// corner, never positions, so a small strain keeps its digits far from the origin.
template <class S>
struct RestTriangle {
  S xx, xy, yy;  ///< the inverse of the edges' triangular matrix

  LISSOM_HD static RestTriangle of(const Vector3<S>& first, const Vector3<S>& second) {
    using std::sqrt;
    const S squared = squared_norm(first), yy = sqrt(squared / squared_norm(cross(first, second)));
    return {S(1) / sqrt(squared), -yy * dot(first, second) / squared, yy};
  }
  LISSOM_HD S area() const { return S(0.5) / (xx * yy); }
  /// Of the three corners' shape functions, along a direction of the rest plane.
  LISSOM_HD Vector3<S> slopes(const S& x, const S& y) const {
    const S second = x * xx + y * xy, third = y * yy;
    return {-second - third, second, third};
  }
  LISSOM_INLINE Tangents<S> deformed(const Vector3<S>& first, const Vector3<S>& second) const {
    return {xx * first, xy * first + yy * second};
  }
};

/// The slopes of a plain law's principal stresses by its principal strains.
template <class S>
struct PlaneModuli {
  S first, second, coupling;
  S twice_shear;  ///< the difference of the stresses over that of the strains
};

/// What a bounded law gives in the principal axes, the larger strain first, over the stretch stiffness.
template <class S>
struct Principal {
  using Mask = decltype(std::declval<S>() < std::declval<S>());

  S first, second;                  ///< the stresses
  S first_elastic, second_elastic;  ///< the strains less the free ones
  S energy;
  S stored;                        ///< the energy less the stress's work on the free strain
  PlaneModuli<S> moduli;           ///< at the elastic strain
  Mask first_bears, second_bears;  ///< whether that stress follows the strain
  Mask is_plain;                   ///< whether both do, with one free strain
};

/// A law whose strains and stresses are all `fraction` times another's.
template <class S, class Bounds>
struct ShrunkLaw {
  Bounds whole;
  S fraction;

  LISSOM_INLINE Principal<S> at(const S& first, const S& second, const S& poisson) const {
    const S gain = S(1) / fraction;
    Principal<S> own = whole.at(gain * first, gain * second, poisson);
    own.first = fraction * own.first;
    own.second = fraction * own.second;
    own.first_elastic = fraction * own.first_elastic;
    own.second_elastic = fraction * own.second_elastic;
    own.energy = fraction * fraction * own.energy;
    own.stored = fraction * fraction * own.stored;
    return own;
  }
};

/// a - ln(1 + a), with all its digits where a is small.
template <class S>
LISSOM_INLINE S above_logarithm(const S& a) {
  using std::log;
  // ln(1 + a) = 2 artanh z
  const S z = a / (S(2) + a), y = z * z;
  const S tail = S(2.0 / 7) + y * (S(2.0 / 9) + y * (S(2.0 / 11) + S(2.0 / 13) * y));
  const S series = z * (a - y * (S(2.0 / 3) + y * (S(2.0 / 5) + y * tail)));
  const auto is_large = S(0.004) < y;
  if (!in_any_lane(is_large)) return series;
  const S sum = S(1) + a;
  return choose(is_large, (sum - S(1)) - log(sum), series);
}

/// A neo-Hookean film in which no stress is below a floor, of about -`depth`. What would be is taken up by
/// wrinkles. At zero this is Pipkin's tension field.
///
/// With c = 1 + 2 e, A = c1 c2, g = (1 - nu) / 2 and gamma = nu / (1 - nu), the squared stretch of the
/// thickness is h = 1 - gamma (A - 1) / A, and s = g (1 - h / c). That is the solid's law at nu = 0 and at nu
/// = 1/2.
/// Without `WithEnergy` the energies are wrong; a compiler cannot drop a pack's logarithm by itself.
template <class S, bool WithEnergy = true>
struct StressFloor {
  S depth;

  LISSOM_INLINE ShrunkLaw<S, StressFloor> for_stiffness_over(const S& fraction) const {
    return {*this, fraction};
  }

  /// The film is slack below c = 1 / (1 + this). It ends at about half the length, so that a collapsed
  /// triangle has a finite stress, and before a negative nu makes the law concave, where
  /// (1 + this)^2 = 1 - (1 + nu) / (3 nu).
  LISSOM_INLINE S gathering(const S& poisson) const {
    using std::sqrt;
    const S most = sqrt(S(1) + S(0.9) * (S(1) + poisson) / greater(S(-3) * poisson, S(0.06))) - S(1);
    return lesser(S(2) / (S(1) + poisson) * depth, most);
  }
  LISSOM_INLINE S slack_strain(const S& poisson) const {
    const S t = gathering(poisson);
    return S(-0.5) * t / (S(1) + t);
  }

  /// The second strain at which the second stress is -g b.
  LISSOM_INLINE static S narrowed(const S& first, const S& gamma, const S& b) {
    using std::sqrt;
    const S c = S(1) + first + first;
    const S root = sqrt(c * ((S(1) - gamma) * (S(1) - gamma) * c + S(4) * gamma * (S(1) + b)));
    return -(b * c + S(2) * gamma * first) / ((S(1) + gamma + b + b) * c + root);
  }

  LISSOM_INLINE Principal<S> at(const S& first, const S& second, const S& poisson) const {
    const S g = S(0.5) * (S(1) - poisson), gamma = poisson / (S(1) - poisson);
    const S t = gathering(poisson), b = t + gamma * t * (S(1) + t) * (S(2) + t), least = -g * b;
    const S slack = slack_strain(poisson);
    const auto first_bears = !(first < slack);
    const S e1 = choose(first_bears, first, slack), narrowest = narrowed(e1, gamma, b);
    const auto second_bears = first_bears && !(second < narrowest);
    const S e2 = choose(second_bears, second, narrowest), c1 = S(1) + e1 + e1, c2 = S(1) + e2 + e2;

    const S w = S(1) / (c1 * c2), u1 = c2 * w, u2 = c1 * w;
    const S product = e1 * e2, a = S(2) * (e1 + e2) + S(4) * product, thinning = gamma * a * w;
    S stored = S(0.5) * g * thinning * a - (g + g) * product;
    if constexpr (WithEnergy) stored = stored + S(0.5) * g * (S(1) - gamma) * above_logarithm(a);
    const S h = S(1) - thinning, modulus = (g + g) * (h + gamma * w);
    return {choose(first_bears, g * (e1 + e1 + thinning) * u1, least),
            choose(second_bears, g * (e2 + e2 + thinning) * u2, least),
            e1,
            e2,
            stored + least * ((first - e1) + (second - e2)),
            stored,
            {modulus * u1 * u1, modulus * u2 * u2, poisson * w * w, (g + g) * h * w},
            first_bears,
            second_bears,
            second_bears};
  }
};

/// The linear law, with each principal strain free between `lower` and `upper`.
template <class S>
struct StrainCaps {
  S lower, upper;

  LISSOM_INLINE StrainCaps for_stiffness_over(const S& /*fraction*/) const { return *this; }

  LISSOM_INLINE S clamped(const S& strain) const {
    return choose(strain < lower, lower, choose(upper < strain, upper, strain));
  }

  LISSOM_INLINE Principal<S> at(const S& first, const S& second, const S& poisson) const {
    // An axis bears if it would pass a cap while the other one alone did.
    const S first_trial = first + poisson * (second - clamped(second));
    const S second_trial = second + poisson * (first - clamped(first));
    const auto first_is_taut = upper < first_trial, second_is_taut = upper < second_trial;
    const auto first_is_pressed = first_trial < lower, second_is_pressed = second_trial < lower;
    const auto first_bears = first_is_taut || first_is_pressed;
    const auto second_bears = second_is_taut || second_is_pressed;
    const S first_excess = first - clamped(first_trial), second_excess = second - clamped(second_trial);
    const S along = choose(second_bears, second_excess, -poisson * first_excess);
    const S across = choose(first_bears, first_excess, -poisson * second_excess);
    const S first_stress = choose(first_bears, first_excess + poisson * along, S(0));
    const S second_stress = choose(second_bears, second_excess + poisson * across, S(0));
    const S compliance = S(1) / (S(1) - poisson * poisson);
    const S energy = S(0.5) * (first_stress * first_excess + second_stress * second_excess);
    return {first_stress,
            second_stress,
            compliance * (first_stress - poisson * second_stress),
            compliance * (second_stress - poisson * first_stress),
            energy,
            energy,
            {S(1), S(1), poisson, S(1) - poisson},
            first_bears,
            second_bears,
            (first_is_taut && second_is_taut) || (first_is_pressed && second_is_pressed)};
  }
};

/// The state of a bounded law. The stress and the energy are over the stretch stiffness.
template <class S>
struct MembraneState {
  PlaneTensor<S> strain;  ///< that the law was given
  S radius;               ///< of that strain
  Principal<S> principal;
  S twice_shear;  ///< the secant modulus between the two principal axes
  PlaneTensor<S> stress;
  PlaneTensor<S> elastic;  ///< the strain less the free one
};

template <class S, class Bounds>
LISSOM_INLINE MembraneState<S> membrane_state(const PlaneTensor<S>& strain, const S& poisson,
                                              const Bounds& bounds) {
  const S radius = strain.radius();
  const Principal<S> principal = bounds.at(strain.mean + radius, strain.mean - radius, poisson);
  const S half = S(0.5) / radius;
  const S twice_shear =
      choose(principal.is_plain, principal.moduli.twice_shear, half * (principal.first - principal.second));
  const S share =
      choose(principal.is_plain, S(1), half * (principal.first_elastic - principal.second_elastic));
  const auto with_axes = [&](const S& sum, const S& factor) {
    return PlaneTensor<S>{S(0.5) * sum, factor * strain.skew, factor * strain.shear};
  };
  return {strain,
          radius,
          principal,
          twice_shear,
          with_axes(principal.first + principal.second, twice_shear),
          with_axes(principal.first_elastic + principal.second_elastic, share)};
}

/// The strain at which the linear law has this stress.
template <class S>
LISSOM_INLINE PlaneTensor<S> elastic_strain(const PlaneTensor<S>& stress, const S& poisson) {
  const S compliance = S(1) / (S(1) - poisson);
  return {S(1) / (S(1) + poisson) * stress.mean, compliance * stress.skew, compliance * stress.shear};
}

/// A bounded law over one step, with a dashpot beside its spring and within its bounds: so wrinkles open and
/// close freely, and a slack film never pushes.
///
/// With e the strain less the free one and r = retardation time / dt, the stress is the plain law's at
/// e + r (e - e_start). That is (1 + r) times the stress of the same law, shrunk by 1 + r, at a strain that
/// is shifted by k e_start for k = r / (1 + r). The constant k W(e_start) makes the potential start at the
/// energy.
template <class S>
struct DampedMembrane {
  MembraneState<S> state;
  S gain;    ///< 1 + r, by which the stiffness is to be multiplied
  S energy;  ///< the potential, over the undamped stiffness

  template <class Bounds>
  LISSOM_INLINE static DampedMembrane at(const PlaneTensor<S>& strain, const PlaneTensor<S>& start,
                                         const S& poisson, const Bounds& bounds, const S& ratio) {
    const S gain = S(1) + ratio, fraction = S(1) / gain;
    const MembraneState<S> before = membrane_state(start, poisson, bounds);
    const MembraneState<S> state = membrane_state(strain - ratio * fraction * before.elastic, poisson,
                                                  bounds.for_stiffness_over(fraction));
    return {state, gain, gain * state.principal.energy + ratio * fraction * before.principal.stored};
  }
};

}  // namespace lissom
