// The table of elastic laws. CONTRIBUTING.md shows how to add one.
//
// A law is an energy per rest volume, zero at rest, and is templated on its scalar. It is either a rubber's
// `distortion_energy`, or the sum of a `stretch_energy` of |F|^2 - 3 and a `volume_energy` of det F - 1. Laws
// of the second kind go into the sweep's kernel, and so give their slopes in closed form too, which the tests
// hold to dual numbers. In every law, a larger lam only adds to the factor of (det F - 1)^2 / 2.
#pragma once

#include <tuple>

#include "lissom/energy/neo_hookean.hpp"
#include "lissom/energy/ogden.hpp"
#include "lissom/energy/rubber.hpp"
#include "lissom/energy/smith.hpp"

namespace lissom {

using Laws = std::tuple<NeoHookean, StableNeoHookean, Smith, MooneyRivlin, Yeoh, Ogden>;

inline constexpr std::size_t law_count = std::tuple_size_v<Laws>;

/// Calls `use` with an object of the law's type.
template <std::size_t Row = law_count - 1, class Use>
LISSOM_INLINE auto with_law([[maybe_unused]] Law law, const Use& use) {
  if constexpr (Row > 0) {
    if (law != Law(Row)) return with_law<Row - 1>(law, use);
  }
  return use(std::tuple_element_t<Row, Laws>());
}

/// |F|^2 - 3, |cof F|^2 - 3 and det F - 1, or derivatives by them.
template <class S>
struct Invariants {
  S stretch, area, dilation;
};

template <class S>
struct LawResponse {
  S energy;
  Invariants<S> by;
};

template <class ElasticLaw, class S>
LISSOM_INLINE LawResponse<S> law_response(ElasticLaw law, const Moduli<S>& moduli, const Invariants<S>& at) {
  if constexpr (is_rubber<ElasticLaw>) {
    using std::cbrt;
    // `scale` is J^(-2/3), and `growth` its slope over itself.
    const S kept = greater(at.dilation, S(crushed_volume - 1)), inverse = S(1) / (S(1) + kept);
    const S below = (at.dilation - kept) * inverse, reciprocal = S(1) - below + below * below;
    const S root = cbrt(inverse * reciprocal), scale = root * root;
    const S growth = S(2.0 / 3) * inverse * (below + below - S(1)) / reciprocal;
    const S first = scale * (at.stretch + S(3)), second = scale * scale * (at.area + S(3));

    using Number = Jet<S, 2>;
    Moduli<Number> constants{Number(moduli.shear), Number(moduli.bulk)};
    for (int i = 0; i < extra_count<ElasticLaw>(); ++i) constants.extras[i] = Number(moduli.extras[i]);
    // Crushed, they are no real tensor's invariants, and a fitted law may fall without bound. So from twice
    // that J on down it gives way to the neo-Hookean one.
    const S t = lesser(S(1 / crushed_volume) * (S(1) + kept) - S(1), S(1)),
            own_share = t * t * (S(3) - t - t);
    const auto is_real = S(crushed_volume - 1) < at.dilation;
    Number of_first(choose(is_real, first - S(3), S(0))), of_second(choose(is_real, second - S(3), S(0)));
    of_first.slopes[0] = of_second.slopes[1] = S(1);
    const Number distortion = law.distortion_energy(constants, of_first, of_second);
    const S half = S(0.5) * moduli.shear, plain = half * (first - S(3)), excess = distortion.value - plain;
    const S by_first = half + own_share * (distortion.slopes[0] - half),
            by_second = own_share * distortion.slopes[1];
    return {plain + own_share * excess + S(0.5) * moduli.bulk * at.dilation * at.dilation,
            {scale * by_first, scale * scale * by_second,
             growth * (first * by_first + S(2) * second * by_second) +
                 S(6 / crushed_volume) * t * (S(1) - t) * excess + moduli.bulk * at.dilation}};
  } else {
    return {
        law.stretch_energy(moduli, at.stretch) + law.volume_energy(moduli, at.dilation),
        {law.stretch_slopes(moduli, at.stretch).first, S(0), law.volume_slopes(moduli, at.dilation).first}};
  }
}

/// An energy per rest volume, and its derivative by F, the first Piola stress.
template <class S>
struct BasicStressed {
  S energy;
  Matrix3<S> stress;
};
using Stressed = BasicStressed<double>;

/// `areas` is cof F. `tension` is added to the slope by det F, without an energy.
template <class ElasticLaw, class S>
LISSOM_INLINE BasicStressed<S> elastic_response(ElasticLaw law, const Moduli<S>& moduli,
                                                const Matrix3<S>& deformation, const Matrix3<S>& areas,
                                                const S& tension) {
  const LawResponse<S> response =
      law_response(law, moduli,
                   Invariants<S>{squared_norm(deformation) - S(3), squared_norm(areas) - S(3),
                                 dot(areas.x, deformation.x) - S(1)});
  Matrix3<S> stress =
      (response.by.stretch + response.by.stretch) * deformation + (response.by.dilation + tension) * areas;
  if constexpr (is_rubber<ElasticLaw>)
    stress += (response.by.area + response.by.area) * area_direction(deformation);
  return {response.energy, stress};
}

Stressed elastic_response(const Material& material, const Mat3& deformation);

template <class S>
LISSOM_INLINE Matrix3<S> metric_change(const Matrix3<S>& deformation, const Matrix3<S>& start) {
  return transposed(deformation) * deformation - transposed(start) * start;
}

/// The viscous potential rate |E - E_start|^2, where E is Green's strain and the rate is damping / dt.
template <class S>
LISSOM_INLINE BasicStressed<S> viscous_response(const S& rate, const Matrix3<S>& deformation,
                                                const Matrix3<S>& start) {
  const Matrix3<S> change = metric_change(deformation, start);
  return {S(0.25) * rate * squared_norm(change), rate * deformation * change};
}

/// The derivatives of a law by |F|^2, |cof F|^2 and det F, in that order.
struct LawSlopes {
  Vec3 first;
  Mat3 second;
};

LISSOM_HD inline Invariants<double> invariants_of(const Mat3& deformation) {
  return {squared_norm(deformation) - 3, second_invariant(deformation) - 3, determinant(deformation) - 1};
}

template <class ElasticLaw>
LISSOM_HD LawSlopes law_slopes(ElasticLaw law, const Material& material, const Mat3& deformation) {
  const Invariants<double> at = invariants_of(deformation);
  if constexpr (is_rubber<ElasticLaw>) {
    using Number = Jet<double, 3>;
    Invariants<Number> seeded{at.stretch, at.area, at.dilation};
    seeded.stretch.slopes[0] = seeded.area.slopes[1] = seeded.dilation.slopes[2] = 1;
    const Invariants<Number> by = law_response(law, moduli_of<Number>(law, material), seeded).by;
    const auto row = [](const Number& one) { return Vec3{one.slopes[0], one.slopes[1], one.slopes[2]}; };
    return {{by.stretch.value, by.area.value, by.dilation.value},
            {row(by.stretch), row(by.area), row(by.dilation)}};
  } else {
    const Moduli<double> moduli = moduli_of<double>(law, material);
    const Slopes<double> stretch = law.stretch_slopes(moduli, at.stretch),
                         volume = law.volume_slopes(moduli, at.dilation);
    return {{stretch.first, 0, volume.first}, {{stretch.second, 0, 0}, {}, {0, 0, volume.second}}};
  }
}

LawSlopes law_slopes(const Material& material, const Mat3& deformation);

/// The derivatives of stress : rate by a material's constants, each with the others fixed.
struct ConstantSlopes {
  double mu = 0, lam = 0;
  Extras<double> extras{};
};

ConstantSlopes work_slopes(const Material& material, const Mat3& deformation, const Mat3& rate);

}  // namespace lissom
