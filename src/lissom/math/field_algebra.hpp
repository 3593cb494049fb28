// Fields as vectors. Sums are the same bytes at any number of threads.
#pragma once

#include "lissom/math/threads.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

inline double dot_product(const Field& a, const Field& b) {
  return parallel_total(a.size(), [&](std::size_t i) { return dot(a[i], b[i]); });
}

/// to = from. On many cores a thread's share is in its own cache, and one thread alone would take
/// milliseconds.
inline void copy_field(const Field& from, Field& to) {
  to.resize(from.size());
  parallel_ranges(from.size(), light_grain, [&](std::size_t begin, std::size_t end) {
    std::copy(from.data() + begin, from.data() + end, to.data() + begin);
  });
}

/// sum += scale x more
inline void add_scaled(double scale, const Field& more, Field& sum) {
  parallel_for(sum.size(), light_grain, [&](std::size_t i) { sum[i] += scale * more[i]; });
}

inline double largest_magnitude(const Field& field) {
  Vec3 largest;
  for (const Vec3& one : field) {
    for (int axis = 0; axis < 3; ++axis) largest[axis] = std::max(largest[axis], std::abs(one[axis]));
  }
  return largest_magnitude(largest);
}

}  // namespace lissom
