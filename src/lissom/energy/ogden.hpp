// Ogden's law, with Abaqus's constants. With s the isochoric principal stretches,
//   W = the sum over the terms of 2 mu / alpha^2 (s1^alpha + s2^alpha + s3^alpha - 3).
//
// Principal stretches have no derivatives where two are equal, as at rest and in every tension test. So the
// power of C is taken in its invariants, by scaling and squaring: square roots bring C near the identity,
// where a series multiplies its logarithm by alpha / 2, and squares lead back.
#pragma once

#include <cmath>

#include "lissom/energy/rubber.hpp"

namespace lissom {

struct Ogden : Rubber {
  static constexpr std::string_view name = "ogden";
  static constexpr int terms = 3;
  static constexpr auto keys = [] {
    std::array<LawKey, std::size_t{2} * terms> all{};
    for (int term = 0; term < terms; ++term) {
      all[2 * term] = {"mu", "Its share of the shear modulus.", 1, LawKey::Sign::any, 0, term};
      all[2 * term + 1] = {"alpha", "The power of the stretches; not zero.", 0, LawKey::Sign::any, 2, term};
    }
    return all;
  }();

  template <class S>
  LISSOM_HD static S distortion_energy(const Moduli<S>& moduli, const S& first, const S& second) {
    Traces<S> root{first, second};
    for (int i = 0; i < roots; ++i) root = root.square_root();
    const Logarithm<S> logarithm = Logarithm<S>::of(root);
    S sum(0);
    for (int term = 0; term < terms; ++term) {
      const S mu =
          term > 0 ? moduli.extras[2 * term - 1] : moduli.shear - moduli.extras[1] - moduli.extras[3];
      const S& alpha = moduli.extras[2 * term];
      Traces<S> power = logarithm.exponential(S(0.5 / (1 << spare_squares)) * alpha);
      for (int i = 0; i < roots + spare_squares; ++i) power = power.squared();
      sum = sum + S(2) * mu / (alpha * alpha) * power.own;
    }
    return sum;
  }

 private:
  // These leave the series an error of 1e-8 at a stretch of 10, for alpha up to 10.
  static constexpr int roots = 5, spare_squares = 2;

  // The traces, less 3, of a tensor whose determinant is 1 and of its inverse.
  template <class S>
  struct Traces {
    S own, inverse;

    LISSOM_HD Traces squared() const {
      return {own * (own + S(6)) - S(2) * inverse, inverse * (inverse + S(6)) - S(2) * own};
    }

    // A round of substitution, and then Newton's method.
    LISSOM_HD Traces square_root() const {
      using std::sqrt;
      const auto solved = [](const S& right) { return right / (sqrt(right + S(9)) + S(3)); };
      const S guess = solved(own + S(3) * solved(inverse));
      Traces root{guess, solved(inverse + S(2) * guess)};
      for (int i = 0; i < 3; ++i) {
        const Traces square = root.squared();
        const S a = root.own + S(3), b = root.inverse + S(3), scale = S(0.5) / (a * b - S(1));
        const S miss = square.own - own, inverse_miss = square.inverse - inverse;
        root = {root.own - scale * (b * miss + inverse_miss),
                root.inverse - scale * (miss + a * inverse_miss)};
      }
      return root;
    }
  };

  // The traces of the square and of the cube of a small tensor without a trace.
  template <class S>
  struct Logarithm {
    S square, cube;

    // The sums of cosh - 1 and of sinh over its eigenvalues are these times `square` and `cube`.
    LISSOM_HD S even_factor() const { return S(0.5) + square * (S(1.0 / 48) + S(1.0 / 2880) * square); }
    LISSOM_HD S odd_factor() const { return S(1.0 / 6) + square * (S(1.0 / 144) + S(1.0 / 8640) * square); }
    LISSOM_HD S even_rest() const { return S(1.0 / 2160) * cube * cube; }

    LISSOM_HD static Logarithm of(const Traces<S>& traces) {
      const S even = S(0.5) * (traces.own + traces.inverse), odd = S(0.5) * (traces.own - traces.inverse);
      Logarithm found{S(2) * even, S(6) * odd};
      for (int i = 0; i < 3; ++i) {
        found.square = (even - found.even_rest()) / found.even_factor();
        found.cube = odd / found.odd_factor();
      }
      return found;
    }

    LISSOM_HD Traces<S> exponential(const S& factor) const {
      const Logarithm scaled{factor * factor * square, factor * factor * factor * cube};
      const S even = scaled.square * scaled.even_factor() + scaled.even_rest(),
              odd = scaled.cube * scaled.odd_factor();
      return {even + odd, even - odd};
    }
  };
};

}  // namespace lissom
