#pragma once

#include <random>

#include "lissom/math/vector.hpp"

namespace lissom::testing {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  double between(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  int below(int bound) { return std::uniform_int_distribution(0, bound - 1)(engine_); }

  /// Ten to a power between the two.
  double magnitude(double low, double high) { return std::pow(10, between(low, high)); }

  Vec3 vector() { return {between(-1, 1), between(-1, 1), between(-1, 1)}; }
  Mat3 turn(double most_radians = 3) {
    const Vec3 axis = normalized(vector());
    return rotation(axis, between(-most_radians, most_radians));
  }

 private:
  std::mt19937 engine_;
};

}  // namespace lissom::testing
