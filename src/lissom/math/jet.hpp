#pragma once

#include <array>
#include <concepts>

#include "lissom/math/dual.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// A value with its derivatives along `N` directions at once: forward-mode differentiation. `S` is a double,
/// a jet for second derivatives, or a taped number for the adjoint.
template <class S, int N>
struct Jet {
  S value{};
  std::array<S, N> slopes{};

  Jet() = default;
  template <std::convertible_to<S> Constant>
  LISSOM_HD Jet(const Constant& constant) : value(constant) {}

  /// f(a), from its value and its slope.
  LISSOM_HD static Jet chain(const S& value, const Jet& a, const S& by_a) {
    Jet result(value);
    for (int i = 0; i < N; ++i) result.slopes[i] = by_a * a.slopes[i];
    return result;
  }
  LISSOM_HD friend Jet operator+(Jet a, const Jet& b) {
    a.value = a.value + b.value;
    for (int i = 0; i < N; ++i) a.slopes[i] = a.slopes[i] + b.slopes[i];
    return a;
  }
  LISSOM_HD friend Jet operator-(Jet a, const Jet& b) {
    a.value = a.value - b.value;
    for (int i = 0; i < N; ++i) a.slopes[i] = a.slopes[i] - b.slopes[i];
    return a;
  }
  LISSOM_HD friend Jet operator*(const Jet& a, const Jet& b) {
    Jet result(a.value * b.value);
    for (int i = 0; i < N; ++i) result.slopes[i] = b.value * a.slopes[i] + a.value * b.slopes[i];
    return result;
  }
  LISSOM_HD friend Jet operator-(const Jet& a) { return Jet() - a; }
  LISSOM_HD friend Jet operator/(const Jet& a, const Jet& b) {
    const S inverse = S(1) / b.value;
    return a * chain(inverse, b, -(inverse * inverse));
  }
  LISSOM_HD friend bool operator<(const Jet& a, const Jet& b) { return a.value < b.value; }
  LISSOM_HD friend Jet sqrt(const Jet& a) {
    using std::sqrt;
    const S root = sqrt(a.value);
    return chain(root, a, S(0.5) / root);
  }
  LISSOM_HD friend Jet log(const Jet& a) {
    using std::log;
    return chain(log(a.value), a, S(1) / a.value);
  }
};

}  // namespace lissom
