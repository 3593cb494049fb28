// The membrane law: plane stress, linear in Green's strain, with bounds on what it bears.
//
// With e the principal strains and s the principal second Piola stresses over the stretch stiffness, the
// plain law is s1 = e1 + nu e2, s2 = e2 + nu e1. A bounded one applies it to e less a free strain, such as a
// wrinkle's, which takes the value of least energy. The result is convex in the strain and has a continuous
// stress. Everything here is templated on its scalar: a number, a pack or a dual number.
#pragma once

#include <type_traits>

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

/// What a bounded law gives in the principal axes, the larger strain first, over the stretch stiffness.
template <class S>
struct Principal {
  using Mask = decltype(std::declval<S>() < std::declval<S>());

  S first, second;  ///< the stresses
  S energy;
  Mask first_bears, second_bears;  ///< whether that stress follows the strain
  Mask is_plain;                   ///< whether both do, with one free strain
};

/// No stress is below -`depth`; what would be is taken up by wrinkles. At zero this is Pipkin's tension
/// field.
template <class S>
struct StressFloor {
  S depth;

  LISSOM_INLINE StressFloor for_stiffness_over(const S& fraction) const { return {fraction * depth}; }

  LISSOM_INLINE Principal<S> at(const S& first, const S& second, const S& poisson) const {
    const S narrowing = S(1) - poisson * poisson, taut = second + poisson * first;
    const auto second_bears = !(taut < -depth);
    const S across = choose(second_bears, taut, -depth), wrinkled = narrowing * first + poisson * across;
    const auto first_bears = !(wrinkled < -depth);
    const S along = choose(first_bears, wrinkled, -depth);
    // Stress x strain, less the complementary energy.
    const S held = along * along + across * (across - S(2) * poisson * along);
    return {along,       across,       along * first + across * second - S(0.5) / narrowing * held,
            first_bears, second_bears, second_bears};
  }
};

/// Each principal strain is free between `lower` and `upper`.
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
    return {first_stress,
            second_stress,
            S(0.5) * (first_stress * first_excess + second_stress * second_excess),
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
};

template <class S, class Bounds>
LISSOM_INLINE MembraneState<S> membrane_state(const PlaneTensor<S>& strain, const S& poisson,
                                              const Bounds& bounds) {
  const S radius = strain.radius();
  const Principal<S> principal = bounds.at(strain.mean + radius, strain.mean - radius, poisson);
  const S secant = S(0.5) * (principal.first - principal.second) / radius;
  const S twice_shear = choose(principal.is_plain, S(1) - poisson, secant);
  const S mean = S(0.5) * (principal.first + principal.second);
  return {
      strain, radius, principal, twice_shear, {mean, twice_shear * strain.skew, twice_shear * strain.shear}};
}

/// The strain at which the plain law has this stress.
template <class S>
LISSOM_INLINE PlaneTensor<S> elastic_strain(const PlaneTensor<S>& stress, const S& poisson) {
  const S compliance = S(1) / (S(1) - poisson);
  return {S(1) / (S(1) + poisson) * stress.mean, compliance * stress.skew, compliance * stress.shear};
}

/// A bounded law over one step, with a dashpot beside its spring and within its bounds: so wrinkles open and
/// close freely, and a slack film never pushes.
///
/// With W the plain energy, e the strain less the free one and r = retardation time / dt, the step's
/// potential W(e) + r W(e - e_start) equals (1 + r) W(e - k e_start) + k W(e_start) for k = r / (1 + r). That
/// is the same law, stiffer and with its strain shifted.
template <class S>
struct DampedMembrane {
  MembraneState<S> state;
  S gain;    ///< 1 + r, by which the stiffness is to be multiplied
  S energy;  ///< the potential, over the undamped stiffness

  template <class Bounds>
  LISSOM_INLINE static DampedMembrane at(const PlaneTensor<S>& strain, const PlaneTensor<S>& start,
                                         const S& poisson, const Bounds& bounds, const S& ratio) {
    const S gain = S(1) + ratio, fraction = S(1) / gain;
    const PlaneTensor<S> stress = membrane_state(start, poisson, bounds).stress;
    const PlaneTensor<S> shift = ratio * fraction * elastic_strain(stress, poisson);
    const MembraneState<S> state =
        membrane_state(strain - shift, poisson, bounds.for_stiffness_over(fraction));
    return {state, gain, gain * state.principal.energy + S(0.5) * contract(stress, shift)};
  }
};

}  // namespace lissom
