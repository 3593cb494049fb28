#pragma once

#include <cmath>
#include "lissom/math/vector.hpp"

namespace lissom {

/// A value with its derivative along one direction. Nest it for second derivatives.
template <class S>
struct Dual {
  S value{}, slope{};

  Dual(double constant = 0) : value(constant) {}
  Dual(const S& at, const S& rate) : value(at), slope(rate) {}

  friend Dual operator+(const Dual& a, const Dual& b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator-(const Dual& a, const Dual& b) { return {a.value - b.value, a.slope - b.slope}; }
  friend Dual operator-(const Dual& a) { return {-a.value, -a.slope}; }
  friend Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend Dual operator/(const Dual& a, const Dual& b) {
    const S ratio = a.value / b.value;
    return {ratio, (a.slope - ratio * b.slope) / b.value};
  }
  friend bool operator<(const Dual& a, const Dual& b) { return a.value < b.value; }
  friend Dual sqrt(const Dual& a) {
    using std::sqrt;
    const S root = sqrt(a.value);
    return {root, a.slope / (root + root)};
  }
  friend Dual log(const Dual& a) {
    using std::log;
    return {log(a.value), a.slope / a.value};
  }
};

LISSOM_HD inline double value_of(double number) { return number; }

template <class S>
double value_of(const Dual<S>& number) {
  return value_of(number.value);
}

template <class S>
struct Slopes {
  S first, second;
};

/// The first two derivatives of a function of one number, which must be templated on its scalar.
template <class Function>
Slopes<double> slopes_of(const Function& function, double at) {
  const Dual<Dual<double>> result = function(Dual<Dual<double>>({at, 1}, {1, 0}));
  return {result.slope.value, result.slope.slope};
}

}  // namespace lissom
