// The law of normal contact, as a function of the gap g.
#pragma once

#include <cstdint>

#include "lissom/math/dual.hpp"

namespace lissom {

/// An energy of one variable with its first two derivatives.
template <class T>
struct BasicCurve {
  T value{0}, slope{0}, curvature{0};
};
using Curve = BasicCurve<double>;

/// The log barrier: force x range x (1 - x)^2 (-ln x) for x = g / range < 1, and nothing beyond.
/// With `penalty` it is force x range x (1 - x)^2 / 2, and the barrier only guards the last tenth of the gap.
/// With a `power` p it is force x range x (1 - x)^p / p, which is finite at any gap.
/// One that `is_steep` pushes with force x (1 / x - 1)^2, so a thousandfold load takes it only to x = 0.03.
template <class T>
struct BasicBarrier {
  T range{1};
  T force{0};  ///< the stiffness, which is a pressure, times the area that the contact stands for
  bool penalty = false;
  std::uint8_t power = 0;  ///< 2 or 3, or 0 for a true barrier
  /// Closing beyond the gap `damped_below` meets a further spring of damping x force / range.
  T damping{0}, damped_below{0};
  bool is_steep = false;

  /// For 0 < gap < range.
  template <class S>
  LISSOM_HD S energy(const S& gap) const {
    const S closing = value_of(gap) < damped_below ? S(damped_below) - gap : S(0);
    return elastic_energy(gap) + S(damping * force / range / 2) * closing * closing;
  }

  /// The closed form of `energy` and its derivatives, for any positive gap.
  LISSOM_HD BasicCurve<T> at(const T& gap) const {
    if (value_of(gap) >= value_of(range)) return {};
    const BasicCurve<T> elastic = elastic_at(gap);
    if (!(gap < damped_below)) return elastic;
    const T spring = damping * force / range, closing = damped_below - gap;
    return {elastic.value + spring * closing * closing / 2, elastic.slope - spring * closing,
            elastic.curvature + spring};
  }

  /// The inverse of a steep one's force.
  LISSOM_HD T gap_at(const T& pressing) const {
    using std::sqrt;
    return range / (1 + sqrt(pressing / force));
  }

 private:
  static constexpr double inner = 0.1;

  template <class S>
  LISSOM_HD S elastic_energy(const S& gap) const {
    using std::log;
    const S ratio = gap / S(range), depth = S(1) - ratio;
    if (power > 0) return S(force * range / power) * depth * depth * (power == 3 ? depth : S(1));
    if (is_steep) return S(force * range) * steep_energy(depth / ratio);
    if (!penalty) return S(-force * range) * depth * depth * log(ratio);
    const S soft = S(force * range / 2) * depth * depth;
    if (value_of(ratio) >= inner) return soft;
    const S inner_depth = S(1) - ratio / S(inner);
    return soft - S(force * range * inner) * inner_depth * inner_depth * log(ratio / S(inner));
  }

  LISSOM_HD BasicCurve<T> elastic_at(const T& gap) const {
    if (power > 0) return polynomial(gap);
    if (is_steep) return steep(gap);
    if (!penalty) return logarithmic(gap, range);
    const T depth = 1 - gap / range;
    const BasicCurve<T> wall = gap < inner * range ? logarithmic(gap, inner * range) : BasicCurve<T>();
    return {wall.value + force * range * depth * depth / 2, wall.slope - force * depth,
            wall.curvature + force / range};
  }

  LISSOM_HD BasicCurve<T> polynomial(const T& gap) const {
    const T depth = 1 - gap / range, further = power == 3 ? depth : T(1);
    return {elastic_energy(gap), -force * depth * further, (power - 1) * force / range * further};
  }

  // 1 / x - x + 2 ln x, by the odds 1 / x - 1. Its terms cancel where those are small.
  template <class S>
  LISSOM_HD static S steep_energy(const S& odds) {
    using std::log;
    if (value_of(odds) > 0.01) return odds + odds / (S(1) + odds) - S(2) * log(S(1) + odds);
    S sum(0);
    for (int power = 8; power >= 3; --power) sum = S(1 - 2.0 / power) - odds * sum;
    return odds * odds * odds * sum;
  }

  LISSOM_HD BasicCurve<T> steep(const T& gap) const {
    const T odds = (range - gap) / gap;
    return {force * range * steep_energy(odds), -force * odds * odds, 2 * force * odds * range / (gap * gap)};
  }

  LISSOM_HD BasicCurve<T> logarithmic(const T& gap, const T& reach) const {
    using std::log;
    const T ratio = gap / reach, depth = 1 - ratio, logarithm = -log(ratio), relative = depth / ratio;
    return {force * reach * depth * depth * logarithm, -force * depth * (2 * logarithm + relative),
            force / reach * (2 * logarithm + relative * (4 + relative))};
  }
};

using Barrier = BasicBarrier<double>;

}  // namespace lissom
