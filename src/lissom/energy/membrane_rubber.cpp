#include "lissom/energy/membrane_rubber.hpp"

#include "lissom/energy/laws.hpp"
#include "lissom/math/tape.hpp"

namespace lissom {
namespace {

// W over the stretch stiffness, which is 4 mu times the thickness, at the invariants less 3.
template <class Number, class S>
Number film_distortion(const FilmRubber<S>& rubber, const Number& first, const Number& second) {
  Extras<Number> extras;
  for (std::size_t i = 0; i < most_extras; ++i) extras[i] = Number(rubber.extras[i]);
  return with_law(Law(int(value_of(rubber.law))), [&](auto law) {
    if constexpr (is_rubber<decltype(law)>) {
      const Moduli<Number> moduli = moduli_of<Number>(law, Number(rubber.mu), Number(S(0)), extras);
      return Number(S(0.25) / rubber.mu) * law.distortion_energy(moduli, first, second);
    } else {
      return Number();
    }
  });
}

// The plain law at two principal strains.
template <class S>
struct RubberPoint {
  S c1, c2, h;
  S p1, p2;         // the slopes of I1 by the strains. Those of I2 are c2 p1 and c1 p2
  S first, second;  // the invariants less 3
  Jet<S, 2> energy;

  RubberPoint(const FilmRubber<S>& rubber, const S& e1, const S& e2)
      : c1(S(1) + e1 + e1), c2(S(1) + e2 + e2), h(S(1) / (c1 * c2)) {
    const S product = S(4) * e1 * e2, a = S(2) * (e1 + e2) + product;
    p1 = S(2) * (e1 + e1 + a * h) / c1;
    p2 = S(2) * (e2 + e2 + a * h) / c2;
    first = a * a * h - product;
    second = (a * a - product) * h;
    Jet<S, 2> of_first(first), of_second(second);
    of_first.slopes[0] = of_second.slopes[1] = S(1);
    energy = film_distortion(rubber, of_first, of_second);
  }

  // Each stress over its p.
  S first_secant() const { return energy.slopes[0] + c2 * energy.slopes[1]; }
  S second_secant() const { return energy.slopes[0] + c1 * energy.slopes[1]; }
  S first_stress() const { return first_secant() * p1; }
  S second_stress() const { return second_secant() * p2; }
  S twice_shear() const {
    return S(4) * h * h * (energy.slopes[0] + (c1 + c2) * energy.slopes[1]) - S(4) * energy.slopes[1];
  }
};

PlaneModuli<double> moduli_at(const FilmRubber<double>& rubber, const RubberPoint<double>& at) {
  using Number = Jet<Jet<double, 2>, 2>;
  Number first(at.first), second(at.second);
  first.value.slopes[0] = second.value.slopes[1] = 1;
  first.slopes[0] = second.slopes[1] = 1.0;
  const auto by = film_distortion(rubber, first, second).slopes;
  const auto curvature = [&](double one, double other) {
    return by[0].slopes[0] + (one + other) * by[0].slopes[1] + one * other * by[1].slopes[1];
  };
  return {curvature(at.c2, at.c2) * at.p1 * at.p1 + 8 * at.first_secant() * at.h / (at.c1 * at.c1),
          curvature(at.c1, at.c1) * at.p2 * at.p2 + 8 * at.second_secant() * at.h / (at.c2 * at.c2),
          curvature(at.c1, at.c2) * at.p1 * at.p2 + 4 * (by[0].value * at.h * at.h + by[1].value),
          at.twice_shear()};
}

// The second strain at which the second stress is `least`. With the secant frozen it is the neo-Hookean
// film's, so this looks for a fixed point: by the secant method, within a bracket.
double narrowest_strain(const FilmRubber<double>& rubber, double first, double least) {
  const auto frozen = [&](double secant) {
    return StressFloor<double>::narrowed(first, 1, -least / (2 * std::max(secant, 1e-9)));
  };
  double strain = frozen(1.0 / 8), low = -0.5, high = frozen(1e300), last = 0, last_miss = 0;
  for (int round = 0; round < 60 && least < 0; ++round) {
    const double miss = frozen(RubberPoint(rubber, first, strain).second_secant()) - strain;
    if (std::abs(miss) <= 1e-13 * (std::abs(strain) + std::abs(first))) return strain + miss;
    (miss > 0 ? low : high) = strain;
    const double next = strain + miss * (round == 0 ? 1 : (strain - last) / (last_miss - miss));
    last = std::exchange(strain, low <= next && next <= high ? next : (low + high) / 2);
    last_miss = miss;
  }
  return strain;
}

// One Newton step from the root gives it its derivatives.
Taped narrowest_strain(const FilmRubber<Taped>& rubber, const Taped& first, const Taped& least) {
  FilmRubber<double> plain{rubber.law.value, rubber.mu.value, {}};
  for (std::size_t i = 0; i < most_extras; ++i) plain.extras[i] = rubber.extras[i].value;
  const double root = narrowest_strain(plain, first.value, least.value);
  const double slope = moduli_at(plain, RubberPoint(plain, first.value, root)).second;
  return root - (RubberPoint<Taped>(rubber, first, root).second_stress() - least) / slope;
}

}  // namespace

template <class S>
Principal<S> RubberFloor<S>::at(const S& first, const S& second, const S& poisson) const {
  const S slack = floor.slack_strain(poisson);
  const bool first_bears = !(first < slack);
  const S e1 = first_bears ? first : slack;
  S e2 = second, least(0);
  // Any rubber is taut while it is wider than in simple tension.
  bool second_bears = first_bears && !(second < floor.narrowed(e1, S(1), S(0)));
  if (!second_bears) {
    least = RubberPoint(*rubber, slack, slack).first_stress();
    const S narrowest = first_bears ? narrowest_strain(*rubber, e1, least) : slack;
    second_bears = first_bears && !(second < narrowest);
    if (!second_bears) e2 = narrowest;
  }
  const RubberPoint point(*rubber, e1, e2);
  PlaneModuli<S> moduli{.twice_shear = point.twice_shear()};
  if constexpr (std::is_same_v<S, double>) {
    if (has_moduli) moduli = moduli_at(*rubber, point);
  }
  return {first_bears ? point.first_stress() : least,
          second_bears ? point.second_stress() : least,
          e1,
          e2,
          point.energy.value + least * ((first - e1) + (second - e2)),
          point.energy.value,
          moduli,
          first_bears,
          second_bears,
          second_bears};
}

template struct RubberFloor<double>;
template struct RubberFloor<Taped>;

}  // namespace lissom
